// The lane-wise ops on 32 bits. Nothing here fuses by itself or uses an estimate instruction, so every target gives the
// same bits.

#include <cmath>
#include <cstring>
#include <utility>

#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/wide-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {
namespace {

// Integers.

HWY_INLINE U copy(U a) { return a; }
HWY_INLINE U add(U a, U b) { return a + b; }
HWY_INLINE U sub(U a, U b) { return a - b; }
HWY_INLINE U mul(U a, U b) { return a * b; }
HWY_INLINE U mad(U a, U b, U c) { return a * b + c; }

HWY_INLINE U mul_high_u(U a, U b) {
#if HWY_TARGET == HWY_SCALAR
    return u(static_cast<std::uint32_t>(std::uint64_t{hn::GetLane(a)} * hn::GetLane(b) >> 32));
#else
    const hn::Repartition<std::uint64_t, decltype(du)> wide;
    const U odd_a = as_u(hn::ShiftRight<32>(hn::BitCast(wide, a)));
    const U odd_b = as_u(hn::ShiftRight<32>(hn::BitCast(wide, b)));
    return hn::OddEven(as_u(hn::MulEven(odd_a, odd_b)), as_u(hn::ShiftRight<32>(hn::MulEven(a, b))));
#endif
}

HWY_INLINE U mul_high_s(I a, I b) {
    return mul_high_u(as_u(a), as_u(b)) - as_u(hn::ShiftRight<31>(a) & b) - as_u(hn::ShiftRight<31>(b) & a);
}

HWY_INLINE U reciprocal_u(U a) {
    return in_wide_lanes([](Q divisor) HWY_ATTR { return divide_small(q(0xffffffff), divisor); }, Words{a, u(0)}).low;
}

template <class V>
HWY_INLINE V min(V a, V b) {
    return hn::Min(a, b);
}
template <class V>
HWY_INLINE V max(V a, V b) {
    return hn::Max(a, b);
}
HWY_INLINE U bit_and(U a, U b) { return a & b; }
HWY_INLINE U bit_or(U a, U b) { return a | b; }
HWY_INLINE U bit_xor(U a, U b) { return a ^ b; }
HWY_INLINE U shl(U a, U count) { return hn::IfThenElseZero(count < u(32), a << (count & u(31))); }
HWY_INLINE U shr_u(U a, U count) { return hn::IfThenElseZero(count < u(32), a >> (count & u(31))); }
HWY_INLINE I shr_s(I a, U count) { return a >> as_i(hn::Min(count, u(31))); }
HWY_INLINE U select(U condition, U yes, U no) { return (condition & yes) | hn::AndNot(condition, no); }
template <class V>
HWY_INLINE U eq(V a, V b) {
    return truth(a == b);
}
template <class V>
HWY_INLINE U lt(V a, V b) {
    return truth(a < b);
}
template <class V>
HWY_INLINE U ge(V a, V b) {
    return truth(hn::Not(a < b));
}
HWY_INLINE U ne(U a, U b) { return truth(hn::Not(a == b)); }

HWY_INLINE U byte_distances(U a, U b) {
#if HWY_TARGET == HWY_SCALAR
    const auto one = [&](std::uint32_t byte)
                         HWY_ATTR { return hn::Max(a & u(byte), b & u(byte)) - hn::Min(a & u(byte), b & u(byte)); };
    return one(0xff) | one(0xff00) | one(0xff0000) | one(0xff000000);
#else
    const hn::Repartition<std::uint8_t, decltype(du)> bytes;
    return as_u(hn::Max(hn::BitCast(bytes, a), hn::BitCast(bytes, b))) -
           as_u(hn::Min(hn::BitCast(bytes, a), hn::BitCast(bytes, b)));
#endif
}
HWY_INLINE U add_bytes(U bytes, U sum) {
    const U halves = (bytes & u(0x00ff00ff)) + (hn::ShiftRight<8>(bytes) & u(0x00ff00ff));
    return sum + (halves & u(0xffff)) + hn::ShiftRight<16>(halves);
}

// Floats.

HWY_INLINE F f_add(F a, F b) { return canonical(a + b); }
HWY_INLINE F f_sub(F a, F b) { return canonical(a - b); }
HWY_INLINE F f_mul(F a, F b) { return canonical(a * b); }
HWY_INLINE F f_div(F a, F b) { return canonical(a / b); }
/// A GPU multiplies by the reciprocal, which past 2^126 is subnormal and becomes zero.
HWY_INLINE F f_div_approx(F a, F b) {
    return f_div(a, pick(as_f(magnitude(b)) > f(0x1p126F), hn::CopySign(as_f(u(infinity_bits)), b), b));
}

HWY_INLINE F f_sqrt(F a) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    // Highway's portable root is not always the C library's.
    HWY_ALIGN std::array<float, width> lanes{};
    hn::Store(a, df, lanes.data());
    for (float& lane : lanes) lane = std::sqrt(lane);
    return canonical(hn::Load(df, lanes.data()));
#else
    return canonical(hn::Sqrt(a));
#endif
}

