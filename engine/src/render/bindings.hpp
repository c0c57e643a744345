#pragma once

// The commands that give a draw or a dispatch its shaders, resources and constants. Each suits a CommandList.

#include "render/state.hpp"

namespace texelink::detail {

struct BindCommand {
    VkPipelineBindPoint point;
    VkPipeline pipeline;
    VkPipelineLayout layout;
    VkDescriptorSet set;  ///< Null with no bindings.

    void operator()(const vulkan::Functions& vk, VkCommandBuffer commands) const;
};

/// Declares the uses of the bindings, and fills a descriptor set with them. `target` is null for compute.
BindCommand prepare(FrameState& frame, const Pipeline& pipeline, const TargetFormats* target,
                    ListRef<ShaderBinding> bindings);
/// The same for resources whose uses have been declared.
BindCommand prepare(FrameState& frame, PipelineState& pipeline, const TargetFormats* target,
                    std::span<const Descriptor> descriptors);

/// Records a whole step that runs a compute shader.
void dispatch(FrameState& frame, const BindCommand& bind, std::span<const std::byte> constants, Dim3 groups);

class PushCommand {
public:
    /// Throws unless the bytes have a size that push constants may have.
    PushCommand(VkPipelineLayout layout, std::span<const std::byte> constants);

    void operator()(const vulkan::Functions& vk, VkCommandBuffer commands) const;

private:
    VkPipelineLayout layout_;
    std::uint32_t size_;
    std::array<std::byte, max_push_bytes> bytes_{};
};

}  // namespace texelink::detail
