// The last stages of the texture unit, fetch and blend, and the op that runs them all.

#include <cmath>
#include <cstring>

#include "base/bits.hpp"
#include "cpu/simd/targets.hpp"
#include "cpu/texture/image_ops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/texture.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/footprint-inl.hpp"
#include "cpu/simd/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {
namespace {

// Fetch.

/// For each word of a texel, a row for each tap.
using Texels = std::array<std::array<Row, 16>, 4>;

void fetch(const ImageMemory& image, const Taps& taps, std::array<std::uint32_t, 4> border, std::size_t lanes,
           Texels& texels) {
    const std::size_t bytes = image.format->texel_bytes();
    const auto words = divide_up<std::size_t>(bytes, 4);
    // The next blocks mostly read on along the same rows, too many of them for the hardware's prefetcher.
    for (std::size_t i = 0; i < lanes; i += group_lanes)
        prefetch_ahead(image.data, taps.offset[taps.count - 1].lanes[i]);
    for (std::size_t tap = 0; tap < taps.count;) {
        // Two texels side by side are one run.
        const std::size_t count = taps.paired[tap / 4] && bytes < 16 ? 2 : 1;
        Runs runs{.memory = {image.data, image.bytes}, .offsets = taps.offset[tap].lanes.data(), .lanes = lanes};
        for (std::size_t w = 0; w < count * words; ++w) runs.words[w] = texels[w % words][tap + w / words].lanes.data();
        read_runs(runs, count * bytes);
        if (count == 2 && bytes < 4) {
            const U shift = u(static_cast<std::uint32_t>(8 * bytes));
            for (std::size_t i = 0; i < lanes; i += width)
                texels[0][tap + 1].set(i, as_u(texels[0][tap].get(i)) >> shift);
        }
        tap += count;
    }
    for (std::size_t k = 0; taps.border && k < taps.count * words; ++k) {
        const Row& offsets = taps.offset[k / words];
        Row& row = texels[k % words][k / words];
        const I color = as_i(u(border[k % words]));
        for (std::size_t i = 0; i < lanes; i += width) row.set(i, pick(offsets.get(i) == s(-1), color, row.get(i)));
    }
}

/// One channel of a batch's taps.
struct Channel {
    Channel(const TextureState& texture, const Texels& texels, unsigned index)
        : bits(channel_bits(*texture.image->format, index)),
          first(index * texture.image->format->bits),
          type(texture.image->format->type == ChannelType::srgb && index == 3 ? ChannelType::unorm
                                                                              : texture.image->format->type),
          has_sign(is_signed(*texture.image->format)),
          as_integer(texture.element != Element::f32),
          rows(texels[first / 32].data()),
          srgb(&srgb_table()) {}

    unsigned bits;
    unsigned first;  ///< Its lowest bit in the texel.
    ChannelType type;
    bool has_sign;
    bool as_integer;
    const Row* rows;
    const SrgbTable* srgb;

    [[nodiscard]] bool is_float() const { return type == ChannelType::sfloat || type == ChannelType::srgb; }

    /// Its bits, sign-extended for a signed format.
    [[nodiscard]] HWY_INLINE I code(std::size_t tap, std::size_t lane) const {
        if (bits == 32) return rows[tap].get(lane);
        const U top = as_u(rows[tap].get(lane)) << u(32 - bits - first % 32);
        return has_sign ? as_i(top) >> as_i(u(32 - bits)) : as_i(top >> u(32 - bits));
    }

