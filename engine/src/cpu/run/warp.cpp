#include "cpu/run/warp.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace texelink::cpu {
namespace {

using Warp = std::span<WarpPost, warp_lanes>;

template <class Action>
void for_lanes(std::uint32_t lanes, Action action) {
    for (; lanes != 0; lanes &= lanes - 1) action(static_cast<std::uint32_t>(std::countr_zero(lanes)));
}

template <class Test>
std::uint32_t lanes_where(Warp warp, std::uint32_t lanes, Test test) {
    std::uint32_t found = 0;
    for_lanes(lanes, [&](std::uint32_t lane) { found |= test(warp[lane]) ? 1U << lane : 0; });
    return found;
}

/// It may lie outside the warp. `segment` has the bits of a lane's number that choose its part of the warp.
std::uint32_t shuffle_source(Exchange kind, std::uint32_t lane, std::uint32_t step, std::uint32_t segment) {
    switch (kind) {
    case Exchange::shuffle_up: return lane - step;
    case Exchange::shuffle_down: return lane + step;
    case Exchange::shuffle_butterfly: return lane ^ step;
    default: return (lane & segment) | (step & ~segment);
    }
}

void shuffle(Warp warp, std::uint32_t lanes, Exchange kind, std::uint32_t lane) {
    WarpPost& own = warp[lane];
    const std::uint32_t step = own.source % warp_lanes;
    const std::uint32_t segment = (own.bounds >> 8) % warp_lanes;
    const auto limit = static_cast<int>((lane & segment) | (own.bounds % warp_lanes & ~segment));
    const auto source = static_cast<int>(shuffle_source(kind, lane, step, segment));
    own.flag = kind == Exchange::shuffle_up ? source >= limit : source <= limit;
    const std::uint32_t from = own.flag ? static_cast<std::uint32_t>(source) : lane;
    // PTX leaves open what a lane outside the meeting gives. NVIDIA's own reduction sample counts on 0.
    const bool present = (lanes >> from & 1) != 0;
    own.result = present ? static_cast<std::uint32_t>(warp[from].value) : 0;
}

std::uint32_t combine(const Op& op, std::uint32_t a, std::uint32_t b) {
    const std::uint32_t flip = op.type.is_signed() ? 0x80000000 : 0;
    switch (op.exchange) {
    case Exchange::add: return a + b;
    case Exchange::min: return std::min(a ^ flip, b ^ flip) ^ flip;
    case Exchange::max: return std::max(a ^ flip, b ^ flip) ^ flip;
    case Exchange::bit_and: return a & b;
    case Exchange::bit_or: return a | b;
    default: return a ^ b;
    }
}

bool vote_passes(Exchange kind, std::uint32_t ayes, std::uint32_t voters) {
    if (kind == Exchange::vote_any) return ayes != 0;
    if (kind == Exchange::vote_uniform && ayes == 0) return true;
    return ayes == voters;
}

void exchange(Warp warp, std::uint32_t lanes) {
    const WarpPost& first = warp[static_cast<std::size_t>(std::countr_zero(lanes))];
    const Exchange kind = first.op->exchange;
    const auto equal_to = [&](std::uint64_t value) {
        return lanes_where(warp, lanes, [&](const WarpPost& post) { return post.value == value; });
    };
    const auto give = [&](std::uint32_t result, bool flag) {
        for_lanes(lanes, [&](std::uint32_t lane) {
            warp[lane].result = result;
            warp[lane].flag = flag;
        });
    };
    switch (kind) {
    case Exchange::sync: break;
    case Exchange::shuffle_up:
    case Exchange::shuffle_down:
    case Exchange::shuffle_butterfly:
    case Exchange::shuffle_index:
        for_lanes(lanes, [&](std::uint32_t lane) { shuffle(warp, lanes, kind, lane); });
        break;
    case Exchange::vote_all:
    case Exchange::vote_any:
    case Exchange::vote_uniform:
    case Exchange::ballot: {
        const std::uint32_t ayes = lanes & ~equal_to(0);
        give(ayes, vote_passes(kind, ayes, lanes));
        break;
    }
    case Exchange::match_any:
        for_lanes(lanes, [&](std::uint32_t lane) { warp[lane].result = equal_to(warp[lane].value); });
        break;
    case Exchange::match_all: {
        const bool same = equal_to(first.value) == lanes;
        give(same ? lanes : 0, same);
        break;
    }
    default: {
        auto total = static_cast<std::uint32_t>(first.value);
        const std::uint32_t after_first = lanes & (lanes - 1);
        for_lanes(after_first, [&](std::uint32_t lane) {
            total = combine(*first.op, total, static_cast<std::uint32_t>(warp[lane].value));
        });
        give(total, false);
    }
    }
}

}  // namespace

void post_to_warp(const Op& op, Block& block) {
    block.for_active([&](std::size_t lane) {
        const std::uint32_t members = block.in(op, 0)[lane];
        if ((members >> lane % warp_lanes & 1) == 0)
            block.fault(op.instruction, lane,
                        fmt::format("lane {} is not in its own member mask 0x{:08x}", lane % warp_lanes, members));
        block.posts[lane] = {.op = &op,
                             .value = block.wide(op, 1, lane),
                             .members = members,
                             .source = block.in(op, 3)[lane],
                             .bounds = block.in(op, 4)[lane]};
    });
}

LaneMask meet_in_warps(Block& block, const LaneMask& waiting, const LaneMask& live) {
    LaneMask met;
    for (std::size_t index = 0; index < block.lanes / warp_lanes; ++index) {
        const Warp warp(&block.posts[warp_lanes * index], warp_lanes);
        for (std::uint32_t left = waiting.warp(index); left != 0;) {
            const WarpPost& first = warp[static_cast<std::size_t>(std::countr_zero(left))];
            const std::uint32_t together = lanes_where(warp, left, [&](const WarpPost& post) {
                return post.members == first.members && post.op->exchange == first.op->exchange;
            });
            left &= ~together;
            if (together != (first.members & live.warp(index))) continue;
            exchange(warp, together);
            met.add_warp(index, together);
        }
    }
    return met;
}

void take_from_warp(const Op& op, Block& block) {
    block.out(op, 0).index_mask = block.out(op, 1).index_mask = varying;
    block.for_active([&](std::size_t lane) {
        block.out(op, 0).lanes[lane] = block.posts[lane].result;
        block.out(op, 1).lanes[lane] = block.posts[lane].flag ? ~0U : 0;
    });
}

void active_mask(const Op& op, Block& block) {
    std::array<std::uint32_t, max_lanes / warp_lanes> warps{};
    block.for_active([&](std::size_t lane) { warps[lane / warp_lanes] |= 1U << lane % warp_lanes; });
    block.out(op, 0).index_mask = varying;
    block.for_active([&](std::size_t lane) { block.out(op, 0).lanes[lane] = warps[lane / warp_lanes]; });
}

}  // namespace texelink::cpu
