#pragma once

/// @file
/// Types of number, for programs that learn them at run time.

#include <cstdint>

namespace texelink {

/// The type of a number, or of a vector of numbers such as a float4.
struct NumberType {
    enum class Kind : std::uint8_t { unknown, floating, signed_integer, unsigned_integer };

    Kind kind = Kind::unknown;
    std::uint32_t size = 0;  ///< Of one number, in bytes; 0 if that is not known.
    std::uint32_t count = 1;

    [[nodiscard]] constexpr bool is_float() const { return kind == Kind::floating; }
    [[nodiscard]] constexpr bool is_integer() const { return kind != Kind::unknown && !is_float(); }

    bool operator==(const NumberType&) const = default;
};

}  // namespace texelink
