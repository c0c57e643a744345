#include "cpu/checks/shared_races.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace texelink::cpu {
namespace {

constexpr std::size_t most_offsets_set_aside = 1U << 20;

template <class Times>
void join(Times& into, const Times& other) {
    for (std::size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], other[i]);
}

template <class Action>
void for_active_warps(const Block& block, Action action) {
    std::size_t last = max_lanes;
    block.for_active([&](std::size_t lane) {
        const std::size_t warp = lane / warp_lanes;
        if (warp != last) action(warp);
        last = warp;
    });
}

}  // namespace

void SharedRaces::prepare(const Block& block, unsigned cell_shift) {
    cell_shift_ = cell_shift;
    read_.reset(block.shared.size(), cell_shift);
    written_.reset(block.shared.size(), cell_shift);
}

void SharedRaces::begin_block() {
    ++now_;
    whole_barrier();
}

void SharedRaces::whole_barrier() {
    floor_ = now_;
    read_.clear();
    written_.clear();
    set_aside_.clear();
    offsets_.clear();
}

void SharedRaces::publish(std::size_t warp, Times& to) const {
    join(to, known_[warp]);
    to[warp] = now_;
}

void SharedRaces::arrive(const BasicBlock& code, const Block& block) {
    const Register& number = block.registers[code.selector];
    if (number.uniform()) {
        for_active_warps(block, [&](std::size_t warp) { publish(warp, at_barrier_[number[0]]); });
    } else {
        block.for_active([&](std::size_t lane) { publish(lane / warp_lanes, at_barrier_[number[lane]]); });
    }
}

void SharedRaces::release(const Barriers::Release& barrier) {
    if (barrier.whole_block) whole_barrier();
    for (std::size_t warp = 0; warp < known_.size(); ++warp) {
        if (barrier.waiting.warp(warp) != 0) join(known_[warp], at_barrier_[barrier.number]);
    }
}

void SharedRaces::fence(const Block& block) {
    ++now_;
    last_fence_ = now_;
    for_active_warps(block, [&](std::size_t warp) { publish(warp, fenced_[warp]); });
}

void SharedRaces::synchronize(const Op& op, const Block& block) {
    if (last_fence_ <= floor_) return;
    for_active_warps(block, [&](std::size_t warp) {
        if (op.memory != MemoryUse::write) join(known_[warp], flagged_);
        if (op.memory != MemoryUse::read) join(flagged_, fenced_[warp]);
    });
}

void SharedRaces::access(const Op& op, const Block& block, const SharedReach& reach) {
    note({.op = &op, .time = ++now_, .bytes = reach.bytes, .begin = block.begin, .end = block.end}, block, reach);
}

void SharedRaces::access(const SharedLoads& loads, const Block& block, Range bytes) {
    note({.op = &loads.first_byte,
          .time = ++now_,
          .bytes = bytes,
          .begin = block.begin,
          .end = block.end,
          .loads = &loads},
         block, {bytes});
}

void SharedRaces::note(Event event, const Block& block, const SharedReach& reach) {
    const std::uint32_t* offsets = &block.offsets[block.begin];
    if (claim(*event.op, reach)) {
        if (offsets_.size() >= most_offsets_set_aside) catch_up(block);
        set_aside_.push_back(event);
        offsets_.insert(offsets_.end(), offsets, offsets + (block.end - block.begin));
        return;
    }
    const auto meets = [&](const Event& earlier) { return earlier.bytes.overlaps(event.bytes); };
    if (std::ranges::any_of(set_aside_, meets)) catch_up(block);
    enter(event, offsets, block);
}

bool SharedRaces::claim(const Op& op, const SharedReach& reach) {
    if (op.memory == MemoryUse::read) {
        read_.add(reach.bytes);
        return !written_.has_any(reach.bytes);
    }
    bool is_alone = true;
    for (const Run& run : reach.runs) {
        const bool repeats = run.bytes.size() != run.lanes * op.access_bytes();
        is_alone = !repeats && !read_.has_any(run.bytes) && !written_.has_any(run.bytes);
        written_.add(is_alone ? run.bytes : reach.bytes);
        if (!is_alone) break;
    }
    return is_alone;
}

void SharedRaces::catch_up(const Block& block) {
    const std::uint32_t* offsets = offsets_.data();
    for (const Event& event : set_aside_) {
        enter(event, offsets, block);
        offsets += event.end - event.begin;
    }
    set_aside_.clear();
    offsets_.clear();
}

