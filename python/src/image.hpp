#pragma once

// Images and buffers as Python holds them.

#include "array.hpp"
#include "texelink/tensor.hpp"

namespace texelink::python {

/// texelink._native.Image. The image may be part of another object, which an aliasing pointer then keeps.
struct ImageHolder {
    std::shared_ptr<Session> session;
    std::shared_ptr<const Image> image;
};

/// texelink._native.Buffer.
struct BufferHolder {
    std::shared_ptr<Session> session;
    Tensor tensor;  ///< Packed, and the whole of its buffer.
};

/// texelink.Texture, of an image or else of a buffer.
struct TextureHolder {
    std::shared_ptr<Session> session;
    std::shared_ptr<const Image> image;
    Tensor tensor;
    Texture texture;
};

/// texelink.Surface.
struct SurfaceHolder {
    std::shared_ptr<Session> session;
    std::shared_ptr<const Image> image;
    std::uint32_t level;
    Surface surface;
};

void bind_images(nb::module_& module);

}  // namespace texelink::python
