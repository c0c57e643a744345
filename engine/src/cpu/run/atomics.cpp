#include "cpu/run/atomics.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/bits.hpp"
#include "cpu/run/lane_count.hpp"
#include "cpu/simd/ops.hpp"

namespace texelink::cpu {
namespace {

inline std::uint32_t add_singles(std::uint32_t a, std::uint32_t b, bool flush) {
    const auto flushed = [&](std::uint32_t bits) {
        if (flush && (bits & 0x7f800000) == 0) [[unlikely]]
            return bits & 0x80000000;
        return bits;
    };
    const float sum = std::bit_cast<float>(flushed(a)) + std::bit_cast<float>(flushed(b));
    return std::isnan(sum) ? nan_bits : flushed(std::bit_cast<std::uint32_t>(sum));
}

std::uint64_t add_floats(ptx::Type type, std::uint64_t a, std::uint64_t b, bool flush) {
    if (type == ptx::f64) return std::bit_cast<std::uint64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
    if (type == ptx::f32) return add_singles(static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b), flush);
    const FloatLayout layout = type.kind == ptx::Type::Kind::bfloat ? bf16_layout : f16_layout;
    std::uint64_t sums = 0;
    for (unsigned shift = 0; shift < type.bits; shift += 16) {
        const auto half = [&](std::uint64_t bits) {
            return decode_float(static_cast<std::uint16_t>(bits >> shift), layout);
        };
        sums |= std::uint64_t{encode_float(half(a) + half(b), layout)} << shift;
    }
    return sums;
}

/// What an atomic makes of the old value.
template <class T>
struct Rule {
    Atomic atomic;
    ptx::Type type;
    bool flush;

    T operator()(T old, T value, T replacement) const {
        const T flip = type.is_signed() ? static_cast<T>(T{1} << (8 * sizeof(T) - 1)) : T{0};
        switch (atomic) {
        case Atomic::add:
            return static_cast<T>(type.is_float() ? add_floats(type, old, value, flush) : std::uint64_t{old} + value);
        case Atomic::min: return (old ^ flip) < (value ^ flip) ? old : value;
        case Atomic::max: return (old ^ flip) > (value ^ flip) ? old : value;
        case Atomic::bit_and: return old & value;
        case Atomic::bit_or: return old | value;
        case Atomic::bit_xor: return old ^ value;
        case Atomic::increment: return old >= value ? T{0} : static_cast<T>(old + 1);
        case Atomic::decrement: return old == 0 || old > value ? value : static_cast<T>(old - 1);
        case Atomic::exchange: return value;
        case Atomic::compare_swap: break;
        }
        return old == value ? replacement : old;
    }
};

/// Replaces a value by a function of it, which is called again if another core comes between. Returns the old one.
template <class T, class Change>
T change_atomically(std::byte* place, Change change) {
    const std::atomic_ref<T> target(*reinterpret_cast<T*>(place));
    T old = target.load(std::memory_order_relaxed);
    while (!target.compare_exchange_weak(old, change(old))) {
    }
    return old;
}

/// Calls `action` with an unsigned integer of the type's size.
template <class Action>
auto with_size_of(ptx::Type type, Action action) {
    if (type.bits == 16) return action(std::uint16_t{});
    return type.bits == 32 ? action(std::uint32_t{}) : action(std::uint64_t{});
}

/// The running lanes in lists, each of which has one offset and is in the order of its lanes.
class SameOffsets {
public:
    static constexpr std::uint16_t none = max_lanes;

    explicit SameOffsets(const Block& block) {
        // Offsets that share an entry only make shorter lists.
        std::array<std::uint16_t, 256> last_with;
        last_with.fill(none);
        for (std::size_t lane = block.begin, end = block.end; lane < end; ++lane) {
            const std::uint32_t offset = block.offsets[lane];
            if (offset == no_offset) continue;
            std::uint16_t& last = last_with[offset * 0x9e3779b1 >> 24];
            const bool follows = last != none && block.offsets[last] == offset;
            std::uint16_t& link = follows ? next_[last] : firsts_[count_++];
            link = static_cast<std::uint16_t>(lane);
            last = link;
            next_[lane] = none;
        }
    }

