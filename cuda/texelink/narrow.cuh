#pragma once

// Conversions to and from narrow floats, with the results of PTX's cvt, for nvcc, NVRTC and host compilers.
//
// Functions that take the format as an argument are integer arithmetic, which folds when the format is a constant.
// Those that take it as a template argument are one cvt instruction where the target has it, and the same bits in
// software elsewhere. A pair or quad has its first value in the most significant field, as in PTX.

#include "texelink/image_info.cuh"

// The newest group of instructions to use; Native says what each has. Define it yourself as 0 for none, or as 6 to
// emit instructions that only the cpu executor and newer toolkits accept.
#ifndef TEXELINK_NATIVE_CVT
#define TEXELINK_TOOLKIT (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__)
#if !defined(__CUDA_ARCH__) || TEXELINK_TOOLKIT < 1208 || __CUDA_ARCH__ < 800
#define TEXELINK_NATIVE_CVT 0
#elif __CUDA_ARCH_FAMILY_SPECIFIC__ == 1070 && TEXELINK_TOOLKIT >= 1304
#define TEXELINK_NATIVE_CVT 5
#elif __CUDA_ARCH_FAMILY_SPECIFIC__ >= 1000 && TEXELINK_TOOLKIT >= 1302
#define TEXELINK_NATIVE_CVT 4
#elif __CUDA_ARCH_FAMILY_SPECIFIC__ >= 1000
#define TEXELINK_NATIVE_CVT 3
#elif __CUDA_ARCH__ >= 890
#define TEXELINK_NATIVE_CVT 2
#else
#define TEXELINK_NATIVE_CVT 1
#endif
#undef TEXELINK_TOOLKIT
#endif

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

// Block scaling. `amax` is the block's largest magnitude, which larger_magnitude() finds.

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

namespace detail {

/// One form of cvt. Its operands are those of convert().
struct Form {
    enum Kind : unsigned char {
        from_f32,  ///< Two values; with rs, four unless the format has 16 bits.
        from_f16x2,
        from_bf16x2,
        to_f16x2,
        to_bf16x2,
    };

    Kind kind;
    Format format;
    Mode mode;
    bool scaled;

    TEXELINK_HD constexpr bool widens() const { return kind >= to_f16x2; }
    TEXELINK_HD constexpr Format wide() const { return kind == from_f16x2 || kind == to_f16x2 ? f16 : bf16; }
    TEXELINK_HD constexpr int values() const { return has(mode, rs) && info(format).bits() < 16 ? 4 : 2; }
    TEXELINK_HD constexpr int narrow_bits() const { return values() * info(format).stride(); }

    TEXELINK_HD constexpr bool exists() const {
        const bool half = info(format).bits() == 16;
        if (kind == from_f32) return supports(format, mode, scaled);
        if (half || has(mode, rs) || (format == ue8m0 && wide() == f16)) return false;
        if (!widens()) return supports(format, mode, scaled);
        const bool may_scale = kind == to_bf16x2 && format != ue8m0;
        const Mode allowed = rn | (info(format).is_signed ? relu : rn) | (may_scale ? satfinite : rn);
        return (mode & ~allowed) == 0 && (may_scale || !scaled);
    }
};

struct Operands {
    unsigned a = 0, b = 0, e = 0, f = 0;  ///< The bits of floats, or in `a` a pair.
    unsigned extra = 0;                   ///< Random bits, or one scale, or two to widen with.
};

/// Any form, in software. `small` and `wide` describe its two formats.
TEXELINK_HD unsigned convert(Form form, const Info& small, const Info& wide, Operands x) {
    const Info to = form.widens() ? wide : small;
    const Info from = form.widens() ? small : wide;
    const bool single = form.kind == Form::from_f32;
    const int count = has(form.mode, rs) && small.bits() < 16 ? 4 : 2;
    const unsigned floats[]{x.a, x.b, x.e, x.f};
    unsigned packed = 0;
    for (int index = 0; index < count; ++index) {
        const int place = count - 1 - index;
        unsigned bits = single ? floats[index] : x.a >> from.stride() * place;
        if (form.scaled && !form.widens() && (bits & (single ? f32_infinity : from.infinity)) == 0)
            bits &= single ? 0x80000000 : from.sign_bit();
        const int scale = form.scaled ? static_cast<int>(x.extra >> (form.widens() ? 8 * place : 0) & 0xff) : 127;
        const unsigned code =
            round(to, single ? same_bits<float>(bits) : value_of(from, bits), form.mode,
                  form.widens() ? 127 - scale : scale - 127, random_for(form.format, {x.extra}, index));
        packed = packed << to.stride() | (scale == 0xff ? to.nan : code);
    }
    return packed;
}

TEXELINK_HD unsigned convert(Form form, Operands x) { return convert(form, info(form.format), info(form.wide()), x); }

/// The first targets and toolkits that have a form.
enum Native : unsigned char {
    sm_80 = 1,
    sm_89,
    blackwell,       ///< sm_100f, sm_110f, sm_120f and their `a` targets.
    blackwell_13_2,  ///< The same, with CUDA 13.2.
    rubin,           ///< sm_107f, with CUDA 13.4.
    stochastic,      ///< sm_100a, sm_103a and sm_107a, whatever else they have.
    no_instruction,
};

TEXELINK_HD constexpr Native native_on(Form form) {
    if (has(form.mode, rs)) return stochastic;
    if (info(form.format).bits() == 16) return has(form.mode, rm | rp) ? no_instruction : sm_80;
    if (form.format == ue8m0) return blackwell;
    if (form.format == ue5m3 || has(form.mode, rz | pzo) || (form.scaled && !form.widens())) return rubin;
    const bool fp8 = info(form.format).bits() == 8;
    if (form.kind == Form::from_f32 || form.kind == Form::to_f16x2) return fp8 ? sm_89 : blackwell;
    return fp8 && form.kind == Form::from_f16x2 ? sm_89 : blackwell_13_2;
}

struct Text {
    char letters[256]{};
    int size = 0;

