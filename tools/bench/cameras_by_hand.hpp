#pragma once

#include "bench/bare_vulkan.hpp"
#include "texelink/scene/camera.hpp"
#include "texelink/scene/scene_data.hpp"

namespace texelink::cli {

/// The depth and ids of many pinholes, in plain Vulkan: one command buffer, recorded once, with a draw for each
/// primitive that is instanced over the cameras. The library only allocates. For root nodes and double-sided materials.
class CamerasByHand {
public:
    CamerasByHand(Context& context, const ContextOptions& options, const SceneData& scene,
                  const std::vector<Camera>& cameras, Extent size);

    /// Draws, and waits.
    void frame();

    const Image depth;
    const Image ids;

private:
    VkDescriptorSetLayout make_set(VkDescriptorSet& set);
    VkPipeline make_pipeline(VkPipelineLayout layout);
    void begin_rendering(VkCommandBuffer commands) const;

    const Image depth_buffer_;
    Buffer positions_;
    Buffer indices_;
    Buffer cameras_;
    BareVulkan vulkan_;
    std::chrono::duration<double> timeout_;
    VkCommandBuffer commands_ = VK_NULL_HANDLE;
    TimelinePoint done_;
};

}  // namespace texelink::cli
