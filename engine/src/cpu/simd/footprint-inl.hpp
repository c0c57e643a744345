// The first stages of the texture unit: face, level, coordinates and weights. They turn a fetch's operands into taps.
// docs/texture-unit.md states the arithmetic. Each stage is a short loop over a batch of lanes, so that its constants
// stay in registers. That is also why the stages work on copies of their settings.

#if defined(TEXELINK_FOOTPRINT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXELINK_FOOTPRINT_INL
#undef TEXELINK_FOOTPRINT_INL
#else
#define TEXELINK_FOOTPRINT_INL
#endif

#include "base/shapes.hpp"
#include "cpu/simd/gradient-inl.hpp"
#include "cpu/texture/texture_rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {

inline constexpr std::size_t batch_lanes = 128;

/// A word for each lane of a batch. The spare group keeps rows from lying a power of two apart.
struct alignas(64) Row {
    std::array<std::uint32_t, batch_lanes + group_lanes> lanes;

    [[nodiscard]] HWY_INLINE I get(std::size_t lane) const { return as_i(hn::Load(du, &lanes[lane])); }
    template <class V>
    HWY_INLINE void set(std::size_t lane, V value) {
        hn::Store(as_u(value), du, &lanes[lane]);
    }
    Register all() { return {lanes.data(), varying}; }
    Register only(std::uint32_t value) {
        Register uniform = all();
        uniform.fill(value);
        return uniform;
    }
};

/// The texels that a batch of fetches reads. A linear filter gives them in fours, for each slice of each level:
/// (i, j), (i+1, j), (i, j+1), (i+1, j+1).
struct Taps {
    std::size_t count;
    bool border;                 ///< Whether any may be the border.
    std::array<bool, 4> paired;  ///< For each four, whether i+1 follows i in memory in every lane.
    std::array<Row, 16> offset;  ///< In bytes; no_offset for the border.
    std::array<Row, 16> weight;  ///< They sum to 256.
};

/// Two neighbouring texels along one axis; -1 stands for the border. A point filter has only the first.
struct AxisTaps {
    Row first;
    Row second;
    Row fraction;  ///< The second one's share of 256.
    bool border;
    bool adjacent;
};

/// An image's tables, at each lane's mip level.
struct LevelShape {
    std::array<Register, 3> size;
    Register offset;
    Register row_pitch;
    Register slice_pitch;
};

HWY_INLINE bool any_negative(I bits) { return !hn::AllFalse(di, bits < s(0)); }

// Face.

/// Leaves the two coordinates on the face in `to`, and then 6 * cube + face.
inline HWY_NOINLINE void project_on_cube(std::array<Register, 3> direction, Register cube, std::size_t lanes,
                                         std::array<Row, 3>& to) {
    for (std::size_t i = 0; i < lanes; i += width) {
        const F x = nan_to_zero(as_f(load(direction[0], i)));
        const F y = nan_to_zero(as_f(load(direction[1], i)));
        const F z = nan_to_zero(as_f(load(direction[2], i)));
        const auto on_z = hn::Abs(z) >= hn::Max(hn::Abs(x), hn::Abs(y));
        const auto on_y = hn::AndNot(on_z, hn::Abs(y) >= hn::Abs(x));
        const F major = pick(on_z, z, pick(on_y, y, x));
        const F sign = pick(major < f(0), f(-1), f(1));
        const F across = pick(on_z, sign * x, pick(on_y, x, hn::Neg(sign * z)));
        const F down = pick(on_y, sign * z, hn::Neg(y));
        to[0].set(i, (across / hn::Abs(major) + f(1)) * f(0.5F));
        to[1].set(i, (down / hn::Abs(major) + f(1)) * f(0.5F));
        to[2].set(i, load(cube, i) * u(6) + pick(on_z, u(4), pick(on_y, u(2), u(0))) + pick(major < f(0), u(1), u(0)));
    }
}

struct CubeTexel {
    I face;
    I i;
    I j;
};

HWY_INLINE I is_outside(I index, I last) { return hn::ShiftRight<31>(index | (last - index)); }

