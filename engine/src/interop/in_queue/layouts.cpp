#include "interop/in_queue/layouts.hpp"

#include <algorithm>

#include "base/image_format.hpp"
#include "interop/resource.hpp"

namespace texelink::detail {
namespace {

constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

bool can_be_sampled(VkImageLayout layout) {
    return layout == VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL || layout == VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL ||
           layout == VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL ||
           layout == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL;
}

void record(const vulkan::Device& device, VkCommandBuffer commands, const std::vector<VkImageMemoryBarrier>& images) {
    const VkMemoryBarrier all{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                              .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .dstAccessMask = any_access | VK_ACCESS_HOST_READ_BIT};
    device.vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                 VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0,
                                 nullptr, static_cast<std::uint32_t>(images.size()), images.data());
}

}  // namespace

void QueueLayouts::add(const ImageState& image, bool as_surface) {
    const VkImageLayout resting = image.resting_layout;
    if (resting == VK_IMAGE_LAYOUT_GENERAL || (can_be_sampled(resting) && !as_surface)) return;
    // The planes of a frame are several images with one VkImage.
    if (std::ranges::count(entry_, image.image.handle.get(), &VkImageMemoryBarrier::image) > 0) return;
    VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                .dstAccessMask = any_access,
                                .oldLayout = resting,
                                .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                .image = image.image.handle.get(),
                                .subresourceRange = image.resting_range()};
    entry_.push_back(change);
    std::swap(change.oldLayout, change.newLayout);
    exit_.push_back(change);
}

void QueueLayouts::record_entry(const vulkan::Device& device, VkCommandBuffer commands) const {
    record(device, commands, entry_);
}

void QueueLayouts::record_exit(const vulkan::Device& device, VkCommandBuffer commands) const {
    record(device, commands, exit_);
}

}  // namespace texelink::detail
