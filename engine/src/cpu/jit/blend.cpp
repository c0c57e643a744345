// The last stage of the texture unit as a graph. It gives up on a blend of floats that are infinite, NaN or tiny.

#include <algorithm>

#include "base/bits.hpp"
#include "base/texel_codes.hpp"
#include "cpu/jit/footprint.hpp"
#include "cpu/texture/texture_rules.hpp"

namespace texelink::cpu::jit {
namespace {

constexpr std::uint32_t one_bits = 0x3f800000;

Value multiply_halves(Value a, Value b) { return make(Step::mul_halves, {a, b}); }

/// k / 65535, correctly rounded.
Value unorm16(Value k) {
    const Value value = to_float(k);
    return bounded(f_fma(value, 0x1p-16F, f_mul(value, 0x1.0001p-32F)), one_bits);
}

Value snorm(Value k, std::int32_t top) { return f_div(to_float(max_s(k, -top)), static_cast<float>(top)); }

/// One channel of a format.
class Channel {
public:
    Channel(const SiteView& site, unsigned index)
        : bits(channel_bits(*site.form().format, index)),
          first(index * site.form().format->bits),
          type(site.form().format->type == ChannelType::srgb && index == 3 ? ChannelType::unorm
                                                                           : site.form().format->type),
          has_sign(is_signed(*site.form().format)),
          site_(site) {}

    unsigned bits;
    unsigned first;  ///< Its lowest bit in the texel.
    ChannelType type;
    bool has_sign;

    [[nodiscard]] bool is_float() const { return type == ChannelType::sfloat || type == ChannelType::srgb; }

    /// Its bits, sign-extended for a signed format.
    [[nodiscard]] Value code(const Tap& tap) const {
        const Value word = tap.texel[first / 32];
        if (has_sign) return shr_s(word << (32 - bits - first % 32), 32 - bits);
        return word >> first % 32 & static_cast<std::uint32_t>(low_mask(bits));
    }

    /// An unsigned code as 16 bits, by repeating it.
    [[nodiscard]] Value widened(Value code) const {
        if (bits == 10) return code << 6 | code >> 4;
        return bits == 16 ? code : multiply_halves(code, static_cast<std::uint32_t>(0xffff / low_mask(bits)));
    }

    [[nodiscard]] Value as_float(Value code) const {
        if (type == ChannelType::srgb) return from_srgb_table(code, offsetof(SrgbTable, value));
        return bits == 16 ? make(Step::from_half, {code}) : code;
    }