/// A texel just past one edge of its face is on the next face. One past two is the face's own corner.
HWY_INLINE CubeTexel across_edge(CubeTexel texel, I last) {
    const CubeTexel own{texel.face, clamp(texel.i, s(0), last), clamp(texel.j, s(0), last)};
    const auto beside = is_outside(texel.i, last) < s(0);
    const auto crosses = hn::Xor(beside, is_outside(texel.j, last) < s(0));
    const I edge = pick(beside, s(0), s(2)) + pick(pick(beside, texel.i, texel.j) < s(0), s(0), s(1));
    const I next = hn::GatherIndex(di, edge_table().data(), hn::ShiftLeft<2>(texel.face) + edge);
    const I along = pick(beside, own.j, own.i);
    // The table's 0 and 3 are a face's ends, and its 1 and 2 are the place along the edge, from either end.
    const auto index = [&](I small) HWY_ATTR {
        const I from_end = pick(hn::Or(small == s(1), small == s(2)), along, s(0));
        return pick(small < s(2), from_end, last - from_end);
    };
    return {pick(crosses, hn::ShiftRight<4>(next), own.face), pick(crosses, index(next & s(3)), own.i),
            pick(crosses, index(hn::ShiftRight<2>(next) & s(3)), own.j)};
}

// Level.

HWY_INLINE Register at_level(const PerLevel& table, Register level, std::size_t lanes, Row& to) {
    if (level.uniform()) return to.only(table[level[0]]);
    for (std::size_t i = 0; i < lanes; i += width) {
        if constexpr (width == std::tuple_size_v<PerLevel>) {
            to.set(i, hn::TableLookupLanes(hn::LoadU(du, table.data()), hn::IndicesFromVec(du, load(level, i))));
        } else {
            const bool same = hn::AllTrue(du, load(level, i) == u(level[i]));
            to.set(i, same ? u(table[level[i]]) : hn::GatherIndex(du, table.data(), as_i(load(level, i))));
        }
    }
    return to.all();
}

// Coordinates.

/// How the taps of one fetch are found along an axis.
struct AxisRule {
    AddressMode mode;
    bool limit;    ///< Keeps the position half a texel inside, as clamped filtering does.
    bool open;     ///< Leaves indices past an edge as they are, for a seamless cube.
    bool shifted;  ///< Moves the position by whole texels.
};

template <AddressMode Mode>
HWY_INLINE I address(I index, I size) {
    if (Mode == AddressMode::clamp) return clamp(index, s(0), size - s(1));
    if (Mode == AddressMode::border) return pick(as_u(index) < as_u(size), index, s(-1));
    const I period = Mode == AddressMode::wrap ? size : size + size;
    const I wrapped = pick(index < s(0), index + period, pick(index < period, index, index - period));
    return Mode == AddressMode::wrap ? wrapped : hn::Min(wrapped, period - s(1) - wrapped);
}

/// Leaves the texel before addressing in AxisTaps::first, and the fraction.
template <bool Normalized>
HWY_NOINLINE void scale_axis(Register coordinates, Register sizes, AddressMode mode, bool linear, std::size_t lanes,
                             AxisTaps& to) {
    const bool repeats = mode == AddressMode::wrap || mode == AddressMode::mirror;
    constexpr std::int32_t half_step = Normalized ? 0x1000 : 1;
    const I rounding = s(linear ? half_step : 0);
    const I half_texel = s(linear ? 128 : 0);
    // How much of the coordinate's whole part counts.
    const I whole = s(repeats ? static_cast<int>(mode == AddressMode::mirror) : -1);
    for (std::size_t i = 0; i < lanes; i += width) {
        F coordinate = as_f(load(coordinates, i));
        I index = s(0);
        I steps;  // 256ths of a texel past `index`.
        if constexpr (Normalized) {
            // 21 fraction bits of the coordinate, times the size, in two parts that each fit 32 bits.
            const I size = as_i(load(sizes, i));
            if (repeats) coordinate = coordinate - f(2) * hn::Trunc(coordinate * f(0.5F));
            const I fixed = hn::ConvertTo(di, hn::Floor(clamp(nan_to_zero(coordinate), f(-256), f(256)) * f(0x1p21F)));
            index = (hn::ShiftRight<21>(fixed) & whole) * size;
            steps = (hn::ShiftRight<13>(fixed) & s(0xff)) * size +
                    hn::ShiftRight<13>((fixed & s(0x1fff)) * size + rounding);
        } else {
            const F limited = clamp(nan_to_zero(coordinate), f(-0x1p21F), f(0x1p21F));
            steps = hn::ShiftRight<1>(hn::ConvertTo(di, hn::Floor(limited * f(512))) + rounding);
        }
        steps = steps - half_texel;
        to.first.set(i, index + hn::ShiftRight<8>(steps));
        to.fraction.set(i, steps & s(255));
    }
}

