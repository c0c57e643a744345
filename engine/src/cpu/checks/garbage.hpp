#pragma once

#include <unordered_map>
#include <vector>

#include "cpu/checks/reach.hpp"
#include "cpu/run/shared_loads.hpp"

namespace texelink::cpu {

/// The checked mode's search for uses of uninitialised shared memory. Good code, CUB's included, reads past what it has
/// written and then ignores the value. So such a value is followed until it decides a branch or an address, or leaves
/// the thread other than for shared memory.
class GarbageCheck {
public:
    /// No access may split a cell, of 2^cell_shift bytes.
    void prepare(const Block& block, unsigned cell_shift);
    void begin_block(const Block& block);
    [[nodiscard]] bool follows_values() const { return !reads_.empty(); }

    /// Before a load, store or atomic runs.
    void access(const Op& op, const Block& block, const SharedReach& reach);
    /// Block::offsets has the places of their first byte.
    [[nodiscard]] bool finds_all_written(const SharedLoads& loads, const Block& block, Range bytes) const;
    /// Before any other op, while it follows values.
    void compute(const Op& op, const Block& block);
    /// Before a basic block's last instruction, while it follows values.
    void leave(const BasicBlock& code, const Block& block) const;

private:
    /// 1 more than an index into reads_, or 0 for a good value.
    using Mark = std::uint32_t;

    struct Read {
        const Op* op;
        std::size_t offset;
    };

    [[nodiscard]] Mark mark_of(Slot slot, std::size_t lane) const {
        return is_marked_[slot] ? marks_[slot * lanes_ + lane] : 0;
    }
    void set_mark(Slot slot, std::size_t lane, Mark mark);
    [[nodiscard]] bool has_marked_input(const Op& op) const;
    void clear_outputs(const Op& op, const Block& block);
    [[nodiscard]] bool each_lane_finds_written(const Op& op, const Block& block, std::size_t distance) const;
    [[nodiscard]] Mark result_of(const Op& op, const Block& block, std::size_t lane) const;
    Mark note_read(const Op& op, std::size_t offset);
    void move(const Op& op, const Block& block, std::size_t lane);
    void require_good(Mark mark, const ptx::Instruction* user, const Block& block, std::size_t lane) const;

    std::size_t lanes_ = 0;
    ByteSet written_;                                    ///< Of shared memory.
    std::vector<Read> reads_;                            ///< While it is empty, nothing is followed.
    std::vector<bool> is_marked_;                        ///< For each slot: whether it may have a mark in any lane.
    std::vector<Mark> marks_;                            ///< For each lane of such a slot.
    std::unordered_map<const std::byte*, Mark> stored_;  ///< In shared and local memory.
};

}  // namespace texelink::cpu
