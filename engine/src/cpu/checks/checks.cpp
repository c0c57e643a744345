#include "cpu/checks/checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cpu/simd/ops.hpp"
#include "cpu/texture/image_ops.hpp"

namespace texelink::cpu {
namespace {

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

const char* verb(const Op& op, bool past) {
    switch (use_of(op)) {
    case MemoryUse::read: return past ? "read" : "reads";
    case MemoryUse::write: return past ? "wrote" : "writes";
    default: return past ? "updated" : "updates";
    }
}

void SharedCheck::begin_block(const Block& block) {
    if (cells_.size() < block.shared.size()) cells_.resize(block.shared.size());
    ++now_;
    floor_ = now_;
}

void SharedCheck::publish(std::size_t warp, Times& to) const {
    join(to, known_[warp]);
    to[warp] = now_;
}

void SharedCheck::arrive(const BasicBlock& code, const Block& block) {
    block.for_active(
        [&](std::size_t lane) { publish(lane / warp_lanes, at_barrier_[block.registers[code.selector][lane]]); });
}

void SharedCheck::release(const Barriers::Release& barrier) {
    if (barrier.whole_block) whole_barrier();
    for (std::size_t warp = 0; warp < known_.size(); ++warp) {
        if (barrier.waiting.warp(warp) != 0) join(known_[warp], at_barrier_[barrier.number]);
    }
}

void SharedCheck::access(const Op& op, const Block& block) {
    if (op.memory == MemoryUse::none || block.shared.empty()) return;
    ++now_;
    if (op.memory == MemoryUse::fence) {
        for_active_warps(block, [&](std::size_t warp) { publish(warp, fenced_[warp]); });
        return;
    }
    const bool reads = op.memory == MemoryUse::read;
    if (op.space == ptx::Space::shared || op.space == ptx::Space::generic) {
        block.for_active([&](std::size_t lane) {
            if (space_of(op, block.address(op, lane)) != ptx::Space::shared) return;
            const auto first = static_cast<std::size_t>(locate(op, block, lane, !reads).data - block.shared.data());
            for (std::size_t byte = 0; byte < op.access_bytes(); ++byte) {
                const std::size_t element = byte / op.element_bytes;
                // A compiler widens loads over padding and neighbours that it then ignores.
                if (reads && (op.wanted >> element & 1) == 0) continue;
                const std::uint32_t word =
                    op.memory == MemoryUse::write ? block.in(op, MemoryOperand::data + element)[lane] : 0;
                const auto value = static_cast<std::uint8_t>(word >> 8 * (byte % op.element_bytes));
                touch({.op = &op, .time = now_, .lane = static_cast<std::uint16_t>(lane), .value = value}, block,
                      first + byte);
            }
        });
    }
    if (!op.strong) return;
    for_active_warps(block, [&](std::size_t warp) {
        if (op.memory != MemoryUse::write) join(known_[warp], flagged_);
        if (!reads) join(flagged_, fenced_[warp]);
    });
}

void SharedCheck::touch(const Touch& now, const Block& block, std::size_t offset) {
    Cell& cell = cells_[offset];
    const auto stores = [](const Touch& one) { return one.op->memory == MemoryUse::write; };
    // Warps that store the same value may do so in any order.
    if (cell.write.time > floor_ && !(stores(now) && stores(cell.write) && now.value == cell.write.value))
        require_ordered(cell.write, now, block, offset);
    if (now.op->memory == MemoryUse::read) {
        if (cell.reads[0].lane / warp_lanes != now.lane / warp_lanes) cell.reads[1] = cell.reads[0];
        cell.reads[0] = now;
        return;
    }
    for (const Touch& read : cell.reads) require_ordered(read, now, block, offset);
    cell.write = now;
}

void SharedCheck::require_ordered(const Touch& earlier, const Touch& now, const Block& block,
                                  std::size_t offset) const {
    if (earlier.time <= floor_ || earlier.lane / warp_lanes == now.lane / warp_lanes) return;
    if (earlier.time <= known_[now.lane / warp_lanes][earlier.lane / warp_lanes] ||
        (earlier.op->strong && now.op->strong))
        return;
    block.fault(
        now.op->instruction, now.lane,
        fmt::format(
            "a race in shared memory: it {} byte {}{}, which {} of another warp {} at {}, with no barrier between them",
            verb(*now.op, false), offset, block.program->shared_name(offset), block.thread_name(earlier.lane),
            verb(*earlier.op, true), block.program->module->describe(earlier.op->instruction->location)));
}

void check_texel_size(const Op& op, Block& block) {
    if ((op.access != Access::load && op.access != Access::store) || op.formatted) return;
    for_each_handle(op, block, [&](std::size_t lane, bool /*alone*/) {
        const ImageMemory& image = *surface_for(op, block, lane, op.access == Access::store).image;
        if (op.access_bytes() == image.format->texel_bytes()) return;
        block.fault(op.instruction, lane,
                    fmt::format("it {} {} bytes at a time, but a texel of {} has {}, as {}. A plain surface converts "
                                "nothing: use a type of the texel's size, or a typed surface",
                                verb(op, false), op.access_bytes(), image.name, image.format->texel_bytes(),
                                image.format->name));
    });
}

}  // namespace texelink::cpu
