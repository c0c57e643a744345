#pragma once

/// @file
/// Part of `<texelink/narrow.cuh>`: the formats, and one value at a time.

#include "texelink/image_info.cuh"

namespace texelink::narrow {

enum Format : unsigned char { ue5m3, e4m3, e5m2, ue8m0, e2m3, e3m2, e2m1, f16, bf16 };
constexpr int format_count = bf16 + 1;

/// One rounding, joined by | with any of the rest. With no rounding it is rn, or rz for ue8m0.
enum Mode : unsigned char {
    rn = 1,          ///< To nearest, ties to even.
    rz = 2,          ///< Toward zero.
    rm = 4,          ///< Down.
    rp = 8,          ///< Up. A format with no sign drops the sign first.
    rs = 16,         ///< Stochastic.
    satfinite = 32,  ///< Overflow and infinity give the largest finite value.
    relu = 64,       ///< Negative values, and -0, give +0.
    pzo = 128,       ///< A result of -0 becomes +0.
};

TEXELINK_HD constexpr Mode operator|(Mode a, Mode b) { return static_cast<Mode>(unsigned{a} | unsigned{b}); }
TEXELINK_HD constexpr bool has(Mode mode, Mode any_of) { return (mode & any_of) != 0; }

struct Info {
    const char* name;
    bool is_signed;
    int exponent_bits;
    int mantissa_bits;
    unsigned largest;   ///< The code of the largest finite value.
    unsigned overflow;  ///< What lies beyond it without satfinite; `largest` again if the format always saturates.
    unsigned infinity;  ///< 0 if there is none.
    unsigned nan;       ///< What NaN becomes; `largest` if there is none.
    Mode modes;

    TEXELINK_HD constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    TEXELINK_HD constexpr int bits() const { return (is_signed ? 1 : 0) + exponent_bits + mantissa_bits; }
    /// The bits that a value takes in a pair or quad.
    TEXELINK_HD constexpr int stride() const { return bits() == 6 ? 8 : bits(); }
    TEXELINK_HD constexpr unsigned sign_bit() const { return is_signed ? 1U << (bits() - 1) : 0; }

