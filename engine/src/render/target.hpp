#pragma once

#include "render/state.hpp"

namespace texelink::detail {

/// A RenderTarget in Vulkan's terms.
struct Attachments {
    /// Checks the target, and declares the uses of its images.
    Attachments(FrameState& frame, const RenderTarget& target);

    /// Begins rendering, with the viewport and the scissor over the whole target.
    void begin(const vulkan::Functions& vk, VkCommandBuffer commands) const;
    /// The steps that follow the end of rendering.
    void finish(FrameState& frame) const;

    TargetFormats formats{};
    Extent extent{};

private:
    /// From a temporary image that depth is resolved into.
    struct DepthCopy {
        VkImage from;
        VkImage to;
        VkImageSubresourceLayers place;
    };

    void add_color(FrameState& frame, const RenderTarget& target, const Image& image);
    void add_depth(FrameState& frame, const RenderTarget& target);
    [[nodiscard]] Temporaries::Kind kind_of(VkFormat format) const;
    VkImageView temporary(FrameState& frame, VkFormat format, std::size_t copy) const;

    std::uint32_t layers_;
    std::array<VkRenderingAttachmentInfo, max_colors> colors_{};
    VkRenderingAttachmentInfo depth_{};
    std::optional<DepthCopy> depth_copy_;
};

}  // namespace texelink::detail
