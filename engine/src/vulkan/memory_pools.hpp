#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>

#include "base/platform.hpp"
#include "vulkan/functions.hpp"

namespace texelink::vulkan {

class Device;

/// The allocation that a resource is bound to.
struct Memory {
    Owned<VkDeviceMemory> handle{};
    std::size_t size = 0;         ///< Of the whole allocation.
    std::byte* mapped = nullptr;  ///< Where the resource begins.
    std::size_t offset = 0;       ///< Of the resource.
    bool dedicated = true;

    [[nodiscard]] platform::ExternalHandle export_handle(const Device& device) const;
};

/// Gives small resources parts of a few large allocations, since each allocation is slow and a device may allow only
/// 4096. For any thread.
class MemoryPools {
public:
    static constexpr std::size_t largest_part = 1U << 20;

    /// What the resources of one allocation have in common.
    struct Kind {
        std::uint32_t type;
        std::size_t alignment;  ///< Every part is a multiple of it, so none needs padding.
        bool is_mapped;
        bool is_tiled;  ///< Tiled images beside anything else would need gaps of bufferImageGranularity.
        bool is_addressed;

        auto operator<=>(const Kind&) const = default;
    };

    /// The smallest free part that will do. Its handle gives it back. `allocate` makes an allocation of a given size.
    Memory take(const Kind& kind, std::size_t size, const std::function<Memory(std::size_t)>& allocate);

private:
    struct Block {
        Memory memory;
        std::map<std::size_t, std::size_t> gaps{};  ///< Their sizes, by offset.
    };
    struct Gap {
        std::size_t size;
        Block* block;
        std::size_t offset;

        auto operator<=>(const Gap&) const = default;
    };
    struct Pool {
        std::list<Block> blocks;
        std::set<Gap> gaps;

        void add(Gap gap);
        void remove(Gap gap);
        void give_back(Gap part);
    };

    std::mutex mutex_;
    std::map<Kind, Pool> pools_;
};

}  // namespace texelink::vulkan
