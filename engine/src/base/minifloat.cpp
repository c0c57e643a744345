#include "base/minifloat.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace texelink {
namespace {

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52); }

}  // namespace

double decode_float(std::uint32_t bits, FloatLayout layout) {
    const auto [exponent_bits, mantissa_bits] = layout;
    const int top = (1 << exponent_bits) - 1;
    const int exponent = static_cast<int>(bits >> mantissa_bits) & top;
    const std::uint32_t mantissa = bits & ((1U << mantissa_bits) - 1);
    if (exponent == top && mantissa != 0) return std::numeric_limits<double>::quiet_NaN();
    const std::uint32_t significand = exponent == 0 ? mantissa : mantissa | 1U << mantissa_bits;
    const double magnitude = exponent == top
                                 ? std::numeric_limits<double>::infinity()
                                 : significand * power_of_two(std::max(exponent, 1) - top / 2 - mantissa_bits);
    return (bits >> (exponent_bits + mantissa_bits) & 1) != 0 ? -magnitude : magnitude;
}

std::uint32_t encode_float(double value, FloatLayout layout, Rounding rounding) {
    const auto [exponent_bits, mantissa_bits] = layout;
    const std::uint32_t sign_bit = 1U << (exponent_bits + mantissa_bits);
    const std::uint32_t infinity = sign_bit - (1U << mantissa_bits);
    if (std::isnan(value)) return sign_bit - 1;
    const bool negative = std::signbit(value);
    const std::uint32_t sign = negative ? sign_bit : 0;
    if (std::isinf(value)) return sign | infinity;

    const int bias = (1 << (exponent_bits - 1)) - 1;
    const int exponent = std::max(static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff) - 1023, 1 - bias);
    const bool away = rounding == (negative ? Rounding::down : Rounding::up);
    const bool nearest = rounding == Rounding::nearest_even;
    if (exponent > bias) return sign | (away || nearest ? infinity : infinity - 1);

    const double steps = std::fabs(value) * power_of_two(mantissa_bits - exponent);
    auto significand = static_cast<std::uint32_t>(steps);
    const double rest = steps - significand;
    if (nearest ? rest > 0.5 || (rest == 0.5 && (significand & 1) != 0) : away && rest > 0) ++significand;
    // A carry out of the significand moves into the exponent, and from the largest exponent to infinity.
    return sign | ((static_cast<std::uint32_t>(exponent + bias - 1) << mantissa_bits) + significand);
}

double srgb_to_linear(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double linear) {
    return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

}  // namespace texelink
