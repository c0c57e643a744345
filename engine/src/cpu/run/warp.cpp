#include "cpu/run/warp.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cpu/run/lane_count.hpp"
#include "cpu/simd/ops.hpp"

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

/// PTX leaves open what a lane outside the meeting gives to a shuffle. NVIDIA's own reduction sample counts on 0.
std::uint32_t shuffled(std::uint32_t value, std::uint32_t from, std::uint32_t lanes) {
    return (lanes >> from & 1) * value;
}

bool is_shuffle(Exchange kind) { return kind >= Exchange::shuffle_up && kind <= Exchange::shuffle_index; }
bool is_vote(Exchange kind) { return kind >= Exchange::vote_all && kind <= Exchange::ballot; }

LaneMask running_lanes(Block& block) { return mask_handlers().where({block.active.data(), varying}, block); }

void fill_warp(Register& to, std::size_t warp, std::uint32_t value) {
    to.index_mask = varying;
    std::fill_n(to.lanes + warp * warp_lanes, warp_lanes, value);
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

template <class ValueAt>
std::uint32_t reduce(const Op& op, std::uint32_t lanes, ValueAt value_at) {
    std::uint32_t total = value_at(static_cast<std::uint32_t>(std::countr_zero(lanes)));
    const std::uint32_t after_first = lanes & (lanes - 1);
    for_lanes(after_first, [&](std::uint32_t lane) { total = combine(op, total, value_at(lane)); });
    return total;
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
        for_lanes(lanes, [&](std::uint32_t lane) {
            const std::uint32_t from = warp[lane].source;
            warp[lane].result = shuffled(static_cast<std::uint32_t>(warp[from].value), from, lanes);
        });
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
    default:
        give(reduce(*first.op, lanes, [&](std::uint32_t lane) { return static_cast<std::uint32_t>(warp[lane].value); }),
             false);
    }
}

/// The lanes of one warp that have the same member mask.
struct Party {
    std::uint32_t warp;
    std::uint32_t lanes;
};
using Parties = std::array<Party, max_lanes>;

/// Divides the running lanes. Empty unless each party has all its members that are alive, so that none has to wait.
std::span<const Party> find_parties(const Register& masks, Block& block, Parties& storage) {
    const LaneMask running = running_lanes(block);
    std::size_t count = 0;
    for (std::size_t warp = block.begin / warp_lanes; warp * warp_lanes < block.end; ++warp) {
        const std::size_t start = warp * warp_lanes;
        for (std::uint32_t left = running.warp(warp); left != 0;) {
            const auto first = static_cast<std::uint32_t>(std::countr_zero(left));
            const std::uint32_t members = masks[start + first];
            const std::uint32_t lanes = block.whole ? members & running.warp(warp) : members;
            bool is_complete = (lanes >> first & 1) != 0 && (lanes & ~left) == 0;
            if (is_complete && !masks.uniform())
                for_lanes(lanes, [&](std::uint32_t lane) { is_complete &= masks[start + lane] == members; });
            if (!is_complete) return {};
            storage[count] = {static_cast<std::uint32_t>(warp), lanes};
            ++count;
            left &= ~lanes;
        }
    }
    return std::span(storage).first(count);
}

/// Gives each lane of the party what `value_of` makes of its number in the warp.
template <class ValueOf>
void fill_party(Register& to, Party party, ValueOf value_of) {
    to.index_mask = varying;
    std::uint32_t* lanes = to.lanes + std::size_t{party.warp} * warp_lanes;
    if (party.lanes == ~0U) {
        for (std::uint32_t lane = 0; lane < warp_lanes; ++lane) lanes[lane] = value_of(lane);
    } else {
        for_lanes(party.lanes, [&](std::uint32_t lane) { lanes[lane] = value_of(lane); });
    }
}

/// Makes the exchange if no lane has to wait.
bool exchange_at_once(const Op& op, Block& block) {
    const Exchange kind = op.exchange;
    if (kind == Exchange::match_any || kind == Exchange::match_all) return false;
    Parties storage;
    const std::span<const Party> parties = find_parties(block.in(op, 0), block, storage);
    if (parties.empty() || kind == Exchange::sync) return !parties.empty();

    const Register values = block.in(op, 1);
    const Register sources = block.in(op, 3);
    const LaneMask all_ayes = is_vote(kind) ? mask_handlers().where(values, block) : LaneMask{};
    for (const Party party : parties) {
        const std::size_t start = std::size_t{party.warp} * warp_lanes;
        const auto give_all = [&](std::size_t output, std::uint32_t value) {
            fill_party(block.out(op, output), party, [value](std::uint32_t /*lane*/) { return value; });
        };
        if (is_shuffle(kind)) {
            fill_party(block.out(op, 0), party, [&](std::uint32_t lane) {
                const std::uint32_t from = sources[start + lane] % warp_lanes;
                return shuffled(values[start + from], from, party.lanes);
            });
        } else if (is_vote(kind)) {
            const std::uint32_t ayes = all_ayes.warp(party.warp) & party.lanes;
            give_all(0, ayes);
            give_all(1, vote_passes(kind, ayes, party.lanes) ? ~0U : 0);
        } else {
            give_all(0, reduce(op, party.lanes, [&](std::uint32_t lane) { return values[start + lane]; }));
        }
    }
    return true;
}

}  // namespace

void post_to_warp(const Op& op, Block& block) {
    const bool done = exchange_at_once(op, block);
    block.out(op, 2).fill(done ? ~0U : 0);
    if (done) return;
    count_lanes(op, block);
    block.for_active([&](std::size_t lane) {
        const std::uint32_t members = block.in(op, 0)[lane];
        if ((members >> lane % warp_lanes & 1) == 0)
            block.fault(op.instruction, lane,
                        fmt::format("lane {} is not in its own member mask 0x{:08x}", lane % warp_lanes, members));
        block.posts[lane] = {
            .op = &op, .value = block.wide(op, 1, lane), .members = members, .source = block.in(op, 3)[lane]};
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
    const LaneMask running = running_lanes(block);
    const std::uint32_t first = running.warp(block.first / warp_lanes);
    bool all_alike = true;
    for (std::size_t warp = block.begin / warp_lanes; warp * warp_lanes < block.end; ++warp) {
        fill_warp(block.out(op, 0), warp, running.warp(warp));
        all_alike &= running.warp(warp) == first || running.warp(warp) == 0;
    }
    // A uniform mask lets the warps exchange at once.
    if (all_alike) block.out(op, 0).fill(first);
}

}  // namespace texelink::cpu
