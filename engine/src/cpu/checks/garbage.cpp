#include "cpu/checks/garbage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cpu/simd/ops.hpp"

namespace texelink::cpu {

void GarbageCheck::prepare(const Block& block, unsigned cell_shift) {
    lanes_ = block.lanes;
    written_.reset(block.shared.size(), cell_shift);
    is_marked_.assign(block.program->slots, false);
}

void GarbageCheck::begin_block(const Block& block) {
    written_.clear();
    const ByteRange reserved = block.program->reserved_shared;
    if (reserved.size != 0) written_.add({reserved.offset, reserved.offset + reserved.size});
    if (!follows_values()) return;
    is_marked_.assign(is_marked_.size(), false);
    reads_.clear();
    stored_.clear();
}

void GarbageCheck::set_mark(Slot slot, std::size_t lane, Mark mark) {
    if (!is_marked_[slot]) {
        if (mark == 0) return;
        is_marked_[slot] = true;
        marks_.resize(std::max(marks_.size(), (slot + 1) * lanes_));
        std::fill_n(&marks_[slot * lanes_], lanes_, 0);
    }
    marks_[slot * lanes_ + lane] = mark;
}

bool GarbageCheck::has_marked_input(const Op& op) const {
    return std::ranges::any_of(std::span(op.in).first(op.inputs), [&](Slot slot) { return is_marked_[slot]; });
}

void GarbageCheck::clear_outputs(const Op& op, const Block& block) {
    for (const Slot slot : std::span(op.out).first(op.outputs)) {
        if (block.whole) is_marked_[slot] = false;
        if (is_marked_[slot]) block.for_active([&](std::size_t lane) { set_mark(slot, lane, 0); });
    }
}

void GarbageCheck::require_good(Mark mark, const ptx::Instruction* user, const Block& block, std::size_t lane) const {
    if (mark == 0) return;
    const auto& [op, offset] = reads_[mark - 1];
    block.fault(
        user, lane,
        fmt::format("it uses byte {} of shared memory{}, which was uninitialised when it was read at {}", offset,
                    block.program->shared_name(offset), block.program->module->describe(op->instruction->location)));
}

GarbageCheck::Mark GarbageCheck::note_read(const Op& op, std::size_t offset) {
    constexpr std::size_t most_reads = 1U << 20;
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
        if (!written_.has(offset) && !kept && mark == 0 && is_used(op, byte)) mark = note_read(op, offset);
        if (writes) written_.add({offset, offset + 1});
    }
    if (op.memory == MemoryUse::update && op.atomic != Atomic::exchange)
        require_good(std::ranges::max(loaded), op.instruction, block, lane);
    for (std::size_t k = 0; k < op.outputs; ++k) set_mark(op.out[k], lane, loaded[k]);
}

bool GarbageCheck::each_lane_finds_written(const Op& op, const Block& block, std::size_t distance) const {
    bool all = true;
    for (std::size_t byte = 0; byte < op.access_bytes(); byte += written_.cell_bytes()) {
        if (!is_used(op, byte)) continue;
        for (std::size_t lane = block.begin; lane < block.end; ++lane)
            all &= block.offsets[lane] == no_offset || written_.has(block.offsets[lane] + distance + byte);
    }
    return all;
}

bool GarbageCheck::finds_all_written(const SharedLoads& loads, const Block& block, Range bytes) const {
    const auto is_fine = [&](const Op* op) { return each_lane_finds_written(*op, block, loads.distance_to(*op)); };
    return written_.has_all(bytes) || std::ranges::all_of(loads.ops, is_fine);
}

void GarbageCheck::access(const Op& op, const Block& block, const SharedReach& reach) {
    const bool may_meet_marks = follows_values() && (!stored_.empty() || has_marked_input(op));
    const bool reads_no_garbage = op.memory == MemoryUse::write || reach.bytes.empty() ||
                                  written_.has_all(reach.bytes) || each_lane_finds_written(op, block, 0);
    if (may_meet_marks || !reads_no_garbage) {
        block.for_active([&](std::size_t lane) { move(op, block, lane); });
        return;
    }
    for (const Run& run : reach.runs) written_.add(run.bytes);
    if (follows_values()) clear_outputs(op, block);
}

void GarbageCheck::compute(const Op& op, const Block& block) {
    if (!has_marked_input(op)) {
        clear_outputs(op, block);
        return;
    }
    block.for_active([&](std::size_t lane) {
        const Mark mark = result_of(op, block, lane);
        if (!op.pure && op.code != Opcode::commit) require_good(mark, op.instruction, block, lane);
        for (std::size_t k = 0; k < op.outputs; ++k) set_mark(op.out[k], lane, mark);
    });
}

void GarbageCheck::leave(const BasicBlock& code, const Block& block) const {
    if (!is_marked_[code.selector]) return;
    block.for_active(
        [&](std::size_t lane) { require_good(mark_of(code.selector, lane), code.instruction, block, lane); });
}

}  // namespace texelink::cpu