    [[nodiscard]] std::span<const std::uint16_t> firsts() const { return {firsts_.data(), count_}; }
    [[nodiscard]] std::size_t after(std::size_t lane) const { return next_[lane]; }

private:
    std::array<std::uint16_t, max_lanes> firsts_;
    std::array<std::uint16_t, max_lanes> next_;
    std::size_t count_ = 0;
};

/// For lanes that are all at Block::offsets in one piece of memory.
template <class T, class AnyRule>
void update_all(const Op& op, Block& block, std::byte* memory, bool is_shared, AnyRule rule) {
    const std::array values{block.in(op, MemoryOperand::data), block.in(op, MemoryOperand::data + 1)};
    const std::array replacements{block.in(op, MemoryOperand::replacement),
                                  block.in(op, MemoryOperand::replacement + 1)};
    const std::array results{block.out(op, 0).lanes, block.out(op, 1).lanes};
    const auto step = [&](std::size_t lane, T old) {
        const auto at = [lane](const std::array<Register, 2>& words) {
            return static_cast<T>(std::uint64_t{words[1][lane]} << 32 | words[0][lane]);
        };
        results[0][lane] = static_cast<std::uint32_t>(old);
        if constexpr (sizeof(T) == 8) results[1][lane] = static_cast<std::uint32_t>(old >> 32);
        return rule(old, at(values), at(replacements));
    };
    if (is_shared) {
        // No other core can reach it.
        for (std::size_t lane = block.begin, end = block.end; lane < end; ++lane) {
            const std::uint32_t offset = block.offsets[lane];
            if (offset != no_offset) write_bytes(memory + offset, step(lane, read_bytes<T>(memory + offset)));
        }
        return;
    }
    // The lanes of one address take their turns within one atomic step of the CPU's.
    const SameOffsets lists(block);
    for (const std::size_t first : lists.firsts()) {
        change_atomically<T>(memory + block.offsets[first], [&](T value) {
            for (std::size_t lane = first; lane != SameOffsets::none; lane = lists.after(lane))
                value = step(lane, value);
            return value;
        });
    }
}

void update_each(const Op& op, Block& block) {
    count_lanes(op, block);
    block.for_active([&](std::size_t lane) {
        const ptx::Space space = space_of(op, block.address(op, lane));
        if (space == ptx::Space::local)
            block.fault(op.instruction, lane, "an atomic cannot reach a thread's local memory");
        std::byte* place = locate(op, block, lane, true).data;
        const std::uint64_t value = block.wide(op, MemoryOperand::data, lane);
        const std::uint64_t replacement = block.wide(op, MemoryOperand::replacement, lane);
        const bool flush = space != ptx::Space::shared;
        const std::uint64_t old = update_atomically(op, op.type, place, value, replacement, flush);
        block.out(op, 0).lanes[lane] = static_cast<std::uint32_t>(old);
        block.out(op, 1).lanes[lane] = static_cast<std::uint32_t>(old >> 32);
    });
}

}  // namespace

void store_relaxed(std::byte* place, std::uint32_t value, std::size_t bytes) {
    const auto in_pieces = [&]<class T>(T /*piece*/) {
        for (std::size_t at = 0; at < bytes; at += sizeof(T)) {
            const std::atomic_ref<T> target(*reinterpret_cast<T*>(place + at));
            target.store(static_cast<T>(value >> 8 * at), std::memory_order_relaxed);
        }
    };
    switch (std::countr_zero(reinterpret_cast<std::uintptr_t>(place) | bytes)) {
    case 0: in_pieces(std::uint8_t{}); break;
    case 1: in_pieces(std::uint16_t{}); break;
    default: in_pieces(std::uint32_t{});
    }
}

std::uint64_t update_atomically(const Op& op, ptx::Type type, std::byte* place, std::uint64_t value,
                                std::uint64_t replacement, bool flush) {
    return with_size_of(type, [&]<class T>(T /*size*/) -> std::uint64_t {
        const Rule<T> rule{op.atomic, type, flush};
        return change_atomically<T>(
            place, [&](T old) { return rule(old, static_cast<T>(value), static_cast<T>(replacement)); });
    });
}

void run_atomic(const Op& op, Block& block) {
    block.out(op, 0).index_mask = block.out(op, 1).index_mask = varying;
    const ptx::Space space = space_of(op, block.address(op, block.first));
    std::byte* memory = space == ptx::Space::local ? nullptr : memory_handlers().place_writes(op, block);
    if (memory == nullptr) {
        update_each(op, block);
        return;
    }
    const bool is_shared = space == ptx::Space::shared;
    // Counting and summing are most of what atomics do, and have loops to themselves.
    if (op.atomic == Atomic::add && op.type == ptx::f32) {
        const auto sum = [is_shared](std::uint32_t old, std::uint32_t value, std::uint32_t /*unused*/) {
            return add_singles(old, value, !is_shared);
        };
        update_all<std::uint32_t>(op, block, memory, is_shared, sum);
        return;
    }
    if (op.atomic == Atomic::add && op.type.bits == 32 && op.type.is_integer()) {
        const auto sum = [](std::uint32_t old, std::uint32_t value, std::uint32_t /*unused*/) { return old + value; };
        update_all<std::uint32_t>(op, block, memory, is_shared, sum);
        return;
    }
    with_size_of(op.type, [&]<class T>(T /*size*/) {
        update_all<T>(op, block, memory, is_shared, Rule<T>{op.atomic, op.type, !is_shared});
    });
}

}  // namespace texelink::cpu
