#pragma once

/// @file
/// The arguments through which kernels reach images and buffers.

#include <cstdint>
#include <memory>

#include "texelink/image_info.cuh"
#include "texelink/sampler.hpp"

namespace texelink {

namespace detail {
struct Resource;
struct Access;

/// Throws unless a kernel-side type with this signature suits the handle.
void check_signature(const HandleSignature& wanted, const ImageHandle& handle, bool surface);

/// What a view or pointer was asked for with, so that another link can give its own handle for it.
struct Origin {
    Sampler sampler{};
    std::uint32_t level = 0;
    std::uint64_t offset = 0;
    bool in_queue = false;  ///< Whether the handle is the queue's, and not the executor's.
};
}  // namespace detail

/// What a kernel needs to reach an image. Cheap to copy, and valid while the image lives. Inside the function of
/// Context::record(), handle() and as() give the queue's handle, which is valid for that pass.
template <bool IsSurface>
class ImageView {
public:
    /// The cudaTextureObject_t or cudaSurfaceObject_t.
    [[nodiscard]] std::uint64_t handle() const { return data_here().handle; }

    /// The typed handle of texture.cuh or surface.cuh, for `<<<>>>` or for a struct of
    /// arguments. Throws if its shape, type or format does not suit the image.
    template <class Typed>
    [[nodiscard]] Typed as() const {
        const ImageHandle data = data_here();
        detail::check_signature(Typed::signature(), data, IsSurface);
        return Typed{data};
    }

private:
    friend struct detail::Access;
    ImageView() = default;
    [[nodiscard]] ImageHandle data_here() const;

    ImageHandle data_{};
    detail::Origin origin_{};
    std::weak_ptr<detail::Resource> resource_;
    std::shared_ptr<const void> lease_;  ///< Keeps a texture object that its image would otherwise let go.
};

extern template class ImageView<false>;
extern template class ImageView<true>;

/// An image with a sampler, to read from. Image::texture() and Buffer::texture() make one.
using Texture = ImageView<false>;
/// One level of an image, to load from and store to. Image::surface() makes one.
using Surface = ImageView<true>;

/// What a kernel needs to reach a buffer. Cheap to copy, and valid while the buffer lives.
class DevicePointer {
public:
    /// The CUdeviceptr. On `cpu` it has meaning to kernels only. Inside the function of Context::record() it is the
    /// queue's address.
    [[nodiscard]] std::uint64_t address() const;

private:
    friend struct detail::Access;
    DevicePointer() = default;

    std::uint64_t address_ = 0;
    detail::Origin origin_{};
    std::weak_ptr<detail::Resource> resource_;
};

}  // namespace texelink
