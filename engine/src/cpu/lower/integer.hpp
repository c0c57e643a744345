#pragma once

// What the lowering of integer arithmetic shares with that of bit operations and conversions.

#include "cpu/lower/word.hpp"

namespace texelink::cpu {

inline ptx::Type integer_type(Decoder& decoder, std::size_t operands) {
    const ptx::Type type = decoder.take_type();
    if (!type.is_integer()) decoder.refuse();
    decoder.expect_operands(operands);
    return type;
}

/// The larger of two integers, or else the smaller.
Value extreme(Decoder& decoder, Value a, Value b, ptx::Type type, bool largest);

/// All ones in both words where a value that has been extended to 64 bits is negative.
inline Value sign_of(Decoder& decoder, Value value, ptx::Type type) {
    const Slot sign = Word(decoder, type.bits == 64 ? value.high : value.low).sign().slot();
    return {sign, sign};
}

/// A logical op on both words.
inline Value both_words(Decoder& decoder, Lanewise kind, Value a, Value b) {
    return {decoder.op(kind, a.low, b.low), decoder.op(kind, a.high, b.high)};
}

}  // namespace texelink::cpu
