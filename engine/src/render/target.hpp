#pragma once

#include "render/state.hpp"

namespace texelink::detail {

/// A RenderTarget in Vulkan's terms.
struct Attachments {
    /// Checks the target, and declares the uses of its images.
    Attachments(FrameState& frame, const RenderTarget& target);

    /// Begins rendering, with the viewport and the scissor over the whole target.
    void begin(const vulkan::Functions& vk, VkCommandBuffer commands) const;

    TargetFormats formats{};
    Extent extent{};

private:
    void add_color(FrameState& frame, const RenderTarget& target, const Image& image);
    void add_depth(FrameState& frame, const RenderTarget& target);
    VkImageView temporary(FrameState& frame, VkFormat format, std::size_t copy) const;

    std::uint32_t layers_;
    std::array<VkRenderingAttachmentInfo, max_colors> colors_{};
    VkRenderingAttachmentInfo depth_{};
};

}  // namespace texelink::detail