    TEXELINK_HD constexpr Text& operator<<(const char* more) {
        while (*more != 0) letters[size++] = *more++;
        return *this;
    }
};

/// The form's PTX, on .b32 registers named result, a, b, e, f and extra.
TEXELINK_HD constexpr Text spell(Form form) {
    const Mode mode = form.widens() ? form.mode | rn : resolve(form.format, form.mode);
    const char* const sizes[]{"8", "16", "32"};
    const char* size = sizes[form.narrow_bits() / 16];
    const char* scale_size = sizes[form.widens() ? 1 : 0];
    Text text;
    text << "{ .reg .b" << size << " packed; ";
    if (form.scaled) text << ".reg .b" << scale_size << " scale; cvt.u" << scale_size << ".u32 scale, extra; ";
    if (form.widens()) text << "cvt.u" << size << ".u32 packed, a; ";
    text << "cvt";
    const char* const modifiers[]{".rn", ".rz", ".rm", ".rp", ".rs", ".satfinite", ".relu", ".pzo"};
    for (int bit = 0; bit < 8; ++bit) text << ((mode >> bit & 1) != 0 ? modifiers[bit] : "");
    if (form.scaled) text << ".scaled::n" << (form.widens() ? "2" : "1") << "::ue8m0";
    if (form.widens()) text << "." << info(form.wide()).name << "x2";
    text << "." << info(form.format).name << (form.values() == 4 ? "x4" : "x2");
    if (form.widens()) {
        text << " result, packed";
    } else if (form.kind == Form::from_f32) {
        text << ".f32 packed, " << (form.values() == 4 ? "{a, b, e, f}" : "a, b");
    } else {
        text << "." << info(form.wide()).name << "x2 packed, a";
    }
    text << (form.scaled ? ", scale" : "") << (has(mode, rs) ? ", extra; " : "; ");
    if (!form.widens()) text << "cvt.u32.u" << size << " result, packed; ";
    return text << "}";
}

#if defined(__CUDA_ARCH__) && TEXELINK_NATIVE_CVT > 0

// The "C" constraint takes the text of an instruction from an array of constant characters.
template <class Source, int Left, int... Index>
struct Letters : Letters<Source, Left - 1, Left - 1, Index...> {};
template <class Source, int... Index>
struct Letters<Source, 0, Index...> {
    static constexpr char value[]{Source::text.letters[Index]..., 0};
};

template <Form::Kind K, Format F, Mode M, bool Scaled>
struct Spelling {
    static constexpr Text text = spell({K, F, M, Scaled});
};

TEXELINK_HD constexpr bool is_native(Form form) {
#if __CUDA_ARCH_SPECIFIC__ == 1000 || __CUDA_ARCH_SPECIFIC__ == 1030 || __CUDA_ARCH_SPECIFIC__ == 1070
    if (native_on(form) == stochastic) return true;
#endif
    return native_on(form) <= TEXELINK_NATIVE_CVT;
}

#endif

template <Form::Kind K, Format F, Mode M, bool Scaled>
TEXELINK_HD unsigned convert(Operands x) {
    constexpr Form form{K, F, M, Scaled};
    static_assert(form.exists(), "the format has no such conversion; info(format).modes lists its modes");
#if defined(__CUDA_ARCH__) && TEXELINK_NATIVE_CVT > 0
    if constexpr (is_native(form)) {
        using Source = Spelling<K, F, M, Scaled>;
        unsigned result = 0;
        asm("{ .reg .b32 result, a, b, e, f, extra; mov.b32 a, %1; mov.b32 b, %2; mov.b32 e, %3; mov.b32 f, %4; "
            "mov.b32 extra, %5;\n\t%6\n\tmov.b32 %0, result; }"
            : "=r"(result)
            : "r"(x.a), "r"(x.b), "r"(x.e), "r"(x.f), "r"(x.extra), "C"(Letters<Source, Source::text.size>::value));
        return result;
    } else
#endif
    {
        constexpr Info small = info(F);
        constexpr Info wide = info(form.wide());
        return convert(form, small, wide, x);
    }
}

TEXELINK_HD unsigned bits_of(float value) { return same_bits<unsigned>(value); }

}  // namespace detail

