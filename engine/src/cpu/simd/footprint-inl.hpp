// The first stages of the texture unit: face, level, coordinates and weights. They turn a fetch's operands into taps.
// docs/texture-unit.md states the arithmetic.

#if defined(TEXELINK_FOOTPRINT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXELINK_FOOTPRINT_INL
#undef TEXELINK_FOOTPRINT_INL
#else
#define TEXELINK_FOOTPRINT_INL
#endif

#include "base/shapes.hpp"
#include "cpu/simd/lanes-inl.hpp"
#include "cpu/texture_rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {

/// The texels that one vector of fetches reads. A linear filter gives them in fours, for each slice of each level:
/// (i, j), (i+1, j), (i, j+1), (i+1, j+1).
struct Taps {
    std::size_t count;
    std::array<U, 16> offset;  ///< In bytes; no_offset for the border.
    std::array<I, 16> weight;  ///< They sum to 256.
};

/// Where a vector of fetches lies, before a level is chosen.
struct Position {
    std::array<F, 3> coordinate;
    U slice;  ///< The layer, or 6 * cube + face.
};

/// Two neighbouring texels along one axis; -1 stands for the border.
struct AxisTaps {
    I first;
    I second;
    I fraction;  ///< The second one's share of 256.
};

/// What lies between a fetch's operands and its taps, for explaining it.
struct Stages {
    Position position;
    I lod;
    I level;
    std::array<AxisTaps, 3> axes;
};

/// A mip level's entry in one of an image's tables, for a level that may differ between lanes.
class LevelSelector {
public:
    HWY_INLINE explicit LevelSelector(I level)
        : level_(level),
          first_(static_cast<std::size_t>(hn::GetLane(level))),
          same_(hn::AllTrue(di, level == s(hn::GetLane(level)))) {}

    HWY_INLINE U operator()(const PerLevel& table) const {
        return same_ ? u(table[first_]) : hn::GatherIndex(du, table.data(), level_);
    }

private:
    I level_;
    std::size_t first_;
    bool same_;
};

// Face.

HWY_INLINE void project_on_cube(Position& position) {
    const F x = nan_to_zero(position.coordinate[0]);
    const F y = nan_to_zero(position.coordinate[1]);
    const F z = nan_to_zero(position.coordinate[2]);
    const auto on_z = hn::Abs(z) >= hn::Max(hn::Abs(x), hn::Abs(y));
    const auto on_y = hn::AndNot(on_z, hn::Abs(y) >= hn::Abs(x));
    const F major = pick(on_z, z, pick(on_y, y, x));
    const F sign = pick(major < f(0), f(-1), f(1));
    const F across = pick(on_z, sign * x, pick(on_y, x, hn::Neg(sign * z)));
    const F down = pick(on_y, sign * z, hn::Neg(y));
    position.coordinate[0] = (across / hn::Abs(major) + f(1)) * f(0.5F);
    position.coordinate[1] = (down / hn::Abs(major) + f(1)) * f(0.5F);
    position.slice = position.slice * u(6) + pick(on_z, u(4), pick(on_y, u(2), u(0))) + pick(major < f(0), u(1), u(0));
}

// Level.

/// In 256ths of a level.
HWY_INLINE I level_of_detail(const Op& op, const Block& block, const TextureState& texture, std::size_t lane) {
    I lod = s(0);
    if (op.fetch == Fetch::level) {
        const F wanted = nan_to_zero(as_f(load(block.in(op, ImageOperand::lod), lane)));
        lod = hn::ConvertTo(di, clamp(wanted, f(-4096), f(4096)) * f(256)) + s(texture.bias);
    } else if (op.fetch == Fetch::gradient) {
        HWY_ALIGN std::array<std::int32_t, width> lods{};
        for (std::size_t i = 0; i < width; ++i) {
            const auto vector = [&](std::size_t first) {
                const auto at = [&](std::size_t axis) {
                    return std::bit_cast<float>(block.in(op, first + axis)[lane + i]);
                };
                return Vector3{at(0), at(1), at(2)};
            };
            if (block.active[lane + i] == 0) continue;
            lods[i] = gradient_lod(*texture.image, texture.sampler.normalized, vector(ImageOperand::x),
                                   vector(ImageOperand::lod), vector(ImageOperand::lod + 3));
        }
        lod = hn::Load(di, lods.data()) + s(texture.bias);
    }
    return clamp(lod, s(texture.min_lod), s(texture.max_lod));
}

