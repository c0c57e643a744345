#include "gallery/narrow-formats/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace texelink::gallery {
namespace {

template <class T>
std::array<T, 4> texel_of(const HostImage& image, int x, int y) {
    std::array<T, 4> texel{};
    const auto index = static_cast<std::size_t>(y) * image.desc().extent.width + static_cast<std::size_t>(x);
    std::memcpy(texel.data(), &image.bytes()[index * sizeof texel], sizeof texel);
    return texel;
}

/// A small picture may cut its tiles short.
template <class Visit>
void for_each_pixel(Tile tile, Extent size, Visit visit) {
    for (int y = tile.y; y < std::min(tile.y + tile.height, static_cast<int>(size.height)); ++y) {
        for (int x = tile.x; x < std::min(tile.x + tile.width, static_cast<int>(size.width)); ++x) visit(x, y);
    }
}

std::string binary(unsigned value, int digits) {
    return digits == 0 ? "" : fmt::format("{:0{}b}", value & ((1U << digits) - 1), digits);
}

}  // namespace

QuantizeFigures Conversion::figures(Tile tile) const {
    QuantizeFigures sum;
    for_each_pixel(tile, codes.desc().extent, [&](int x, int y) {
        const unsigned events = texel_of<std::uint16_t>(codes, x, y)[3] >> 8;
        const auto before = texel_of<float>(*original, x, y);
        const auto after = texel_of<float>(decoded, x, y);
        for (std::size_t c = 0; c < 3; ++c)
            sum.add(before[c], after[c], static_cast<Quantized::Event>(events >> 2 * c & 3));
    });
    return sum;
}

Plot Conversion::code_histogram(Tile tile, narrow::Format format) const {
    const int bits = narrow::info(format).bits();
    const int dropped = std::max(bits - 8, 0);
    Plot plot{fmt::format("Codes 0 to {:X}, by log count", (1U << bits) - 1),
              std::vector<float>(std::size_t{1} << (bits - dropped)), true};
    for_each_pixel(tile, codes.desc().extent, [&](int x, int y) {
        const auto texel = texel_of<std::uint16_t>(codes, x, y);
        for (std::size_t c = 0; c < 3; ++c)
            ++plot.values[static_cast<std::size_t>(texel[c] >> dropped) % plot.values.size()];
    });
    const float top = std::log1p(std::max(std::ranges::max(plot.values), 1.0F));
    for (float& count : plot.values) count = std::log1p(count) / top;
    return plot;
}

std::vector<BitFields> Conversion::bits(std::uint32_t x, std::uint32_t y) const {
    if (x >= codes.desc().extent.width || y >= codes.desc().extent.height) return {};
    const Texel code = codes.get({x, y});
    const int format = static_cast<int>(code[3]) % 256 - 1;
    std::vector<BitFields> rows;
    for (std::size_t c = 0; c < 3 && format >= 0; ++c) {
        const narrow::Info info = narrow::info(static_cast<narrow::Format>(format));
        const auto bits = static_cast<unsigned>(code[c]);
        rows.push_back(
            {binary(bits >> (info.bits() - 1), info.is_signed ? 1 : 0),
             binary(bits >> info.mantissa_bits, info.exponent_bits), binary(bits, info.mantissa_bits),
             fmt::format("{} {:.4g} to {:.4g}", "RGB"[c], original->get({x, y})[c], decoded.get({x, y})[c])});
    }
    return rows;
}

Plot transfer_curve(Quantizer quantizer) {
    quantizer.blocking = Blocking::none;
    const auto exponent = [&](unsigned code) {
        return std::clamp(std::log2(quantizer.decode(code, 0)), -120.0F, 120.0F);
    };
    const float low = std::floor(exponent(1)) - 2;
    const float high = std::ceil(exponent(narrow::info(quantizer.format).largest)) + 2;
    Plot plot{fmt::format("Transfer curve, 2^{} to 2^{}", low, high), std::vector<float>(280)};
    for (unsigned i = 0; i < plot.values.size(); ++i) {
        const float result = quantizer.apply(std::exp2(std::lerp(low, high, static_cast<float>(i) / 279)), i, 0).value;
        plot.values[i] = std::isnan(result) ? 1 : std::clamp((std::log2(result) - low) / (high - low), 0.0F, 1.0F);
    }
    return plot;
}

}  // namespace texelink::gallery
