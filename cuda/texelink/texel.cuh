#pragma once

/// @file
/// Conversions between a texel's stored bits and its value. Surfaces move raw bytes, so a kernel does this itself. With
/// a constant format, everything but that format's arithmetic folds away.

#include "texelink/image_info.cuh"

namespace texelink {

namespace detail {

template <class T>
struct ElementOf;  // Defined for float, unsigned and int.
template <>
struct ElementOf<float> {
    static constexpr Element value = Element::f32;
};
template <>
struct ElementOf<unsigned> {
    static constexpr Element value = Element::u32;
};
template <>
struct ElementOf<int> {
    static constexpr Element value = Element::s32;
};

enum class Encoding : unsigned char { unorm, snorm, uint, sint, sfloat, srgb };

TEXELINK_HD constexpr Encoding encoding(Format format) {
    return static_cast<Encoding>(static_cast<unsigned>(format) >> 3 & 7);
}
TEXELINK_HD constexpr unsigned bits(Format format) { return static_cast<unsigned>(format) >> 6 & 63; }
TEXELINK_HD constexpr bool is_bgra(Format format) { return (static_cast<unsigned>(format) >> 12 & 1) != 0; }
/// Three floats in 32 bits. No other format has three channels.
TEXELINK_HD constexpr bool is_packed(Format format) { return (static_cast<unsigned>(format) & 7) == 3; }
TEXELINK_HD constexpr bool is_cube(Geometry geometry) {
    return geometry == Geometry::cube || geometry == Geometry::cube_array;
}

TEXELINK_HD constexpr bool is_array(Geometry geometry) {
    return geometry == Geometry::d1_array || geometry == Geometry::d2_array || geometry == Geometry::cube_array;
}

/// Of one layer or face.
TEXELINK_HD constexpr int axes(Geometry geometry) {
    if (geometry == Geometry::d1 || geometry == Geometry::d1_array || geometry == Geometry::buffer) return 1;
    return geometry == Geometry::d3 ? 3 : 2;
}

}  // namespace detail

TEXELINK_HD constexpr unsigned channel_count(Format format) { return static_cast<unsigned>(format) & 7; }

TEXELINK_HD constexpr unsigned texel_bytes(Format format) {
    return detail::bits(format) % 8 != 0 ? 4 : channel_count(format) * detail::bits(format) / 8;
}

TEXELINK_HD constexpr Element element_of(Format format) {
    if (detail::encoding(format) == detail::Encoding::uint) return Element::u32;
    return detail::encoding(format) == detail::Encoding::sint ? Element::s32 : Element::f32;
}

#ifdef __CUDACC__

namespace detail {

template <Element E>
struct Channels;

template <>
struct Channels<Element::f32> {
    using Vector = float4;
    static constexpr unsigned one = 0x3f800000;
    TEXELINK_DEVICE static Vector from_words(uint4 w) {
        return {__uint_as_float(w.x), __uint_as_float(w.y), __uint_as_float(w.z), __uint_as_float(w.w)};
    }
};

template <>
struct Channels<Element::u32> {
    using Vector = uint4;
    static constexpr unsigned one = 1;
    TEXELINK_DEVICE static Vector from_words(uint4 w) { return w; }
};

template <>
struct Channels<Element::s32> {
    using Vector = int4;
    static constexpr unsigned one = 1;
    TEXELINK_DEVICE static Vector from_words(uint4 w) {
        return {static_cast<int>(w.x), static_cast<int>(w.y), static_cast<int>(w.z), static_cast<int>(w.w)};
    }
};

/// Channels in memory order as red, green, blue and alpha, with Vulkan's alpha of 1 where the format has none.
template <Element E>
TEXELINK_DEVICE typename Channels<E>::Vector as_rgba(Format format, uint4 w) {
    const bool swap = is_bgra(format);
    return Channels<E>::from_words(
        {swap ? w.z : w.x, w.y, swap ? w.x : w.z, channel_count(format) == 4 ? w.w : Channels<E>::one});
}

TEXELINK_DEVICE unsigned width_of(Format format, unsigned channel) {
    return bits(format) == 10 && channel == 3 ? 2 : bits(format);
}
TEXELINK_DEVICE unsigned largest(unsigned width) { return 0xffffffffU >> (32 - width); }

TEXELINK_DEVICE float from_half(unsigned code) {
    float value = 0;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<unsigned short>(code)));
    return value;
}

