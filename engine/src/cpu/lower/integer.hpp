#pragma once

// What the lowering of integer arithmetic and that of bit operations share.

#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {

inline std::int64_t as_signed(std::uint64_t value) { return static_cast<std::int64_t>(value); }

inline ptx::Type integer_type(Decoder& decoder, std::size_t operands) {
    const ptx::Type type = decoder.take_type();
    if (!type.is_integer()) decoder.refuse();
    decoder.expect_operands(operands);
    return type;
}

/// The first `typed` sources have the instruction's type, and the rest are 32-bit counts.
inline Value each_lane(Decoder& decoder, ScalarFunction function, ptx::Type type, std::size_t typed) {
    std::vector<Value> sources;
    for (std::size_t i = 1; i < decoder.operand_count(); ++i) {
        const ptx::Type source = i <= typed ? type : ptx::u32;
        sources.push_back(decoder.extend64(decoder.read(i, source), source));
    }
    return decoder.scalar({.scalar = function, .type = type}, sources);
}

template <ScalarFunction Function, std::size_t Sources>
void lower_each_lane(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, Sources + 1);
    decoder.write(each_lane(decoder, Function, type, Sources), type);
}

}  // namespace texelink::cpu
