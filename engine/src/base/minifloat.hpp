#pragma once

#include <cstdint>

namespace texelink {

enum class Rounding : std::uint8_t { nearest_even, zero, down, up };

/// An IEEE-style binary format narrower than a double.
struct FloatLayout {
    int exponent_bits;
    int mantissa_bits;
};

inline constexpr FloatLayout f16_layout{5, 10};
inline constexpr FloatLayout bf16_layout{8, 7};
inline constexpr FloatLayout f32_layout{8, 23};

double decode_float(std::uint32_t bits, FloatLayout layout);

/// Rounds once. NaN becomes NVIDIA's: positive, with every other bit set.
std::uint32_t encode_float(double value, FloatLayout layout, Rounding rounding = Rounding::nearest_even);

/// The standard sRGB curves.
double srgb_to_linear(double encoded);
double linear_to_srgb(double linear);

}  // namespace texelink
