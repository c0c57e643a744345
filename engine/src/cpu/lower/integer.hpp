#pragma once

// What the lowering of integer arithmetic and that of bit operations share.

#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {

using Operands = std::array<std::uint64_t, 4>;

inline std::int64_t as_signed(std::uint64_t value) { return static_cast<std::int64_t>(value); }

inline ptx::Type integer_type(Decoder& d, std::size_t operands) {
    const ptx::Type type = d.take_type();
    if (!type.is_integer()) d.refuse();
    d.expect_operands(operands);
    return type;
}

/// The first `typed` sources have the instruction's type, and the rest are 32-bit counts.
inline Value each_lane(Decoder& d, ScalarFunction function, ptx::Type type, std::size_t typed,
                       std::size_t variant = 0) {
    std::vector<Value> sources;
    for (std::size_t i = 1; i < d.operand_count(); ++i) {
        const ptx::Type source = i <= typed ? type : ptx::u32;
        sources.push_back(d.extend64(d.read(i, source), source));
    }
    return d.scalar({.choice = static_cast<std::uint8_t>(variant), .scalar = function, .type = type}, sources);
}

template <ScalarFunction Function, std::size_t Sources>
void lower_each_lane(Decoder& d) {
    const ptx::Type type = integer_type(d, Sources + 1);
    d.write(each_lane(d, Function, type, Sources), type);
}

}  // namespace texelink::cpu
