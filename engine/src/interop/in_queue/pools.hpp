#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "interop/sampler_cache.hpp"
#include "vulkan/functions.hpp"

namespace texelink::detail {

class Core;
struct BufferState;

/// What the passes in a context's queue share and reuse. Each part is bounded, and any thread may call it.
class QueuePools {
public:
    using SharedSampler = std::shared_ptr<const vulkan::Owned<VkSampler>>;

    explicit QueuePools(Core& core) : core_(core) {}

    SharedSampler sampler(const Sampler& sampler, VkFormat format);

    /// A buffer on the Vulkan device that no pass has, with any contents.
    std::shared_ptr<BufferState> take_scratch(std::size_t bytes);
    /// Once no commands use it.
    void return_scratch(std::shared_ptr<BufferState> buffer);

private:
    struct Spare {
        std::shared_ptr<BufferState> buffer;
        std::uint64_t returned_at;  ///< On the count of those taken.
    };

    Core& core_;
    std::mutex mutex_;
    SamplerCache<SharedSampler> samplers_;
    std::vector<Spare> spare_;  ///< From the oldest.
    std::uint64_t taken_ = 0;
};

}  // namespace texelink::detail
