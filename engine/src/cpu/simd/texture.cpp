// The last stages of the texture unit, fetch and blend, and the op that runs them all.

#include <cmath>
#include <cstring>

#include "base/bits.hpp"
#include "cpu/image_ops.hpp"
#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/texture.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/footprint-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {
namespace {

using Result = std::array<U, 4>;

// Fetch.

/// The words of each tap's texel.
class Texels {
public:
    Texels(const TextureState& texture, bool zero_border)
        : format_(*texture.image->format),
          data_(texture.image->data),
          border_(zero_border ? std::array<std::uint32_t, 4>{} : texture.border),
          word_count_(divide_up(format_.texel_bytes(), 4U)),
          aligned_(format_.texel_bytes() >= 4) {}

    HWY_INLINE void fetch(const Taps& taps) {
        // The next blocks mostly read on along the same rows, too many of them for the hardware's prefetcher.
        prefetch_ahead(data_, hn::GetLane(taps.offset[taps.count - 1]));
        for (std::size_t tap = 0; tap < taps.count;) tap += fetch_some(taps, tap);
    }

    [[nodiscard]] HWY_INLINE U word(std::size_t tap) const { return words_[0][tap]; }

    /// One channel's bits, sign-extended for a signed format.
    [[nodiscard]] HWY_INLINE I code(std::size_t tap, unsigned channel) const {
        const unsigned bits = channel_bits(format_, channel);
        const unsigned first = channel * format_.bits;
        const U top = hn::ShiftLeftSame(words_[first / 32][tap], static_cast<int>(32 - bits - first % 32));
        const int down = static_cast<int>(32 - bits);
        return is_signed(format_) ? hn::ShiftRightSame(as_i(top), down) : as_i(hn::ShiftRightSame(top, down));
    }

private:
    /// Fetches one tap, or two that lie side by side in every lane, and returns how many. Gathers are slow, so words
    /// that follow one another are copied a lane at a time and then transposed.
    HWY_INLINE std::size_t fetch_some(const Taps& taps, std::size_t tap) {
        const U offset = taps.offset[tap];
        const M border = offset == u(no_offset);
        if (aligned_ && hn::AllFalse(du, border)) {
            const U next = offset + u(format_.texel_bytes());
            const bool pair = word_count_ < 4 && tap + 1 < taps.count && hn::AllTrue(du, taps.offset[tap + 1] == next);
            auto& [w0, w1, w2, w3] = words_;
            if (word_count_ == 4) load_run(offset, w0[tap], w1[tap], w2[tap], w3[tap]);
            if (word_count_ == 2 && pair) load_run(offset, w0[tap], w1[tap], w0[tap + 1], w1[tap + 1]);
            if (word_count_ == 2 && !pair) load_run(offset, w0[tap], w1[tap]);
            if (word_count_ == 1 && pair) load_run(offset, w0[tap], w0[tap + 1]);
            if (word_count_ > 1 || pair) return pair ? 2 : 1;
        }
        for (std::size_t w = 0; w < word_count_; ++w) {
            words_[w][tap] = pick(border, u(border_[w]), gather_word(data_ + 4 * w, offset, aligned_));
        }
        return 1;
    }

    template <class... Words>
    HWY_INLINE void load_run(U offset, Words&... words) const {
        constexpr std::size_t count = sizeof...(Words);
        HWY_ALIGN std::array<std::uint32_t, width> offsets;
        HWY_ALIGN std::array<std::uint32_t, count * width> runs;
        hn::Store(offset, du, offsets.data());
#pragma GCC unroll 16
        for (std::size_t i = 0; i < width; ++i) std::memcpy(&runs[count * i], data_ + offsets[i], 4 * count);
        if constexpr (count == 2) {
            hn::LoadInterleaved2(du, runs.data(), words...);
        } else {
            hn::LoadInterleaved4(du, runs.data(), words...);
        }
    }