TEXELINK_DEVICE unsigned to_half(float value) {
    unsigned short half = 0;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}

/// The bits of a float, or an integer.
template <Element E>
TEXELINK_DEVICE unsigned decode(Format format, uint4 raw, unsigned channel) {
    if (channel >= channel_count(format)) return 0;
    const unsigned width = width_of(format, channel);
    const unsigned first = channel * bits(format);
    const unsigned low = first < 32 ? raw.x : raw.y;
    const unsigned high = first < 96 ? raw.z : raw.w;
    const unsigned top = (first < 64 ? low : high) << (32 - width - first % 32);
    const unsigned code = top >> (32 - width);
    const int signed_code = static_cast<int>(top) >> (32 - width);
    if (E != Element::f32) return E == Element::u32 ? code : static_cast<unsigned>(signed_code);
    if (width == 32) return code;

    float value = static_cast<float>(code) / static_cast<float>(largest(width));
    if (encoding(format) == Encoding::sfloat) {
        value = from_half(code);
    } else if (encoding(format) == Encoding::snorm) {
        value = fmaxf(static_cast<float>(signed_code) / static_cast<float>(largest(width - 1)), -1.0F);
    } else if (encoding(format) == Encoding::srgb && channel < 3) {
        value = value <= 0.04045F ? value / 12.92F : __powf((value + 0.055F) / 1.055F, 2.4F);
    }
    return __float_as_uint(value);
}

TEXELINK_DEVICE unsigned encode(Format format, unsigned value, unsigned channel) {
    return min(value, largest(width_of(format, channel)));
}

TEXELINK_DEVICE unsigned encode(Format format, int value, unsigned channel) {
    const unsigned mask = largest(width_of(format, channel));
    const int top = static_cast<int>(mask >> 1);
    return static_cast<unsigned>(max(min(value, top), -top - 1)) & mask;
}

/// value * top, rounded once, in the low 16 bits: the sum's last place is 1, so the adder does the rounding.
TEXELINK_DEVICE unsigned nearest_code(float value, unsigned top) {
    return __float_as_uint(fmaf(value, static_cast<float>(top), 12582912.0F));
}

TEXELINK_DEVICE unsigned encode(Format format, float value, unsigned channel) {
    const unsigned width = width_of(format, channel);
    if (width == 32) return __float_as_uint(value);
    if (encoding(format) == Encoding::sfloat) return to_half(value);
    if (encoding(format) == Encoding::snorm) {
        const float limited = __saturatef(value) - __saturatef(-value);
        return nearest_code(limited, largest(width - 1)) & largest(width);
    }
    value = __saturatef(value);
    if (encoding(format) == Encoding::srgb && channel < 3)
        value = value <= 0.0031308F ? 12.92F * value : 1.055F * __powf(value, 1 / 2.4F) - 0.055F;
    return nearest_code(value, largest(width)) & largest(width);
}

TEXELINK_DEVICE float power_of_two(int exponent) {
    return __uint_as_float(static_cast<unsigned>(exponent + 127) << 23);
}
/// For a positive float.
TEXELINK_DEVICE int exponent_of(float value) { return static_cast<int>(__float_as_uint(value) >> 23 & 255) - 127; }

/// A float of 11 or 10 bits is a half with no sign, and a shorter mantissa.
TEXELINK_DEVICE unsigned encode_short_half(float value, int mantissa_bits) {
    const float limited = fminf(fmaxf(value, 0.0F), 65536 - power_of_two(15 - mantissa_bits));
    // The last place of the sum is the format's, so the adder does the rounding.
    const float lift = power_of_two(max(exponent_of(limited), -14) + 23 - mantissa_bits);
    const float rounded = __fsub_rn(__fadd_rn(limited, lift), lift);
    const bool is_infinity_or_nan = !(value <= 3.40282347e38F);
    return to_half(is_infinity_or_nan ? value : rounded) >> (10 - mantissa_bits);
}

