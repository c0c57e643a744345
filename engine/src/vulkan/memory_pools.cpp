#include "vulkan/memory_pools.hpp"

#include <algorithm>

#include "base/bits.hpp"

namespace texelink::vulkan {

void MemoryPools::Pool::add(Gap gap) {
    gaps.insert(gap);
    gap.block->gaps.emplace(gap.offset, gap.size);
}

void MemoryPools::Pool::remove(Gap gap) {
    gaps.erase(gap);
    gap.block->gaps.erase(gap.offset);
}

void MemoryPools::Pool::give_back(Gap part) {
    Block* const block = part.block;
    if (const auto after = block->gaps.find(part.offset + part.size); after != block->gaps.end()) {
        part.size += after->second;
        remove({after->second, block, after->first});
    }
    if (const auto later = block->gaps.lower_bound(part.offset); later != block->gaps.begin()) {
        const auto [offset, size] = *std::prev(later);
        if (offset + size == part.offset) {
            part = {size + part.size, block, offset};
            remove({size, block, offset});
        }
    }
    // The first block is the smallest. It stays, so that a resource that comes and goes makes no allocations.
    if (part.size == block->memory.size && block != &blocks.front()) {
        blocks.remove_if([&](const Block& other) { return &other == block; });
    } else {
        add(part);
    }
}

Memory MemoryPools::take(const Kind& kind, std::size_t size, const std::function<Memory(std::size_t)>& allocate) {
    size = round_up(size, kind.alignment);
    const std::scoped_lock lock(mutex_);
    Pool& pool = pools_[kind];
    if (pool.gaps.empty() || pool.gaps.rbegin()->size < size) {
        // Blocks double from 2 to 32 MiB.
        const std::size_t usual = 2 * largest_part << std::min<std::size_t>(pool.blocks.size(), 4);
        pool.blocks.push_back({allocate(std::max(usual, size))});
        pool.add({pool.blocks.back().memory.size, &pool.blocks.back(), 0});
    }
    const Gap gap = *pool.gaps.lower_bound({size, nullptr, 0});
    pool.remove(gap);
    if (gap.size > size) pool.add({gap.size - size, gap.block, gap.offset + size});

    const Memory& whole = gap.block->memory;
    const auto give_back = [this, &pool, part = Gap{size, gap.block, gap.offset}](VkDeviceMemory) {
        const std::scoped_lock held(mutex_);
        pool.give_back(part);
    };
    return {.handle = {whole.handle.get(), give_back},
            .size = whole.size,
            .mapped = kind.is_mapped ? whole.mapped + gap.offset : nullptr,
            .offset = gap.offset,
            .dedicated = false};
}

}  // namespace texelink::vulkan
