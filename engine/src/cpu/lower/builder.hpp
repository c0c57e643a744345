#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "cpu/program.hpp"

namespace texelink::cpu {

/// Makes the ops of a Program. Until finish(), slots are virtual: inputs, temporaries that live within one basic
/// block, and variables that carry values between blocks.
class Builder {
public:
    Slot input(Input input);
    Slot constant(std::uint32_t value) { return input({Input::Kind::constant, value}); }
    [[nodiscard]] std::optional<std::uint32_t> constant_value(Slot slot) const;
    /// The op of this block that makes a temporary, or null. It is valid until the next op is made.
    [[nodiscard]] const Op* maker_of(Slot slot) const;

    /// `written_once` lets a variable that holds an input be replaced by it everywhere.
    Slot new_variable(bool written_once);
    Slot get(Slot variable);
    void set(Slot variable, Slot value);
    /// Whether, so far, its value has to last from one block to another.
    [[nodiscard]] bool lasts(Slot variable) const { return slots_[variable].read_across; }

    /// Reuses an equal op of this block, and drops one that changes nothing.
    Slot op(Lanewise kind, std::initializer_list<Slot> operands);
    /// Appends a load, unless this block has made the same one since its last side effect.
    Outputs load(const Op& access, Slot low, Slot high);
    /// Appends `op`, and returns its fresh outputs.
    Outputs emit(Op op, std::span<const Slot> inputs, std::size_t outputs);

    std::uint32_t new_block();
    /// Ops now go to the end of this block.
    void enter(std::uint32_t block);
    /// Ends the current block.
    void end(BasicBlock::End end, std::vector<std::uint32_t> targets = {}, std::optional<Slot> selector = {});
    void set_instruction(const ptx::Instruction& instruction) { instruction_ = &instruction; }
    std::vector<BasicBlock>& blocks() { return blocks_; }

    /// Adds the commits, drops unused ops and gives slots their final numbers.
    void finish(Program& program);

private:
    struct SlotInfo {
        enum class Kind : std::uint8_t { input, variable, temporary };

        Kind kind;
        Input input{};
        bool written_once = false;
        bool read_across = false;  ///< Some block reads the value that the variable had on entry.
        std::optional<Slot> alias{};
        std::optional<Slot> number{};
    };

    /// What makes two loads the same.
    struct LoadKey {
        Slot low;
        Slot high;
        std::uint64_t offset;
        ptx::Space space;
        std::uint8_t element_bytes;
        std::uint8_t elements;

        auto operator<=>(const LoadKey&) const = default;
    };

    Slot new_slot(SlotInfo::Kind kind);
    [[nodiscard]] bool is(Slot slot, SlotInfo::Kind kind) const { return slots_[slot].kind == kind; }
    std::optional<Slot> simplify(Lanewise kind, const std::vector<Slot>& operands);
    void add_commits(std::uint32_t block);
    static void drop_unused(BasicBlock& block);
    void number_slots(Program& program);

    std::vector<SlotInfo> slots_;
    std::map<Input, Slot> inputs_;
    std::vector<BasicBlock> blocks_;
    std::vector<std::map<Slot, Slot>> writes_;  ///< For each block, the last value of each variable that it sets.
    std::map<std::pair<Lanewise, std::vector<Slot>>, Slot> known_;
    std::map<LoadKey, Outputs> loaded_;
    std::uint32_t current_ = 0;
    const ptx::Instruction* instruction_ = nullptr;
};

}  // namespace texelink::cpu