template <AddressMode Mode>
HWY_NOINLINE void address_axis(Register sizes, Register shifts, AxisRule rule, std::size_t lanes, AxisTaps& to) {
    // Away from the edges, every mode leaves the texels as they are.
    U inside = u(rule.shifted ? 0 : ~0U);
    for (std::size_t i = 0; i < lanes; i += width) {
        const I index = to.first.get(i);
        to.second.set(i, index + s(1));
        inside = inside & as_u(hn::AndNot(index, index + s(1) - as_i(load(sizes, i))));
    }
    to.border = false;
    to.adjacent = hn::AllTrue(di, as_i(inside) < s(0));
    if (to.adjacent) return;

    I signs = s(0);
    for (std::size_t i = 0; i < lanes; i += width) {
        const I size = as_i(load(sizes, i));
        I index = to.first.get(i);
        if (rule.shifted) index = index + as_i(load(shifts, i));
        if (rule.shifted && (Mode == AddressMode::wrap || Mode == AddressMode::mirror)) {
            const I period = Mode == AddressMode::wrap ? size : size + size;
            const F turns = hn::Floor((hn::ConvertTo(df, index) + f(0.5F)) / hn::ConvertTo(df, period));
            index = index - period * hn::ConvertTo(di, turns);
        }
        if (rule.limit) to.fraction.set(i, pick(as_u(index) < as_u(size - s(1)), to.fraction.get(i), s(0)));
        const I first = rule.open ? clamp(index, s(-1), size - s(1)) : address<Mode>(index, size);
        const I second = rule.open ? clamp(index + s(1), s(0), size) : address<Mode>(index + s(1), size);
        to.first.set(i, first);
        to.second.set(i, second);
        signs = signs | first | second;
    }
    to.border = any_negative(signs);
}

/// The offsets of one slice's tap, or four.
template <bool Linear, bool Border>
HWY_NOINLINE void place_taps(const AxisTaps& x, const AxisTaps& y, Register slices, const LevelShape& shape,
                             int texel_shift, std::size_t lanes, Row* to) {
    const LevelShape level = shape;
    const U shift = u(static_cast<std::uint32_t>(texel_shift));
    const U first_base = load(level.offset, 0) + load(slices, 0) * load(level.slice_pitch, 0);
    const bool one_base = slices.uniform() && level.offset.uniform();
    for (std::size_t i = 0; i < lanes; i += width) {
        const U base = one_base ? first_base : load(level.offset, i) + load(slices, i) * load(level.slice_pitch, i);
#pragma GCC unroll 2
        for (std::size_t down = 0; down < (Linear ? 2 : 1); ++down) {
            const I j = (down == 0 ? y.first : y.second).get(i);
            const U row = base + as_u(j) * load(level.row_pitch, i);
#pragma GCC unroll 2
            for (std::size_t across = 0; across < (Linear ? 2 : 1); ++across) {
                const I column = (across == 0 ? x.first : x.second).get(i);
                const U offset = row + (as_u(column) << shift);
                to[2 * down + across].set(
                    i, Border ? offset | as_u(hn::ShiftRight<31>(column | j | as_i(load(slices, i)))) : offset);
            }
        }
    }
}

// Weights. Each share is split in turn, with the rounding that hardware uses; they are not products of fractions.

HWY_INLINE I split_up(I share, I fraction) { return hn::ShiftRight<8>(multiply_halves(share, fraction) + s(128)); }
HWY_INLINE I split_down(I share, I fraction) { return hn::ShiftRight<8>(multiply_halves(share, fraction) + s(127)); }

inline HWY_NOINLINE void weigh_taps(Register shares, const Row& across, const Row& down, std::size_t lanes, Row* to) {
    for (std::size_t i = 0; i < lanes; i += width) {
        const I share = as_i(load(shares, i));
        const I right = split_up(share, across.get(i));
        const I lower_left = split_down(share - right, down.get(i));
        const I lower_right = split_up(right, down.get(i));
        to[0].set(i, share - right - lower_left);
        to[1].set(i, right - lower_right);
        to[2].set(i, lower_left);
        to[3].set(i, lower_right);
    }
}