    /// The mode with its defaults filled in: a rounding, and satfinite for a format that always saturates.
    TEXELINK_HD constexpr Mode resolve(Mode mode) const {
        if (!has(mode, rn | rz | rm | rp | rs)) mode = mode | (has(modes, rn) ? rn : rz);
        return overflow == largest ? mode | satfinite : mode;
    }
};

TEXELINK_HD constexpr Info info(Format format) {
    constexpr Mode small = rn | rz | rs | satfinite | relu | pzo;
    constexpr Mode half = rn | rz | rm | rp | rs | satfinite | relu;
    // clang-format off
    switch (format) {
    case ue5m3: return {"ue5m3", false, 5,  3,   0xfe,   0xff,      0,   0xff, rn | rz | rp | satfinite};
    case e4m3:  return {"e4m3",  true,  4,  3,   0x7e,   0x7e,      0,   0x7f, small};
    case e5m2:  return {"e5m2",  true,  5,  2,   0x7b,   0x7b,   0x7c,   0x7f, small};
    case ue8m0: return {"ue8m0", false, 8,  0,   0xfe,   0xff,      0,   0xff, rz | rp | satfinite};
    case e2m3:  return {"e2m3",  true,  2,  3,   0x1f,   0x1f,      0,   0x1f, small};
    case e3m2:  return {"e3m2",  true,  3,  2,   0x1f,   0x1f,      0,   0x1f, small};
    case e2m1:  return {"e2m1",  true,  2,  1,    0x7,    0x7,      0,    0x7, small};
    case f16:   return {"f16",   true,  5, 10, 0x7bff, 0x7c00, 0x7c00, 0x7fff, half};
    default:    return {"bf16",  true,  8,  7, 0x7f7f, 0x7f80, 0x7f80, 0x7fff, half};
    }
    // clang-format on
}

TEXELINK_HD constexpr Mode resolve(Format format, Mode mode) { return info(format).resolve(mode); }

/// Whether PTX defines the conversion to this format. Results in other modes are unspecified.
TEXELINK_HD constexpr bool supports(Format format, Mode mode, bool scaled = false) {
    mode = resolve(format, mode);
    const unsigned rounding = mode & (rn | rz | rm | rp | rs);
    if ((mode & ~info(format).modes) != 0 || (rounding & (rounding - 1)) != 0) return false;
    if (info(format).bits() == 16) return !scaled && !(has(mode, rm | rp) && has(mode, satfinite | relu));
    return !(scaled && format == ue8m0) && (has(mode, rn | rz) || !(scaled || has(mode, pzo)));
}

// Operands, as types so that overloads can tell them apart.
struct F16x2 {
    unsigned bits;
};
struct Bf16x2 {
    unsigned bits;
};
/// A ue8m0 code, which stands for 2^(code - 127); 0xff is NaN.
struct Scale {
    unsigned char code;
};
struct RandomBits {
    unsigned bits;
};

namespace detail {

constexpr unsigned f32_infinity = 0x7f800000;
constexpr unsigned f32_nan = 0x7fffffff;

template <class To, class From>
TEXELINK_HD To same_bits(From from) {
    To to;
#ifdef __CUDA_ARCH__
    memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

// On a GPU these two are neither fused, flushed nor approximated, whatever the compiler's flags.
TEXELINK_HD float product(float a, float b) {
#ifdef __CUDA_ARCH__
    asm("mul.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return a * b;
#endif
}

TEXELINK_HD float quotient(float a, float b) {
#ifdef __CUDA_ARCH__
    asm("div.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return a / b;
#endif
}

/// significand * 2^(exponent - 23), with bit 23 set unless the value is zero.
struct Normalized {
    unsigned significand;
    int exponent;
};

TEXELINK_HD Normalized normalize(unsigned magnitude) {
    const bool subnormal = magnitude < 0x800000;
    const unsigned bits = subnormal ? same_bits<unsigned>(static_cast<float>(static_cast<int>(magnitude))) : magnitude;
    return {(bits & 0x7fffff) | (bits != 0 ? 0x800000 : 0), static_cast<int>(bits >> 23) - (subnormal ? 276 : 127)};
}

/// Rounds value / 2^shift once. The quotient is exact, since only its exponent moves.
TEXELINK_HD unsigned round(const Info& to, float value, Mode mode, int shift, unsigned random) {
    mode = to.resolve(mode);
    const auto bits = same_bits<unsigned>(value);
    const unsigned magnitude = bits & f32_nan;
    const bool negative = to.is_signed && bits != magnitude;
    const Normalized x = normalize(magnitude);

    // The code below the value, and the rest as a 32-bit fraction of a step, with its last bit sticky.
    const int field = x.exponent - shift + to.bias();
    const int lowest = to.mantissa_bits == 0 ? 0 : 1;
    const int under = field < lowest ? lowest - field : 0;
    const int dropped = 23 - to.mantissa_bits + (under < 32 ? under : 32);
    const unsigned whole = dropped < 32 ? x.significand >> dropped : 0;
    const unsigned rest = dropped <= 32 ? x.significand << (32 - dropped) : x.significand >> (dropped - 32) | 1;
    unsigned code = (static_cast<unsigned>(field + under - 1) << to.mantissa_bits) + whole;

    const bool away = has(mode, negative ? rm : rp);
    const int random_bits = 23 - to.mantissa_bits < 16 ? 23 - to.mantissa_bits : 16;
    if (has(mode, rn)) code += rest > 0x80000000 - (code & 1) ? 1 : 0;
    if (has(mode, rs)) code += ((rest >> (32 - random_bits)) + (random & ((1U << random_bits) - 1))) >> random_bits;
    if (away) code += rest != 0 ? 1 : 0;
    // ue8m0 has no subnormals: all that lies below its first code gets that code.
    if (magnitude == 0 || (lowest == 0 && under > 0)) code = 0;

    const bool infinite = magnitude == f32_infinity;
    if (infinite || code > to.largest)
        code = !has(mode, satfinite) && (infinite || away || has(mode, rn | rs)) ? to.overflow : to.largest;
    if (negative && !(has(mode, pzo) && code == 0)) code = has(mode, relu) ? 0 : code | to.sign_bit();
    return magnitude > f32_infinity ? to.nan : code;
}

TEXELINK_HD float value_of(const Info& from, unsigned code) {
    const unsigned magnitude = code & ((1U << (from.exponent_bits + from.mantissa_bits)) - 1);
    unsigned bits = magnitude << (23 - from.mantissa_bits);
    if (from.exponent_bits == 8) {
        if (from.mantissa_bits == 0 && magnitude == 0) bits = 0x400000;
    } else if (magnitude >> from.mantissa_bits != 0) {
        bits += static_cast<unsigned>(127 - from.bias()) << 23;
    } else if (magnitude != 0) {
        bits = same_bits<unsigned>(static_cast<float>(static_cast<int>(magnitude))) -
               (static_cast<unsigned>(from.bias() + from.mantissa_bits - 1) << 23);
    }
    if (magnitude > from.largest) bits = f32_infinity;
    if ((code & from.sign_bit()) != 0) bits |= 0x80000000;
    return same_bits<float>(magnitude > from.largest && magnitude != from.infinity ? f32_nan : bits);
}

TEXELINK_HD unsigned reverse16(unsigned bits) {
    bits = (bits & 0x00ff) << 8 | (bits >> 8 & 0x00ff);
    bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    return (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
}

}  // namespace detail

// One value.

/// `random` is for rs: the value rounds up if its fraction of a step, plus random / 2^16 (2^13 for f16), reaches 1.
TEXELINK_HD unsigned encode(Format format, float value, Mode mode = {}, unsigned random = 0) {
    return detail::round(info(format), value, mode, 0, random);
}

/// value / scale. As in PTX, a subnormal value counts as zero.
TEXELINK_HD unsigned encode(Format format, float value, Scale scale, Mode mode = {}) {
    const auto bits = detail::same_bits<unsigned>(value);
    const unsigned flushed = (bits & detail::f32_infinity) == 0 ? bits & 0x80000000 : bits;
    const unsigned code = detail::round(info(format), detail::same_bits<float>(flushed), mode, scale.code - 127, 0);
    return scale.code == 0xff ? info(format).nan : code;
}

/// Exact. Bits above the format's are ignored.
TEXELINK_HD float decode(Format format, unsigned code) { return detail::value_of(info(format), code); }

/// Times the scale, rounded to f32.
TEXELINK_HD float decode(Format format, unsigned code, Scale scale) {
    return detail::product(decode(format, code), decode(ue8m0, scale.code));
}

/// What encode() takes as `random` for one value of a quad, or of an f16 or bf16 pair, counting from the most
/// significant. The first of each pair in a quad reads its bits backwards, as a B200 does.
TEXELINK_HD unsigned random_for(Format format, RandomBits random, int index) {
    const unsigned bits = random.bits;
    if (format == f16 || format == bf16) return index == 0 ? bits >> 16 : bits & 0xffff;
    unsigned field = index < 2 ? bits >> 16 : bits & 0xffff;
    if (format == e2m1) {
        const unsigned bytes = index < 2 ? bits >> 8 : bits;
        field = (bytes >> 8 & 0xff00) | (bytes & 0xff);
    }
    return index % 2 == 0 ? detail::reverse16(field) : field;
}

}  // namespace texelink::narrow
