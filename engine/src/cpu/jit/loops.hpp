#pragma once

// The order in which a graph's nodes run, and where their values lie when no register holds them.

#include <vector>

#include "cpu/jit/graph.hpp"

namespace texelink::cpu::jit {

/// A loop takes a group of 16 lanes a round: as one vector, or as two whose instructions alternate.
inline constexpr std::uint32_t value_bytes = 64;
/// The start of the workspace is left for a Step::write to spread its operands on.
inline constexpr std::uint32_t staging_bytes = 5 * value_bytes;

/// A place in the workspace.
struct Home {
    std::uint32_t offset = 0;
    bool per_group = false;  ///< It counts from the running group's part, and not from the start.
    bool shared = false;     ///< Another loop reads it.
};

struct Loops {
    explicit Loops(const Graph& graph);

    std::vector<NodeId> once;  ///< The uniform nodes, which go first.
    /// Each runs for all groups before the next begins. Writes come last, one to a loop, so they land in the ops'
    /// order.
    std::vector<std::vector<NodeId>> loops;
    std::vector<Home> homes;  ///< For each node.
    std::uint32_t fixed_bytes = staging_bytes;
    std::uint32_t group_bytes = 0;
};

/// Whether the node takes no instruction, and no home.
inline bool is_given(const Node& node) { return node.step <= Step::lane; }

}  // namespace texelink::cpu::jit