// Coordinates.

/// How the taps of one fetch are found along an axis.
struct AxisRule {
    AddressMode mode;
    bool normalized;
    bool linear;
    bool limit;  ///< Keeps the position half a texel inside, as clamped filtering does.
    bool open;   ///< Leaves indices past an edge as they are, for a seamless cube.
};

HWY_INLINE I address(I index, I size, AddressMode mode) {
    if (mode == AddressMode::clamp) return clamp(index, s(0), size - s(1));
    if (mode == AddressMode::border) return pick(as_u(index) < as_u(size), index, s(-1));
    const I period = mode == AddressMode::wrap ? size : size + size;
    const I wrapped = pick(index < s(0), index + period, pick(index < period, index, index - period));
    return mode == AddressMode::wrap ? wrapped : hn::Min(wrapped, period - s(1) - wrapped);
}

/// `shift`, if given, moves the position by whole texels.
HWY_INLINE AxisTaps axis_taps(F coordinate, I size, const AxisRule& rule, const Register* shift, std::size_t lane) {
    const bool repeats = rule.mode == AddressMode::wrap || rule.mode == AddressMode::mirror;
    I index = s(0);
    I steps;  // 256ths of a texel past `index`.
    if (rule.normalized) {
        // 21 fraction bits of the coordinate, times the size, in two parts that each fit 32 bits.
        if (repeats) coordinate = coordinate - f(2) * hn::Trunc(coordinate * f(0.5F));
        const I fixed = hn::ConvertTo(di, hn::Floor(clamp(nan_to_zero(coordinate), f(-256), f(256)) * f(0x1p21F)));
        if (rule.mode == AddressMode::mirror) index = pick(hn::TestBit(fixed, s(1 << 21)), size, s(0));
        if (!repeats) index = hn::ShiftRight<21>(fixed) * size;
        const I fine = (fixed & s(0x1fff)) * size + s(rule.linear ? 0x1000 : 0);
        steps = (hn::ShiftRight<13>(fixed) & s(0xff)) * size + hn::ShiftRight<13>(fine);
    } else {
        const I fixed = hn::ConvertTo(di, hn::Floor(clamp(nan_to_zero(coordinate), f(-0x1p21F), f(0x1p21F)) * f(512)));
        steps = hn::ShiftRight<1>(fixed + s(rule.linear ? 1 : 0));
    }
    if (rule.linear) steps = steps - s(128);
    index = index + hn::ShiftRight<8>(steps);
    if (shift != nullptr) index = index + as_i(load(*shift, lane));
    if (shift != nullptr && repeats) {
        const I period = rule.mode == AddressMode::wrap ? size : size + size;
        index = index -
                period * hn::ConvertTo(di, hn::Floor((hn::ConvertTo(df, index) + f(0.5F)) / hn::ConvertTo(df, period)));
    }
    I fraction = steps & s(255);
    if (rule.limit) fraction = pick(as_u(index) < as_u(size - s(1)), fraction, s(0));
    if (rule.open) return {clamp(index, s(-1), size - s(1)), clamp(index + s(1), s(0), size), fraction};
    return {address(index, size, rule.mode), address(index + s(1), size, rule.mode), fraction};
}

// Weights. Each share is split in turn, with the rounding that hardware uses; they are not products of fractions.

HWY_INLINE I split_up(I share, I fraction) { return hn::ShiftRight<8>(share * fraction + s(128)); }
HWY_INLINE I split_down(I share, I fraction) { return hn::ShiftRight<8>(share * fraction + s(127)); }

