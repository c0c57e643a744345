#include "conformance/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

namespace texelink::probes {
namespace {

std::int64_t floor_of(double value) { return static_cast<std::int64_t>(std::floor(value)); }
double unit(double like, int below) { return std::ldexp(1.0, std::ilogb(like) - below); }
double srgb_curve(std::int64_t code) {
    const double value = static_cast<double>(code) / 255;
    return code <= 10 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

double srgb_value(std::int64_t code) {
    const std::map<std::int64_t, double> measured{{5, 100}, {6, 120}, {7, 140}, {10, 200}, {15, 312}};
    const double step = unit(srgb_curve(code | 7), 7);
    return measured.contains(code) ? measured.at(code) / 65536 : std::round(srgb_curve(code) / step) * step;
}

/// -1 for the border.
std::int64_t addressed(std::int64_t index, std::int64_t size, AddressMode mode) {
    const std::int64_t folded = (index % (2 * size) + 2 * size) % (2 * size);
    if (mode == AddressMode::wrap) return folded % size;
    if (mode == AddressMode::mirror) return folded < size ? folded : 2 * size - 1 - folded;
    if (mode == AddressMode::border && (index < 0 || index >= size)) return -1;
    return std::clamp<std::int64_t>(index, 0, size - 1);
}

/// Turns a direction into a face, as a layer, and coordinates on it.
void project(Lookup& lookup) {
    const auto [x, y, z] = std::array{static_cast<float>(lookup.at[0]), static_cast<float>(lookup.at[1]),
                                      static_cast<float>(lookup.at[2])};
    const std::array<std::array<float, 3>, 6> faces{
        {{x, -z, -y}, {-x, z, -y}, {y, x, z}, {-y, x, -z}, {z, x, -y}, {-z, -x, -y}}};
    std::uint32_t best = 0;
    for (std::uint32_t face = 0; face < 6; ++face) {
        if (faces[face][0] >= faces[best][0]) best = face;
    }
    const auto [major, s, t] = faces[best];
    lookup.at = {(s / major + 1) / 2, (t / major + 1) / 2, 0};
    lookup.layer = 6 * lookup.layer + best;
}

}  // namespace

std::uint32_t half_bits(std::uint32_t single, bool toward_zero) {
    const double size = std::fabs(std::bit_cast<float>(single));
    const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
    const double steps = std::ldexp(size, 10 - exponent);
    return (single >> 31 << 15) + static_cast<std::uint32_t>((exponent + 14) * 1024 +
                                                             (toward_zero ? std::floor(steps) : std::nearbyint(steps)));
}

Oracle::Oracle(const HostImage& image, const Sampler& sampler)
    : image_(image),
      format_(format_info(image.desc().format)),
      form_(form_of(image.desc().shape)),
      sampler_(sampler),
      integers_(format_.is_integer() || sampler.read_element) {
    std::array<std::byte, 16> border{};
    encode_texel(format_, {sampler.border[0], sampler.border[1], sampler.border[2], sampler.border[3]}, border.data());
    border_ = codes_of(border.data());
    for (unsigned c = 0; integers_ && c < format_.channels; ++c)
        border_[c] = floor_of(sampler.border[format_.bgra && c % 2 == 0 ? 2 - c : c]);
    if (integers_) sampler_.filter = sampler_.mip_filter = Filter::point;
}

int Oracle::bits(unsigned channel) const {
    return format_.bits == 10 && channel == 3 ? 2 : static_cast<int>(format_.bits);
}

Oracle::Codes Oracle::codes_of(const std::byte* texel) const {
    Codes codes{};
    for (unsigned c = 0; c < format_.channels; ++c) {
        for (int bit = 0; bit < bits(c); ++bit) {
            const unsigned place = c * format_.bits + static_cast<unsigned>(bit);
            const bool negative =
                bit == bits(c) - 1 && (format_.type == ChannelType::snorm || format_.type == ChannelType::sint);
            codes[c] += (std::to_integer<std::int64_t>(texel[place / 8]) >> place % 8 & 1) * (negative ? -1 : 1) *
                        (std::int64_t{1} << bit);
        }
    }
    return codes;
}

Oracle::Codes Oracle::texel(std::uint32_t level, std::array<std::int64_t, 3> index) const {
    if (std::ranges::min(index) < 0) return border_;
    const Extent size = image_.desc().level_extent(level);
    const auto number = static_cast<std::size_t>((index[2] * size.height + index[1]) * size.width + index[0]);
    return codes_of(&image_.bytes()[image_.desc().level_offset(level) + number * format_.texel_bytes()]);
}

std::vector<Oracle::Footprint> Oracle::footprints(Lookup lookup, std::uint32_t level, std::int64_t share,
                                                  bool linear) const {
    lookup.layer = std::min(lookup.layer, image_.desc().layers - 1);
    if (form_.cube) project(lookup);
    if (form_.shape == Shape::d1) {
        lookup.at[1] = 0;
        lookup.offset[1] = lookup.offset[0] < 0 ? -1 : 0;
    }
    const Extent extent = image_.desc().level_extent(level);
    const std::array<std::int64_t, 3> size{extent.width, extent.height, extent.depth};
    std::array<std::array<std::int64_t, 2>, 3> index{{{0, 0}, {0, 0}, {lookup.layer, lookup.layer}}};
    std::array<std::int64_t, 3> part{};
    for (std::size_t axis = 0; axis < (form_.shape == Shape::d1 ? 2 : form_.axes); ++axis) {
        const AddressMode mode =
            form_.cube && !linear && image_.desc().levels == 1 ? AddressMode::clamp : sampler_.address[axis];
        const auto n = static_cast<double>(size[axis]);
        double x =
            (sampler_.normalized || form_.cube ? std::floor(lookup.at[axis] * 0x1p21) / 0x1p21 * n : lookup.at[axis]) +
            lookup.offset[axis];
        if (linear && mode == AddressMode::clamp && share >= 0) x = std::clamp(x, 0.5, n - 0.5);
        const std::int64_t q = linear ? floor_of(256 * (x - 0.5) + 0.5) : 256 * floor_of(x);
        index[axis] = {addressed(q >> 8, size[axis], mode), addressed((q >> 8) + 1, size[axis], mode)};
        part[axis] = q & 255;
    }
    if (!linear) return {{{texel(level, {index[0][0], index[1][0], index[2][0]}), share}}};

    std::vector<Footprint> slices;
    const std::int64_t far = (share * part[2] + 127) >> 8;
    for (std::size_t k = 0; k < (form_.axes == 3 ? 2U : 1U); ++k) {
        const std::int64_t whole = k == 0 ? share - far : far;
        const std::int64_t right = (whole * part[0] + 128) >> 8;
        const std::int64_t w11 = (right * part[1] + 128) >> 8;
        const std::int64_t w01 = ((whole - right) * part[1] + 127) >> 8;
        const auto at = [&](std::size_t i, std::size_t j) {
            return texel(level, {index[0][i], index[1][j], index[2][k]});
        };
        slices.push_back({{at(0, 1), w01}, {at(1, 1), w11}, {at(1, 0), right - w11}, {at(0, 0), whole - right - w01}});
    }
    return slices;
}

double Oracle::float_value(std::int64_t code) const {
    if (format_.type == ChannelType::srgb) return srgb_value(code);
    if (format_.bits == 32) return std::bit_cast<float>(static_cast<std::uint32_t>(code));
    const int exponent = static_cast<int>(code >> 10 & 31);
    return (code >= 0x8000 ? -1 : 1) *
           std::ldexp(static_cast<double>((code & 1023) + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
}

std::uint32_t Oracle::point(std::int64_t code, unsigned channel) const {
    if (integers_ || channel >= format_.channels) return static_cast<std::uint32_t>(code);
    if (format_.type == ChannelType::sfloat || (format_.type == ChannelType::srgb && channel < 3))
        return word(static_cast<float>(float_value(code)));
    const double top = std::ldexp(1.0, bits(channel) - (format_.type == ChannelType::snorm ? 1 : 0)) - 1;
    return word(static_cast<float>(std::max(static_cast<double>(code) / top, -1.0)));
}

float Oracle::blend_floats(const std::vector<Footprint>& taps, unsigned channel) const {
    const bool srgb = format_.type == ChannelType::srgb;
    const auto largest_in = [&](const Footprint& footprint) {
        double largest = 0x1p-126;
        for (const auto& [codes, weight] : footprint) {
            if (weight != 0)
                largest =
                    std::max(largest, srgb ? srgb_curve(codes[channel] | 7) : std::fabs(float_value(codes[channel])));
        }
        return largest;
    };
    double overall = 0;
    for (const Footprint& footprint : taps) overall = std::max(overall, largest_in(footprint));
    double sum = 0;
    for (const Footprint& footprint : taps) {
        const double step =
            unit(largest_in(footprint), std::map<std::uint32_t, int>{{8, 7}, {16, 14}, {32, 27}}[format_.bits]);
        double part = 0;
        for (const auto& [codes, weight] : footprint)
            part += static_cast<double>(weight) * std::trunc(float_value(codes[channel]) / step) * step;
        sum += taps.size() > 1 ? std::floor(part / unit(overall, 28)) * unit(overall, 28) : part;
    }
    if (sum == 0) return 0;
    const double step = format_.bits == 32 ? unit(sum / 256, 23) : std::max(unit(sum / 256, 10), 0x1p-24);
    return static_cast<float>(std::round(sum / 256 / step) * step);
}

float Oracle::blend_codes(const std::vector<Footprint>& taps, unsigned channel) const {
    std::int64_t sum = 0;
    for (const Footprint& footprint : taps) {
        for (const auto& [codes, weight] : footprint) {
            const std::int64_t code = codes[channel];
            const std::int64_t repeated = channel == 3 ? code * 0x5555 : code << 6 | code >> 4;
            sum += weight * (format_.bits == 10 ? repeated : code);
        }
    }
    if (format_.type != ChannelType::snorm)
        return static_cast<float>(((format_.bits == 8 ? 257 : 1) * sum + 128) >> 8) / 65535;
    const std::int64_t k = format_.bits == 8 ? sum + ((257 * (sum >> 4) + 1024) >> 11) : (sum + 128) >> 8;
    return static_cast<float>(std::max<std::int64_t>(k, -32767)) / 32767;
}

Results Oracle::sample(const Lookup& lookup) const {
    const auto steps = [](double level) { return static_cast<std::int64_t>(256 * level); };
    const std::int64_t last = sampler_.normalized ? 256 * (image_.desc().levels - 1) : 0;
    const std::int64_t wanted = lookup.level ? steps(*lookup.level) + steps(sampler_.bias) : 0;
    const std::int64_t lod =
        std::clamp<std::int64_t>(std::clamp(wanted, steps(sampler_.min_lod), steps(sampler_.max_lod)), 0, last);
    const bool linear = sampler_.filter == Filter::linear;
    const bool between = sampler_.mip_filter == Filter::linear && last > 0 && (lookup.level || lod % 256 != 0);

    std::vector<Footprint> taps = footprints(lookup, static_cast<std::uint32_t>((between ? lod : lod + 128) / 256),
                                             between ? 256 - lod % 256 : 256, linear);
    if (between && lod % 256 != 0)
        std::ranges::copy(footprints(lookup, static_cast<std::uint32_t>(lod / 256 + 1), lod % 256, linear),
                          std::back_inserter(taps));
    Results results{};
    for (unsigned c = 0; c < format_.channels; ++c) {
        const bool floats = format_.type == ChannelType::sfloat || (format_.type == ChannelType::srgb && c < 3);
        if (linear || between) {
            results[c] = word(floats ? blend_floats(taps, c) : blend_codes(taps, c));
        } else {
            results[c] = point(taps[0][0].codes[c], c);
        }
    }
    return results;
}

Results Oracle::fetch(const Lookup& lookup) const {
    const auto level = static_cast<std::uint32_t>(lookup.level.value_or(0));
    const Extent extent = image_.desc().level_extent(level);
    std::array<std::int64_t, 3> index{0, 0, std::min(lookup.layer, image_.desc().layers - 1)};
    for (std::size_t axis = 0; axis < form_.axes; ++axis) {
        index[axis] = floor_of(lookup.at[axis]) + lookup.offset[axis];
        if (index[axis] < 0 || index[axis] >= std::array{extent.width, extent.height, extent.depth}[axis]) return {};
    }
    if (form_.shape == Shape::d1 && lookup.offset[0] < 0) return {};
    const Codes codes = texel(level, index);
    return {point(codes[0], 0), point(codes[1], 1), point(codes[2], 2), point(codes[3], 3)};
}

Results Oracle::gather(const Lookup& lookup, unsigned channel) const {
    const Footprint taps = footprints(lookup, 0, -1, true)[0];  // A negative share leaves the position unlimited.
    Results results{};
    for (std::size_t k = 0; k < 4; ++k) {
        const std::int64_t code = taps[k].codes[channel];
        results[k] = point(code, channel);
        if (format_.type != ChannelType::snorm || format_.bits != 8 || integers_) continue;
        const std::int64_t size =
            std::min<std::int64_t>(258 * std::abs(code) + (code >= 64 || code <= -65 ? 1 : 0), 32767);
        results[k] = word(static_cast<float>(code < 0 ? -size : size) / 32767);
    }
    return results;
}

}  // namespace texelink::probes
