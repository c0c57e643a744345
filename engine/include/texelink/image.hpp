#pragma once

/// @file
/// Images that Vulkan and kernels share.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "texelink/handles.hpp"
#include "texelink/host_image.hpp"
#include "texelink/image_desc.hpp"
#include "texelink/owner.hpp"
#include "texelink/sampler.hpp"

namespace texelink {

namespace detail {
struct ImageState;
}

/// An image that Vulkan and kernels both use. It starts as zeros, and belongs to Vulkan, in VK_IMAGE_LAYOUT_GENERAL,
/// except during a hand-off. It may be destroyed as soon as the commands that use it are submitted.
class Image : public detail::Owner<detail::ImageState> {
public:
    /// With the transport and usage that were chosen. A wrapped image, or one of an engine's format, has no transport
    /// chosen until it is first handed off, or transport() is asked.
    [[nodiscard]] const ImageDesc& desc() const;
    [[nodiscard]] Extent extent() const { return desc().extent; }
    /// How the contents reach the executor.
    [[nodiscard]] Transport transport() const;
    /// Why it has that transport, in words.
    [[nodiscard]] const std::string& transport_reason() const;

    /// The argument through which a kernel samples the image. It is made on first use, and is valid while the image
    /// lives. Past an image's first 256 samplers, a bare handle() is valid only while its Texture is kept, or until 256
    /// more samplers have been used.
    [[nodiscard]] Texture texture(const Sampler& sampler = {}) const;
    /// The argument through which a kernel loads and stores texels of one level. It is valid while the image lives.
    [[nodiscard]] Surface surface(std::uint32_t level = 0) const;

    /// Copies an image from the host. Queues a copy behind the work submitted so far; on `cpu`, one of over 16 MiB
    /// waits for that work. Format and size must match.
    void upload(const HostImage& source);
    /// The same for the bytes of any format, packed as ImageDesc::level_offset() says.
    void upload_bytes(std::span<const std::byte> source);
    /// What upload_bytes() takes. Waits for the work submitted so far.
    [[nodiscard]] std::vector<std::byte> download_bytes() const;
    /// Copies the image, with all its layers and levels, to the host, in the format that kernels see.
    /// Waits for the work submitted so far.
    [[nodiscard]] HostImage download() const;

    /// For your own Vulkan commands.
    [[nodiscard]] VkImage vk_image() const;
    /// The whole image, as its shape.
    [[nodiscard]] VkImageView vk_view() const;
    /// One layer, face or depth slice of one level, to render into.
    [[nodiscard]] VkImageView vk_slice_view(std::uint32_t level, std::uint32_t slice) const;
    /// The CUmipmappedArray. Throws on `cpu`.
    [[nodiscard]] void* cuda_array() const;
};

}  // namespace texelink