    [[nodiscard]] HWY_INLINE F as_float(I code) const {
        if (type == ChannelType::srgb) return hn::GatherIndex(df, srgb->value.data(), code);
        return bits == 16 ? half_to_float(as_u(code)) : as_f(code);
    }
};

/// k / 65535, correctly rounded for every k up to 65535, without a division. The first product is exact.
HWY_INLINE U unorm16(I k) {
    const F value = hn::ConvertTo(df, k);
    return as_u(hn::MulAdd(value, f(0x1p-16F), value * f(0x1.0001p-32F)));
}

HWY_INLINE U snorm(I k, std::int32_t top) {
    return as_u(hn::ConvertTo(df, hn::Max(k, s(-top))) / f(static_cast<float>(top)));
}

/// An unsigned code as 16 bits, by repeating it.
HWY_INLINE I widen(I code, unsigned bits) {
    if (bits == 10) return hn::ShiftLeft<6>(code) | hn::ShiftRight<4>(code);
    return multiply_halves(code, s(static_cast<std::int32_t>(0xffff / low_mask(bits))));
}

/// One tap, unfiltered. A gather passes through the filter's data path, which shows in floats and in snorm8.
HWY_NOINLINE void read_tap(const Channel& given, std::size_t tap, bool gathered, std::size_t lanes, std::uint32_t* to) {
    const Channel channel = given;
    const auto each = [&](auto value_of) HWY_ATTR {
        for (std::size_t i = 0; i < lanes; i += width) hn::Store(as_u(value_of(channel.code(tap, i))), du, to + i);
    };
    if (gathered && channel.type == ChannelType::sfloat) {
        each([&](I code) HWY_ATTR {
            const F value = channel.as_float(code);
            return pick(is_nan(value), u(~0U), as_u(flush(value)));
        });
    } else if (channel.as_integer) {
        each([](I code) HWY_ATTR { return code; });
    } else if (channel.is_float()) {
        each([&](I code) HWY_ATTR { return channel.as_float(code); });
    } else if (gathered && channel.has_sign && channel.bits == 8) {
        each([](I code) HWY_ATTR {
            return snorm(code * s(258) + pick(code > s(63), s(1), pick(code < s(-64), s(-1), s(0))), 32767);
        });
    } else if (channel.has_sign) {
        each([&](I code) HWY_ATTR { return snorm(code, static_cast<std::int32_t>(low_mask(channel.bits - 1))); });
    } else if (channel.bits == 10) {
        each([](I code) HWY_ATTR { return hn::ConvertTo(df, code) / f(1023); });
    } else {
        each([&](I code) HWY_ATTR { return unorm16(widen(code, channel.bits)); });
    }
}

// Blend.

/// Two 8-bit channels at once: the first and third, or with `Shift` 8 the second and fourth. No sum passes 16 bits.
template <int Shift>
HWY_NOINLINE void blend_unorm8(const Taps& taps, const Row* texels, std::size_t lanes, std::uint32_t* low,
                               std::uint32_t* high) {
    const std::size_t count = taps.count;
    for (std::size_t i = 0; i < lanes; i += width) {
        U sums = u(0);
        for (std::size_t pair = 0; pair < count; pair += 2) {
#pragma GCC unroll 2
            for (std::size_t tap = pair; tap < pair + 2; ++tap) {
                const U weight = as_u(taps.weight[tap].get(i));
                sums = sums + multiply_halves(hn::ShiftRight<Shift>(as_u(texels[tap].get(i))) & u(0x00ff00ff),
                                              weight | hn::ShiftLeft<16>(weight));
            }
        }
        sums = sums + (hn::ShiftRight<8>(sums + u(0x00800080)) & u(0x00ff00ff));
        if (low != nullptr) hn::Store(unorm16(as_i(sums & u(0xffff))), du, low + i);
        if (high != nullptr) hn::Store(unorm16(as_i(hn::ShiftRight<16>(sums))), du, high + i);
    }
}

HWY_NOINLINE void blend_normalized(const Channel& given, const Taps& taps, std::size_t lanes, std::uint32_t* to) {
    const Channel channel = given;
    const std::size_t count = taps.count;
    for (std::size_t i = 0; i < lanes; i += width) {
        I sum = s(0);
        for (std::size_t tap = 0; tap < count; ++tap) {
            const I code = channel.code(tap, i);
            sum = sum + taps.weight[tap].get(i) * (channel.has_sign ? code : widen(code, channel.bits));
        }
        const bool snorm8 = channel.has_sign && channel.bits == 8;
        sum = snorm8 ? sum + hn::ShiftRight<11>(hn::ShiftRight<4>(sum) * s(257) + s(1024))
                     : hn::ShiftRight<8>(sum + s(128));
        hn::Store(channel.has_sign ? snorm(sum, 32767) : unorm16(sum), du, to + i);
    }
}

/// A float blend's taps after alignment. In doubles their weighted sum is exact.
struct AlignedTaps {
    std::array<Row, 16> value;
    Row largest;  ///< 2 to the largest exponent of all.
};

/// Cuts each tap toward zero, some bits below the largest exponent in its footprint.
template <std::size_t Group>
HWY_NOINLINE void align(const Channel& given, const Taps& taps, std::size_t lanes, AlignedTaps& aligned) {
    const Channel channel = given;
    const bool srgb = channel.type == ChannelType::srgb;
    const std::int32_t kept_of_float = channel.bits == 16 ? 14 : 27;
    const std::int32_t kept = srgb ? 7 : kept_of_float;
    const auto exponent = [](F value) HWY_ATTR { return as_i(hn::ShiftRight<23>(magnitude(value))); };
    const std::size_t count = taps.count;
    for (std::size_t i = 0; i < lanes; i += width) {
        I largest = s(1);
        for (std::size_t first = 0; first < count; first += Group) {
            std::array<F, Group> values;
            I top = s(0);
#pragma GCC unroll 4
            for (std::size_t k = 0; k < Group; ++k) {
                const I code = channel.code(first + k, i);
                const auto unused = taps.weight[first + k].get(i) == s(0);
                values[k] = pick(unused, f(-0.0F), channel.as_float(code));
                top = hn::Max(top,
                              exponent(srgb ? pick(unused, f(0), hn::GatherIndex(df, channel.srgb->scale.data(), code))
                                            : values[k]));
            }
            // Below this nothing of a tap is left; and subnormals count as zero.
            const I least = hn::Max(top - s(kept), s(1));
#pragma GCC unroll 4
            for (std::size_t k = 0; k < Group; ++k) {
                const I dropped = hn::Max(top + s(23 - kept) - exponent(values[k]), s(0));
                const U keep = pick(exponent(values[k]) < least, u(sign_bit), u(~0U) << as_u(dropped & s(31)));
                aligned.value[first + k].set(i, as_u(values[k]) & keep);
            }
            largest = hn::Max(largest, top);
        }
        aligned.largest.set(i, hn::ShiftLeft<23>(hn::Min(largest, s(254))));
    }
}

template <std::size_t Group>
HWY_NOINLINE void blend_float(const Channel& channel, const Taps& taps, std::size_t lanes, std::uint32_t* to) {
    AlignedTaps aligned;
    align<Group>(channel, taps, lanes, aligned);

    const hn::CappedTag<double, width> dd;
    const hn::RebindToUnsigned<decltype(dd)> dq;
    const hn::Rebind<float, decltype(dd)> narrow_f;
    const hn::Rebind<std::uint32_t, decltype(dd)> narrow_u;
    const auto widened = [&](auto as, const Row& row, std::size_t i)
                             HWY_ATTR { return hn::PromoteTo(dd, hn::BitCast(as, hn::Load(narrow_u, &row.lanes[i]))); };
    const bool half = channel.bits < 32;
    const std::uint64_t last_bit = 1ULL << (half ? 42 : 29);
    const std::size_t count = taps.count;
    for (std::size_t i = 0; i < lanes; i += hn::MaxLanes(dd)) {
        auto sum = hn::Set(dd, -0.0);
        for (std::size_t first = 0; first < count; first += Group) {
            auto part = hn::Set(dd, -0.0);
#pragma GCC unroll 4
            for (std::size_t tap = first; tap < first + Group; ++tap) {
                part = hn::MulAdd(widened(narrow_f, aligned.value[tap], i),
                                  widened(hn::RebindToSigned<decltype(narrow_u)>(), taps.weight[tap], i), part);
            }
            if (count > Group) {
                const auto step = widened(narrow_f, aligned.largest, i) * hn::Set(dd, 0x1p-28);
                part = hn::CopySign(hn::Floor(part / step), part) * step;
            }
            sum = sum + part;
        }
        // Round with ties away from zero. A subnormal half is first lifted to where a normal one has its spacing.
        const auto size = hn::Abs(sum) * hn::Set(dd, 1.0 / 256);
        const auto lift = hn::IfThenElseZero(size < hn::Set(dd, 0x1p-14), hn::Set(dd, half ? 0x1p-14 : 0.0));
        const auto bits = (hn::BitCast(dq, size + lift) + hn::Set(dq, last_bit / 2)) & hn::Set(dq, 0 - last_bit);
        const auto rounded = hn::CopySign(hn::BitCast(dd, bits) - lift, sum);
        const auto finite = size < hn::Set(dd, 0x1p200);
        // The portable targets demote infinity to the largest float, so it is put back afterwards.
        hn::Store(hn::BitCast(narrow_u, hn::DemoteTo(narrow_f, hn::IfThenElseZero(finite, rounded))), narrow_u, to + i);
        if (hn::AllTrue(dd, finite)) continue;
        const auto sums = std::bit_cast<std::array<double, hn::MaxLanes(dd)>>(sum);
        for (std::size_t k = 0; k < sums.size(); ++k) {
            if (!std::isfinite(sums[k])) to[i + k] = std::bit_cast<std::uint32_t>(static_cast<float>(sums[k]));
        }
    }
    for (std::size_t i = 0; i < lanes; i += width) {
        const F value = as_f(hn::Load(du, to + i));
        hn::Store(pick(is_nan(value), u(half ? 0x7fffe000 : nan_bits), as_u(flush(value))), du, to + i);
    }
}

/// `to` is null for an output that is not to be made.
void resolve(const Op& op, const TextureState& texture, const Footprint& footprint, const Texels& texels,
             std::size_t lanes, std::array<std::uint32_t*, 4> to) {
    const FormatInfo& format = *texture.image->format;
    const Taps& taps = footprint.taps;
    if (op.fetch != Fetch::gather && !footprint.single() && format.bits == 8 && format.type == ChannelType::unorm) {
        if (to[0] != nullptr || to[2] != nullptr) blend_unorm8<0>(taps, texels[0].data(), lanes, to[0], to[2]);
        if (to[1] != nullptr || to[3] != nullptr) blend_unorm8<8>(taps, texels[0].data(), lanes, to[1], to[3]);
        return;
    }
    for (unsigned c = 0; c < 4; ++c) {
        if (to[c] == nullptr) continue;
        const Channel channel(texture, texels, op.fetch == Fetch::gather ? op.channel : c);
        if (op.fetch == Fetch::gather) {
            // Counter-clockwise from (i, j+1).
            constexpr std::array gathered_taps{2U, 3U, 1U, 0U};
            read_tap(channel, gathered_taps[c], true, lanes, to[c]);
        } else if (footprint.single()) {
            read_tap(channel, 0, false, lanes, to[c]);
        } else if (channel.is_float()) {
            const auto blend = footprint.group() == 4 ? blend_float<4> : blend_float<1>;
            blend(channel, taps, lanes, to[c]);
        } else {
            blend_normalized(channel, taps, lanes, to[c]);
        }
    }
}

/// The next stretch of lanes, from `first` on, in which each group has a running thread.
std::size_t next_batch(const Block& block, std::size_t& first) {
    const auto idle = [&](std::size_t group) HWY_ATTR {
        U any = u(0);
        for (std::size_t lane = group; lane < group + group_lanes; lane += width)
            any = any | hn::Load(du, &block.active[lane]);
        return hn::AllTrue(du, any == u(0));
    };
    while (first < block.end && idle(first)) first += group_lanes;
    std::size_t lanes = 0;
    while (lanes < batch_lanes && first + lanes < block.end && !idle(first + lanes)) lanes += group_lanes;
    return lanes;
}

/// With `merge`, lanes that are not running keep their results.
HWY_NOINLINE void sample(const Op& op, Block& block, const TextureState& texture, bool merge) {
    Footprint footprint(op, block, texture);
    Texels texels;
    std::array<Row, 4> results;
    std::array<bool, 4> made{};
    for (unsigned c = 0; c < 4; ++c) {
        const unsigned channel = op.fetch == Fetch::gather ? op.channel : c;
        const bool wanted = (op.wanted >> c & 1) != 0;
        made[c] = wanted && channel < texture.image->format->channels;
        block.out(op, c).index_mask = varying;
        if (!made[c] && !merge) block.out(op, c).fill(0);
    }
    std::size_t first = block.begin;
    while (true) {
        const std::size_t lanes = next_batch(block, first);
        if (lanes == 0) return;
        footprint.find(first, lanes);
        fetch(*texture.image, footprint.taps,
              op.fetch == Fetch::integer ? std::array<std::uint32_t, 4>{} : texture.border, lanes, texels);
        std::array<std::uint32_t*, 4> to{};
        for (std::size_t c = 0; c < 4; ++c) {
            if (made[c]) to[c] = merge ? results[c].lanes.data() : block.out(op, c).lanes + first;
        }
        resolve(op, texture, footprint, texels, lanes, to);
        for (std::size_t c = 0; merge && c < 4; ++c) {
            std::uint32_t* kept = block.out(op, c).lanes + first;
            for (std::size_t i = 0; i < lanes; i += width) {
                const U result = made[c] ? as_u(results[c].get(i)) : u(0);
                hn::Store(pick(running(block, first + i), result, hn::Load(du, kept + i)), du, kept + i);
            }
        }
        first += lanes;
    }
}

void run_texture(const Op& op, Block& block) {
    for_each_handle(op, block,
                    [&](std::size_t lane, bool alone) { sample(op, block, texture_for(op, block, lane), !alone); });
}

FetchStages stages_of(const Op& op, const Block& block, const TextureState& texture, std::size_t lane) {
    Footprint found(op, block, texture);
    found.find(lane / group_lanes * group_lanes, group_lanes);
    lane %= group_lanes;
    const auto own = [lane](const Row& row) { return static_cast<std::int32_t>(row.lanes[lane]); };
    if (op.fetch == Fetch::integer) return {.taps = {{found.taps.offset[0].lanes[lane], 256}}};

    FetchStages result{
        .slice = found.slice[lane], .lod = static_cast<std::int32_t>(found.lod[lane]), .level = found.level[lane]};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        result.coordinate[axis] = std::bit_cast<float>(found.coordinates[axis][lane]);
        const AxisTaps& along = found.axes[axis];
        if (axis == 2 && op.geometry != Geometry::d3) {
            result.axes[axis][0] = static_cast<std::int32_t>(result.slice);
        } else {
            result.axes[axis] = {own(along.first), own(along.second), own(along.fraction)};
        }
    }
    for (std::size_t tap = 0; tap < found.taps.count; ++tap)
        result.taps.emplace_back(found.taps.offset[tap].lanes[lane], own(found.taps.weight[tap]));
    return result;
}

Handler select_texture() { return run_texture; }

}  // namespace
}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texelink::cpu {

HWY_EXPORT(select_texture);
HWY_EXPORT(stages_of);

Handler texture_handler() { return HWY_DYNAMIC_DISPATCH(select_texture)(); }
FetchStages fetch_stages(const Op& op, const Block& block, const TextureState& texture, std::size_t lane) {
    return HWY_DYNAMIC_DISPATCH(stages_of)(op, block, texture, lane);
}

}  // namespace texelink::cpu
#endif
