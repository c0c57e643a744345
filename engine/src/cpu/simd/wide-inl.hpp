// Vectors of 64-bit lanes, and the way between them and the two words in which a Program keeps such a value.

#if defined(TEXELINK_WIDE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXELINK_WIDE_INL
#undef TEXELINK_WIDE_INL
#else
#define TEXELINK_WIDE_INL
#endif

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {

inline constexpr hn::CappedTag<std::uint64_t, group_lanes / 2> dq;
inline constexpr hn::CappedTag<double, group_lanes / 2> dd;
inline constexpr std::size_t wide_width = hn::MaxLanes(dq);

using Q = hn::Vec<decltype(dq)>;
using D = hn::Vec<decltype(dd)>;

template <class V>
HWY_INLINE Q as_q(V v) {
    return hn::BitCast(dq, v);
}
template <class V>
HWY_INLINE D as_d(V v) {
    return hn::BitCast(dd, v);
}
HWY_INLINE Q q(std::uint64_t value) { return hn::Set(dq, value); }
HWY_INLINE D d(double value) { return hn::Set(dd, value); }

struct Words {
    U low;
    U high;
};

/// Applies a function of Qs or Ds to the lanes of Words.
template <class Function, class... Each>
HWY_INLINE Words in_wide_lanes(Function function, Each... words) {
#if HWY_TARGET == HWY_SCALAR
    const Q result = as_q(function(hn::ShiftLeft<32>(hn::PromoteTo(dq, words.high)) | hn::PromoteTo(dq, words.low)...));
    return {hn::TruncateTo(du, result), hn::TruncateTo(du, hn::ShiftRight<32>(result))};
#else
    // The even lanes make one vector and the odd ones another, which takes no shuffle. The same step undoes it.
    const auto evens = [](auto low, auto high)
                           HWY_ATTR { return hn::OddEven(as_u(hn::ShiftLeft<32>(as_q(high))), as_u(low)); };
    const auto odds = [](auto low, auto high)
                          HWY_ATTR { return hn::OddEven(as_u(high), as_u(hn::ShiftRight<32>(as_q(low)))); };
    const auto even = function(as_q(evens(words.low, words.high))...);
    const auto odd = function(as_q(odds(words.low, words.high))...);
    return {evens(even, odd), odds(even, odd)};
#endif
}

/// Exact, from the float in each low word.
HWY_INLINE D promote(Q words) {
    const hn::Rebind<std::uint32_t, decltype(dq)> narrow_u;
    const hn::Rebind<float, decltype(dq)> narrow_f;
    return hn::PromoteTo(dd, hn::BitCast(narrow_f, hn::TruncateTo(narrow_u, words)));
}

/// For a number below 2^52.
HWY_INLINE D small_to_double(Q value) { return as_d(value | as_q(d(0x1p52))) - d(0x1p52); }

/// For numbers below 2^52, whose quotient never rounds up to a whole number. Division by zero gives all ones.
HWY_INLINE Q divide_small(Q a, Q b) {
    const D whole = hn::Floor(small_to_double(a) / small_to_double(b));
    return pick(b == q(0), q(~0ULL), as_q(whole + d(0x1p52)) - as_q(d(0x1p52)));
}

}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
