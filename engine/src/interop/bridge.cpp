// Stated copies between shared images and those that kernels cannot reach.

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"

namespace texelink {
namespace {

using detail::Access;

/// Records `copy` with the application's image in the layout `during`.
void in_layout(const vulkan::Device& device, VkCommandBuffer commands, const ApplicationImage& plain,
               VkImageLayout during, const FunctionRef<void()>& copy) {
    const VkImageLayout after = plain.final_layout != VK_IMAGE_LAYOUT_UNDEFINED ? plain.final_layout : plain.layout;
    if (commands == VK_NULL_HANDLE || plain.image == VK_NULL_HANDLE)
        fail(ErrorCode::invalid_argument, "copy() needs a command buffer and the application's VkImage");
    if (after == VK_IMAGE_LAYOUT_UNDEFINED || after == VK_IMAGE_LAYOUT_PREINITIALIZED)
        fail(ErrorCode::invalid_argument, "the application's image has no layout to go back to; give final_layout");
    VkImageSubresourceRange range = vulkan::whole_range(plain.desc);
    range.layerCount = plain.desc.layer_count();
    device.barrier(commands);
    vulkan::transition(device, commands, plain.image, range, {plain.layout, during});
    copy();
    vulkan::transition(device, commands, plain.image, range, {during, after});
    device.barrier(commands);
}

/// Lets later calls tell whether the application has submitted a use of the image.
void mark_use(detail::ImageState& image, VkCommandBuffer commands) {
    if (image.core.devices.submitter.recording_number(commands) != 0) return;
    // The application may submit these commands again, after an upload.
    image.expose();
    image.application_use = image.core.devices.markers.place(commands);
}

void require_usage(const detail::ImageState& image, VkImageUsageFlags usage) {
    if ((image.desc.usage & usage) != 0) return;
    fail(ErrorCode::invalid_argument, "{} cannot be copied: it lacks the usage {}", image.label,
         usage == VK_IMAGE_USAGE_TRANSFER_SRC_BIT ? "TRANSFER_SRC" : "TRANSFER_DST");
}

void require_match(const ApplicationImage& plain, const detail::ImageState& shared, VkFormat wanted) {
    validate(plain.desc);
    if (shared.desc.format == wanted && same_size(plain.desc, shared.desc)) return;
    fail(ErrorCode::invalid_argument,
         "{} is {} and the other image {}; a copy keeps size and format, but for D32 into r32_float", shared.label,
         to_string(shared.desc), to_string(plain.desc));
}

std::vector<VkImageCopy> whole_levels(const ImageDesc& desc) {
    std::vector<VkImageCopy> regions;
    for (const VkBufferImageCopy& level : vulkan::packed_regions(desc))
        regions.push_back({level.imageSubresource, {}, level.imageSubresource, {}, level.imageExtent});
    return regions;
}

}  // namespace

void Context::copy(VkCommandBuffer commands, const ApplicationImage& source, const Image& target) {
    constexpr VkImageLayout reading = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    const vulkan::Device& device = core().devices.device;
    detail::ImageState& to = *Access::state(target);
    to.require_vulkan_owns(*core_, "copied to");
    to.require_plain_rest("copied to");
    require_usage(to, VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    const bool depth = source.desc.format == VK_FORMAT_D32_SFLOAT && to.desc.format == VK_FORMAT_R32_SFLOAT;
    require_match(source, to, depth ? VK_FORMAT_R32_SFLOAT : source.desc.format);
    if (source.layout == VK_IMAGE_LAYOUT_UNDEFINED)
        fail(ErrorCode::invalid_argument, "an image in the undefined layout has no contents to copy into {}", to.label);
    // Vulkan copies between depth and colour only through a buffer.
    if (depth && !to.depth_bounce.handle)
        to.depth_bounce = vulkan::create_buffer(device, to.desc.packed_size(), 0, vulkan::Placement::device);
    to.order_use(commands, detail::Effect::writes, "copied to");
    in_layout(device, commands, source, reading, [&] {
        if (!depth) {
            device.vk.CmdCopyImage(commands, source.image, reading, to.image.handle.get(), VK_IMAGE_LAYOUT_GENERAL,
                                   to.desc.levels, whole_levels(to.desc).data());
            return;
        }
        for (VkBufferImageCopy level : to.regions) {
            level.imageSubresource.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
            device.vk.CmdCopyImageToBuffer(commands, source.image, reading, to.depth_bounce.handle.get(), 1, &level);
        }
        device.barrier(commands);
        to.record_copy_from(commands, to.depth_bounce.handle.get());
    });
    mark_use(to, commands);
}

void Context::copy(VkCommandBuffer commands, const Image& source, const ApplicationImage& target) {
    constexpr VkImageLayout writing = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    detail::ImageState& from = *Access::state(source);
    from.require_vulkan_owns(core(), "copied");
    from.require_plain_rest("copied");
    require_usage(from, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    require_match(target, from, target.desc.format);
    from.order_use(commands, detail::Effect::reads, "copied");
    in_layout(core_->devices.device, commands, target, writing, [&] {
        core_->devices.device.vk.CmdCopyImage(commands, from.image.handle.get(), VK_IMAGE_LAYOUT_GENERAL, target.image,
                                              writing, from.desc.levels, whole_levels(from.desc).data());
    });
    mark_use(from, commands);
}

void Context::copy_depth(VkCommandBuffer commands, const Image& depth, const Image& target) {
    Access::state(depth)->require_vulkan_owns(core(), "copied");
    if (depth.desc().format != VK_FORMAT_D32_SFLOAT || target.desc().format != VK_FORMAT_R32_SFLOAT ||
        !same_size(depth.desc(), target.desc())) {
        fail(ErrorCode::invalid_argument, "copy_depth() copies D32 into r32_float of the same size, not {} into {}",
             to_string(depth.desc()), to_string(target.desc()));
    }
    Access::state(depth)->require_plain_rest("copied");
    require_usage(*Access::state(depth), VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    Access::state(depth)->order_use(commands, detail::Effect::reads, "copied");
    if (core_->devices.submitter.recording_number(commands) == 0) Access::state(depth)->expose();
    // Without its name, whose copy would allocate.
    const ImageDesc& from = depth.desc();
    const ImageDesc unnamed{from.format, from.extent, from.shape, from.layers, from.levels};
    copy(commands, {detail::raw(depth), unnamed}, target);
}

}  // namespace texelink
