#pragma once

// A block's sixteen barriers. They count whole warps, and a thread that has exited counts as having arrived.

#include <optional>

#include "cpu/run/block.hpp"

namespace texelink::cpu {

/// For any barrier but a plain bar.sync: in[0] is the thread count, or 0 for the block, and in[1] the predicate.
void post_to_barrier(const Op& op, Block& block);

class Barriers {
public:
    struct Release {
        std::uint32_t number;
        LaneMask waiting;  ///< Their posts hold the reduction's result.
        bool whole_block;
    };

    void reset();
    [[nodiscard]] bool idle() const { return in_use_ == 0; }

    /// The running threads arrive at the barrier that ends `code`.
    void arrive(const BasicBlock& code, Block& block);
    /// Opens one barrier at which all that it waits for have arrived.
    std::optional<Release> release(Block& block, const LaneMask& live);
    /// Such as "barrier 1 for 64 threads", for a thread that waits.
    [[nodiscard]] std::string describe(std::size_t lane) const;

private:
    struct State {
        LaneMask arrived;
        LaneMask waiting;
        std::uint32_t expected = 0;
        std::uint32_t voters = 0;
        std::uint32_t ayes = 0;
    };

    std::array<State, max_barriers> states_{};
    std::uint32_t in_use_ = 0;  ///< A bit for each.
};

}  // namespace texelink::cpu
