#pragma once

// Which value is in which vector register, along one straight run of instructions.

#include <span>

#include "cpu/jit/x86/assembler.hpp"

namespace texelink::cpu::jit::x86 {

/// A node, for the first or second vector of a group. A uniform node has only the first.
struct Instance {
    NodeId node;
    std::uint32_t vector;

    bool operator==(const Instance&) const = default;
};

/// When it needs a register, it takes the one whose value is wanted last.
class Registers {
public:
    Registers(Assembler& code, const Graph& graph, const Loops& loops, std::span<const Instance> order);

    [[nodiscard]] Instance operand(Instance user, std::size_t index) const;
    [[nodiscard]] bool holds(Instance value) const { return find(value) != nullptr; }
    /// Whether the running instance is its last user.
    [[nodiscard]] bool ends(Instance value) const { return next_use(value) == never; }

    /// Moves on to this instance, which is the next in the order.
    void begin(Instance instance);
    /// Puts an operand in a register, where it stays for this instance.
    Vector load(Instance value);
    /// The operand where it is. This may use rax, and lasts until the next call.
    const Operand& anywhere(Instance value);
    /// Where a value lies in memory, or would. This may use rax.
    RegExp home(Instance value);

    /// A register for the running instance, after its operands are loaded. It may be that of one which ends.
    Vector result(bool may_be_an_operand = true);
    /// The running instance's value is now in this register.
    void define(const Vector& in);

private:
    static constexpr std::size_t never = ~std::size_t{0};

    struct Holder {
        std::optional<Instance> value;
        bool stored = false;  ///< It is in its home as well.
        bool locked = false;
    };

    [[nodiscard]] const Holder* find(Instance value) const;
    [[nodiscard]] std::size_t next_use(Instance value) const;
    [[nodiscard]] Vector register_of(const Holder& holder) const {
        return code_.vector(static_cast<int>(&holder - holders_.data()));
    }
    Holder& vacate(bool may_be_an_operand);

    Assembler& code_;
    const std::vector<Node>& nodes_;
    const Loops& loops_;
    std::vector<Holder> holders_;
    std::vector<std::vector<std::size_t>> uses_;  ///< For each instance, the places of those to come, last first.
    Instance running_{};
    Vector in_register_;
    std::optional<Xbyak::Address> in_memory_;
};

}  // namespace texelink::cpu::jit::x86
