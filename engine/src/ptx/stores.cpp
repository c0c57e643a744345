#include "ptx/stores.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace texelink::ptx {
namespace {

/// Whether an instruction's address is only read from, or is no address of memory.
bool only_reads(const Instruction& instruction) {
    constexpr auto readers =
        std::to_array<std::string_view>({"ld", "ldu", "ldmatrix", "prefetch", "prefetchu", "tex", "tld4", "suld"});
    return std::ranges::count(readers, instruction.opcode) > 0 || std::ranges::count(instruction.modifiers, "load") > 0;
}

/// The registers whose values may come from one parameter, on any path.
class Descendants {
public:
    Descendants(const Function& kernel, std::size_t parameter)
        : kernel_(kernel), parameter_(parameter), marked_(kernel.registers.size()) {
        while (grew_) {
            grew_ = false;
            for (const Instruction& instruction : kernel.instructions) follow(instruction);
        }
    }

    [[nodiscard]] bool may_be_stored_through() const { return stored_through_; }

private:
    // NOLINTBEGIN(misc-no-recursion): operands are four deep at most.
    [[nodiscard]] bool is_in(const Operand& operand) const {
        if (operand.kind == Operand::Kind::reg) return marked_[operand.index];
        return is_parameter(operand) || is_in_any(operand.items);
    }

    [[nodiscard]] bool is_in_any(std::span<const Operand> operands) const {
        return std::ranges::any_of(operands, [&](const Operand& operand) { return is_in(operand); });
    }

    void mark(const Operand& result) {
        for (const Operand& item : result.items) mark(item);
        if (result.kind != Operand::Kind::reg || kernel_.registers[result.index] == pred) return;
        grew_ |= !marked_[result.index];
        marked_[result.index] = true;
    }
    // NOLINTEND(misc-no-recursion)

    [[nodiscard]] bool is_parameter(const Operand& operand) const {
        return operand.kind == Operand::Kind::local && operand.index == parameter_;
    }

    void follow(const Instruction& instruction) {
        const std::span<const Operand> operands = instruction.operands;
        if (!is_in_any(operands)) return;
        const auto address = std::ranges::find(operands, Operand::Kind::address, &Operand::kind);
        if (address == operands.end()) {
            const bool takes_its_place = std::ranges::any_of(operands, [&](auto& one) { return is_parameter(one); });
            stored_through_ |= instruction.opcode == "call" || takes_its_place;
            if (is_in_any(operands.subspan(1))) mark(operands[0]);
        } else if (only_reads(instruction)) {
            if (!address->items.empty() && is_parameter(address->items[0])) mark(operands[0]);
        } else {
            // A copy's second address is its source.
            stored_through_ |= instruction.opcode != "cp" || is_in(*address);
        }
    }

    const Function& kernel_;
    std::size_t parameter_;
    std::vector<bool> marked_;
    bool grew_ = true;
    bool stored_through_ = false;
};

}  // namespace

bool may_store_through(const Function& kernel, std::size_t parameter) {
    return !kernel.error.empty() || Descendants(kernel, parameter).may_be_stored_through();
}

}  // namespace texelink::ptx
