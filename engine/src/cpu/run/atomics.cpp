#include "cpu/run/atomics.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/bits.hpp"
#include "cpu/simd/ops.hpp"

namespace texelink::cpu {
namespace {

std::uint64_t add_floats(ptx::Type type, std::uint64_t a, std::uint64_t b, bool flush) {
    if (type == ptx::f64) return std::bit_cast<std::uint64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
    if (type == ptx::f32) {
        const auto flushed = [&](float value) {
            return flush && std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
        };
        const auto number = [&](std::uint64_t bits) {
            return flushed(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
        };
        const float sum = flushed(number(a) + number(b));
        return std::isnan(sum) ? nan_bits : std::bit_cast<std::uint32_t>(sum);
    }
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

template <class T>
T update(const Op& op, ptx::Type type, std::byte* place, T value, T replacement, bool flush) {
    const T flip = type.is_signed() ? static_cast<T>(T{1} << (8 * sizeof(T) - 1)) : T{0};
    const auto combine = [&](T old) -> std::uint64_t {
        switch (op.atomic) {
        case Atomic::add: return type.is_float() ? add_floats(type, old, value, flush) : std::uint64_t{old} + value;
        case Atomic::min: return (old ^ flip) < (value ^ flip) ? old : value;
        case Atomic::max: return (old ^ flip) > (value ^ flip) ? old : value;
        case Atomic::bit_and: return old & value;
        case Atomic::bit_or: return old | value;
        case Atomic::bit_xor: return old ^ value;
        case Atomic::increment: return old >= value ? 0 : std::uint64_t{old} + 1;
        case Atomic::decrement: return old == 0 || old > value ? value : std::uint64_t{old} - 1;
        case Atomic::exchange: return value;
        case Atomic::compare_swap: break;
        }
        return old == value ? replacement : old;
    };
    const std::atomic_ref<T> target(*reinterpret_cast<T*>(place));
    T old = target.load(std::memory_order_relaxed);
    while (!target.compare_exchange_weak(old, static_cast<T>(combine(old)))) {
    }
    return old;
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
    const auto as = [&]<class T>(T /*size*/) -> std::uint64_t {
        return update(op, type, place, static_cast<T>(value), static_cast<T>(replacement), flush);
    };
    if (type.bits == 16) return as(std::uint16_t{});
    return type.bits == 32 ? as(std::uint32_t{}) : as(std::uint64_t{});
}

void run_atomic(const Op& op, Block& block) {
    Register& low = block.out(op, 0);
    Register& high = block.out(op, 1);
    low.index_mask = high.index_mask = varying;
    block.for_active([&](std::size_t lane) {
        const ptx::Space space = space_of(op, block.address(op, lane));
        if (space == ptx::Space::local)
            block.fault(op.instruction, lane, "an atomic cannot reach a thread's local memory");
        std::byte* place = locate(op, block, lane, true).data;
        const std::uint64_t value = block.wide(op, MemoryOperand::data, lane);
        const std::uint64_t replacement = block.wide(op, MemoryOperand::replacement, lane);
        const bool flush = space != ptx::Space::shared;
        const std::uint64_t old = update_atomically(op, op.type, place, value, replacement, flush);
        low.lanes[lane] = static_cast<std::uint32_t>(old);
        high.lanes[lane] = static_cast<std::uint32_t>(old >> 32);
    });
}

}  // namespace texelink::cpu
