#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "interop/sampler_cache.hpp"
#include "texelink/image_desc.hpp"
#include "vulkan/shader_copy.hpp"

namespace texelink {
class Kernel;
}

namespace texelink::detail {

class Core;
struct BufferState;

/// All that the layout of an image in memory may depend on.
struct LayoutKind {
    VkFormat format;
    Shape shape;
    VkImageUsageFlags usage;
    bool gather;
    std::uint32_t levels;
    std::uint32_t layers;
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t depth;
    // These differ only for an image whose memory was there before its transport.
    VkImageCreateFlags flags;
    std::vector<VkFormat> view_formats;
    bool dedicated;
    bool at_offset;
    std::size_t offset_in_page;

    auto operator<=>(const LayoutKind&) const = default;
};

/// What a context keeps so as not to make it, prove it or say it twice. Each part is bounded.
class Caches {
public:
    explicit Caches(Core& core) : core_(core) {}

    VkSampler sampler(const Sampler& sampler, VkFormat format, unsigned anisotropy = 1);
    /// A buffer of the executor's alone that no pass holds, for ComputePass::scratch().
    std::shared_ptr<BufferState> scratch(std::size_t bytes);
    [[nodiscard]] std::size_t scratch_count() const { return scratch_.size(); }

    /// For each kind of image that has been tried, what was wrong with its layout, or nothing.
    std::map<LayoutKind, std::string> layout_verdicts;
    /// For each normalized format that has been tried, what was wrong with sust.p to it, or nothing.
    std::map<VkFormat, std::string> store_verdicts;
    /// The library's own, by name. See tensor_kernels.hpp.
    std::map<std::string_view, std::shared_ptr<const Kernel>> kernels;
    bool fallback_reported = false;
    vulkan::CopyPipelines copy_pipelines;

private:
    struct Scratch {
        std::shared_ptr<BufferState> buffer;
        std::uint64_t last_release;  ///< The newest when it was last taken.
    };

    void drop_spare_scratch();

    Core& core_;
    std::map<unsigned, SamplerCache<vulkan::Owned<VkSampler>>> samplers_;  ///< By anisotropy.
    std::vector<Scratch> scratch_;
};

}  // namespace texelink::detail