    [[nodiscard]] Value from_srgb_table(Value code, std::uint32_t column) const {
        return read(site_.window(code << 2, 4 * 255, 4, offsetof(Site, srgb)), column)[0];
    }

private:
    const SiteView& site_;
};

/// One tap, unfiltered. A gather passes through the filter's data path, which shows in floats and in snorm8.
Value read_tap(const Channel& channel, const Tap& tap, bool gathered, bool integers) {
    const Value code = channel.code(tap);
    if (gathered && channel.type == ChannelType::sfloat) {
        const Value value = channel.as_float(code);
        return (channel.bits == 16 ? value : flush(value)) | is_nan(value);
    }
    if (integers) return code;
    if (channel.is_float()) {
        const Value value = channel.as_float(code);
        // The CPU's conversion would change a signalling NaN.
        if (channel.bits == 16) value.graph()->require_none(is_nan(value));
        return value;
    }
    if (gathered && channel.has_sign && channel.bits == 8)
        return snorm(code * 258 - less_s(63, code) + less_s(code, -64), 32767);
    if (channel.has_sign) return snorm(code, static_cast<std::int32_t>(low_mask(channel.bits - 1)));
    return channel.bits == 10 ? f_div(to_float(code), 1023.0F) : unorm16(channel.widened(code));
}

/// Works on a channel and the next but one at once, if both are wanted. No sum passes 16 bits.
Value blend_unorm8(const std::vector<Tap>& taps, unsigned channel, bool with_partner) {
    const unsigned shift = 8 * (with_partner ? channel % 2 : channel);
    const std::uint32_t ones = with_partner ? 0x00010001 : 1;
    Value sums = 0;
    for (const Tap& tap : taps) {
        const Value weight = with_partner ? tap.weight | tap.weight << 16 : tap.weight;
        sums = sums + multiply_halves(tap.texel[0] >> shift & 0xff * ones, weight);
    }
    sums = sums + ((sums + 0x80 * ones) >> 8 & 0xff * ones);
    if (!with_partner) return unorm16(sums);
    return unorm16(channel < 2 ? sums & 0xffff : sums >> 16);
}

Value blend_normalized(const Channel& channel, const std::vector<Tap>& taps) {
    Value sum = 0;
    for (const Tap& tap : taps)
        sum = sum + tap.weight * (channel.has_sign ? channel.code(tap) : channel.widened(channel.code(tap)));
    const bool snorm8 = channel.has_sign && channel.bits == 8;
    sum = snorm8 ? sum + shr_s(shr_s(sum, 4) * 257 + 1024, 11) : shr_s(sum + 128, 8);
    return channel.has_sign ? snorm(sum, 32767) : unorm16(sum);
}

/// The weighted sum of one footprint's floats. It is exact, as (upper * 2^14 + lower) * unit.
struct FloatSum {
    std::optional<Value> upper;
    Value lower;
    Value unit;
    Value largest;  ///< 2 to the largest exponent.
    Value signs;    ///< Has the sign bit if every tap has.
};

/// Cuts each tap toward zero, some bits below the largest exponent in its footprint.
FloatSum sum_footprint(const Channel& channel, std::span<const Tap> taps) {
    constexpr float least_largest = 0x1p-60F;
    const bool srgb = channel.type == ChannelType::srgb;
    const std::uint32_t kept_of_float = channel.bits == 16 ? 14 : 27;
    const std::uint32_t kept = srgb ? 7 : kept_of_float;

    std::vector<Value> values;
    Value top = 0;
    Value signs = srgb ? 0 : all_bits;
    for (const Tap& tap : taps) {
        const Value unused = equal(tap.weight, 0);
        const Value code = channel.code(tap);
        values.push_back(srgb ? channel.as_float(code) : select(unused, -0.0F, channel.as_float(code)));
        top = max_u(top, srgb ? ~unused & code : magnitude(values.back()));
        signs = signs & values.back();
    }
    Graph& graph = *top.graph();
    if (srgb) {
        // The scale rises with the code.
        top = channel.from_srgb_table(top, offsetof(SrgbTable, scale));
    } else {
        const Value tiny = channel.bits == 32 ? less_s(top, least_largest) & top & infinity_bits : 0;
        graph.require_none(tiny | less_s(infinity_bits - 1, top));
    }

    FloatSum sum{.largest = max_u(top & infinity_bits, least_largest), .signs = signs};
    const Value scale = ((254 + kept) << 23) - sum.largest;
    sum.unit = sum.largest - (kept << 23);
    const auto accumulate = [](std::optional<Value>& total, Value value, Value weight) {
        total = total ? f_fma(value, weight, *total) : f_mul(value, weight);
    };
    std::optional<Value> lower;
    for (std::size_t i = 0; i < taps.size(); ++i) {
        const Value weight = to_float(taps[i].weight);
        Value whole = f_round(f_mul(values[i], scale), Toward::zero);
        if (channel.bits == 32) {
            const Value upper = f_round(f_mul(whole, 0x1p-14F), Toward::zero);
            accumulate(sum.upper, upper, weight);
            whole = f_fma(upper, -0x1p14F, whole);
        }
        accumulate(lower, whole, weight);
    }
    sum.lower = *lower;
    return sum;
}

/// To the precision of a half, with ties away from zero. A subnormal half is first lifted to where a normal one has its
/// spacing.
Value rounded_to_half(Value value) {
    const Value size = magnitude(value);
    const Value lift = less_s(size, 0x1p-14F) & 0x1p-14F;
    return f_sub((f_add(size, lift) + 0x1000) & ~0x1fffU, lift) | (value & sign_bit);
}

/// The sum of one footprint, rounded with ties away from zero.
Value finish_one(const FloatSum& sum) {
    const Value unit = sum.unit - (8U << 23);
    if (!sum.upper) return rounded_to_half(f_mul(sum.lower, unit));
    const Value nearest = f_fma(*sum.upper, 0x1p14F, sum.lower);
    const Value error = f_add(f_fma(*sum.upper, 0x1p14F, nearest ^ sign_bit), sum.lower);
    // Only after a tie does a little more than the error reach the float on the other side.
    return f_mul(max_u(nearest, f_fma(error, 0x1.0001p0F, nearest)), unit);
}

/// Several footprints are each cut to 28 bits below the largest exponent of all. That takes doubles.
Value finish_several(const std::vector<FloatSum>& sums) {
    Graph& graph = *sums[0].lower.graph();
    const auto constant = [&](double value) { return double_constant(graph, value); };
    Value largest = 0;
    for (const FloatSum& sum : sums) largest = max_u(largest, sum.largest);
    const Value step = largest - (28U << 23);
    const Value per_step = (282U << 23) - largest;
    const std::uint64_t kept_bits = ~low_mask(sums[0].upper ? 29 : 0);

    Pairs halves;
    for (std::size_t half = 0; half < 2; ++half) {
        const auto wide = [&](Value value) { return make(Step::widen, {to_pairs(value, value)[half]}); };
        Value total = constant(0);
        for (const FloatSum& sum : sums) {
            Value part = wide(sum.lower);
            if (sum.upper) part = make(Step::d_fma, {wide(*sum.upper), constant(0x1p14), part});
            part = make(Step::d_mul, {part, make(Step::d_mul, {wide(sum.unit), wide(per_step)})});
            total = make(Step::d_add, {total, d_round(part, Toward::down)});
        }
        // A float is rounded here. A half is cut to a float, which leaves its own rounding as it would be.
        const Value tie = pair_constant(graph, (0 - kept_bits) / 2);
        halves[half] = make(Step::narrow, {make(Step::add_pairs, {total, tie}) & pair_constant(graph, ~low_mask(29))});
    }
    const Value result = f_mul(to_words(halves)[0], step - (8U << 23));
    return sums[0].upper ? result : rounded_to_half(result);
}

Value blend_floats(const Channel& channel, std::span<const Tap> taps, std::size_t group) {
    std::vector<FloatSum> sums;
    Value signs = sign_bit;
    for (std::size_t first = 0; first < taps.size(); first += group) {
        sums.push_back(sum_footprint(channel, taps.subspan(first, group)));
        signs = signs & sums.back().signs;
    }
    const Value result = sums.size() == 1 ? finish_one(sums[0]) : finish_several(sums);
    return result | signs;
}

}  // namespace

Results translate_fetch(const Op& op, std::span<const Value> in, const SiteView& site, bool hopeful) {
    const Form& form = site.form();
    const bool gathers = op.fetch == Fetch::gather;
    const auto made = [&](unsigned c) {
        return (op.wanted >> c & 1) != 0 && (gathers ? op.channel : c) < form.format->channels;
    };
    const std::vector<Tap> taps = fetch_taps(op, in, site, hopeful);
    Results results{};
    for (unsigned c = 0; c < 4; ++c) {
        if (!made(c)) continue;
        const Channel channel(site, gathers ? op.channel : c);
        // Counter-clockwise from (i, j+1).
        constexpr std::array gathered_taps{2U, 3U, 1U, 0U};
        if (gathers || taps.size() == 1) {
            results[c] = read_tap(channel, taps[gathers ? gathered_taps[c] : 0], gathers, form.integers);
        } else if (form.format->bits == 8 && form.format->type == ChannelType::unorm) {
            results[c] = blend_unorm8(taps, c, made(c ^ 2));
        } else if (channel.is_float()) {
            results[c] = blend_floats(channel, taps, form.linear ? 4 : 1);
        } else {
            results[c] = blend_normalized(channel, taps);
        }
    }
    return results;
}

}  // namespace texelink::cpu::jit
