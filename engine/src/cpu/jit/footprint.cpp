#include "cpu/jit/footprint.hpp"

#include <algorithm>

#include "base/shapes.hpp"

namespace texelink::cpu::jit {
namespace {

// Face.

/// The two coordinates on the face, and the face.
std::array<Value, 3> project_on_cube(std::span<const Value> direction) {
    const Value x = nan_to_zero(direction[0]);
    const Value y = nan_to_zero(direction[1]);
    const Value z = nan_to_zero(direction[2]);
    const Value off_z = less_s(magnitude(z), max_u(magnitude(x), magnitude(y)));
    const Value on_x = off_z & less_s(magnitude(y), magnitude(x));
    const Value on_y = off_z ^ on_x;
    const Value major = select(off_z, select(on_x, x, y), z);
    const Value negative = f_holds(major, Relation::less, 0.0F);
    const Value sign = negative & sign_bit;
    const Value across = select(off_z, select(on_x, z ^ sign ^ sign_bit, x), x ^ sign);
    const Value down = select(on_y, z ^ sign, y ^ sign_bit);
    const auto on_face = [&](Value along) { return f_mul(f_add(f_div(along, magnitude(major)), 1.0F), 0.5F); };
    return {on_face(across), on_face(down), (~off_z & 4) + (on_y & 2) - negative};
}

// Coordinates.

/// Two neighbouring texels along one axis, both in the image. A point filter has only the first.
struct Axis {
    std::array<Value, 2> index{};
    std::array<Value, 2> outside{};  ///< Where the border stands in for each.
    Value fraction = 0;              ///< The second one's share of 256.
    bool adjacent = false;           ///< The second index is always the first plus one.
};

Value limited(Value coordinate, float limit) { return f_min(f_max(nan_to_zero(coordinate), -limit), limit); }
Value fixed_point(Value coordinate, float scale) { return truncate(f_round(f_mul(coordinate, scale), Toward::down)); }

/// 21 fraction bits of a coordinate times the size, in 256ths of a texel.
Value steps_within(Value fixed, Value size, bool linear) {
    return (fixed >> 13 & 0xff) * size + (((fixed & 0x1fff) * size + (linear ? 0x1000 : 0)) >> 13);
}

Value unnormalized_steps(Value coordinate, bool linear) {
    return shr_s(fixed_point(limited(coordinate, 0x1p21F), 512.0F) + (linear ? 1 : 0), 1);
}

Value wrapped(Value index, Value period) {
    return index + (shr_s(index, 31) & period) - (~less_s(index, period) & period);
}

Value addressed(Value index, Value size, AddressMode mode) {
    if (mode == AddressMode::wrap) return wrapped(index, size);
    if (mode != AddressMode::mirror) return clamp_s(index, 0, size - 1);
    const Value within = wrapped(index, size + size);
    return min_s(within, size + size - 1 - within);
}

/// For a linear filter that stays inside the image.
Axis inner_axis(Value coordinate, Value size, AddressMode mode, bool normalized) {
    Value wrong = 0;
    Value steps;
    if (normalized) {
        const Value fixed = fixed_point(coordinate, 0x1p21F);
        const bool repeats = mode == AddressMode::wrap || mode == AddressMode::mirror;
        wrong = repeats ? equal(fixed, sign_bit) : fixed >> 21;
        if (mode == AddressMode::mirror) wrong = wrong | (fixed & 1U << 21);
        steps = steps_within(fixed, size, true) - 128;
    } else {
        steps = shr_s(fixed_point(coordinate, 512.0F) + 1, 1) - 128;
    }
    const Value index = shr_s(steps, 8);
    size.graph()->require_none(wrong | at_least_u(index, size - 1));
    return {.index = {index, index + 1}, .fraction = steps & 255, .adjacent = true};
}

Axis any_axis(Value coordinate, Value size, Value shift, AddressMode mode, const Form& form) {
    const bool repeats = mode == AddressMode::wrap || mode == AddressMode::mirror;
    if (!form.normalized && !form.linear && mode == AddressMode::clamp && shift.constant() == 0U)
        return {.index = {truncate(f_min(f_max(coordinate, 0.0F), to_float(size - 1)))}};

    Value index = shift;
    Value steps;
    if (form.normalized) {
        if (repeats) coordinate = f_fma(f_round(f_mul(coordinate, 0.5F), Toward::zero), -2.0F, coordinate);
        const Value fixed = fixed_point(limited(coordinate, 256), 0x1p21F);
        const std::uint32_t whole_bits = repeats ? static_cast<std::uint32_t>(mode == AddressMode::mirror) : all_bits;
        index = index + (shr_s(fixed, 21) & whole_bits) * size;
        steps = steps_within(fixed, size, form.linear);
    } else {
        steps = unnormalized_steps(coordinate, form.linear);
    }
    steps = steps - (form.linear ? 128 : 0);
    index = index + shr_s(steps, 8);
    if (repeats && shift.constant() != 0U) {
        const Value period = mode == AddressMode::wrap ? size : size + size;
        index = index - period * truncate(f_round(f_div(f_add(to_float(index), 0.5F), to_float(period)), Toward::down));
    }

    Axis axis{.index = {addressed(index, size, mode), addressed(index + 1, size, mode)}, .fraction = steps & 255};
    if (mode == AddressMode::clamp) axis.fraction = axis.fraction & ~at_least_u(index, size - 1);
    if (mode == AddressMode::border) axis.outside = {at_least_u(index, size), at_least_u(index + 1, size)};
    return axis;
}

// Weights.

Value split(Value share, Value fraction, std::uint32_t rounding) {
    if (share.constant() == 256U) return fraction;
    return (make(Step::mul_halves, {share, fraction}) + rounding) >> 8;
}

std::array<Value, 4> weights(Value share, Value across, Value down) {
    const Value right = split(share, across, 128);
    const Value lower_left = split(share - right, down, 127);
    const Value lower_right = split(right, down, 128);
    return {share - right - lower_left, right - lower_right, lower_left, lower_right};
}

// Fetch.

/// A texel's offset. Taps that differ only in the uniform part share a window.
struct Offset {
    Value varying = 0;
    Value uniform = 0;

