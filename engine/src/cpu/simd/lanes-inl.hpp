// Vector types and helpers, compiled once for each SIMD target. They keep to what Highway 1.0.3 has.

#if defined(TEXELINK_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXELINK_LANES_INL
#undef TEXELINK_LANES_INL
#else
#define TEXELINK_LANES_INL
#endif

#include <hwy/highway.h>

#include "cpu/simd/ops.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<std::uint32_t, group_lanes> du;
inline constexpr hn::CappedTag<std::int32_t, group_lanes> di;
inline constexpr hn::CappedTag<float, group_lanes> df;
inline constexpr std::size_t width = hn::MaxLanes(du);

using U = hn::Vec<decltype(du)>;
using I = hn::Vec<decltype(di)>;
using F = hn::Vec<decltype(df)>;
using M = hn::Mask<decltype(du)>;

inline constexpr std::uint32_t sign_bit = 0x80000000;
inline constexpr std::uint32_t infinity_bits = 0x7f800000;
inline constexpr std::uint32_t least_normal_bits = 0x00800000;

// The same bits as another type, or a constant.
template <class V>
HWY_INLINE U as_u(V v) {
    return hn::BitCast(du, v);
}
template <class V>
HWY_INLINE I as_i(V v) {
    return hn::BitCast(di, v);
}
template <class V>
HWY_INLINE F as_f(V v) {
    return hn::BitCast(df, v);
}
HWY_INLINE U u(std::uint32_t value) { return hn::Set(du, value); }
HWY_INLINE I s(std::int32_t value) { return hn::Set(di, value); }
HWY_INLINE F f(float value) { return hn::Set(df, value); }

template <class Mask>
HWY_INLINE M mask(Mask m) {
    return hn::RebindMask(du, m);
}
template <class Mask>
HWY_INLINE U truth(Mask m) {
    return hn::VecFromMask(du, mask(m));
}

/// IfThenElse with a mask of any type of the same width.
template <class Mask, class V>
HWY_INLINE V pick(Mask m, V yes, V no) {
    return hn::IfThenElse(hn::RebindMask(hn::DFromV<V>(), m), yes, no);
}

HWY_INLINE U load(const Register& from, std::size_t lane) {
    return hn::Load(du, from.lanes + (lane & from.index_mask));
}
HWY_INLINE M running(const Block& block, std::size_t lane) {
    return hn::MaskFromVec(hn::Load(du, &block.active[lane]));
}

/// 0, 1 and so on, for each of a function's parameters.
template <class Result, class... Sources>
constexpr auto operand_indices(Result (* /*signature*/)(Sources...)) {
    return std::index_sequence_for<Sources...>();
}

HWY_INLINE U magnitude(F v) { return as_u(v) & u(~sign_bit); }
HWY_INLINE M is_nan(F v) { return mask(as_i(magnitude(v)) > s(infinity_bits)); }
/// NVIDIA's arithmetic has one NaN.
HWY_INLINE F canonical(F v) { return pick(v == v, v, as_f(u(nan_bits))); }  // NOLINT(misc-redundant-expression)
HWY_INLINE F nan_to_zero(F v) { return hn::IfThenElseZero(v == v, v); }     // NOLINT(misc-redundant-expression)
HWY_INLINE F flush(F v) { return pick(as_i(magnitude(v)) < s(least_normal_bits), as_f(as_u(v) & u(sign_bit)), v); }

template <class V>
HWY_INLINE V clamp(V v, V low, V high) {
    return hn::Min(hn::Max(v, low), high);
}

/// From the low 16 bits.
HWY_INLINE F half_to_float(U bits) {
    const U shifted = hn::ShiftLeft<13>(bits & u(0x7fff));
    const U exponent = shifted & u(0x0f800000);
    const U subnormal = as_u(as_f(shifted + u(113U << 23)) - as_f(u(113U << 23)));
    U result = pick(exponent == u(0), subnormal, shifted + u(112U << 23));
    result = pick(exponent == u(0x0f800000), shifted | u(infinity_bits), result);
    return as_f(result | hn::ShiftLeft<16>(bits & u(0x8000)));
}

/// Asks for the memory a little way after an offset. That may lie outside the allocation, which a prefetch allows.
HWY_INLINE void prefetch_ahead(const std::byte* base, std::uint32_t offset) {
    constexpr std::uintptr_t ahead = 128;
    __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(base) + offset + ahead));
}

/// Each half of `a` times the same half of `b`, whose upper half is its lower one or meets a zero. No product may pass
/// 16 bits.
template <class V>
HWY_INLINE V multiply_halves(V a, V b) {
#if HWY_TARGET == HWY_SCALAR
    return hn::BitCast(hn::DFromV<V>(), as_u(a) * (as_u(b) & u(0xffff)));
#else
    const hn::Repartition<std::uint16_t, decltype(du)> halves;
    return hn::BitCast(hn::DFromV<V>(), hn::BitCast(halves, a) * hn::BitCast(halves, b));
#endif
}

}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
