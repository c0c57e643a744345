// The level of detail that gradients ask for. docs/texture-unit.md states the arithmetic. The unit's floats have 10
// significant bits, and doubles hold each step between them exactly.

#if defined(TEXELINK_GRADIENT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXELINK_GRADIENT_INL
#undef TEXELINK_GRADIENT_INL
#else
#define TEXELINK_GRADIENT_INL
#endif

#include "base/bits.hpp"
#include "cpu/simd/wide-inl.hpp"
#include "cpu/texture/texture_rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE::gradient {

using Step = std::array<F, 3>;
using Scaled = std::array<D, 3>;

/// The bits of a double that lie below the unit's 10.
inline constexpr int spare_bits = 43;

HWY_INLINE D cut(D value) { return as_d(as_q(value) & q(~low_mask(spare_bits))); }
HWY_INLINE D leading_bit(D value) { return as_d(as_q(value) & q(0x7ff0000000000000)); }

/// The power of two that lies some places below a value's leading bit.
struct Grid {
    D step;
    D per_step;
};

HWY_INLINE Grid grid_of(D like, int places) {
    const D step = hn::Max(leading_bit(like), d(0x1p-500)) * d(1.0 / (1 << places));
    return {step, as_d(q(2046ULL << 52) - as_q(step))};
}

HWY_INLINE D times(D value, double factor, int guard_bits) {
    const Grid grid = grid_of(value, 9 + guard_bits);
    return hn::Floor(value * d(factor) * grid.per_step + d(0.5)) * grid.step;
}

HWY_INLINE D add(D a, D b) {
    const auto swapped = hn::Abs(a) < hn::Abs(b);
    const D large = pick(swapped, b, a);
    const Grid grid = grid_of(large, 10);
    return large + hn::Trunc(pick(swapped, a, b) * grid.per_step) * grid.step;
}

/// A shift-and-add multiplier that drops the low bits of each partial product.
HWY_INLINE D scale_by_size(D gradient, std::uint32_t size) {
    const int top = 31 - std::countl_zero(size);
    const Q significand = hn::ShiftLeft<3>((hn::ShiftRight<spare_bits>(as_q(gradient)) & q(511)) | q(512));
    Q sum = q(0);
    for (int bit = std::max(top - 9, 0); bit <= top; ++bit) {
        if ((size >> bit & 1) != 0) sum = sum + hn::ShiftRightSame(significand, top - bit);
    }
    const Q kept = pick(hn::ShiftRight<13>(sum) == q(0), q(~7ULL), q(~15ULL));
    const D product = small_to_double((sum + q(7)) & kept) * d(std::bit_floor(size) / 4096.0);
    return hn::CopySign(product * leading_bit(gradient), gradient);
}

/// The largest first.
HWY_INLINE Scaled sorted_magnitudes(const Scaled& vector) {
    const D a = cut(hn::Abs(vector[0]));
    const D b = cut(hn::Abs(vector[1]));
    const D c = cut(hn::Abs(vector[2]));
    return {hn::Max(hn::Max(a, b), c), clamp(c, hn::Min(a, b), hn::Max(a, b)), hn::Min(hn::Min(a, b), c)};
}

// The third terms are zero in 1D and 2D, where these two are exact. In 3D their rounding is a guess.
HWY_INLINE D length(const Scaled& vector) {
    const Scaled sizes = sorted_magnitudes(vector);
    return cut(sizes[0] + times(sizes[1], 11.0 / 32, 2) + times(sizes[2], 1.0 / 4, 2));
}

HWY_INLINE D diagonal(const Scaled& dx, const Scaled& dy, D sign) {
    const Scaled sizes =
        sorted_magnitudes({add(dx[0], sign * dy[0]), add(dx[1], sign * dy[1]), add(dx[2], sign * dy[2])});
    return cut(cut(times(sizes[0], 11.0 / 16, 1)) + times(sizes[1], 121.0 / 512, 3) + times(sizes[2], 11.0 / 64, 3));
}

/// How far the face coordinates move when the direction moves by `step`, but for their signs, which no length shows.
HWY_INLINE Step step_on_face(const Step& direction, const Step& step) {
    const auto y_beats_z = hn::Abs(direction[1]) > hn::Abs(direction[2]);
    const auto on_x = hn::Abs(direction[0]) > hn::Abs(pick(y_beats_z, direction[1], direction[2]));
    const auto on_y = hn::AndNot(on_x, y_beats_z);
    const auto project = [&](float along) HWY_ATTR {
        const F x = direction[0] + f(along) * step[0];
        const F y = direction[1] + f(along) * step[1];
        const F z = direction[2] + f(along) * step[2];
        const F major = hn::Abs(pick(on_x, x, pick(on_y, y, z)));
        return std::array{pick(on_x, z, x) / major * f(0.5F), pick(on_y, z, y) / major * f(0.5F)};
    };
    const std::array from = project(0);
    const std::array to = project(1);
    return {to[0] - from[0], to[1] - from[1], f(0)};
}

/// In 256ths of a level, before bias and clamps. `sizes` has the texels along each axis that a coordinate's 1 stands
/// for.
HWY_INLINE I level_of_detail(const Step& dx, const Step& dy, std::array<std::uint32_t, 3> sizes) {
    const auto longest = [&](auto... words) HWY_ATTR {
        const std::array given{promote(words)...};
        std::array<Scaled, 2> scaled{};
        D largest = d(0);
        for (std::size_t k = 0; k < given.size(); ++k) {
            scaled[k / 3][k % 3] = scale_by_size(given[k], sizes[k % 3]);
            largest = hn::Max(largest, hn::Abs(given[k]));
        }
        const D along_axes = hn::Max(length(scaled[0]), length(scaled[1]));
        const D across = hn::Max(diagonal(scaled[0], scaled[1], d(1)), diagonal(scaled[0], scaled[1], d(-1)));
        return pick(largest == d(HUGE_VAL), largest, hn::Max(along_axes, across));
    };
    const auto words = [](F value) HWY_ATTR { return Words{as_u(nan_to_zero(value)), u(0)}; };
    const Words rho =
        in_wide_lanes(longest, words(dx[0]), words(dx[1]), words(dx[2]), words(dy[0]), words(dy[1]), words(dy[2]));
    const I exponent = as_i(hn::ShiftRight<20>(rho.high)) - s(1023);
    const I fraction = as_i(hn::ShiftRight<12>(rho.high)) & s(255);
    return hn::ShiftLeft<8>(exponent) + hn::GatherIndex(di, log2_table().data(), fraction);
}

}  // namespace texelink::cpu::HWY_NAMESPACE::gradient
HWY_AFTER_NAMESPACE();

#endif