/// As "RGB to Shared Exponent Conversion" in Vulkan's specification, which rounds halves up.
TEXELINK_DEVICE unsigned encode_shared_exponent(float4 value) {
    const auto limited = [](float channel) { return fminf(fmaxf(channel, 0.0F), 65408.0F); };
    const float3 color{limited(value.x), limited(value.y), limited(value.z)};
    const float brightest = fmaxf(color.x, fmaxf(color.y, color.z));
    const auto digits = [](float channel, int exponent) {
        return (__float2uint_rz(channel * power_of_two(25 - exponent)) + 1) / 2;
    };
    int exponent = max(exponent_of(brightest) + 16, 0);
    if (digits(brightest, exponent) == 512) ++exponent;
    return digits(color.x, exponent) | digits(color.y, exponent) << 9 | digits(color.z, exponent) << 18 |
           static_cast<unsigned>(exponent) << 27;
}

TEXELINK_DEVICE unsigned encode_packed(Format format, float4 value) {
    if (format == Format::rgb9e5_float) return encode_shared_exponent(value);
    return encode_short_half(value.x, 6) | encode_short_half(value.y, 6) << 11 | encode_short_half(value.z, 5) << 22;
}

TEXELINK_DEVICE float4 decode_packed(Format format, unsigned word) {
    if (format == Format::rg11b10_float)
        return {from_half((word & 0x7ff) << 4), from_half((word >> 11 & 0x7ff) << 4), from_half(word >> 22 << 5), 1};
    const float unit = power_of_two(static_cast<int>(word >> 27) - 24);
    return {static_cast<float>(word & 511) * unit, static_cast<float>(word >> 9 & 511) * unit,
            static_cast<float>(word >> 18 & 511) * unit, 1};
}

template <class Vector>
constexpr bool is_float4 = false;
template <>
inline constexpr bool is_float4<float4> = true;

}  // namespace detail

/// The value of the texel in the first texel_bytes(format) bytes of `raw`. T is float, unsigned or int.
template <class T, Element E = detail::ElementOf<T>::value>
TEXELINK_DEVICE typename detail::Channels<E>::Vector unpack(Format format, uint4 raw) {
    if constexpr (E == Element::f32) {
        if (detail::is_packed(format)) return detail::decode_packed(format, raw.x);
    }
    return detail::as_rgba<E>(format, {detail::decode<E>(format, raw, 0), detail::decode<E>(format, raw, 1),
                                       detail::decode<E>(format, raw, 2), detail::decode<E>(format, raw, 3)});
}

/// The texel for a float4, uint4 or int4: rounded to nearest, clamped, and with 0 for NaN in a normalized format.
/// rg11b10_float keeps NaN and positive infinity; rgb9e5_float makes them 0 and its largest value.
template <class Vector>
TEXELINK_DEVICE uint4 pack(Format format, Vector value) {
    if constexpr (detail::is_float4<Vector>) {
        if (detail::is_packed(format)) return {detail::encode_packed(format, value), 0, 0, 0};
    }
    const bool swap = detail::is_bgra(format);
    const unsigned count = channel_count(format);
    const unsigned step = detail::bits(format);
    const uint4 c{detail::encode(format, swap ? value.z : value.x, 0),
                  count > 1 ? detail::encode(format, value.y, 1) : 0,
                  count > 2 ? detail::encode(format, swap ? value.x : value.z, 2) : 0,
                  count > 2 ? detail::encode(format, value.w, 3) : 0};
    if (step == 32) return c;
    if (step == 16) return {c.x | c.y << 16, c.z | c.w << 16, 0, 0};
    return {c.x | c.y << step | c.z << 2 * step | c.w << 3 * step, 0, 0, 0};
}

#endif

}  // namespace texelink
