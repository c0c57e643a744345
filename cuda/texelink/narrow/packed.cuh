#pragma once

/// @file
/// Part of `<texelink/narrow.cuh>`: pairs and quads, by cvt where the target has it. For little-endian memory order,
/// pass the later element first.

#include "texelink/narrow/values.cuh"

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

// Pairs and quads.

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