HWY_INLINE F fused(F a, F b, F c) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    HWY_ALIGN std::array<std::array<float, width>, 3> lanes{};
    hn::Store(a, df, lanes[0].data());
    hn::Store(b, df, lanes[1].data());
    hn::Store(c, df, lanes[2].data());
    for (std::size_t i = 0; i < width; ++i) lanes[0][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
    return hn::Load(df, lanes[0].data());
#else
    return hn::MulAdd(a, b, c);
#endif
}
HWY_INLINE F f_fma(F a, F b, F c) { return canonical(fused(a, b, c)); }

// A NaN operand is ignored, and -0 is below +0.
HWY_INLINE F f_min(F a, F b) { return canonical(pick(a == b, a | b, pick(hn::Or(mask(a < b), is_nan(b)), a, b))); }
HWY_INLINE F f_max(F a, F b) { return canonical(pick(a == b, a & b, pick(hn::Or(mask(a > b), is_nan(b)), a, b))); }
HWY_INLINE F f_neg(U a) { return canonical(as_f(a ^ u(sign_bit))); }
HWY_INLINE F f_abs(F a) { return canonical(as_f(magnitude(a))); }
HWY_INLINE F f_saturate(F a) { return pick(a > f(0), hn::Min(a, f(1)), f(0)); }
HWY_INLINE U f_le(F a, F b) { return truth(a <= b); }
HWY_INLINE U f_differ(F a, F b) { return truth(hn::Or(a<b, a> b)); }
HWY_INLINE U f_ordered(F a, F b) { return truth(hn::Not(hn::Or(is_nan(a), is_nan(b)))); }

/// A result of zero keeps the operand's sign, which the portable targets do not see to.
HWY_INLINE F integral(F rounded, F a) { return canonical(hn::CopySign(rounded, a)); }

HWY_INLINE F f_nearest(F a) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    const F size = as_f(magnitude(a));
    return integral(pick(size < f(0x1p23F), size + f(0x1p23F) - f(0x1p23F), size), a);
#else
    return canonical(hn::Round(a));
#endif
}
HWY_INLINE F f_trunc(F a) { return integral(hn::Trunc(a), a); }
HWY_INLINE F f_floor(F a) { return integral(hn::Floor(a), a); }
HWY_INLINE F f_ceil(F a) { return integral(hn::Ceil(a), a); }

/// Highest power first.
template <class... Rest>
HWY_INLINE F polynomial(F x, float leading, Rest... rest) {
    F sum = f(leading);
    ((sum = fused(sum, x, f(rest))), ...);
    return sum;
}

HWY_INLINE F power_of_two(I exponent) { return as_f(hn::ShiftLeft<23>(exponent + s(127))); }

// The approximate functions use Taylor series, and stay inside the error that the PTX ISA allows.
HWY_INLINE F f_exp2(F a) {
    const F x = clamp(nan_to_zero(a), f(-152), f(129));
    const F whole = x + f(0x1.8p23F) - f(0x1.8p23F);
    const F fraction = polynomial(x - whole, 1.5252734e-5F, 1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F,
                                  2.4022651e-1F, 6.9314718e-1F, 1.0F);
    const I exponent = hn::ConvertTo(di, whole);
    const I half = hn::ShiftRight<1>(exponent);
    return pick(is_nan(a), as_f(u(nan_bits)), fraction * power_of_two(half) * power_of_two(exponent - half));
}