/// Finds the taps of the fetches that one instruction makes from one texture.
class Footprint {
public:
    Footprint(const Op& op, const Block& block, const TextureState& texture)
        : op_(op),
          block_(block),
          texture_(texture),
          image_(*texture.image),
          shape_(info_of(op.geometry)),
          texel_shift_(std::countr_zero(image_.format->texel_bytes())) {
        const Filtering filtering = filtering_of(op, texture);
        linear_ = filtering.linear;
        seamless_ = filtering.seamless;
        two_levels_ = filtering.two_levels;
        // Hardware treats a plain 1D texture as one row of a 2D one, sampled at y = 0.
        axis_count_ = op.geometry == Geometry::d1 ? 2 : shape_.axes;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const AddressMode mode = filtering.address[axis];
            rules_[axis] = {.mode = mode,
                            .limit = mode == AddressMode::clamp && !seamless_,
                            .open = seamless_,
                            .shifted = op.has_offset};
        }
    }

    // What find() gives: the taps, and what lies between them and the operands.
    Taps taps;
    std::array<Register, 3> coordinates{};  ///< For a cube, on its face.
    Register slice{};                       ///< The layer, or 6 * cube + face.
    Register lod{};                         ///< In 256ths of a level.
    Register level{};                       ///< The first that is read.
    std::array<AxisTaps, 3> axes;           ///< In that level.

    /// Whether there is a single tap, to be read as it is.
    [[nodiscard]] bool single() const { return !linear_ && !two_levels_; }
    /// How many taps form one footprint.
    [[nodiscard]] std::size_t group() const { return linear_ ? 4 : 1; }

    void find(std::size_t first, std::size_t lanes) {
        first_ = first;
        lanes_ = lanes;
        taps.count = group() * (axis_count_ > 2 && linear_ ? 2 : 1) * (two_levels_ ? 2 : 1);
        taps.border = false;
        taps.paired = {};
        for (std::size_t axis = 0; axis < 3; ++axis) coordinates[axis] = operand(ImageOperand::x + axis);
        slice = map(operand(ImageOperand::layer), layer_,
                    [last = image_.layers - 1](U layer) HWY_ATTR { return hn::Min(layer, u(last)); });
        if (op_.fetch == Fetch::integer) {
            add_integer_tap();
            return;
        }
        if (shape_.cube) {
            project_on_cube(coordinates, slice, lanes, face_);
            coordinates = {face_[0].all(), face_[1].all(), coordinates[2]};
            slice = face_[2].all();
        }
        lod = level_of_detail();
        if (!two_levels_) {
            add_level(128, share_.only(256), 0);
            return;
        }
        add_level(256, map(lod, share_, [](U steps) HWY_ATTR { return steps & u(255); }), taps.count / 2);
        add_level(0, map(lod, share_, [](U steps) HWY_ATTR { return u(256) - (steps & u(255)); }), 0);
    }