    const FormatInfo& format_;
    const std::byte* data_;
    std::array<std::uint32_t, 4> border_;
    std::size_t word_count_;
    bool aligned_;
    std::array<std::array<U, 16>, 4> words_;
};

/// k / 65535, correctly rounded for every k up to 65535, without a division.
HWY_INLINE U unorm16(I k) {
    const F value = hn::ConvertTo(df, k);
    return as_u(value * f(0x1p-16F) + value * f(0x1.0001p-32F));
}

HWY_INLINE U snorm(I k, std::int32_t top) {
    return as_u(hn::ConvertTo(df, hn::Max(k, s(-top))) / f(static_cast<float>(top)));
}

/// An unsigned code as 16 bits, by repeating it.
HWY_INLINE I widen(I code, unsigned bits) {
    if (bits == 10) return hn::ShiftLeft<6>(code) | hn::ShiftRight<4>(code);
    return code * s(static_cast<std::int32_t>(0xffff / low_mask(bits)));
}

HWY_INLINE bool is_srgb(const FormatInfo& format, unsigned channel) {
    return format.type == ChannelType::srgb && channel < 3;
}

HWY_INLINE F float_value(const FormatInfo& format, I code) {
    if (format.type == ChannelType::srgb) return hn::GatherIndex(df, srgb_table().value.data(), code);
    return format.bits == 16 ? half_to_float(as_u(code)) : as_f(code);
}

/// One channel of one tap, unfiltered.
HWY_INLINE U point_value(const TextureState& texture, I code, unsigned channel) {
    const FormatInfo& format = *texture.image->format;
    const unsigned bits = channel_bits(format, channel);
    if (texture.element != Element::f32) return as_u(code);
    if (format.type == ChannelType::sfloat || is_srgb(format, channel)) return as_u(float_value(format, code));
    if (format.type == ChannelType::snorm) return snorm(code, static_cast<std::int32_t>(low_mask(bits - 1)));
    return as_u(hn::ConvertTo(df, code) / f(static_cast<float>(low_mask(bits))));
}

/// A gather passes through the filter's data path, which shows in floats and in snorm8.
HWY_INLINE U gather_value(const TextureState& texture, I code, unsigned channel) {
    const FormatInfo& format = *texture.image->format;
    if (format.type == ChannelType::sfloat) {
        const F value = float_value(format, code);
        return pick(is_nan(value), u(~0U),
                    pick(as_i(magnitude(value)) < s(0x00800000), as_u(value) & u(sign_bit), as_u(value)));
    }
    if (format.type != ChannelType::snorm || format.bits != 8 || texture.element != Element::f32)
        return point_value(texture, code, channel);
    return snorm(code * s(258) + pick(code > s(63), s(1), pick(code < s(-64), s(-1), s(0))), 32767);
}

// Blend.

/// Two 8-bit channels a lane, each times the weight. No product, or sum of them, passes 16 bits.
HWY_INLINE U weigh_pair(U pair, I weight) {
#if HWY_TARGET == HWY_SCALAR
    return pair * as_u(weight);
#else
    const hn::Repartition<std::uint16_t, decltype(du)> halves;
    return as_u(hn::BitCast(halves, pair) * hn::BitCast(halves, weight | hn::ShiftLeft<16>(weight)));
#endif
}

HWY_INLINE void blend_unorm8(const Taps& taps, const Texels& texels, Result& result) {
    U even = u(0);
    U odd = u(0);
    for (std::size_t tap = 0; tap < taps.count; ++tap) {
        even = even + weigh_pair(texels.word(tap) & u(0x00ff00ff), taps.weight[tap]);
        odd = odd + weigh_pair(hn::ShiftRight<8>(texels.word(tap)) & u(0x00ff00ff), taps.weight[tap]);
    }
    const Result sums{even & u(0xffff), odd & u(0xffff), hn::ShiftRight<16>(even), hn::ShiftRight<16>(odd)};
    for (std::size_t c = 0; c < 4; ++c) result[c] = unorm16(as_i(sums[c] + hn::ShiftRight<8>(sums[c] + u(128))));
}

U blend_normalized(const FormatInfo& format, const Taps& taps, const Texels& texels, unsigned channel) {
    I sum = s(0);
    for (std::size_t tap = 0; tap < taps.count; ++tap) {
        const I code = texels.code(tap, channel);
        sum = sum + taps.weight[tap] * (is_signed(format) ? code : widen(code, channel_bits(format, channel)));
    }
    if (!is_signed(format)) return unorm16(hn::ShiftRight<8>(sum + s(128)));
    if (format.bits == 16) return snorm(hn::ShiftRight<8>(sum + s(128)), 32767);
    return snorm(sum + hn::ShiftRight<11>(hn::ShiftRight<4>(sum) * s(257) + s(1024)), 32767);
}

/// A float blend's taps after alignment, as lanes that can be widened to doubles, in which their sum is exact.
struct AlignedTaps {
    HWY_ALIGN std::array<std::array<float, width>, 16> value;
    HWY_ALIGN std::array<std::array<std::int32_t, width>, 16> weight;
    HWY_ALIGN std::array<float, width> largest;  ///< 2 to the largest exponent of all.
};

/// Cuts each tap toward zero, `kept` bits below the largest exponent in its footprint.
HWY_INLINE void align(const FormatInfo& format, const Taps& taps, const Texels& texels, unsigned channel,
                      std::size_t group, AlignedTaps& aligned) {
    const bool srgb = format.type == ChannelType::srgb;
    const std::int32_t kept =
        srgb ? 7 : (format.bits == 16 ? 14 : 27);  // NOLINT(readability-avoid-nested-conditional-operator)
    const auto exponent = [](F value) HWY_ATTR { return as_i(hn::ShiftRight<23>(magnitude(value))); };
    I largest = s(1);
    for (std::size_t first = 0; first < taps.count; first += group) {
        std::array<F, 4> values;
        I top = s(0);
        for (std::size_t k = 0; k < group; ++k) {
            const I code = texels.code(first + k, channel);
            const auto unused = taps.weight[first + k] == s(0);
            values[k] = pick(unused, f(-0.0F), flush(float_value(format, code)));
            top = hn::Max(top, exponent(srgb ? pick(unused, f(0), hn::GatherIndex(df, srgb_table().scale.data(), code))
                                             : values[k]));
        }
        for (std::size_t k = 0; k < group; ++k) {
            const I dropped = hn::Max(top - exponent(values[k]) + s(23 - kept), s(0));
            const U keep = pick(dropped > s(23), u(sign_bit), u(~0U) << as_u(dropped & s(31)));
            hn::Store(as_f(as_u(values[k]) & keep), df, aligned.value[first + k].data());
            hn::Store(taps.weight[first + k], di, aligned.weight[first + k].data());
        }
        largest = hn::Max(largest, top);
    }
    hn::Store(as_f(hn::ShiftLeft<23>(hn::Min(largest, s(254)))), df, aligned.largest.data());
}

U blend_float(const FormatInfo& format, const Taps& taps, const Texels& texels, unsigned channel, std::size_t group) {
    AlignedTaps aligned;
    align(format, taps, texels, channel, group, aligned);

    const hn::CappedTag<double, width> dd;
    const hn::RebindToUnsigned<decltype(dd)> dq;
    const hn::Rebind<float, decltype(dd)> narrow_f;
    const hn::Rebind<std::int32_t, decltype(dd)> narrow_i;
    const bool half = format.bits < 32;
    const std::uint64_t last_bit = 1ULL << (half ? 42 : 29);
    HWY_ALIGN std::array<float, width> result;
    for (std::size_t i = 0; i < width; i += hn::MaxLanes(dd)) {
        const auto step = hn::PromoteTo(dd, hn::Load(narrow_f, &aligned.largest[i])) * hn::Set(dd, 0x1p-28);
        auto sum = hn::Set(dd, -0.0);
        for (std::size_t first = 0; first < taps.count; first += group) {
            auto part = hn::Set(dd, -0.0);
            for (std::size_t tap = first; tap < first + group; ++tap) {
                part = part + hn::PromoteTo(dd, hn::Load(narrow_f, &aligned.value[tap][i])) *
                                  hn::PromoteTo(dd, hn::Load(narrow_i, &aligned.weight[tap][i]));
            }
            sum = sum + (taps.count > group ? hn::CopySign(hn::Floor(part / step), part) * step : part);
        }
        // Round with ties away from zero. A subnormal half is first lifted to where a normal one has its spacing.
        const auto size = hn::Abs(sum) * hn::Set(dd, 1.0 / 256);
        const auto lift = hn::IfThenElseZero(size < hn::Set(dd, 0x1p-14), hn::Set(dd, half ? 0x1p-14 : 0.0));
        const auto bits = (hn::BitCast(dq, size + lift) + hn::Set(dq, last_bit / 2)) & hn::Set(dq, 0 - last_bit);
        const auto rounded = hn::CopySign(hn::BitCast(dd, bits) - lift, sum);
        const auto finite = size < hn::Set(dd, 0x1p200);
        // The portable targets demote infinity to the largest float, so it is put back afterwards.
        hn::Store(hn::DemoteTo(narrow_f, hn::IfThenElseZero(finite, rounded)), narrow_f, &result[i]);
        if (hn::AllTrue(dd, finite)) continue;
        const auto sums = std::bit_cast<std::array<double, hn::MaxLanes(dd)>>(sum);
        for (std::size_t k = 0; k < sums.size(); ++k) {
            if (!std::isfinite(sums[k])) result[i + k] = static_cast<float>(sums[k]);
        }
    }
    const F value = hn::Load(df, result.data());
    return pick(is_nan(value), u(half ? 0x7fffe000 : nan_bits), as_u(flush(value)));
}

HWY_INLINE void resolve(const Op& op, const TextureState& texture, const Footprint& footprint, const Taps& taps,
                        const Texels& texels, Result& result) {
    const FormatInfo& format = *texture.image->format;
    if (op.fetch == Fetch::gather) {
        constexpr std::array<std::size_t, 4> order{2, 3, 1, 0};
        for (std::size_t k = 0; k < 4; ++k) {
            result[k] =
                op.choice < format.channels ? gather_value(texture, texels.code(order[k], op.choice), op.choice) : u(0);
        }
        return;
    }
    const bool packed = !footprint.single() && format.bits == 8 && !is_signed(format);
    if (packed) blend_unorm8(taps, texels, result);
    if (packed && format.type == ChannelType::unorm && format.channels == 4) return;
    for (unsigned c = 0; c < 4; ++c) {
        if (c >= format.channels || (op.wanted >> c & 1) == 0) {
            result[c] = u(0);
        } else if (footprint.single()) {
            result[c] = point_value(texture, texels.code(0, c), c);
        } else if (format.type == ChannelType::sfloat || is_srgb(format, c)) {
            result[c] = blend_float(format, taps, texels, c, footprint.group());
        } else if (!packed) {
            result[c] = blend_normalized(format, taps, texels, c);
        }
    }
}

HWY_NOINLINE void sample(const Op& op, Block& block, const TextureState& texture, bool merge) {
    const Footprint footprint(op, block, texture);
    Texels texels(texture, op.fetch == Fetch::integer);
    Taps taps;
    Result result;
    for (std::size_t lane = block.begin; lane < block.end; lane += width) {
        if (hn::AllFalse(du, running(block, lane))) continue;
        footprint.find(lane, taps);
        texels.fetch(taps);
        resolve(op, texture, footprint, taps, texels, result);
        for (std::size_t c = 0; c < 4; ++c) {
            std::uint32_t* to = block.out(op, c).lanes + lane;
            hn::Store(merge ? pick(running(block, lane), result[c], hn::Load(du, to)) : result[c], du, to);
        }
    }
}

void run_texture(const Op& op, Block& block) {
    for (std::size_t c = 0; c < 4; ++c) block.out(op, c).index_mask = varying;
    for_each_handle(op, block,
                    [&](std::size_t lane, bool alone) { sample(op, block, texture_for(op, block, lane), !alone); });
}

FetchStages stages_of(const Op& op, const Block& block, const TextureState& texture, std::size_t lane) {
    const AxisTaps none{s(0), s(0), s(0)};
    Stages stages{{{f(0), f(0), f(0)}, u(0)}, s(0), s(0), {none, none, none}};
    Taps taps;
    Footprint(op, block, texture).find(lane / width * width, taps, &stages);
    const auto own = [&](auto vector) HWY_ATTR {
        return std::bit_cast<std::array<hn::TFromV<decltype(vector)>, width>>(vector)[lane % width];
    };
    FetchStages result{.slice = own(stages.position.slice), .lod = own(stages.lod), .level = own(as_u(stages.level))};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        result.coordinate[axis] = own(stages.position.coordinate[axis]);
        result.axes[axis] = {own(stages.axes[axis].first), own(stages.axes[axis].second),
                             own(stages.axes[axis].fraction)};
    }
    for (std::size_t tap = 0; tap < taps.count; ++tap)
        result.taps.emplace_back(own(taps.offset[tap]), op.fetch == Fetch::integer ? 256 : own(taps.weight[tap]));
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