    [[nodiscard]] Offset plus(Value term) const {
        return term.uniform() ? Offset{varying, uniform + term} : Offset{varying + term, uniform};
    }
    [[nodiscard]] Offset along(const Axis& axis, std::size_t tap, Value pitch) const {
        if (axis.adjacent && tap == 1) return plus(axis.index[0] * pitch).plus(pitch);
        return plus(axis.index[tap] * pitch);
    }
};

/// One texel, or two side by side.
struct Run {
    Offset offset;
    std::vector<Value> weights;
    Value outside = 0;
};

class Footprint {
public:
    Footprint(const Op& op, std::span<const Value> in, const SiteView& site, bool hopeful)
        : op_(op),
          in_(in),
          site_(site),
          form_(site.form()),
          hopeful_(hopeful),
          texel_bytes_(form_.format->texel_bytes()),
          axes_(op.geometry == Geometry::d1 ? 2 : info_of(op.geometry).axes),
          coordinates_{numeric(in[ImageOperand::x]), numeric(in[ImageOperand::x + 1]),
                       numeric(in[ImageOperand::x + 2])},
          slice_(min_u(in[ImageOperand::layer], site.field(offsetof(Site, last_layer)))) {}

    std::vector<Tap> taps() {
        if (op_.fetch == Fetch::integer) return integer_tap();
        if (info_of(op_.geometry).cube) {
            coordinates_ = project_on_cube(coordinates_);
            slice_ = slice_ * 6 + coordinates_[2];
        }
        const Value lod = level_of_detail();
        if (!form_.two_levels) return taps_of_level(lod, 128, 256);
        std::vector<Tap> taps = taps_of_level(lod, 0, 256 - (lod & 255));
        std::ranges::copy(taps_of_level(lod, 256, lod & 255), std::back_inserter(taps));
        return taps;
    }

private:
    [[nodiscard]] Value size(std::size_t axis, Value level) const {
        if (level.uniform()) return site_.at_level(offsetof(Site, size) + axis * sizeof(PerLevel), level);
        return max_u(site_.field(offsetof(Site, size) + axis * sizeof(PerLevel)) >> level, 1);
    }

    [[nodiscard]] Value level_of_detail() const {
        const Value least = site_.field(offsetof(Site, min_lod));
        if (!form_.has_levels || op_.fetch == Fetch::gather) return 0;
        if (op_.fetch == Fetch::plain) return least;
        const Value wanted = truncate(f_mul(limited(in_[ImageOperand::lod], 4096), 256.0F));
        return clamp_s(wanted + site_.field(offsetof(Site, bias)), least, site_.field(offsetof(Site, max_lod)));
    }

    [[nodiscard]] Axis find_axis(std::size_t axis, Value level) const {
        if (axis >= axes_) return {};
        const Value coordinate = coordinates_[axis];
        const Value shift = in_[ImageOperand::offset + axis];
        const Value texels = size(axis, level);
        // The general rule costs a uniform coordinate nothing.
        const bool hopes = hopeful_ && form_.linear && !coordinate.uniform() && shift.constant() == 0U;
        if (hopes || form_.seamless) return inner_axis(coordinate, texels, form_.address[axis], form_.normalized);
        return any_axis(coordinate, texels, shift, form_.address[axis], form_);
    }