/// Finds the taps of the fetches that one instruction makes from one texture.
class Footprint {
public:
    Footprint(const Op& op, const Block& block, const TextureState& texture)
        : op_(op),
          block_(block),
          texture_(texture),
          image_(*texture.image),
          shape_(info_of(op.geometry)),
          linear_(op.fetch == Fetch::gather ||
                  (op.fetch != Fetch::integer && texture.sampler.filter == Filter::linear)),
          seamless_(linear_ && texture.sampler.seamless),
          texel_shift_(std::countr_zero(image_.format->texel_bytes())) {
        const Sampler& sampler = texture.sampler;
        // Hardware treats a plain 1D texture as one row of a 2D one, sampled at y = 0.
        axes_ = op.geometry == Geometry::d1 ? 2 : shape_.axes;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            AddressMode mode = sampler.address[axis];
            if (sampler.seamless || (shape_.cube && !linear_ && image_.levels == 1)) mode = AddressMode::clamp;
            if (!sampler.normalized && mode != AddressMode::border) mode = AddressMode::clamp;
            rules_[axis] = {mode, sampler.normalized, linear_, mode == AddressMode::clamp && !seamless_, seamless_};
            shifts_[axis] = op.has_offset ? &block.in(op, ImageOperand::offset + axis) : nullptr;
        }
        const bool blends =
            op.fetch != Fetch::gather && op.fetch != Fetch::integer && sampler.mip_filter == Filter::linear;
        two_levels_ = blends && (op.fetch == Fetch::plain ? texture.min_lod % 256 != 0 : texture.levels > 1);
    }

    /// Whether there is a single tap, to be read as it is.
    [[nodiscard]] bool single() const { return !linear_ && !two_levels_; }
    /// How many taps form one footprint.
    [[nodiscard]] std::size_t group() const { return linear_ ? 4 : 1; }

    HWY_INLINE void find(std::size_t lane, Taps& taps, Stages* stages = nullptr) const {
        taps.count = 0;
        Position position;
        for (std::size_t axis = 0; axis < 3; ++axis)
            position.coordinate[axis] = as_f(operand(ImageOperand::x + axis, lane));
        position.slice = hn::Min(operand(ImageOperand::layer, lane), u(image_.layers - 1));
        if (op_.fetch == Fetch::integer) {
            add_integer_tap(position, lane, taps);
            return;
        }
        if (shape_.cube) project_on_cube(position);
        const I lod =
            texture_.levels == 1 || op_.fetch == Fetch::gather ? s(0) : level_of_detail(op_, block_, texture_, lane);
        const I upper = two_levels_ ? lod & s(255) : s(0);
        const I level = hn::ShiftRight<8>(two_levels_ ? lod : lod + s(128));
        if (stages != nullptr) *stages = {position, lod, hn::Min(level, as_i(u(texture_.levels - 1))), stages->axes};
        for (int k = 0; k < (two_levels_ ? 2 : 1); ++k) {
            add_level(position, LevelSelector(hn::Min(level + s(k), as_i(u(texture_.levels - 1)))),
                      k == 0 ? s(256) - upper : upper, lane, taps, k == 0 ? stages : nullptr);
        }
    }

