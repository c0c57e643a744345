#pragma once

/// @file
/// Part of `<texelink/narrow.cuh>`: MX and NVFP4 block scaling. `amax` is the block's largest magnitude, which
/// larger_magnitude() finds.

#include "texelink/narrow/values.cuh"

namespace texelink::narrow {

constexpr int mx_block = 32;
constexpr int nvfp4_block = 16;

/// Unlike fmaxf() it keeps NaN, which then becomes the block's scale.
TEXELINK_HD float larger_magnitude(float a, float b) {
    const unsigned first = detail::same_bits<unsigned>(a) & detail::f32_nan;
    const unsigned second = detail::same_bits<unsigned>(b) & detail::f32_nan;
    return detail::same_bits<float>(first > second ? first : second);
}

enum class MxRule : unsigned char {
    floor,  ///< OCP's: amax lands in the format's top binade, and may be clipped.
    up,     ///< The smallest scale that clips nothing.
};

TEXELINK_HD Scale mx_scale(Format format, float amax, MxRule rule = MxRule::floor) {
    const unsigned magnitude = detail::same_bits<unsigned>(amax) & detail::f32_nan;
    if (magnitude >= detail::f32_infinity)
        return {static_cast<unsigned char>(magnitude == detail::f32_infinity ? 0xfe : 0xff)};
    const detail::Normalized x = detail::normalize(magnitude);
    const detail::Normalized top = detail::normalize(detail::same_bits<unsigned>(decode(format, info(format).largest)));
    const int code = x.exponent - top.exponent + 127 + (rule == MxRule::up && x.significand > top.significand ? 1 : 0);
    return {static_cast<unsigned char>(code > 0 ? code : 0)};
}

/// Saturates, and keeps subnormal values. decode() with the same scale undoes it.
TEXELINK_HD unsigned mx_encode(Format format, float value, Scale scale, Mode mode = {}, unsigned random = 0) {
    return scale.code == 0xff ? info(format).nan
                              : detail::round(info(format), value, mode | satfinite, scale.code - 127, random);
}

/// An NVFP4 value is an e2m1 code, times its block's scale, times the tensor's. Each step below is rounded to f32.
struct Nvfp4Scale {
    float tensor;
    unsigned char block;  ///< An e4m3 code.
};

TEXELINK_HD float nvfp4_tensor_scale(float tensor_amax) { return detail::quotient(tensor_amax, 448.0F * 6.0F); }

/// A block of zeros has scale 0.
TEXELINK_HD Nvfp4Scale nvfp4_scale(float amax, float tensor_scale) {
    const float wanted = detail::quotient(amax, 6);
    const bool zero = (detail::same_bits<unsigned>(wanted) & detail::f32_nan) == 0;
    return {tensor_scale, static_cast<unsigned char>(zero ? 0 : encode(e4m3, detail::quotient(wanted, tensor_scale)))};
}

/// value / (block * tensor); 0 where that divisor is.
TEXELINK_HD unsigned nvfp4_encode(float value, Nvfp4Scale scale, Mode mode = {}, unsigned random = 0) {
    const float step = detail::product(decode(e4m3, scale.block), scale.tensor);
    return detail::same_bits<unsigned>(step) == 0 ? 0 : encode(e2m1, detail::quotient(value, step), mode, random);
}

TEXELINK_HD float nvfp4_decode(unsigned code, Nvfp4Scale scale) {
    return detail::product(detail::product(decode(e2m1, code), decode(e4m3, scale.block)), scale.tensor);
}

}  // namespace texelink::narrow