    /// For the level that lies `ahead` 256ths past the level of detail.
    [[nodiscard]] std::vector<Tap> taps_of_level(Value lod, std::uint32_t ahead, Value share) const {
        const Value level = min_u((lod + ahead) >> 8, site_.field(offsetof(Site, last_level)));
        const Axis x = find_axis(0, level);
        const Axis y = find_axis(1, level);
        const Axis z = axes_ > 2 ? find_axis(2, level) : Axis{.index = {slice_}};
        const Offset start = Offset().plus(site_.at_level(offsetof(Site, offset), level));
        const Value row_pitch = site_.at_level(offsetof(Site, row_pitch), level);
        const Value slice_pitch = site_.at_level(offsetof(Site, slice_pitch), level);
        const auto run_at = [&](std::size_t i, std::size_t j, std::size_t k, std::vector<Value> shares) {
            return Run{start.along(x, i, texel_bytes_).along(z, k, slice_pitch).along(y, j, row_pitch),
                       std::move(shares), x.outside[i] | y.outside[j] | z.outside[k]};
        };
        if (!form_.linear) return fetch({run_at(0, 0, 0, {share})});

        const Value far = axes_ > 2 ? split(share, z.fraction, 127) : 0;
        std::vector<Run> runs;
        for (std::size_t k = 0; k < (axes_ > 2 ? 2U : 1U); ++k) {
            const std::array<Value, 4> four = weights(k == 0 ? share - far : far, x.fraction, y.fraction);
            for (std::size_t j = 0; j < 2; ++j) {
                if (x.adjacent && texel_bytes_ < 16) {
                    runs.push_back(run_at(0, j, k, {four[2 * j], four[2 * j + 1]}));
                } else {
                    for (std::size_t i = 0; i < 2; ++i) runs.push_back(run_at(i, j, k, {four[2 * j + i]}));
                }
            }
        }
        return fetch(runs);
    }

    [[nodiscard]] std::vector<Tap> integer_tap() const {
        const Value last_level = site_.field(offsetof(Site, last_level));
        const Value level = form_.has_levels ? clamp_s(in_[ImageOperand::lod], 0, last_level) : 0;
        const std::array pitches{Value(texel_bytes_), site_.at_level(offsetof(Site, row_pitch), level),
                                 site_.at_level(offsetof(Site, slice_pitch), level)};
        Run run{Offset().plus(site_.at_level(offsetof(Site, offset), level)).plus(slice_ * pitches[2]), {256}};
        for (std::size_t axis = 0; axis < axes_; ++axis) {
            const Value wanted = in_[ImageOperand::x + axis] + in_[ImageOperand::offset + axis];
            const Value index = min_u(wanted, size(axis, level) - 1);
            run.offset = run.offset.plus(index * pitches[axis]);
            run.outside = run.outside | ~equal(index, wanted);
        }
        return fetch({run});
    }

    [[nodiscard]] Value window_for(const Run& run, const std::vector<Run>& runs) const {
        Value furthest = 0;
        for (const Run& other : runs) {
            if (other.offset.varying.is(run.offset.varying)) furthest = max_u(furthest, other.offset.uniform);
        }
        const auto texels = static_cast<std::uint32_t>(run.weights.size());
        const Value last = site_.field(offsetof(Site, last));
        const Value second = (texels - 1) * texel_bytes_;
        site_.graph().require_none_at_all(excess(second, last) | excess(furthest, last - second));
        return site_.window(run.offset.varying, last - second - furthest, texels * texel_bytes_);
    }

    [[nodiscard]] std::vector<Tap> fetch(const std::vector<Run>& runs) const {
        const std::size_t words = (texel_bytes_ + 3) / 4;
        std::vector<Tap> taps;
        for (const Run& run : runs) {
            const Words both = read(window_for(run, runs), run.offset.uniform);
            for (std::uint32_t i = 0; i < run.weights.size(); ++i) {
                Tap& tap = taps.emplace_back(Tap{.weight = run.weights[i]});
                for (std::size_t w = 0; w < words; ++w) {
                    const Value word = texel_bytes_ < 4 ? both[0] >> 8 * texel_bytes_ * i : both[i * words + w];
                    const Value border = op_.fetch == Fetch::integer ? 0 : site_.field(offsetof(Site, border) + 4 * w);
                    tap.texel[w] = select(run.outside, border, word);
                }
            }
        }
        return taps;
    }

    const Op& op_;
    std::span<const Value> in_;
    const SiteView& site_;
    const Form& form_;
    bool hopeful_;
    std::uint32_t texel_bytes_;
    std::size_t axes_;
    std::array<Value, 3> coordinates_;  ///< For a cube, on its face.
    Value slice_;                       ///< The layer, or 6 * cube + face.
};

}  // namespace

std::vector<Tap> fetch_taps(const Op& op, std::span<const Value> in, const SiteView& site, bool hopeful) {
    return Footprint(op, in, site, hopeful).taps();
}

}  // namespace texelink::cpu::jit
