#pragma once

// Several basic blocks as one stretch, so that a short branch costs no more than its arithmetic.

#include "cpu/jit/stretch.hpp"

namespace texelink::cpu::jit {

/// A basic block of a route.
struct Stop {
    std::uint32_t block = 0;
    /// A bit for each of its targets that threads may go to. If one goes elsewhere, the code gives up.
    std::uint32_t ways = 0;

    auto operator<=>(const Stop&) const = default;
};

/// Each thread computes every stop, and keeps the results of those that it would have come to. The stops are in the
/// order in which the scheduler would run them, so memory changes in the same order too.
struct Route {
    static constexpr std::uint32_t no_block = ~0U;
    static constexpr std::uint32_t max_outputs = 32;

    struct Exit {
        std::uint32_t block;  ///< Or no_block, for threads that have ended.
        Slot lanes = 0;       ///< Which go there. The last exit has none, and takes the rest.
    };

    /// Takes as many of the stops as fit in a stretch. Null if that is fewer than two.
    static std::unique_ptr<Route> make(const Program& program, std::span<const Stop> stops);

    std::vector<Op> ops;
    Stretch stretch;          ///< Of those ops. Its outputs are spare slots, and no handler can stand in for it.
    std::vector<Op> commits;  ///< From there to the variables.
    std::vector<Exit> exits;  ///< By rank.
    std::uint32_t last_rank = 0;
};

}  // namespace texelink::cpu::jit
