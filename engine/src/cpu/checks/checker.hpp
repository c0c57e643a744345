#pragma once

// The checked mode. Running a block in lock-step hides mistakes that a GPU would not; this finds them, and faults.

#include "cpu/checks/checks.hpp"
#include "cpu/checks/garbage.hpp"
#include "cpu/checks/global_check.hpp"

namespace texelink::cpu {

/// All the checks, for the blocks that one core runs. While it is off it watches nothing, and its hooks do nothing.
class Checker {
public:
    /// For a new launch, whose program, bindings and shared memory `block` has. A null `global` turns it off.
    void prepare(GlobalCheck* global, const Block& block);
    [[nodiscard]] bool is_on() const { return global_ != nullptr; }

    /// Whether the op has to run between before() and after(), with its operands in Block::registers. The answer holds
    /// for the whole launch.
    [[nodiscard]] bool watches(const Op& op) const {
        if (op.access == Access::fetch) return watches_fetches_;
        if (op.access != Access::none || op.strong || op.memory == MemoryUse::fence) return is_on();
        if (op.memory == MemoryUse::none) return false;
        if (op.space == ptx::Space::generic) return watches_shared_ || watches_global_;
        return op.space == ptx::Space::shared ? watches_shared_ : op.space == ptx::Space::global && watches_global_;
    }
    /// Whether every op has to, for now. Only before() makes this true, and only begin_block() makes it false.
    [[nodiscard]] bool follows_values() const { return is_on() && garbage_.follows_values(); }

    void begin_block(const Block& block);
    /// Only for an op that one of the two above asks for.
    void before(const Op& op, Block& block);
    void after(const Block& block);
    /// After a basic block's ops. It reads the selector only if it follows values.
    void leave(const BasicBlock& code, const Block& block) const {
        if (follows_values()) garbage_.leave(code, block);
    }

    /// All the block's threads pass a barrier together.
    void whole_barrier() {
        if (is_on()) shared_.whole_barrier();
    }
    void arrive(const BasicBlock& code, const Block& block) {
        if (is_on()) shared_.arrive(code, block);
    }
    void release(const Barriers::Release& barrier) {
        if (is_on()) shared_.release(barrier);
    }

private:
    GlobalCheck* global_ = nullptr;
    SharedCheck shared_;
    GarbageCheck garbage_;
    bool watches_shared_ = false;
    bool watches_global_ = false;
    bool watches_fetches_ = false;
};

}  // namespace texelink::cpu
