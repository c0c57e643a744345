#include "interop/in_queue/pools.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"

namespace texelink::detail {

QueuePools::SharedSampler QueuePools::sampler(const Sampler& sampler, VkFormat format) {
    const auto make = [&] {
        return std::make_shared<const vulkan::Owned<VkSampler>>(
            vulkan::create_sampler(core_.devices.device, sampler, format));
    };
    const std::scoped_lock lock(mutex_);
    SharedSampler found = samplers_.get(sampler, format, make).object;
    // The passes that use one keep it alive.
    samplers_.trim([](const SharedSampler&) { return true; });
    return found;
}

std::shared_ptr<BufferState> QueuePools::take_scratch(std::size_t bytes) {
    constexpr std::uint64_t takes_kept = 64;
    {
        const std::scoped_lock lock(mutex_);
        ++taken_;
        std::erase_if(spare_, [&](const Spare& spare) { return spare.returned_at + takes_kept < taken_; });
        const auto found = std::ranges::find(spare_, bytes, [](const Spare& spare) { return spare.buffer->desc.size; });
        if (found != spare_.end()) {
            std::shared_ptr<BufferState> reused = std::move(found->buffer);
            spare_.erase(found);
            return reused;
        }
    }
    auto fresh = std::make_shared<BufferState>(core_);
    fresh->label = fmt::format("the {}-byte scratch buffer", bytes);
    fresh->desc = {.size = bytes, .transport = Transport::none, .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    fresh->buffer = vulkan::create_buffer(core_.devices.device, bytes, fresh->desc.usage, vulkan::Placement::device);
    return fresh;
}

void QueuePools::return_scratch(std::shared_ptr<BufferState> buffer) {
    constexpr std::size_t most_spare = 64;
    const std::scoped_lock lock(mutex_);
    if (spare_.size() == most_spare) spare_.erase(spare_.begin());
    spare_.push_back({std::move(buffer), taken_});
}

}  // namespace texelink::detail
