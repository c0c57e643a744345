#pragma once

#include <cstddef>
#include <vector>

#include "base/level_layout.hpp"
#include "texelink/image_desc.hpp"
#include "texelink/sampler.hpp"
#include "vulkan/device.hpp"
#include "vulkan/recipe.hpp"

namespace texelink::vulkan {

enum class Placement : std::uint8_t {
    device,
    exported,  ///< On the device, and importable by CUDA.
    mapped,    ///< Coherent host memory; an image there is linear.
};

struct DeviceBuffer {
    Memory memory{};
    Owned<VkBuffer> handle{};
};

struct DeviceImage {
    Memory memory{};
    Owned<VkImage> handle{};
};

// These throw ErrorCode::unsupported if the device cannot place the resource so.
DeviceBuffer create_buffer(const Device& device, std::size_t size, VkBufferUsageFlags usage, Placement placement);
DeviceImage create_image(const Device& device, const ImageDesc& desc, Placement placement);
DeviceImage create_image(const Device& device, const VkImageCreateInfo& info, Placement placement);

/// Exportable, and bound as `memory` says: to a dedicated allocation, or at an offset of the same alignment.
DeviceImage create_exported_like(const Device& device, const ImageRecipe& recipe, const Memory& memory);
void require_cube_arrays(const Device& device);
ImageRecipe recipe_for(const Device& device, const ImageDesc& desc);

VkFormatFeatureFlags format_features(const Device& device, VkFormat format, Placement placement);
/// desc.usage, or all that the placement's tiling allows, with the transfer bits.
VkImageUsageFlags image_usage(const Device& device, const ImageDesc& desc, Placement placement);
/// Throws ErrorCode::unsupported if the image could do less in mapped memory than on the device.
void require_linear_loses_nothing(const Device& device, const ImageDesc& desc);
std::vector<LevelLayout> linear_layouts(const Device& device, const ImageDesc& desc, VkImage image);
/// Colour or depth: what a view or a copy names.
VkImageAspectFlags texel_aspect(VkFormat format);
/// For a barrier or a clear, so with any stencil.
VkImageSubresourceRange whole_range(const ImageDesc& desc);
/// One region a level, for a buffer that is packed as ImageDesc says.
std::vector<VkBufferImageCopy> packed_regions(const ImageDesc& desc);

VkImageViewType view_type(Shape shape);
Owned<VkImageView> create_view(const Device& device, const ImageDesc& desc, VkImage image);

/// Some slices of one level.
struct ViewRange {
    VkImageViewType type;
    std::uint32_t level = 0;
    std::uint32_t slice = 0;
    std::uint32_t count = 1;

    auto operator<=>(const ViewRange&) const = default;
};
Owned<VkImageView> create_view(const Device& device, const ImageDesc& desc, VkImage image, const ViewRange& range);
/// `anisotropy` is within the device's limit.
Owned<VkSampler> create_sampler(const Device& device, const Sampler& sampler, VkFormat format, unsigned anisotropy = 1);

/// A layout transition, or a transfer between queue families, that orders all commands.
struct Transition {
    VkImageLayout from = VK_IMAGE_LAYOUT_GENERAL;
    VkImageLayout to = VK_IMAGE_LAYOUT_GENERAL;
    std::uint32_t from_family = VK_QUEUE_FAMILY_IGNORED;
    std::uint32_t to_family = VK_QUEUE_FAMILY_IGNORED;
};
void transition(const Device& device, VkCommandBuffer commands, VkImage image, const VkImageSubresourceRange& range,
                const Transition& change);
void transition(const Device& device, VkCommandBuffer commands, VkBuffer buffer, const Transition& change);

}  // namespace texelink::vulkan
