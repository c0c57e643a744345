#pragma once

// The checked mode. Running a block in lock-step hides mistakes that a GPU would not; these find them, and fault.

#include <atomic>
#include <list>
#include <mutex>
#include <vector>

#include "cpu/barriers.hpp"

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
    using Times = std::array<std::uint64_t, max_lanes / 32>;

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
    std::array<Times, max_lanes / 32> known_{};
    std::array<Times, max_lanes / 32> fenced_{};
    std::array<Times, 16> at_barrier_{};
    Times flagged_{};
};

/// Fetches of texels that the same launch has written, which a GPU's texture cache may or may not see. All cores share
/// one.
class TexelCheck {
public:
    TexelCheck(const Program& program, const Bindings& bindings);

    /// Before the op runs.
    void access(const Op& op, Block& block);

private:
    /// Memory that the launch can both sample and write.
    struct Watched {
        const ImageMemory* image = nullptr;
        std::once_flag allocated{};
        std::atomic<bool> written = false;
        std::vector<std::atomic<std::uint16_t>> writers{};  ///< For each texel, 1 more than an index into stores_.
    };

    void note_store(const Op& op, const std::byte* place, std::size_t bytes);
    void check_fetch(const Op& op, Block& block, std::size_t lane);

    std::list<Watched> watched_;
    std::vector<const Op*> stores_;
    bool watches_buffer_ = false;
};

}  // namespace texelink::cpu
