// A change of format, with an account of what does not fit.

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/format_pair.hpp"
#include "base/texel_codes.hpp"
#include "io/codecs.hpp"

namespace texelink::io {
namespace {

bool is_float(const FormatInfo& format) { return format.type == ChannelType::sfloat; }

/// How `format` is read or written beside `other`. Between normalized and integer formats the codes are the values.
FormatInfo understood(const FormatInfo& format, const FormatInfo& other) {
    FormatInfo result = beside(format, other);
    if (other.is_integer() && !is_float(format))
        result.type = is_signed(format) ? ChannelType::sint : ChannelType::uint;
    return result;
}

/// What `value` becomes in each channel.
Texel stored_as(const FormatInfo& format, double value) {
    std::array<std::byte, 16> bytes{};
    encode_texel(format, {value, value, value, value}, bytes.data());
    return decode_texel(format, bytes.data());
}

/// The values that a format holds, or holds after ordinary rounding.
struct Range {
    explicit Range(const FormatInfo& format) : low(stored_as(format, -HUGE_VAL)), high(stored_as(format, HUGE_VAL)) {
        // From here on a half rounds to infinity.
        const double largest_half = std::nextafter(65520.0, 0.0);
        for (unsigned c = 0; c < format.channels; ++c) {
            if (!is_float(format)) {
                const double half_step = (high[c] - low[c]) / (std::exp2(channel_bits(format, c)) - 1) / 2;
                low[c] -= half_step;
                high[c] += half_step;
            } else if (format.bits == 16) {
                low[c] = -largest_half;
                high[c] = largest_half;
            }
        }
    }

    Texel low;
    Texel high;
};

/// Counts the texels that lose something, by cause.
class Losses {
public:
    Losses(const FormatInfo& from, const FormatInfo& to) : from_(from), to_(to), range_(to) {}

    void count_values(const Texel& texel) {
        bool outside = false;
        bool nan = false;
        for (unsigned c = 0; c < to_.channels; ++c) {
            if (is_float(to_) && !std::isfinite(texel[c])) continue;
            outside = outside || texel[c] < range_.low[c] || texel[c] > range_.high[c];
            nan = nan || std::isnan(texel[c]);
        }
        if (outside) ++outside_;
        if (nan) ++nan_;
    }

    /// One channel stands for grey, and two for no blue. Neither stands for any alpha but `opaque`.
    void count_channels(const Texel& texel, double opaque) {
        const auto is_red = [&](double value) {
            return value == texel[0] || (std::isnan(value) && std::isnan(texel[0]));
        };
        bool colour_kept = is_red(texel[1]) && is_red(texel[2]);
        if (from_.channels == 2) colour_kept = texel[1] == 0;
        if (to_.channels == 2) colour_kept = texel[2] == 0;
        const bool alpha_kept = from_.channels < 4 || texel[3] == opaque;
        if (!colour_kept || !alpha_kept) ++dropped_;
    }

    /// An integer may be a label, so that its neighbour is no approximation of it.
    void count_integers(const Texel& texel, const Texel& stored) {
        for (unsigned c = 0; c < to_.channels; ++c) {
            if (stored[c] == texel[c] || std::isinf(stored[c])) continue;
            ++inexact_;
            break;
        }
    }

    void add_to(std::string& loss) const {
        const auto add = [&](std::size_t count, const std::string& what) {
            if (count > 0) add_loss(loss, fmt::format("{} texels {}", count, what));
        };
        add(outside_, fmt::format("lie outside the range of {} and were {}", to_.name,
                                  is_float(to_) ? "lost to overflow" : "clamped"));
        add(nan_, fmt::format("hold NaN, which became 0 in {}", to_.name));
        add(dropped_, fmt::format("have values in the channels that {} lacks", to_.name));
        add(inexact_, fmt::format("hold integers that were rounded to the floats of {}", to_.name));
    }

private:
    FormatInfo from_;
    FormatInfo to_;
    Range range_;
    std::size_t outside_ = 0;
    std::size_t nan_ = 0;
    std::size_t dropped_ = 0;
    std::size_t inexact_ = 0;
};

bool same_codes(const FormatInfo& a, const FormatInfo& b) {
    return a.channels == b.channels && a.bits == b.bits && a.type == b.type && a.bgra == b.bgra;
}

/// The alpha that stands for opaque in `format`, when it is read or written as `as`.
double opaque_alpha(const FormatInfo& format, const FormatInfo& as) {
    if (format.is_integer() || !as.is_integer()) return 1;
    return stored_as(as, HUGE_VAL)[as.channels - 1];
}

}  // namespace

HostImage with_format(const HostImage& image, VkFormat format, std::string& loss) {
    if (format == image.desc().format) return image;
    const FormatInfo& given = format_info(image.desc().format);
    const FormatInfo& wanted = format_info(format);
    const FormatInfo from = understood(given, wanted);
    const FormatInfo to = understood(wanted, given);
    const ImageDesc desc = ImageLayout{.format = format}.applied_to(image.desc());
    if (same_codes(from, to) && !image.alpha_is_filler()) return {desc, image.bytes()};

    const double opaque_before = opaque_alpha(given, from);
    // Normalized codes keep their opaque alpha as integers, as far as it fits.
    const double opaque_after =
        wanted.is_integer() ? std::min(opaque_before, stored_as(to, HUGE_VAL)[3]) : opaque_alpha(wanted, to);
    const bool lacks_alpha = given.channels < 4 || image.alpha_is_filler();

    HostImage result(desc);
    result.set_alpha_is_filler(lacks_alpha && given.is_integer() && wanted.is_integer() && wanted.channels == 4);
    Losses losses(from, to);
    const std::span<const std::byte> source = image.bytes();
    const std::span<std::byte> target = result.bytes();
    for (std::size_t i = 0; i < source.size() / from.texel_bytes(); ++i) {
        std::byte* place = &target[i * to.texel_bytes()];
        Texel texel = decode_beside(from, to, &source[i * from.texel_bytes()]);
        if (to.channels < from.channels) losses.count_channels(texel, opaque_before);
        if (lacks_alpha && texel[3] == 1) texel[3] = opaque_after;
        losses.count_values(texel);
        encode_texel(to, texel, place);
        if (given.is_integer() && is_float(to)) losses.count_integers(texel, decode_texel(to, place));
    }
    losses.add_to(loss);
    return result;
}

void report_loss(const std::string& loss, std::string* place, std::string_view parameter) {
    if (place != nullptr) {
        *place = loss;
    } else if (!loss.empty()) {
        fail(ErrorCode::invalid_argument, "values would be lost ({}); to accept that, pass {}", loss, parameter);
    }
}

}  // namespace texelink::io