HWY_INLINE F f_log2(F a) {
    const auto small = a < f(0x1p-126F);
    const I bits = as_i(pick(small, a * f(0x1p24F), a));
    const I exponent = hn::ShiftRight<23>(as_i(as_u(bits) - u(0x3f3504f3)));  // Leaves a factor within sqrt(2) of 1.
    const F factor = as_f(as_u(bits) - hn::ShiftLeft<23>(as_u(exponent)));
    const F t = (factor - f(1)) / (factor + f(1));
    const F series = t * polynomial(t * t, 0.32059890F, 0.41219858F, 0.57707802F, 0.96179669F, 2.8853901F);
    F result = series + hn::ConvertTo(df, exponent - pick(small, s(24), s(0)));
    result = pick(as_u(a) == u(infinity_bits), a, result);
    result = pick(a == f(0), as_f(u(sign_bit | infinity_bits)), result);
    return pick(a >= f(0), result, as_f(u(nan_bits)));
}

HWY_INLINE F turns(F radians) {
    const F count = radians * f(0.15915494F);
    return count - f_nearest(count);
}

/// For a quarter turn at most.
HWY_INLINE F sine_of_turns(F t) {
    return canonical(
        t * polynomial(t * t, 3.8199526F, -15.094643F, 42.058694F, -76.705860F, 81.605249F, -41.341702F, 6.2831853F));
}

HWY_INLINE F f_sin(F a) {
    const F t = turns(a);
    const F size = as_f(magnitude(t));
    return sine_of_turns(pick(size > f(0.25F), hn::CopySign(f(0.5F) - size, t), pick(a == f(0), a, t)));
}
HWY_INLINE F f_cos(F a) { return sine_of_turns(f(0.25F) - as_f(magnitude(turns(a)))); }

// Conversions. Those to integers truncate and saturate, and give 0 for NaN.

HWY_INLINE F s32_to_f32(I a) { return hn::ConvertTo(df, a); }
HWY_INLINE F u32_to_f32(U a) {
    return s32_to_f32(as_i(hn::ShiftRight<16>(a))) * f(65536) + s32_to_f32(as_i(a & u(0xffff)));
}

HWY_INLINE I f32_to_s32(F a) {
    const F limited = clamp(nan_to_zero(a), f(-0x1p31F), f(0x1.fffffep30F));
    return pick(a >= f(0x1p31F), s(0x7fffffff), hn::ConvertTo(di, limited));
}

HWY_INLINE U f32_to_u32(F a) {
    const auto large = a >= f(0x1p31F);
    if (hn::AllFalse(df, large)) return as_u(hn::ConvertTo(di, hn::IfThenElseZero(a > f(0), a)));
    const F low = pick(large, a - f(0x1p31F), pick(a > f(0), a, f(0)));
    return as_u(f32_to_s32(low)) | pick(large, u(sign_bit), u(0));
}

HWY_INLINE U nearest_u32(F a) {
    // The adder rounds a small number that is not negative, and leaves it in the low bits.
    if (hn::AllTrue(du, as_u(a) < as_u(f(0x1p23F)))) return as_u(a + f(0x1p23F)) - as_u(f(0x1p23F));
    return f32_to_u32(f_nearest(a));
}

HWY_INLINE F f16_to_f32(U a) { return canonical(half_to_float(a)); }

HWY_INLINE U f32_to_f16(F a) {
    const U size = magnitude(a);
    // Adding 0.5 leaves a subnormal half, rounded by the adder, in the low bits.
    const U subnormal = as_u(as_f(size) + f(0.5F)) - as_u(f(0.5F));
    const U normal = hn::ShiftRight<13>(size - u(112U << 23) + u(0xfff) + (hn::ShiftRight<13>(size) & u(1)));
    const U result = hn::Min(pick(size < u(113U << 23), subnormal, normal), u(0x7c00));
    return pick(is_nan(a), u(0x7fff), result | hn::ShiftRight<16>(as_u(a) & u(sign_bit)));
}

