#include "cpu/lower/call_graph.hpp"

#include <algorithm>

namespace texelink::cpu {

using Kind = ptx::Operand::Kind;
using Functions = std::vector<const ptx::Function*>;

Call::Call(const ptx::Instruction& instruction) {
    std::span<const ptx::Operand> rest = instruction.operands;
    const auto take_list = [&](std::span<const ptx::Operand>& list) {
        if (rest.empty() || rest[0].kind != Kind::list) return;
        list = rest[0].items;
        rest = rest.subspan(1);
    };
    take_list(results);
    if (rest.empty()) return;
    target = rest.data();
    rest = rest.subspan(1);
    take_list(arguments);
}

// Kosaraju's two walks find the cycles.
CallGraph::CallGraph(const ptx::Module& module, const ptx::Function& kernel) : module_(module) {
    std::map<const ptx::Function*, Functions> callers;
    const auto callees = [&](const ptx::Function* function) {
        Functions all;
        for (const ptx::Instruction& instruction : function->instructions) {
            if (instruction.opcode == "call")
                std::ranges::copy(targets(*function, Call(instruction)), std::back_inserter(all));
        }
        for (const ptx::Function* callee : all) callers[callee].push_back(function);
        return all;
    };
    std::set<const ptx::Function*> seen;
    order_ = post_order(&kernel, callees, seen);
    seen.clear();
    for (std::size_t i = order_.size(); i-- > 0;) {
        const ptx::Function* root = order_[i];
        const Functions cycle =
            post_order(root, [&](const ptx::Function* function) { return callers[function]; }, seen);
        if (cycle.size() == 1 && std::ranges::count(callers[root], root) == 0) continue;
        for (const ptx::Function* member : cycle) cycles_[member] = root;
    }
}

bool CallGraph::can_reenter(const ptx::Function& caller, const ptx::Function& callee) const {
    return is_recursive(caller) && is_recursive(callee) && cycles_.at(&caller) == cycles_.at(&callee);
}

// Another kernel, or an initial value, may have stored the pointer.
void CallGraph::find_pointed_to() {
    for (const ptx::Variable& variable : module_.variables) {
        for (const ptx::Variable::Pointer& pointer : variable.pointers)
            pointed_to_.insert(module_.function(pointer.target));
    }
    for (const ptx::Function& function : module_.functions) {
        for (const ptx::Instruction& instruction : function.instructions) {
            for (const ptx::Operand& operand : instruction.operands) {
                if (operand.kind == Kind::name && instruction.opcode != "call")
                    pointed_to_.insert(module_.function(operand.name));
            }
        }
    }
    pointed_to_.erase(nullptr);
    scanned_ = true;
}

Functions CallGraph::targets(const ptx::Function& caller, const Call& call) {
    if (call.target == nullptr) return {};
    const auto callable = [](const ptx::Function* function) {
        return function != nullptr && function->defined && !function->entry;
    };
    if (call.target->kind == Kind::name) {
        const ptx::Function* function = module_.function(call.target->name);
        return callable(function) ? Functions{function} : Functions{};
    }
    const auto fits = [&](const ptx::Operand& operand, const ptx::Variable& parameter) {
        return operand.kind != Kind::local || caller.variables[operand.index].size == parameter.size;
    };
    if (!scanned_) find_pointed_to();
    Functions fitting;
    for (const ptx::Function* function : pointed_to_) {
        const std::span variables(function->variables);
        if (callable(function) &&
            std::ranges::equal(call.arguments, variables.first(function->parameter_count), fits) &&
            std::ranges::equal(call.results, variables.subspan(function->parameter_count, function->result_count),
                               fits))
            fitting.push_back(function);
    }
    return fitting;
}

}  // namespace texelink::cpu
