#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "ptx/module.hpp"

namespace texelink::cpu {

/// The operands of a call instruction.
struct Call {
    explicit Call(const ptx::Instruction& instruction);

    const ptx::Operand* target = nullptr;  ///< Null if the instruction has none.
    std::span<const ptx::Operand> results;
    std::span<const ptx::Operand> arguments;
};

/// Which functions a kernel's calls can reach, and which of them can be active twice in one thread.
class CallGraph {
public:
    CallGraph(const ptx::Module& module, const ptx::Function& kernel);

    /// The defined function that a call names; or, through a pointer, all of that shape whose address is ever taken.
    [[nodiscard]] std::vector<const ptx::Function*> targets(const ptx::Function& caller, const Call& call);
    /// Callees before their callers, as far as cycles allow.
    [[nodiscard]] const std::vector<const ptx::Function*>& order() const { return order_; }
    [[nodiscard]] bool is_recursive(const ptx::Function& function) const { return cycles_.contains(&function); }
    /// Whether the callee can lead back to the caller.
    [[nodiscard]] bool can_reenter(const ptx::Function& caller, const ptx::Function& callee) const;

private:
    void find_pointed_to();

    const ptx::Module& module_;
    bool scanned_ = false;
    std::set<const ptx::Function*> pointed_to_;
    std::vector<const ptx::Function*> order_;
    std::map<const ptx::Function*, const ptx::Function*> cycles_;  ///< To one function that stands for its cycle.
};

/// The nodes that can be reached from `start`, each after all that it leads to, cycles aside. `successors` gives them
/// with the first to try last. Nodes in `seen` are passed over, and the others are added to it.
template <class Node, class Successors>
std::vector<Node> post_order(Node start, Successors successors, std::set<Node>& seen) {
    std::vector<Node> order;
    std::vector<std::pair<Node, std::vector<Node>>> path;
    if (seen.insert(start).second) path.emplace_back(start, successors(start));
    while (!path.empty()) {
        std::vector<Node>& left = path.back().second;
        if (left.empty()) {
            order.push_back(path.back().first);
            path.pop_back();
            continue;
        }
        const Node next = left.back();
        left.pop_back();
        if (seen.insert(next).second) path.emplace_back(next, successors(next));
    }
    return order;
}

}  // namespace texelink::cpu