// The loop around each of them.

template <auto Function, class Result, class... Sources, std::size_t... K>
HWY_INLINE void apply(const Op& op, Block& block, Result (* /*signature*/)(Sources...), std::index_sequence<K...>) {
    const std::array<Register, sizeof...(K)> in{block.in(op, K)...};
    Register& out = block.out(op, 0);
    out.index_mask = (in[K].index_mask | ...);
    const std::size_t begin = block.begin & out.index_mask;
    const std::uint32_t* end = out.lanes + (out.uniform() ? group_lanes : block.end);
    std::array<const std::uint32_t*, sizeof...(K)> from{(in[K].lanes + (begin & in[K].index_mask))...};
    for (std::uint32_t* to = out.lanes + begin; to != end; to += group_lanes) {
#pragma GCC unroll 2
        for (std::size_t i = 0; i < group_lanes; i += width)
            hn::Store(as_u(Function(hn::BitCast(hn::DFromV<Sources>(), hn::Load(du, from[K] + i))...)), du, to + i);
        ((from[K] += group_lanes & in[K].index_mask), ...);
    }
}

template <auto Function>
void lanewise(const Op& op, Block& block) {
    constexpr decltype(Function) signature = nullptr;
    apply<Function>(op, block, signature, operand_indices(signature));
}

// Masks.

void commit(const Op& op, Block& block) {
    Register& from = block.registers[op.in[0]];
    Register& to = block.out(op, 0);
    if (!block.kept[op.out[0] % block.kept.size()]) {
        if (op.consume) {
            std::swap(from, to);
        } else {
            lanewise<copy>(op, block);
        }
        return;
    }
    if (to.uniform()) {
        if (from.uniform() && from[0] == to[0]) return;
        const U old = load(to, 0);
        for (std::size_t lane = group_lanes; lane < block.lanes; lane += width) hn::Store(old, du, to.lanes + lane);
        to.index_mask = varying;
    }
    const Register source = from;
    std::uint32_t* lanes = to.lanes;
    for (std::size_t lane = block.begin, end = block.end; lane < end; lane += width)
        hn::Store(select(hn::Load(du, &block.active[lane]), load(source, lane), hn::Load(du, lanes + lane)), du,
                  lanes + lane);
}

void expand(const LaneMask& lanes, Block& block) {
    const U bit = u(1) << hn::Iota(du, 0);
    for (std::size_t lane = block.begin; lane < block.end; lane += width) {
        const U bits = u(static_cast<std::uint32_t>(lanes.words[lane / 64] >> lane % 64));
        hn::Store(truth(hn::TestBit(bits, bit)), du, &block.active[lane]);
    }
}

LaneMask where(const Register& given, const Block& block) {
    static_assert(std::endian::native == std::endian::little);
    const Register predicate = given;
    LaneMask lanes;
    auto* bytes = reinterpret_cast<std::uint8_t*>(lanes.words.data());
    for (std::size_t lane = block.begin, end = block.end; lane < end; lane += width) {
        std::array<std::uint8_t, 8> bits{};
        hn::StoreMaskBits(du, hn::Not((load(predicate, lane) & hn::Load(du, &block.active[lane])) == u(0)),
                          bits.data());
        if constexpr (width >= 8) {
            std::memcpy(bytes + lane / 8, bits.data(), width / 8);
        } else {
            bytes[lane / 8] |= static_cast<std::uint8_t>(bits[0] << lane % 8);
        }
    }
    return lanes;
}