void SharedRaces::enter(const Event& event, const std::uint32_t* offsets, const Block& block) {
    if (event.loads == nullptr) {
        enter_op(event, *event.op, 0, offsets, block);
        return;
    }
    for (const Op* op : event.loads->ops) enter_op(event, *op, event.loads->distance_to(*op), offsets, block);
}

void SharedRaces::enter_op(const Event& event, const Op& op, std::uint32_t distance, const std::uint32_t* offsets,
                           const Block& block) {
    const std::size_t cell_bytes = std::size_t{1} << cell_shift_;
    cells_.resize(std::max(cells_.size(), block.shared.size() >> cell_shift_));
    // A store that was set aside has run, and nothing has replaced what it stored.
    const auto stored = [&](std::size_t lane, std::size_t offset, std::size_t byte) {
        std::uint32_t value = 0;
        if (event.time != now_) {
            std::memcpy(&value, &block.shared[offset + byte], cell_bytes);
            return value;
        }
        value = block.in(op, MemoryOperand::data + byte / op.element_bytes)[lane] >> 8 * (byte % op.element_bytes);
        return value & static_cast<std::uint32_t>(low_mask(8U << cell_shift_));
    };
    std::uint32_t used_bytes = 0;
    for (std::size_t byte = 0; byte < op.access_bytes(); byte += cell_bytes) {
        if (is_used(op, byte)) used_bytes |= 1U << byte;
    }
    for (std::size_t lane = event.begin; lane < event.end; ++lane) {
        if (offsets[lane - event.begin] == no_offset) continue;
        const std::uint32_t offset = offsets[lane - event.begin] + distance;
        Touch now{.op = &op, .time = event.time, .lane = static_cast<std::uint32_t>(lane)};
        for (std::uint32_t left = used_bytes; left != 0; left &= left - 1) {
            const auto byte = static_cast<std::size_t>(std::countr_zero(left));
            if (op.memory == MemoryUse::write) now.value = stored(lane, offset, byte);
            if (op.memory == MemoryUse::read) {
                read(now, block, offset + byte);
            } else {
                write(now, block, offset + byte);
            }
        }
    }
}

inline void SharedRaces::read(const Touch& now, const Block& block, std::size_t offset) {
    Cell& cell = cells_[offset >> cell_shift_];
    if (races(cell.write, now)) report(cell.write, now, block, offset);
    if (cell.reads[0].lane / warp_lanes != now.lane / warp_lanes) cell.reads[1] = cell.reads[0];
    cell.reads[0] = now;
}

inline void SharedRaces::write(const Touch& now, const Block& block, std::size_t offset) {
    Cell& cell = cells_[offset >> cell_shift_];
    // Warps that store the same value may do so in any order. Of two races, the one in the lower byte is reported.
    std::uint32_t racing_bits = 0;
    if (races(cell.write, now)) {
        const bool both_store = now.op->memory == MemoryUse::write && cell.write.op->memory == MemoryUse::write;
        racing_bits = both_store ? now.value ^ cell.write.value : ~0U;
    }
    const auto byte = static_cast<std::size_t>(std::countr_zero(racing_bits) / 8);
    for (const Touch& earlier : cell.reads) {
        if (byte != 0 && races(earlier, now)) report(earlier, now, block, offset);
    }
    if (racing_bits != 0) report(cell.write, now, block, offset + byte);
    cell.write = now;
}

/// One of the two writes.
inline bool SharedRaces::races(const Touch& earlier, const Touch& now) const {
    if (earlier.time <= floor_ || earlier.lane / warp_lanes == now.lane / warp_lanes) return false;
    if (earlier.op->strong && now.op->strong) return false;
    return earlier.time > known_[now.lane / warp_lanes][earlier.lane / warp_lanes];
}

void SharedRaces::report(const Touch& earlier, const Touch& now, const Block& block, std::size_t offset) {
    block.fault(
        now.op->instruction, now.lane,
        fmt::format(
            "a race in shared memory: it {} byte {}{}, which {} of another warp {} at {}, with no barrier between them",
            verb(*now.op, false), offset, block.program->shared_name(offset), block.thread_name(earlier.lane),
            verb(*earlier.op, true), block.program->module->describe(earlier.op->instruction->location)));
}

}  // namespace texelink::cpu
