#pragma once

// What the lowering of conversions and that of arithmetic on narrow floats share. All of these work in f32.

#include "cpu/lower/word.hpp"
#include "texelink/narrow.cuh"

namespace texelink::cpu {

inline constexpr std::uint32_t f32_magnitude = 0x7fffffff;
inline constexpr std::uint32_t f32_infinity = 0x7f800000;

/// Of f16 or bf16.
inline narrow::Format format_of(ptx::Type half) {
    return half.kind == ptx::Type::Kind::bfloat ? narrow::bf16 : narrow::f16;
}

/// Exact, but for which NaN it gives. Bits above the code's are ignored. The format has a sign.
Word decode_narrow(Word code, narrow::Format format);
/// As narrow::encode(), for a format that has a sign and a mode that is not stochastic.
Word encode_narrow(Word value, narrow::Format format, narrow::Mode mode);

/// The op's exact result, or else the neighbour whose last bit is set. That keeps enough of it for a second rounding,
/// to at least two bits fewer, to be as right as a single one.
Value rounded_to_odd(Decoder& decoder, Lanewise kind, const std::vector<Value>& operands);

/// Zero in place of what is not above it.
inline Word rectified(Word value) { return value.op(Lanewise::f_le, 0).pick(0, value); }

}  // namespace texelink::cpu
