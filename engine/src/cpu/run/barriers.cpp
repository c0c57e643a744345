#include "cpu/run/barriers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace texelink::cpu {

void post_to_barrier(const Op& op, Block& block) {
    block.for_active([&](std::size_t lane) {
        const std::uint32_t count = block.in(op, 0)[lane];
        if (count % warp_lanes != 0)
            block.fault(op.instruction, lane, fmt::format("a barrier counts whole warps, not {} threads", count));
        block.posts[lane] = {.op = &op, .value = block.in(op, 1)[lane], .members = count};
    });
}

void Barriers::reset() {
    if (idle()) return;
    states_ = {};
    in_use_ = 0;
}

void Barriers::arrive(const BasicBlock& code, Block& block) {
    block.for_active([&](std::size_t lane) {
        const std::uint32_t number = block.registers[code.selector][lane];
        if (number >= states_.size())
            block.fault(code.instruction, lane, fmt::format("a block has barriers 0 to 15, not {}", number));
        WarpPost& post = block.posts[lane];
        if (code.end == BasicBlock::End::barrier) post = {};
        State& state = states_[number];
        if (state.voters > 0 && state.expected != post.members) {
            block.fault(code.instruction, lane,
                        fmt::format("it gives barrier {} a count of {}, and other threads {}", number, post.members,
                                    state.expected));
        }
        in_use_ |= 1U << number;
        state.expected = post.members;
        state.arrived.add(lane);
        if (code.end != BasicBlock::End::arrive) state.waiting.add(lane);
        ++state.voters;
        state.ayes += post.value != 0 ? 1 : 0;
    });
}

std::optional<Barriers::Release> Barriers::release(Block& block, const LaneMask& live) {
    for (std::uint32_t left = in_use_; left != 0; left &= left - 1) {
        const auto number = static_cast<std::uint32_t>(std::countr_zero(left));
        State& state = states_[number];
        LaneMask missing = live;
        missing.remove(state.arrived);
        LaneMask present;
        std::uint32_t counted = 0;
        for (std::size_t warp = 0; warp < block.lanes / warp_lanes; ++warp) {
            if (state.arrived.warp(warp) == 0 || missing.warp(warp) != 0) continue;
            present.add_warp(warp, state.arrived.warp(warp));
            counted += warp_lanes;
        }
        if (!missing.none() && (state.expected == 0 || counted < state.expected)) continue;

        // A warp of which only a part has come stays for the next time.
        Release done{.number = number, .waiting = state.waiting, .whole_block = state.expected == 0};
        state.waiting.remove(present);
        done.waiting.remove(state.waiting);
        state.arrived.remove(present);
        for (std::size_t lane = 0; lane < block.lanes; ++lane) {
            WarpPost& post = block.posts[lane];
            if (!done.waiting.has(lane) || post.op == nullptr) continue;
            post.result = state.ayes;
            post.flag = post.op->arrival == Arrival::all ? state.ayes == state.voters : state.ayes > 0;
        }
        state.voters = state.ayes = 0;
        if (state.arrived.none()) in_use_ &= ~(1U << number);
        return done;
    }
    return std::nullopt;
}

std::string Barriers::describe(std::size_t lane) const {
    const auto* state = std::ranges::find_if(states_, [&](const State& one) { return one.waiting.has(lane); });
    return fmt::format("barrier {}{}", state - states_.begin(),
                       state->expected == 0 ? "" : fmt::format(" for {} threads", state->expected));
}

}  // namespace texelink::cpu