Handler select_lanewise(Lanewise op) {
    switch (op) {
    case Lanewise::copy: return lanewise<copy>;
    case Lanewise::add: return lanewise<add>;
    case Lanewise::sub: return lanewise<sub>;
    case Lanewise::mul: return lanewise<mul>;
    case Lanewise::mad: return lanewise<mad>;
    case Lanewise::mul_high_u: return lanewise<mul_high_u>;
    case Lanewise::mul_high_s: return lanewise<mul_high_s>;
    case Lanewise::min_s: return lanewise<min<I>>;
    case Lanewise::min_u: return lanewise<min<U>>;
    case Lanewise::max_s: return lanewise<max<I>>;
    case Lanewise::max_u: return lanewise<max<U>>;
    case Lanewise::bit_and: return lanewise<bit_and>;
    case Lanewise::bit_or: return lanewise<bit_or>;
    case Lanewise::bit_xor: return lanewise<bit_xor>;
    case Lanewise::shl: return lanewise<shl>;
    case Lanewise::shr_u: return lanewise<shr_u>;
    case Lanewise::shr_s: return lanewise<shr_s>;
    case Lanewise::select: return lanewise<select>;
    case Lanewise::eq: return lanewise<eq<U>>;
    case Lanewise::lt_s: return lanewise<lt<I>>;
    case Lanewise::lt_u: return lanewise<lt<U>>;
    case Lanewise::ge_s: return lanewise<ge<I>>;
    case Lanewise::ge_u: return lanewise<ge<U>>;
    case Lanewise::ne: return lanewise<ne>;
    case Lanewise::f_add: return lanewise<f_add>;
    case Lanewise::f_sub: return lanewise<f_sub>;
    case Lanewise::f_mul: return lanewise<f_mul>;
    case Lanewise::f_fma: return lanewise<f_fma>;
    case Lanewise::f_div: return lanewise<f_div>;
    case Lanewise::f_div_approx: return lanewise<f_div_approx>;
    case Lanewise::f_sqrt: return lanewise<f_sqrt>;
    case Lanewise::f_min: return lanewise<f_min>;
    case Lanewise::f_max: return lanewise<f_max>;
    case Lanewise::f_neg: return lanewise<f_neg>;
    case Lanewise::f_abs: return lanewise<f_abs>;
    case Lanewise::f_saturate: return lanewise<f_saturate>;
    case Lanewise::f_flush: return lanewise<flush>;
    case Lanewise::f_eq: return lanewise<eq<F>>;
    case Lanewise::f_lt: return lanewise<lt<F>>;
    case Lanewise::f_le: return lanewise<f_le>;
    case Lanewise::f_differ: return lanewise<f_differ>;
    case Lanewise::f_ordered: return lanewise<f_ordered>;
    case Lanewise::f_nearest: return lanewise<f_nearest>;
    case Lanewise::f_trunc: return lanewise<f_trunc>;
    case Lanewise::f_floor: return lanewise<f_floor>;
    case Lanewise::f_ceil: return lanewise<f_ceil>;
    case Lanewise::f_exp2: return lanewise<f_exp2>;
    case Lanewise::f_log2: return lanewise<f_log2>;
    case Lanewise::f_sin: return lanewise<f_sin>;
    case Lanewise::f_cos: return lanewise<f_cos>;
    case Lanewise::s32_to_f32: return lanewise<s32_to_f32>;
    case Lanewise::u32_to_f32: return lanewise<u32_to_f32>;
    case Lanewise::f32_to_s32: return lanewise<f32_to_s32>;
    case Lanewise::f32_to_u32: return lanewise<f32_to_u32>;
    case Lanewise::f16_to_f32: return lanewise<f16_to_f32>;
    case Lanewise::f32_to_f16: return lanewise<f32_to_f16>;
    case Lanewise::nearest_u32: return lanewise<nearest_u32>;
    case Lanewise::byte_distances: return lanewise<byte_distances>;
    case Lanewise::add_bytes: return lanewise<add_bytes>;
    case Lanewise::reciprocal_u: return lanewise<reciprocal_u>;
    default: return wide_handler(op);
    }
}

MaskHandlers select_masks() { return {.commit = commit, .expand = expand, .where = where}; }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texelink::cpu {

HWY_EXPORT(select_lanewise);
HWY_EXPORT(select_masks);
HWY_EXPORT(target_name);

Handler lanewise_handler(Lanewise op) { return HWY_DYNAMIC_DISPATCH(select_lanewise)(op); }
MaskHandlers mask_handlers() { return HWY_DYNAMIC_DISPATCH(select_masks)(); }
const char* simd_target_name() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace texelink::cpu
#endif
