#pragma once

#include <unordered_map>
#include <vector>

#include "cpu/run/block.hpp"

namespace texelink::cpu {

/// The checked mode's search for uses of uninitialised shared memory. Good code, CUB's included, reads past what it has
/// written and then ignores the value. So such a value is followed until it decides a branch or an address, or leaves
/// the thread other than for shared memory.
class GarbageCheck {
public:
    void begin_block(const Block& block);
    [[nodiscard]] bool follows_values() const { return !reads_.empty(); }
    /// Before the op runs.
    void access(const Op& op, const Block& block);
    /// Before the block's last instruction.
    void leave(const BasicBlock& code, const Block& block) const;

private:
    /// 1 more than an index into reads_, or 0 for a good value.
    using Mark = std::uint32_t;

    struct Read {
        const Op* op;
        std::size_t offset;
    };

    [[nodiscard]] Mark mark_of(Slot slot, std::size_t lane) const {
        return reads_.empty() ? 0 : marks_[slot * lanes_ + lane];
    }
    [[nodiscard]] Mark result_of(const Op& op, const Block& block, std::size_t lane) const;
    Mark note_read(const Op& op, const Block& block, std::size_t offset);
    void move(const Op& op, const Block& block, std::size_t lane);
    void require_good(Mark mark, const ptx::Instruction* user, const Block& block, std::size_t lane) const;

    std::size_t lanes_ = 0;
    std::vector<bool> written_;                          ///< For each byte of shared memory.
    std::vector<Read> reads_;                            ///< While it is empty, nothing is followed.
    std::vector<Mark> marks_;                            ///< For each slot and lane.
    std::unordered_map<const std::byte*, Mark> stored_;  ///< In shared and local memory.
};

}  // namespace texelink::cpu