private:
    HWY_INLINE U operand(std::size_t index, std::size_t lane) const { return load(block_.in(op_, index), lane); }

    HWY_INLINE U offset_of(U row, I x, I border) const {
        return (row + hn::ShiftLeftSame(as_u(x), texel_shift_)) | as_u(hn::ShiftRight<31>(x | border));
    }

    HWY_INLINE void add_integer_tap(const Position& position, std::size_t lane, Taps& taps) const {
        const I wanted = as_i(operand(ImageOperand::lod, lane));
        const LevelSelector level(clamp(wanted, s(0), as_i(u(texture_.levels - 1))));
        std::array<U, 3> index{u(0), u(0), position.slice};
        I outside = s(0);
        for (std::size_t axis = 0; axis < axes_; ++axis) {
            index[axis] = as_u(position.coordinate[axis]) + operand(ImageOperand::offset + axis, lane);
            outside = pick(index[axis] < level(image_.size[axis]), outside, s(-1));
        }
        const U row = level(image_.offset) + index[2] * level(image_.slice_pitch) + index[1] * level(image_.row_pitch);
        taps.offset[taps.count++] = (row + hn::ShiftLeftSame(index[0], texel_shift_)) | as_u(outside);
    }

    HWY_INLINE void add_level(const Position& position, const LevelSelector& level, I share, std::size_t lane,
                              Taps& taps, Stages* stages) const {
        const auto along = [&](std::size_t axis) HWY_ATTR {
            return axis_taps(position.coordinate[axis], as_i(level(image_.size[axis])), rules_[axis], shifts_[axis],
                             lane);
        };
        const AxisTaps x = along(0);
        const AxisTaps y = axes_ > 1 ? along(1) : AxisTaps{s(0), s(0), s(0)};
        const AxisTaps z = axes_ > 2 ? along(2) : AxisTaps{as_i(position.slice), s(0), s(0)};
        if (stages != nullptr) stages->axes = {x, y, z};
        const I far = axes_ > 2 && linear_ ? split_down(share, z.fraction) : s(0);
        for (int k = 0; k < (axes_ > 2 && linear_ ? 2 : 1); ++k) {
            const I slice = k == 0 ? z.first : z.second;
            U base = level(image_.offset);
            if (op_.geometry != Geometry::d2) base = base + as_u(slice) * level(image_.slice_pitch);
            add_slice(x, y, slice, base, level(image_.row_pitch), k == 0 ? share - far : far, taps);
        }
        if (seamless_) cross_edges(x, y, position.slice, level, taps);
    }

    HWY_INLINE void add_slice(const AxisTaps& x, const AxisTaps& y, I slice, U base, U pitch, I share,
                              Taps& taps) const {
        const std::size_t at = taps.count;
        const U top = base + as_u(y.first) * pitch;
        taps.offset[at] = offset_of(top, x.first, y.first | slice);
        taps.weight[at] = share;
        taps.count += group();
        if (!linear_) return;
        const U bottom = base + as_u(y.second) * pitch;
        taps.offset[at + 1] = offset_of(top, x.second, y.first | slice);
        taps.offset[at + 2] = offset_of(bottom, x.first, y.second | slice);
        taps.offset[at + 3] = offset_of(bottom, x.second, y.second | slice);
        const I right = split_up(share, x.fraction);
        const I lower_left = split_down(share - right, y.fraction);
        const I lower_right = split_up(right, y.fraction);
        taps.weight[at] = share - right - lower_left;
        taps.weight[at + 1] = right - lower_right;
        taps.weight[at + 2] = lower_left;
        taps.weight[at + 3] = lower_right;
    }

    /// Moves the last four taps that lie past a face's edge onto the next face. Past a corner there is no texel, so
    /// that tap reads the face's own corner and gives a third of its weight to each of its two neighbours.
    HWY_NOINLINE void cross_edges(const AxisTaps& x, const AxisTaps& y, U slice, const LevelSelector& level,
                                  Taps& taps) const {
        const I sizes = as_i(level(image_.size[0]));
        if (hn::AllTrue(di, hn::And(hn::Min(x.first, y.first) > s(-1), hn::Max(x.second, y.second) < sizes))) return;
        const auto lanes = [](auto vector) HWY_ATTR { return std::bit_cast<std::array<std::int32_t, width>>(vector); };
        const std::array is{lanes(x.first), lanes(x.second)};
        const std::array js{lanes(y.first), lanes(y.second)};
        const std::size_t at = taps.count - 4;
        for (std::size_t tap = 0; tap < 4; ++tap) {
            auto i = is[tap % 2];
            auto j = js[tap / 2];
            auto slices = lanes(slice);
            std::array<std::int32_t, width> corner{};
            for (std::size_t k = 0; k < width; ++k) {
                const std::int32_t size = lanes(sizes)[k];
                CubeTexel texel{slices[k] % 6, std::clamp(i[k], 0, size - 1), std::clamp(j[k], 0, size - 1)};
                corner[k] = texel.i != i[k] && texel.j != j[k] ? 1 : 0;
                if ((texel.i != i[k]) != (texel.j != j[k])) texel = across_edge({texel.face, i[k], j[k]}, size);
                slices[k] += texel.face - slices[k] % 6;
                i[k] = texel.i;
                j[k] = texel.j;
            }
            const U row = level(image_.offset) + as_u(hn::LoadU(di, slices.data())) * level(image_.slice_pitch) +
                          as_u(hn::LoadU(di, j.data())) * level(image_.row_pitch);
            taps.offset[at + tap] = offset_of(row, hn::LoadU(di, i.data()), s(0));
            const I third =
                hn::ShiftRight<16>(taps.weight[at + tap] * s(21846) + s(32768)) * hn::LoadU(di, corner.data());
            taps.weight[at + tap] = taps.weight[at + tap] - third - third;
            for (const std::size_t other : {tap ^ 1, tap ^ 2})
                taps.weight[at + other] = taps.weight[at + other] + third;
        }
    }

    const Op& op_;
    const Block& block_;
    const TextureState& texture_;
    const ImageMemory& image_;
    const GeometryInfo& shape_;
    bool linear_;
    bool seamless_;
    bool two_levels_ = false;
    int texel_shift_;
    std::size_t axes_ = 0;
    std::array<AxisRule, 3> rules_{};
    std::array<const Register*, 3> shifts_{};
};

}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
