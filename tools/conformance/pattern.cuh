#pragma once

#include <texelink/texel.cuh>

/// One word of the texel that belongs at a place, in a round. No channel is NaN, infinite, subnormal or the second
/// spelling of -1, so each survives conversion both ways.
TEXELINK_HD unsigned pattern_word(texelink::Format format, unsigned x, unsigned y, unsigned slice, unsigned level,
                                  unsigned round, unsigned word) {
    using texelink::detail::Encoding;
    unsigned bits =
        x * 0x9e3779b1U + y * 0x85ebca77U + slice * 0xc2b2ae3dU + (level * 8 + round * 4 + word + 1) * 0x27d4eb2fU;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
    bits ^= bits >> 13;
    const Encoding encoding = texelink::detail::encoding(format);
    if (encoding == Encoding::sfloat) return (bits & 0xbfffbfffU) | 0x10001000U;
    return encoding == Encoding::snorm ? bits | 0x01010101U : bits;
}
