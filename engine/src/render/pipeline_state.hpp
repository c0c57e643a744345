#pragma once

#include <array>
#include <map>
#include <span>

#include "interop/queue.hpp"
#include "render/frame_memory.hpp"
#include "texelink/render/pipeline.hpp"

namespace texelink::detail {

inline constexpr std::uint32_t max_push_bytes = 128;
inline constexpr std::uint32_t max_colors = 8;
// The numbers of the two vertex buffers.
inline constexpr std::uint32_t vertex_binding = 0;
inline constexpr std::uint32_t instance_binding = 1;

/// What a graphics pipeline must match.
struct TargetFormats {
    std::array<VkFormat, max_colors> colors{};
    std::uint32_t color_count = 0;
    VkFormat depth = VK_FORMAT_UNDEFINED;
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;

    auto operator<=>(const TargetFormats&) const = default;
};

/// One binding, in Vulkan's terms.
struct Descriptor {
    VkDescriptorType type{};
    VkDescriptorImageInfo image{};
    VkDescriptorBufferInfo buffer{};
};

/// What stands behind a Pipeline.
class PipelineState {
public:
    /// The pipeline for one kind of target and one list of types of binding.
    struct Variant {
        vulkan::Owned<VkDescriptorSetLayout> set_layout;
        vulkan::Owned<VkPipelineLayout> layout;
        vulkan::Owned<VkPipeline> pipeline;
    };

    PipelineState(Queue owner, const PipelineDesc& given);

    /// Made on first use. `target` is null for compute.
    const Variant& variant(const TargetFormats* target, std::span<const Descriptor> bindings);

    const Queue queue;
    PipelineDesc desc;  ///< Without its code.

private:
    struct Key {
        TargetFormats target{};
        std::size_t binding_count = 0;
        std::array<VkDescriptorType, max_bindings> binding_types{};

        auto operator<=>(const Key&) const = default;
    };

    [[nodiscard]] std::vector<VkPipelineColorBlendAttachmentState> blending(const TargetFormats& target) const;
    [[nodiscard]] VkPipeline graphics_pipeline(const TargetFormats& target, VkPipelineLayout layout) const;
    [[nodiscard]] VkPipeline compute_pipeline(VkPipelineLayout layout) const;

    vulkan::Owned<VkShaderModule> vertex_;
    vulkan::Owned<VkShaderModule> fragment_;
    vulkan::Owned<VkShaderModule> compute_;
    std::uint32_t outputs_ = 0;  ///< See output_locations().
    std::map<Key, Variant> variants_;
};

}  // namespace texelink::detail