// Pairs and quads. For little-endian memory order, pass the later element first.

template <Format F, Mode M = Mode{}>
TEXELINK_HD unsigned encode2(float a, float b) {
    static_assert(!has(M, rs), "rs needs random bits");
    return detail::convert<detail::Form::from_f32, F, M, false>({detail::bits_of(a), detail::bits_of(b)});
}
template <Format F, Mode M = Mode{}>
TEXELINK_HD unsigned encode2(F16x2 pair) {
    return detail::convert<detail::Form::from_f16x2, F, M, false>({pair.bits});
}
template <Format F, Mode M = Mode{}>
TEXELINK_HD unsigned encode2(Bf16x2 pair) {
    return detail::convert<detail::Form::from_bf16x2, F, M, false>({pair.bits});
}

/// Both values divided by one scale. A value that is subnormal in its own format counts as zero.
template <Format F, Mode M = Mode{}>
TEXELINK_HD unsigned encode2(float a, float b, Scale scale) {
    return detail::convert<detail::Form::from_f32, F, M, true>(
        {detail::bits_of(a), detail::bits_of(b), 0, 0, scale.code});
}
template <Format F, Mode M = Mode{}>
TEXELINK_HD unsigned encode2(F16x2 pair, Scale scale) {
    return detail::convert<detail::Form::from_f16x2, F, M, true>({pair.bits, 0, 0, 0, scale.code});
}
template <Format F, Mode M = Mode{}>
TEXELINK_HD unsigned encode2(Bf16x2 pair, Scale scale) {
    return detail::convert<detail::Form::from_bf16x2, F, M, true>({pair.bits, 0, 0, 0, scale.code});
}

/// Stochastic rounding: pairs for f16 and bf16, and quads for the smaller formats.
template <Format F, Mode M = rs>
TEXELINK_HD unsigned encode2(float a, float b, RandomBits random) {
    static_assert(info(F).bits() == 16, "this format is rounded stochastically four at a time, by encode4()");
    // PTX wants the bits that f16 does not use to be zero.
    const unsigned bits = F == f16 ? random.bits & 0x1fff1fff : random.bits;
    return detail::convert<detail::Form::from_f32, F, M | rs, false>(
        {detail::bits_of(a), detail::bits_of(b), 0, 0, bits});
}
template <Format F, Mode M = rs>
TEXELINK_HD unsigned encode4(float a, float b, float e, float f, RandomBits random) {
    static_assert(info(F).bits() < 16, "this format is rounded stochastically two at a time, by encode2()");
    return detail::convert<detail::Form::from_f32, F, M | rs, false>(
        {detail::bits_of(a), detail::bits_of(b), detail::bits_of(e), detail::bits_of(f), random.bits});
}

/// ue5m3's largest codes lie beyond f16, and give infinity.
template <Format F, Mode M = Mode{}>
TEXELINK_HD F16x2 to_f16x2(unsigned pair) {
    return {detail::convert<detail::Form::to_f16x2, F, M, false>({pair})};
}
template <Format F, Mode M = Mode{}>
TEXELINK_HD Bf16x2 to_bf16x2(unsigned pair) {
    return {detail::convert<detail::Form::to_bf16x2, F, M, false>({pair})};
}
/// Each value times its own scale, rounded to nearest.
template <Format F, Mode M = Mode{}>
TEXELINK_HD Bf16x2 to_bf16x2(unsigned pair, Scale upper, Scale lower) {
    return {
        detail::convert<detail::Form::to_bf16x2, F, M, true>({pair, 0, 0, 0, unsigned{upper.code} << 8 | lower.code})};
}

}  // namespace texelink::narrow