private:
    [[nodiscard]] Register operand(std::size_t index) const {
        const Register& all = block_.in(op_, index);
        return {all.lanes + (first_ & all.index_mask), all.index_mask};
    }

    /// Applies a function to the batch, once if the value is uniform.
    template <class Function>
    HWY_INLINE Register map(Register from, Row& to, Function function) const {
        const std::size_t lanes = from.uniform() ? group_lanes : lanes_;
        for (std::size_t i = 0; i < lanes; i += width) to.set(i, function(load(from, i)));
        return {to.lanes.data(), from.index_mask};
    }

    Register level_of_detail() {
        if (texture_.levels == 1 || op_.fetch == Fetch::gather) return lod_.only(0);
        if (op_.fetch == Fetch::plain) return lod_.only(static_cast<std::uint32_t>(texture_.min_lod));
        const auto limited = [bias = texture_.bias, low = texture_.min_lod, high = texture_.max_lod](auto steps)
                                 HWY_ATTR { return clamp(as_i(steps) + s(bias), s(low), s(high)); };
        if (op_.fetch == Fetch::level) {
            return map(operand(ImageOperand::lod), lod_, [limited](U wanted) HWY_ATTR {
                return limited(hn::ConvertTo(di, clamp(nan_to_zero(as_f(wanted)), f(-4096), f(4096)) * f(256)));
            });
        }
        follow_gradients();
        return map(lod_.all(), lod_, limited);
    }

    HWY_NOINLINE void follow_gradients() {
        std::array<std::uint32_t, 3> sizes{1, 1, 1};
        for (std::size_t axis = 0; texture_.sampler.normalized && axis < shape_.axes; ++axis)
            sizes[axis] = image_.size[axis][0];
        const std::size_t components = shape_.cube ? 3 : shape_.axes;
        for (std::size_t i = 0; i < lanes_; i += width) {
            const auto vector = [&](std::size_t first) HWY_ATTR {
                gradient::Step given{f(0), f(0), f(0)};
                for (std::size_t axis = 0; axis < components; ++axis)
                    given[axis] = as_f(load(operand(first + axis), i));
                return given;
            };
            const auto step = [&](std::size_t first) HWY_ATTR {
                return shape_.cube ? gradient::step_on_face(vector(ImageOperand::x), vector(first)) : vector(first);
            };
            lod_.set(i, gradient::level_of_detail(step(ImageOperand::lod), step(ImageOperand::lod + 3), sizes));
        }
    }

    LevelShape shape_of_level() {
        const auto from = [&](const PerLevel& table, Row& row) HWY_ATTR { return at_level(table, level, lanes_, row); };
        return {.size = {from(image_.size[0], sizes_[0]), from(image_.size[1], sizes_[1]),
                         axis_count_ > 2 ? from(image_.size[2], sizes_[2]) : Register{}},
                .offset = from(image_.offset, offsets_),
                .row_pitch = from(image_.row_pitch, row_pitches_),
                .slice_pitch = from(image_.slice_pitch, slice_pitches_)};
    }

    void add_integer_tap() {
        level = map(operand(ImageOperand::lod), level_, [last = texture_.levels - 1](U wanted) HWY_ATTR {
            return clamp(as_i(wanted), s(0), as_i(u(last)));
        });
        const LevelShape shape = shape_of_level();
        I signs = s(0);
        for (std::size_t i = 0; i < lanes_; i += width) {
            std::array<U, 3> index{u(0), u(0), load(slice, i)};
            I outside = s(0);
            for (std::size_t axis = 0; axis < axis_count_; ++axis) {
                index[axis] = load(coordinates[axis], i) + load(operand(ImageOperand::offset + axis), i);
                outside = pick(index[axis] < load(shape.size[axis], i), outside, s(-1));
            }
            const U row =
                load(shape.offset, i) + index[2] * load(shape.slice_pitch, i) + index[1] * load(shape.row_pitch, i);
            taps.offset[0].set(i, (row + hn::ShiftLeftSame(index[0], texel_shift_)) | as_u(outside));
            signs = signs | outside;
        }
        taps.border = any_negative(signs);
    }

    void find_axis(std::size_t axis, Register sizes) {
        AxisTaps& to = axes[axis];
        if (axis >= axis_count_) {
            for (std::size_t i = 0; i < lanes_; i += width) {
                for (Row* row : {&to.first, &to.second, &to.fraction}) row->set(i, u(0));
            }
            return;
        }
        const AxisRule& rule = rules_[axis];
        const auto scale = texture_.sampler.normalized ? scale_axis<true> : scale_axis<false>;
        scale(coordinates[axis], sizes, rule.mode, linear_, lanes_, to);
        const Register shifts = operand(ImageOperand::offset + axis);
        switch (rule.mode) {
        case AddressMode::clamp: address_axis<AddressMode::clamp>(sizes, shifts, rule, lanes_, to); break;
        case AddressMode::wrap: address_axis<AddressMode::wrap>(sizes, shifts, rule, lanes_, to); break;
        case AddressMode::mirror: address_axis<AddressMode::mirror>(sizes, shifts, rule, lanes_, to); break;
        case AddressMode::border: address_axis<AddressMode::border>(sizes, shifts, rule, lanes_, to); break;
        }
        taps.border |= to.border;
    }

    /// Fills the taps from `at` on, for the level that lies `ahead` 256ths past the level of detail.
    void add_level(std::uint32_t ahead, Register share, std::size_t at) {
        level = map(lod, level_, [ahead, last = texture_.levels - 1](U steps) HWY_ATTR {
            return hn::Min(hn::ShiftRight<8>(steps + u(ahead)), u(last));
        });
        const LevelShape shape = shape_of_level();
        for (std::size_t axis = 0; axis < std::max<std::size_t>(axis_count_, 2); ++axis)
            find_axis(axis, shape.size[axis]);
        if (axis_count_ < 3 || !linear_) {
            add_slice(axis_count_ < 3 ? slice : axes[2].first.all(), shape, share, at);
            if (seamless_ && !(axes[0].adjacent && axes[1].adjacent)) cross_edges(shape, at);
            return;
        }
        Row& near = taps.weight[at];
        Row& far = taps.weight[at + 4];
        for (std::size_t i = 0; i < lanes_; i += width) {
            far.set(i, split_down(as_i(load(share, i)), axes[2].fraction.get(i)));
            near.set(i, as_i(load(share, i)) - far.get(i));
        }
        add_slice(axes[2].first.all(), shape, near.all(), at);
        add_slice(axes[2].second.all(), shape, far.all(), at + 4);
    }

    void add_slice(Register slices, const LevelShape& shape, Register share, std::size_t at) {
        const auto place_four = taps.border ? place_taps<true, true> : place_taps<true, false>;
        const auto place_one = taps.border ? place_taps<false, true> : place_taps<false, false>;
        const auto place = linear_ ? place_four : place_one;
        place(axes[0], axes[1], slices, shape, texel_shift_, lanes_, &taps.offset[at]);
        taps.paired[at / 4] = linear_ && axes[0].adjacent;
        if (linear_) {
            weigh_taps(share, axes[0].fraction, axes[1].fraction, lanes_, &taps.weight[at]);
        } else {
            for (std::size_t i = 0; i < lanes_; i += width) taps.weight[at].set(i, load(share, i));
        }
    }

    /// Moves those of four taps that lie past a face's edge onto the next face. Past a corner there is no texel, so
    /// that tap reads the face's own corner and gives a third of its weight to each of its two neighbours.
    HWY_NOINLINE void cross_edges(const LevelShape& shape, std::size_t at) {
        taps.paired[at / 4] = false;
        for (std::size_t lane = 0; lane < lanes_; lane += width) {
            const I last = as_i(load(shape.size[0], lane)) - s(1);
            const std::array is{axes[0].first.get(lane), axes[0].second.get(lane)};
            const std::array js{axes[1].first.get(lane), axes[1].second.get(lane)};
            if (!any_negative(is[0] | js[0] | (last - is[1]) | (last - js[1]))) continue;
            const U slices = load(slice, lane);
            const U first_face = as_u(hn::ConvertTo(di, hn::ConvertTo(df, as_i(slices)) / f(6))) * u(6);
            for (std::size_t tap = 0; tap < 4; ++tap) {
                const CubeTexel texel = across_edge({as_i(slices - first_face), is[tap % 2], js[tap / 2]}, last);
                const U row = load(shape.offset, lane) +
                              (first_face + as_u(texel.face)) * load(shape.slice_pitch, lane) +
                              as_u(texel.j) * load(shape.row_pitch, lane);
                taps.offset[at + tap].set(lane, row + hn::ShiftLeftSame(as_u(texel.i), texel_shift_));

                const I past_corner = is_outside(is[tap % 2], last) & is_outside(js[tap / 2], last);
                Row& own = taps.weight[at + tap];
                const I third = past_corner & hn::ShiftRight<16>(own.get(lane) * s(21846) + s(32768));
                own.set(lane, own.get(lane) - third - third);
                for (Row* other : {&taps.weight[at + (tap ^ 1)], &taps.weight[at + (tap ^ 2)]})
                    other->set(lane, other->get(lane) + third);
            }
        }
    }

    const Op& op_;
    const Block& block_;
    const TextureState& texture_;
    const ImageMemory& image_;
    const GeometryInfo& shape_;
    bool linear_ = false;
    bool seamless_ = false;
    bool two_levels_ = false;
    int texel_shift_;
    std::size_t axis_count_ = 0;
    std::array<AxisRule, 3> rules_{};
    std::size_t first_ = 0;
    std::size_t lanes_ = 0;
    Row layer_;
    std::array<Row, 3> face_;
    Row lod_;
    Row level_;
    Row share_;
    std::array<Row, 3> sizes_;
    Row offsets_;
    Row row_pitches_;
    Row slice_pitches_;
};

}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
