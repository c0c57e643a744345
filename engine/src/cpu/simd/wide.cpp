// The lane-wise ops on 64 bits. As with those on 32, every target gives the same bits.

#include <cmath>
#include <numbers>
#include <utility>

#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/wide.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/wide-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {
namespace {

/// There, some of Highway's functions are not exact, and the C library's stand in.
constexpr bool portable = HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128;

template <class Function, class... Vectors>
HWY_INLINE auto in_each_lane(Function function, Vectors... operands) {
    using Lane = decltype(function(hn::TFromV<Vectors>()...));
    std::array<Lane, wide_width> results{};
    for (std::size_t i = 0; i < wide_width; ++i)
        results[i] = function(std::bit_cast<std::array<hn::TFromV<Vectors>, wide_width>>(operands)[i]...);
    return hn::LoadU(hn::Rebind<Lane, decltype(dq)>(), results.data());
}

// Integers.

HWY_INLINE Words add64(Words a, Words b) {
    const U low = a.low + b.low;
    return {low, a.high + b.high - truth(low < a.low)};
}
HWY_INLINE Words sub64(Words a, Words b) { return {a.low - b.low, a.high - b.high + truth(a.low < b.low)}; }

HWY_INLINE Q div_u64(Q a, Q b) {
    if (hn::AllTrue(dq, hn::ShiftRight<52>(a | b) == q(0))) return divide_small(a, b);
    return in_each_lane([](std::uint64_t x, std::uint64_t y) { return y == 0 ? ~std::uint64_t{0} : x / y; }, a, b);
}

// Doubles.

HWY_INLINE auto is_number(D a) { return a == a; }  // NOLINT(misc-redundant-expression)
HWY_INLINE D one_nan(D a) { return pick(is_number(a), a, as_d(q(0xfff8000000000000))); }

HWY_INLINE D d_add(D a, D b) { return one_nan(a + b); }
HWY_INLINE D d_sub(D a, D b) { return one_nan(a - b); }
HWY_INLINE D d_mul(D a, D b) { return one_nan(a * b); }
HWY_INLINE D d_div(D a, D b) { return one_nan(a / b); }
HWY_INLINE D d_fma(D a, D b, D c) {
    const auto exact = [](double x, double y, double z) { return std::fma(x, y, z); };
    return one_nan(portable ? in_each_lane(exact, a, b, c) : hn::MulAdd(a, b, c));
}
HWY_INLINE D d_sqrt(D a) {
    return one_nan(portable ? in_each_lane([](double x) { return std::sqrt(x); }, a) : hn::Sqrt(a));
}

// A NaN operand is ignored, and -0 is below +0.
HWY_INLINE D d_min(D a, D b) { return one_nan(pick(a == b, a | b, pick(hn::Or(a < b, hn::Not(is_number(b))), a, b))); }
HWY_INLINE D d_max(D a, D b) { return one_nan(pick(a == b, a & b, pick(hn::Or(b < a, hn::Not(is_number(b))), a, b))); }

HWY_INLINE D d_eq(D a, D b) { return hn::VecFromMask(dd, a == b); }
HWY_INLINE D d_lt(D a, D b) { return hn::VecFromMask(dd, a < b); }
HWY_INLINE D d_le(D a, D b) { return hn::VecFromMask(dd, a <= b); }
HWY_INLINE D d_differ(D a, D b) { return hn::VecFromMask(dd, hn::Or(a < b, b < a)); }
HWY_INLINE D d_ordered(D a, D b) { return hn::VecFromMask(dd, hn::And(is_number(a), is_number(b))); }

/// A result of zero keeps the operand's sign, and a NaN becomes quiet.
HWY_INLINE D integral(D rounded, D a) { return pick(is_number(a), hn::CopySign(rounded, a), a | as_d(q(1ULL << 51))); }
HWY_INLINE D d_nearest(D a) {
    const D size = hn::Abs(a);
    return integral(pick(size < d(0x1p52), size + d(0x1p52) - d(0x1p52), size), a);
}
HWY_INLINE D d_trunc(D a) { return integral(hn::Trunc(a), a); }
HWY_INLINE D d_floor(D a) { return integral(hn::Floor(a), a); }
HWY_INLINE D d_ceil(D a) { return integral(hn::Ceil(a), a); }

/// Added to a number of less than 51 bits, it rounds that to a whole one and leaves it in the low bits.
constexpr double rounder = 0x1.8p52;

/// 2^x is scale * (1 + excess).
struct Power {
    D scale;
    D excess;
};

/// A NaN stays one. Other exponents are limited to a range that is wider than f32's.
HWY_INLINE Power power_of_two(D exponent) {
    const D x = pick(hn::Abs(exponent) > d(200), hn::CopySign(d(200), exponent), exponent);
    const D whole = x + d(rounder);
    const D t = (x - (whole - d(rounder))) * d(std::numbers::ln2);
    constexpr int terms = 12;
    D series = d(0);
    double factorial = 479001600;
#pragma GCC unroll 12
    for (int n = terms; n > 0; --n) {
        series = (series + d(1 / factorial)) * t;
        factorial /= n;
    }
    return {as_d(hn::ShiftLeft<52>(as_q(whole) + q(1023))), series};
}

HWY_INLINE D d_exp2(D a) {
    const Power power = power_of_two(a);
    return one_nan(power.scale * (d(1) + power.excess));
}

HWY_INLINE D d_tanh(D a) {
    const Power power = power_of_two(hn::Abs(a) * d(2 * std::numbers::log2e));
    const D less_one = power.scale * power.excess + (power.scale - d(1));
    return one_nan(hn::CopySign(less_one / (less_one + d(2)), a));
}

// Conversions.

HWY_INLINE D f32_to_f64(Q a) {
    const D wide = promote(a);
    return pick(is_number(wide), wide, as_d(q(0x7ff8000000000000)));
}

HWY_INLINE Q f64_to_f32(D a) {
    const hn::Rebind<std::uint32_t, decltype(dq)> narrow_u;
    const hn::Rebind<float, decltype(dq)> narrow_f;
    const auto cast = [](double x) { return static_cast<float>(x); };
    const auto narrow = portable ? in_each_lane(cast, a) : hn::DemoteTo(narrow_f, a);
    return pick(is_number(a), hn::PromoteTo(dq, hn::BitCast(narrow_u, narrow)), q(nan_bits));
}

/// Each word is exact as a double, so only their sum rounds. A signed number is first moved up by 2^63.
template <bool Signed>
HWY_INLINE D int64_to_f64(Q a) {
    const D high = small_to_double(hn::ShiftRight<32>(a) ^ q(Signed ? sign_bit : 0)) - d(Signed ? 0x1p31 : 0);
    const D sum = high * d(0x1p32) + small_to_double(a & q(0xffffffff));
    // Rounding down would make it -0.
    return pick(a == q(0), d(0), sum);
}

template <bool Signed>
HWY_INLINE Q f64_to_int64(D a) {
    const D least = d(Signed ? -0x1p63 : 0);
    const D whole = hn::Trunc(pick(a > least, a, least));
    const D high = hn::Floor(whole * d(0x1p-32));
    const D low = whole - high * d(0x1p32);
    const Q bits = hn::ShiftLeft<32>(as_q(high + d(rounder))) | (as_q(low + d(rounder)) & q(0xffffffff));
    const Q saturated = pick(a < d(Signed ? 0x1p63 : 0x1p64), bits, q(Signed ? ~0ULL >> 1 : ~0ULL));
    return pick(is_number(a), saturated, q(1ULL << 63));
}

// The loop around each of them.

template <auto Function, class Result, class... Sources, std::size_t... K>
HWY_INLINE void apply(const Op& op, Block& block, Result (* /*signature*/)(Sources...), std::index_sequence<K...>) {
    const std::array<Register, sizeof...(K)> lows{block.in(op, 2 * K)...};
    const std::array<Register, sizeof...(K)> highs{block.in(op, 2 * K + 1)...};
    const std::size_t index_mask = ((lows[K].index_mask | highs[K].index_mask) | ...);
    block.out(op, 0).index_mask = block.out(op, 1).index_mask = index_mask;
    std::uint32_t* low = block.out(op, 0).lanes;
    std::uint32_t* high = block.out(op, 1).lanes;
    const auto function = [](auto... operands) HWY_ATTR {
        if constexpr (std::is_same_v<Result, Words>) {
            return Function(operands...);
        } else {
            const auto typed = [](auto... lanes)
                                   HWY_ATTR { return Function(hn::BitCast(hn::DFromV<Sources>(), lanes)...); };
            return in_wide_lanes(typed, operands...);
        }
    };
    const std::size_t end = index_mask == 0 ? group_lanes : block.end;
    for (std::size_t lane = block.begin & index_mask; lane < end; lane += width) {
        const Words result = function(Words{load(lows[K], lane), load(highs[K], lane)}...);
        hn::Store(result.low, du, low + lane);
        hn::Store(result.high, du, high + lane);
    }
}

template <auto Function>
HWY_FLATTEN void lanewise(const Op& op, Block& block) {
    constexpr decltype(Function) signature = nullptr;
    apply<Function>(op, block, signature, operand_indices(signature));
}

Handler select_wide(Lanewise op) {
    switch (op) {
    case Lanewise::add64: return lanewise<add64>;
    case Lanewise::sub64: return lanewise<sub64>;
    case Lanewise::div_u64: return lanewise<div_u64>;
    case Lanewise::d_add: return lanewise<d_add>;
    case Lanewise::d_sub: return lanewise<d_sub>;
    case Lanewise::d_mul: return lanewise<d_mul>;
    case Lanewise::d_fma: return lanewise<d_fma>;
    case Lanewise::d_div: return lanewise<d_div>;
    case Lanewise::d_sqrt: return lanewise<d_sqrt>;
    case Lanewise::d_min: return lanewise<d_min>;
    case Lanewise::d_max: return lanewise<d_max>;
    case Lanewise::d_eq: return lanewise<d_eq>;
    case Lanewise::d_lt: return lanewise<d_lt>;
    case Lanewise::d_le: return lanewise<d_le>;
    case Lanewise::d_differ: return lanewise<d_differ>;
    case Lanewise::d_ordered: return lanewise<d_ordered>;
    case Lanewise::d_nearest: return lanewise<d_nearest>;
    case Lanewise::d_trunc: return lanewise<d_trunc>;
    case Lanewise::d_floor: return lanewise<d_floor>;
    case Lanewise::d_ceil: return lanewise<d_ceil>;
    case Lanewise::d_exp2: return lanewise<d_exp2>;
    case Lanewise::d_tanh: return lanewise<d_tanh>;
    case Lanewise::f32_to_f64: return lanewise<f32_to_f64>;
    case Lanewise::f64_to_f32: return lanewise<f64_to_f32>;
    case Lanewise::s64_to_f64: return lanewise<int64_to_f64<true>>;
    case Lanewise::u64_to_f64: return lanewise<int64_to_f64<false>>;
    case Lanewise::f64_to_s64: return lanewise<f64_to_int64<true>>;
    case Lanewise::f64_to_u64: return lanewise<f64_to_int64<false>>;
    default: return nullptr;
    }
}

}  // namespace
}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texelink::cpu {

HWY_EXPORT(select_wide);

Handler wide_handler(Lanewise op) { return HWY_DYNAMIC_DISPATCH(select_wide)(op); }

}  // namespace texelink::cpu
#endif
