#pragma once

// What the lowering of branches and that of calls share.

#include <deque>

#include "cpu/lower/call_graph.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {

/// A function has one set of registers. Each thread holds the number of its call in `caller`, and the return selects on
/// that. A call that may come back into the function first saves all this on the thread's stack.
struct Routine {
    /// An empty block that is filled later, and the one that follows it.
    struct Gap {
        std::uint32_t block = 0;
        std::uint32_t next = 0;
    };

    /// The gaps around such a call, which are filled once all the function's registers are known.
    struct Spill {
        const ptx::Instruction* instruction;
        Gap save;
        Gap restore{};
    };

    const ptx::Function* function;
    std::uint32_t entry;
    std::uint32_t exit;
    Slot caller;
    Slot frame;        ///< Where its variables are, if it is recursive.
    Slot entry_stack;  ///< The stack pointer to return with.
    Slot call_stack;   ///< The stack pointer before a spill.
    std::vector<std::uint32_t> resumes{};
    std::vector<Spill> spills{};
};

class Flow {
public:
    Flow(Program& program, const std::vector<std::uint64_t>& addresses, const ptx::Function& kernel);

    KernelScope scope;
    CallGraph graph;
    std::deque<Routine> routines;                   ///< In the graph's order.
    std::map<std::uint32_t, std::size_t> position;  ///< Of each block in the source.

    Builder& builder() { return scope.builder; }
    Routine& routine_of(const ptx::Function& function) { return routines[indices_.at(&function)]; }

    void enter(std::uint32_t block);
    /// Ends this block, and continues in `next`.
    void go_on(BasicBlock::End end, std::vector<std::uint32_t> targets, std::uint32_t next,
               std::optional<Slot> selector = {});
    /// The same, into a new block that is its one target.
    void split(BasicBlock::End end, std::optional<Slot> selector = {});

    // A function's first and last ops, and its calls.
    void begin_function(Decoder& decoder, const Routine& routine);
    void end_function(Decoder& decoder, const Routine& routine);
    void lower_call(Decoder& decoder, Routine& routine);
    void fill_spills(Decoder& decoder, const Routine& routine);
    /// alloca, stacksave and stackrestore.
    bool lower_stack(Decoder& decoder);

private:
    void call_one(Decoder& decoder, Routine& routine, const Call& call, Routine& callee);
    /// Where a parameter or result of a function that is about to be called, or has just returned, is.
    Slot place_in(Decoder& decoder, const ptx::Function& callee, const ptx::Variable& variable);
    void grow_stack(Decoder& decoder, Slot top);
    [[nodiscard]] bool moves_stack(const ptx::Function& function) const;

    std::map<const ptx::Function*, std::size_t> indices_;
    std::map<const ptx::Function*, std::uint32_t> frame_bytes_;
    Slot stack_;  ///< The first free byte of local memory.
};

/// As the other families of instructions. It ends the basic block where the lanes wait for each other.
bool lower_warp(Decoder& decoder, Flow& flow);

}  // namespace texelink::cpu
