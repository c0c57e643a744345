#pragma once

/// @file
/// The arguments through which kernels reach images and buffers.

#include <cstdint>
#include <memory>

#include "texelink/image_info.cuh"

namespace texelink {

namespace detail {
struct Resource;
struct Access;

/// Throws unless a kernel-side type with this signature suits the handle.
void check_signature(const HandleSignature& wanted, const ImageHandle& handle, bool surface);
}  // namespace detail

/// What a kernel needs to reach an image. Cheap to copy, and valid while the image lives.
template <bool IsSurface>
class ImageView {
public:
    /// The cudaTextureObject_t or cudaSurfaceObject_t.
    [[nodiscard]] std::uint64_t handle() const { return data_.handle; }

    /// The typed handle of texture.cuh or surface.cuh, for `<<<>>>` or for a struct of
    /// arguments. Throws if its shape, type or format does not suit the image.
    template <class Typed>
    [[nodiscard]] Typed as() const {
        detail::check_signature(Typed::signature(), data_, IsSurface);
        return Typed{data_};
    }

private:
    friend struct detail::Access;
    ImageView() = default;

    ImageHandle data_{};
    std::weak_ptr<detail::Resource> resource_;
    std::shared_ptr<const void> lease_;  ///< Keeps a texture object that its image would otherwise let go.
};

/// An image with a sampler, to read from. Image::texture() and Buffer::texture() make one.
using Texture = ImageView<false>;
/// One level of an image, to load from and store to. Image::surface() makes one.
using Surface = ImageView<true>;

/// What a kernel needs to reach a buffer. Cheap to copy, and valid while the buffer lives.
class DevicePointer {
public:
    /// The CUdeviceptr. On `cpu` it has meaning to kernels only.
    [[nodiscard]] std::uint64_t address() const { return address_; }

private:
    friend struct detail::Access;
    DevicePointer() = default;

    std::uint64_t address_ = 0;
    std::weak_ptr<detail::Resource> resource_;
};

}  // namespace texelink
