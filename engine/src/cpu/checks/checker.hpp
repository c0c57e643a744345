#pragma once

// The checked mode. Running a block in lock-step hides mistakes that a GPU would not; this finds them, and faults.

#include "cpu/checks/garbage.hpp"
#include "cpu/checks/shared_races.hpp"
#include "cpu/checks/watched_memory.hpp"

namespace texelink::cpu {

class BlockRaces;
class Claims;
class GlobalCheck;
class Trial;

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
        return (watches_shared_ && may_reach(op, ptx::Space::shared)) ||
               (watches_global_ && may_reach(op, ptx::Space::global));
    }
    /// Whether every op has to, for now. Only before() makes this true, and only begin_block() makes it false.
    [[nodiscard]] bool follows_values() const { return is_on() && garbage_.follows_values(); }

    /// Whether clear() may stand in for before() and after(). Which fault comes first may then differ, so that is only
    /// in a trial.
    [[nodiscard]] bool takes_loads_together() const { return watches_shared_ && trial_ != nullptr; }
    /// For loads that were aligned and inside. False if they have to run again, one by one.
    bool clear(const SharedLoads& loads, Block& block);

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
        if (watches_shared_) shared_.whole_barrier();
    }
    void arrive(const BasicBlock& code, const Block& block) {
        if (watches_shared_) shared_.arrive(code, block);
    }
    void release(const Barriers::Release& barrier) {
        if (watches_shared_) shared_.release(barrier);
    }

private:
    void access_memory(const Op& op, Block& block);
    void access_watched(const Op& op, const Block& block, const WatchedMemory::Piece& piece);
    void fetch(const Op& op, Block& block);

    GlobalCheck* global_ = nullptr;
    // The first two are null, or the third is.
    Trial* trial_ = nullptr;
    Claims* claims_ = nullptr;
    BlockRaces* races_ = nullptr;

    SharedRaces shared_;
    GarbageCheck garbage_;
    RunStorage runs_;
    bool watches_shared_ = false;
    bool watches_global_ = false;
    bool watches_fetches_ = false;
};

}  // namespace texelink::cpu
