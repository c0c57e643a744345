#pragma once

// Copies between images by a compute shader, which can convert where Vulkan's own commands cannot, and needs no
// transfer usage.

#include <map>
#include <mutex>
#include <vector>

#include "texelink/image_desc.hpp"
#include "vulkan/device.hpp"

namespace texelink::vulkan {

/// An image in the general layout.
struct CopyEnd {
    VkImage image;
    const ImageDesc& desc;
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
};

/// Whether a ShaderCopy can store to this format, given a device that can.
bool has_shader_format(VkFormat format);

/// The pipelines of a device, each made on first use. For any thread.
class CopyPipelines {
public:
    struct Key {
        unsigned variant;  ///< See convert.comp, which also names the rest.
        VkFormat target;
        bool averages;
        bool encodes_srgb;
        bool swaps_red_and_blue;
        bool shares_exponent;

        auto operator<=>(const Key&) const = default;
    };
    struct Entry {
        Owned<VkDescriptorSetLayout> set_layout;
        Owned<VkPipelineLayout> layout;
        Owned<VkPipeline> pipeline;
    };

    const Entry& get(const Device& device, const Key& key);

private:
    std::mutex mutex_;
    std::map<Key, Entry> entries_;
};

/// One copy of all layers and levels, which can be recorded any number of times.
class ShaderCopy {
public:
    /// `source` is sampled, and holds no integers. Samples are averaged, but of depth the first is taken. `target` is
    /// stored to, and gets the bits that `stored_as` would have: that is its own format, or an sRGB or blue-first one
    /// of the same layout, or for a target of r32_uint a packed one.
    ShaderCopy(const Device& device, CopyPipelines& pipelines, const CopyEnd& source, const CopyEnd& target,
               VkFormat stored_as);

    /// Binds a compute pipeline and its set 0. It records no barrier.
    void record(VkCommandBuffer commands) const;

private:
    struct Level {
        Owned<VkImageView> source;
        Owned<VkImageView> target;
        VkDescriptorSet set = VK_NULL_HANDLE;
        Extent threads{};
    };

    const Device& device_;
    const CopyPipelines::Entry& pipeline_;
    std::vector<Level> levels_;
    Owned<VkDescriptorPool> pool_;
};

}  // namespace texelink::vulkan
