#include "ptx/reach.hpp"

#include <algorithm>

namespace texelink::ptx {

Reach reach_of(const Module& module, const Function& kernel) {
    Reach reach{.functions = {&kernel}};
    std::vector<const Function*> pending{&kernel};
    const auto add = [&](std::string_view name) {
        const Function* function = module.function(name);
        if (function == nullptr || std::ranges::count(reach.functions, function) > 0) return;
        reach.functions.push_back(function);
        pending.push_back(function);
    };
    const auto follow = [&](const Operand& operand) {
        if (operand.kind == Operand::Kind::name) add(operand.name);
        if (operand.kind != Operand::Kind::global) return;
        reach.variables.insert(operand.index);
        for (const Variable::Pointer& pointer : module.variables[operand.index].pointers) add(pointer.target);
    };
    while (!pending.empty()) {
        const Function& function = *pending.back();
        pending.pop_back();
        for (const Instruction& instruction : function.instructions) {
            for (const Operand& operand : instruction.operands) {
                follow(operand);
                std::ranges::for_each(operand.items, follow);
            }
        }
    }
    return reach;
}

}  // namespace texelink::ptx
