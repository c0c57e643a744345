#pragma once

#include <vector>

#include "cpu/run/barriers.hpp"

namespace texelink::cpu {

/// Races between the warps of one block in shared memory.
///
/// Each access has a time, and each warp knows up to which time it is ordered after each other one. Barriers pass that
/// on, as does a fence followed by a volatile or atomic write that another warp then reads.
class SharedCheck {
public:
    void begin_block(const Block& block);
    /// Before the op runs.
    void access(const Op& op, const Block& block);

    void whole_barrier() { floor_ = now_; }
    void arrive(const BasicBlock& code, const Block& block);
    void release(const Barriers::Release& barrier);

private:
    using Times = std::array<std::uint64_t, max_lanes / warp_lanes>;

    struct Touch {
        const Op* op = nullptr;
        std::uint64_t time = 0;
        std::uint16_t lane = 0;
        std::uint8_t value = 0;  ///< That a store gave the byte.
    };

    struct Cell {
        Touch write;
        std::array<Touch, 2> reads;  ///< The last of two different warps.
    };

    void touch(const Touch& now, const Block& block, std::size_t offset);
    void require_ordered(const Touch& earlier, const Touch& now, const Block& block, std::size_t offset) const;
    void publish(std::size_t warp, Times& to) const;

    std::vector<Cell> cells_;  ///< One a byte.
    std::uint64_t now_ = 0;

    std::uint64_t floor_ = 0;  ///< All up to here is ordered before all that follows.
    std::array<Times, max_lanes / warp_lanes> known_{};
    std::array<Times, max_lanes / warp_lanes> fenced_{};
    std::array<Times, max_barriers> at_barrier_{};
    Times flagged_{};
};

/// Faults if a raw surface access moves another size than a texel. A GPU allows that, but it is seldom meant.
void check_texel_size(const Op& op, Block& block);

/// How an op reaches memory or an image.
inline MemoryUse use_of(const Op& op) {
    if (op.access == Access::none) return op.memory;
    if (op.access != Access::store) return MemoryUse::read;
    return op.strong ? MemoryUse::update : MemoryUse::write;
}

/// Such as "reads" or, in the past, "wrote".
const char* verb(const Op& op, bool past);

}  // namespace texelink::cpu
