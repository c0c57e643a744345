#include "interop/caches.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "interop/core.hpp"
#include "interop/resource.hpp"

namespace texelink::detail {

VkSampler Caches::sampler(const Sampler& sampler, VkFormat format, unsigned anisotropy) {
    const auto make = [&] { return vulkan::create_sampler(core_.devices.device, sampler, format, anisotropy); };
    auto& cache = samplers_[anisotropy];
    VkSampler handle = cache.get(sampler, format, make).object.get();
    cache.trim([&](vulkan::Owned<VkSampler>& old) {
        core_.retired.retire(std::make_shared<vulkan::Owned<VkSampler>>(std::move(old)));
        return true;
    });
    return handle;
}

// A buffer is reused only for the same size, which keeps the cpu executor's bounds exact.
std::shared_ptr<BufferState> Caches::scratch(std::size_t bytes) {
    const std::uint64_t now = core_.timelines.last_release();
    for (Scratch& entry : scratch_) {
        if (entry.buffer->holder != nullptr || entry.buffer->desc.size != bytes) continue;
        entry.last_release = now;
        return entry.buffer;
    }
    drop_spare_scratch();
    auto fresh = std::make_shared<BufferState>(core_);
    fresh->label = fmt::format("the {}-byte scratch buffer", bytes);
    fresh->desc = {.size = bytes, .transport = Transport::none, .name = fresh->label};
    fresh->side = core_.executor->attach(fresh->desc, {.transport = Transport::none});
    core_.retired.note_owned(fresh.get());
    scratch_.push_back({fresh, now});
    return fresh;
}

void Caches::drop_spare_scratch() {
    constexpr std::uint64_t passes_kept = 64;
    constexpr std::size_t most_spare = 16;
    for (auto entry = scratch_.begin(); entry != scratch_.end();) {
        const bool stale = entry->last_release + passes_kept < core_.timelines.last_release();
        if (entry->buffer->holder == nullptr && (stale || scratch_.size() > most_spare)) {
            core_.retired.retire(std::move(entry->buffer));
            entry = scratch_.erase(entry);
        } else {
            ++entry;
        }
    }
}

}  // namespace texelink::detail
