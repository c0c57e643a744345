#include "cpu/checks/garbage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cpu/simd/ops.hpp"

namespace texelink::cpu {

void GarbageCheck::begin_block(const Block& block) {
    lanes_ = block.lanes;
    written_.assign(block.shared.size(), false);
    const ByteRange reserved = block.program->reserved_shared;
    std::fill_n(written_.begin() + reserved.offset, reserved.size, true);
    reads_.clear();
    stored_.clear();
}

void GarbageCheck::require_good(Mark mark, const ptx::Instruction* user, const Block& block, std::size_t lane) const {
    if (mark == 0) return;
    const auto& [op, offset] = reads_[mark - 1];
    block.fault(
        user, lane,
        fmt::format("it uses byte {} of shared memory{}, which was uninitialised when it was read at {}", offset,
                    block.program->shared_name(offset), block.program->module->describe(op->instruction->location)));
}

GarbageCheck::Mark GarbageCheck::note_read(const Op& op, const Block& block, std::size_t offset) {
    constexpr std::size_t most_reads = 1U << 20;
    if (reads_.empty()) marks_.assign(block.program->slots * lanes_, 0);
    if (reads_.size() < most_reads) reads_.push_back({&op, offset});
    return static_cast<Mark>(reads_.size());
}

// A good value can shut out a bad one.
GarbageCheck::Mark GarbageCheck::result_of(const Op& op, const Block& block, std::size_t lane) const {
    const auto is = [&](std::size_t operand, std::uint32_t value) {
        return mark_of(op.in[operand], lane) == 0 && block.in(op, operand)[lane] == value;
    };
    if (op.is(Lanewise::select) && is(0, ~0U)) return mark_of(op.in[1], lane);
    if (op.is(Lanewise::select) && is(0, 0)) return mark_of(op.in[2], lane);
    if (op.is(Lanewise::bit_and) && (is(0, 0) || is(1, 0))) return 0;
    if (op.is(Lanewise::bit_or) && (is(0, ~0U) || is(1, ~0U))) return 0;
    Mark mark = 0;
    for (std::size_t i = 0; i < op.inputs; ++i) mark = std::max(mark, mark_of(op.in[i], lane));
    return mark;
}

void GarbageCheck::move(const Op& op, const Block& block, std::size_t lane) {
    const bool writes = op.memory != MemoryUse::read;
    const ptx::Space space = space_of(op, block.address(op, lane));
    const bool kept = op.memory == MemoryUse::write && space != ptx::Space::global;
    const std::size_t used = kept ? MemoryOperand::data : op.inputs;
    for (std::size_t i = 0; i < used; ++i) require_good(mark_of(op.in[i], lane), op.instruction, block, lane);

    std::array<Mark, 8> loaded{};
    const bool followed = space == ptx::Space::shared || (space == ptx::Space::local && !reads_.empty());
    const Place place = followed ? locate(op, block, lane, writes) : Place{nullptr};
    for (std::size_t byte = 0; followed && byte < op.access_bytes(); ++byte) {
        const std::byte* at = place.data + byte / 4 * place.word_stride + byte % 4;
        const std::size_t element = byte / op.element_bytes;
        Mark& mark = loaded[element];
        if (const auto found = stored_.find(at); found != stored_.end()) {
            mark = found->second;
            if (writes) stored_.erase(found);
        }
        const Mark own = kept ? mark_of(op.in[MemoryOperand::data + element], lane) : 0;
        if (own != 0) stored_[at] = own;
        if (space != ptx::Space::shared) continue;
        const auto offset = static_cast<std::size_t>(at - block.shared.data());
        if (!written_[offset] && !kept && mark == 0) mark = note_read(op, block, offset);
        if (writes) written_[offset] = true;
    }
    if (op.memory == MemoryUse::update && op.atomic != Atomic::exchange)
        require_good(std::ranges::max(loaded), op.instruction, block, lane);
    for (std::size_t k = 0; k < op.outputs && !reads_.empty(); ++k) marks_[op.out[k] * lanes_ + lane] = loaded[k];
}

void GarbageCheck::access(const Op& op, const Block& block) {
    if (written_.empty()) return;
    if (op.memory >= MemoryUse::read) {
        if (!reads_.empty() || op.space == ptx::Space::shared || op.space == ptx::Space::generic)
            block.for_active([&](std::size_t lane) { move(op, block, lane); });
    } else if (!reads_.empty()) {
        block.for_active([&](std::size_t lane) {
            const Mark mark = result_of(op, block, lane);
            if (!op.pure && op.code != Opcode::commit) require_good(mark, op.instruction, block, lane);
            for (std::size_t k = 0; k < op.outputs; ++k) marks_[op.out[k] * lanes_ + lane] = mark;
        });
    }
}

void GarbageCheck::leave(const BasicBlock& code, const Block& block) const {
    if (!reads_.empty())
        block.for_active(
            [&](std::size_t lane) { require_good(mark_of(code.selector, lane), code.instruction, block, lane); });
}

}  // namespace texelink::cpu
