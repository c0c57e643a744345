#include "render/target.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/image_format.hpp"

namespace texelink::detail {
namespace {

constexpr VkRenderingAttachmentInfo plain_attachment{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                                     .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                                     .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                                     .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
                                                     .storeOp = VK_ATTACHMENT_STORE_OP_STORE};

void check_target(const RenderTarget& target, const VkPhysicalDeviceLimits& limits) {
    const auto require = [](bool holds, std::string_view rule) {
        if (!holds) fail(ErrorCode::invalid_argument, "a render target {}", rule);
    };
    require(target.color != nullptr || target.more_colors[0] == nullptr,
            "with more_colors needs its first colour image too");
    require(target.color != nullptr || target.depth != nullptr, "needs a colour or a depth image");
    require(!target.keep_depth || target.depth != nullptr, "with keep_depth needs a depth image");
    require(target.samples == 1 || (target.samples == 4 && target.clear && !target.keep_depth),
            "has 1 sample, or 4 with a clear colour and without keep_depth");
    require(target.layers != 0, "has 1 layer or more");
    if (!(target.clear_depth >= 0 && target.clear_depth <= 1))
        fail(ErrorCode::invalid_argument, "clear_depth is from 0 to 1, not {}", target.clear_depth);
    if (target.layers > limits.maxFramebufferLayers) {
        fail(ErrorCode::unsupported, "the Vulkan device draws {} layers at once at most, not {}",
             limits.maxFramebufferLayers, target.layers);
    }
}

/// An integer format gets the nearest value towards zero that it can hold.
VkClearValue clear_value(VkFormat format, const std::array<float, 4>& color) {
    const FormatInfo& info = seen_format(format);
    VkClearValue value{};
    for (std::size_t c = 0; c < 4; ++c) {
        value.color.float32[c] = color[c];
        if (!info.is_integer()) continue;
        const double values = std::exp2(info.bits == 10 && c == 3 ? 2 : info.bits);
        const double lowest = info.type == ChannelType::sint ? -values / 2 : 0;
        const double held = std::isnan(color[c]) ? 0 : std::clamp<double>(color[c], lowest, lowest + values - 1);
        value.color.uint32[c] = static_cast<std::uint32_t>(static_cast<std::int64_t>(held));
    }
    return value;
}

/// Makes an attachment draw into `samples`, and resolve those into its image.
void draw_through(VkRenderingAttachmentInfo& attachment, VkImageView samples, VkResolveModeFlagBits mode) {
    attachment.resolveMode = mode;
    attachment.resolveImageView = attachment.imageView;
    attachment.imageView = samples;
    attachment.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
}

}  // namespace

Attachments::Attachments(FrameState& frame, const RenderTarget& target) : layers_(target.layers) {
    check_target(target, frame.queue.device().adapter.properties.limits);
    formats.samples = static_cast<VkSampleCountFlagBits>(target.samples);
    extent = (target.color != nullptr ? target.color : target.depth)->desc().level_extent(target.level);
    extent.depth = 1;
    if (target.color != nullptr) add_color(frame, target, *target.color);
    for (const Image* image : target.more_colors) {
        if (image == nullptr) break;
        if (image == target.color || std::ranges::count(target.more_colors, image) > 1)
            fail(ErrorCode::invalid_argument, "{} is in one render target twice", label_of(*image));
        add_color(frame, target, *image);
    }
    if (target.depth != nullptr || target.depth_buffer) add_depth(frame, target);
}

void Attachments::add_color(FrameState& frame, const RenderTarget& target, const Image& image) {
    if (const std::uint32_t most = frame.queue.device().adapter.properties.limits.maxColorAttachments;
        formats.color_count == most)
        fail(ErrorCode::unsupported, "the Vulkan device draws into {} colour images at once at most", most);
    require_usage(image, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, "rendered into");
    frame.use(image, Usage::color_target, "rendered into");
    VkRenderingAttachmentInfo color = plain_attachment;
    color.imageView = slice_view(image, target.level, target.slice, layers_);
    const Extent size = image.desc().level_extent(target.level);
    if (size.width != extent.width || size.height != extent.height) {
        fail(ErrorCode::invalid_argument, "{} is {}x{}, and the target's first colour image is {}x{}", label_of(image),
             size.width, size.height, extent.width, extent.height);
    }
    const VkFormat format = image.desc().format;
    if (target.clear) {
        color.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
        color.clearValue = clear_value(format, *target.clear);
    }
    if (target.samples > 1) {
        draw_through(color, temporary(frame, format, formats.color_count),
                     seen_format(format).is_integer() ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT);
    }
    colors_.at(formats.color_count) = color;
    formats.colors.at(formats.color_count) = format;
    ++formats.color_count;
}

void Attachments::add_depth(FrameState& frame, const RenderTarget& target) {
    depth_ = plain_attachment;
    depth_.clearValue.depthStencil.depth = target.clear_depth;
    if (target.depth == nullptr || (target.clear && !target.keep_depth)) depth_.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
    if (target.depth == nullptr) {
        formats.depth = VK_FORMAT_D32_SFLOAT;
        depth_.imageView = temporary(frame, formats.depth, 0);
        depth_.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
        return;
    }

    const Image& image = *target.depth;
    require_usage(image, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, "a depth buffer");
    frame.use(image, Usage::depth_target, "a depth buffer");
    formats.depth = image.desc().format;
    if (image.extent().width < extent.width || image.extent().height < extent.height)
        fail(ErrorCode::invalid_argument, "the depth image is smaller than the colour image");
    const bool is_alone = target.color == nullptr;
    const bool follows_slice = is_alone || image.desc().slice_count() == target.color->desc().slice_count();
    const VkImageSubresourceLayers place{VK_IMAGE_ASPECT_DEPTH_BIT, is_alone ? target.level : 0,
                                         follows_slice ? target.slice : 0, layers_};
    depth_.imageView = slice_view(image, place.mipLevel, place.baseArrayLayer, layers_);
    if (target.samples == 1) return;

    // Vulkan counts the resolve of depth as a write of colour.
    frame.use(image, Usage::color_target, "a depth buffer");
    // lavapipe resolves depth into an image's first slices, whichever the view has.
    if (place.mipLevel != 0 || place.baseArrayLayer != 0) {
        require_usage(image, VK_IMAGE_USAGE_TRANSFER_DST_BIT, "resolved into past its first slice");
        Temporaries::Kind kind = kind_of(formats.depth);
        kind.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
        kind.samples = VK_SAMPLE_COUNT_1_BIT;
        frame.use(kind, Usage::color_target);
        const Temporaries::Handles resolved = frame.use(kind, Usage::depth_target);
        depth_.imageView = resolved.view;
        depth_copy_ = {resolved.image, raw(image), place};
    }
    draw_through(depth_, temporary(frame, formats.depth, 0), VK_RESOLVE_MODE_SAMPLE_ZERO_BIT);
}

Temporaries::Kind Attachments::kind_of(VkFormat format) const {
    return {
        .format = format,
        .shape = layers_ > 1 ? Shape::d2_array : Shape::d2,
        .extent = extent,
        .layers = layers_,
        .usage = is_depth(format) ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .samples = formats.samples};
}

VkImageView Attachments::temporary(FrameState& frame, VkFormat format, std::size_t copy) const {
    Temporaries::Kind kind = kind_of(format);
    kind.copy = copy;
    if (is_depth(format) && formats.samples != VK_SAMPLE_COUNT_1_BIT) frame.use(kind, Usage::color_target);
    return frame.use(kind, is_depth(format) ? Usage::depth_target : Usage::color_target).view;
}

void Attachments::finish(FrameState& frame) const {
    if (!depth_copy_) return;
    const VkImageCopy region{.srcSubresource = {VK_IMAGE_ASPECT_DEPTH_BIT, 0, 0, layers_},
                             .dstSubresource = depth_copy_->place,
                             .extent = {extent.width, extent.height, 1}};
    frame.renderer->barriers.use(depth_copy_->from, Usage::copy_read);
    frame.renderer->barriers.use(depth_copy_->to, Usage::copy_write);
    frame.begin_step();
    frame.queue.device().vk.CmdCopyImage(frame.commands(), depth_copy_->from, VK_IMAGE_LAYOUT_GENERAL, depth_copy_->to,
                                         VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    frame.end_step();
}

void Attachments::begin(const vulkan::Functions& vk, VkCommandBuffer commands) const {
    const VkRect2D area{{}, {extent.width, extent.height}};
    const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = area,
                               .layerCount = layers_,
                               .colorAttachmentCount = formats.color_count,
                               .pColorAttachments = colors_.data(),
                               .pDepthAttachment = depth_.imageView != VK_NULL_HANDLE ? &depth_ : nullptr};
    const VkViewport viewport{0, 0, static_cast<float>(extent.width), static_cast<float>(extent.height), 0, 1};
    vk.CmdBeginRendering(commands, &info);
    vk.CmdSetViewport(commands, 0, 1, &viewport);
    vk.CmdSetScissor(commands, 0, 1, &area);
}

}  // namespace texelink::detail
