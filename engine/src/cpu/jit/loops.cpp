#include "cpu/jit/loops.hpp"

#include <algorithm>
#include <span>

namespace texelink::cpu::jit {
namespace {

// A CPU overlaps the rounds of a short loop, while in a long one it waits on each chain of results. But a value that
// passes from one loop to another costs a store and a load.
constexpr std::size_t shortest_loop = 16;
constexpr std::size_t longest_loop = 40;

std::span<const NodeId> operands_of(const Node& node) { return std::span(node.operands).first(node.count); }

std::vector<bool> needed_nodes(const std::vector<Node>& nodes) {
    std::vector<bool> needed(nodes.size());
    for (std::size_t id = nodes.size(); id-- > 0;) {
        if (nodes[id].step >= Step::require) needed[id] = true;
        if (!needed[id]) continue;
        for (const NodeId operand : operands_of(nodes[id])) needed[operand] = true;
    }
    return needed;
}

/// Cuts where the fewest values are alive.
std::vector<std::vector<NodeId>> cut(const std::vector<Node>& nodes, const std::vector<NodeId>& order) {
    std::vector<std::size_t> last_use(nodes.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        for (const NodeId operand : operands_of(nodes[order[i]])) last_use[operand] = i;
    }
    std::vector<int> alive_before(order.size() + 1);
    for (std::size_t i = 0; i < order.size(); ++i) {
        ++alive_before[i + 1];
        --alive_before[std::max(last_use[order[i]], i) + 1];
        alive_before[i + 1] += alive_before[i];
    }

    std::vector<std::vector<NodeId>> loops;
    for (std::size_t start = 0; start < order.size();) {
        std::size_t end = order.size();
        if (end - start > longest_loop) {
            end = start + shortest_loop;
            for (std::size_t i = end; i <= start + longest_loop; ++i) {
                if (alive_before[i] <= alive_before[end]) end = i;
            }
        }
        const std::span part = std::span(order).subspan(start, end - start);
        loops.emplace_back(part.begin(), part.end());
        start = end;
    }
    return loops;
}

std::uint32_t home_bytes(const Node& node) {
    if (node.step >= Step::require) return 0;
    return node.step == Step::window ? 2 * value_bytes : value_bytes;
}

/// Homes within a group's part of the workspace, each free again after the last loop that reads it.
class GroupPart {
public:
    std::uint32_t take(std::uint32_t bytes, std::size_t first_loop, std::size_t last_loop) {
        auto cell = std::ranges::find_if(
            cells_, [&](const Cell& other) { return other.bytes == bytes && other.last_loop < first_loop; });
        if (cell == cells_.end()) {
            cell = cells_.insert(cell, {.offset = size_, .bytes = bytes});
            size_ += bytes;
        }
        cell->last_loop = last_loop;
        return cell->offset;
    }
    [[nodiscard]] std::uint32_t size() const { return size_; }

private:
    struct Cell {
        std::uint32_t offset;
        std::uint32_t bytes;
        std::size_t last_loop = 0;
    };

    std::vector<Cell> cells_;
    std::uint32_t size_ = 0;
};

}  // namespace

Loops::Loops(const Graph& graph) : homes(graph.nodes().size()) {
    const std::vector<Node>& nodes = graph.nodes();
    const std::vector<bool> needed = needed_nodes(nodes);
    std::vector<NodeId> body;
    std::vector<NodeId> writes;
    for (NodeId id = 0; id < nodes.size(); ++id) {
        if (!needed[id] || is_given(nodes[id])) continue;
        std::vector<NodeId>& varying = nodes[id].step == Step::write ? writes : body;
        (nodes[id].uniform ? once : varying).push_back(id);
    }
    loops = cut(nodes, body);
    for (const NodeId write : writes) loops.push_back({write});

    std::vector<std::optional<std::size_t>> last_loop(nodes.size());
    for (std::size_t loop = 0; loop < loops.size(); ++loop) {
        for (const NodeId id : loops[loop]) {
            for (const NodeId operand : operands_of(nodes[id])) last_loop[operand] = loop;
        }
    }
    for (const NodeId id : once) {
        homes[id] = {.offset = fixed_bytes, .shared = last_loop[id].has_value()};
        fixed_bytes += home_bytes(nodes[id]);
    }
    const std::uint32_t past_uniforms = fixed_bytes;
    GroupPart part;
    for (std::size_t loop = 0; loop < loops.size(); ++loop) {
        std::uint32_t next = past_uniforms;
        for (const NodeId id : loops[loop]) {
            const std::uint32_t bytes = home_bytes(nodes[id]);
            if (last_loop[id] > loop) {
                homes[id] = {.offset = part.take(bytes, loop, *last_loop[id]), .per_group = true, .shared = true};
            } else {
                homes[id].offset = next;
                next += bytes;
            }
        }
        fixed_bytes = std::max(fixed_bytes, next);
    }
    group_bytes = part.size();
}

}  // namespace texelink::cpu::jit
