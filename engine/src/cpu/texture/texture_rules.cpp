#include "cpu/texture/texture_rules.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bits.hpp"
#include "base/minifloat.hpp"
#include "base/shapes.hpp"

namespace texelink::cpu {
namespace {

std::uint32_t normalized_border(float value, unsigned bits, bool is_signed) {
    const unsigned digits = is_signed ? bits - 1 : bits;
    const double limited = std::clamp(static_cast<double>(value), is_signed ? -1.0 : 0.0, 1.0);
    const auto steps = static_cast<std::uint64_t>(std::ldexp(std::fabs(limited), static_cast<int>(digits + 4)));
    const std::uint64_t code = (steps * low_mask(digits) + low_mask(digits + 3)) >> (digits + 4);
    return static_cast<std::uint32_t>((limited < 0 ? 0 - code : code) & low_mask(bits));
}

/// The axis and sign of a face's major, s and t directions.
struct FaceAxes {
    std::array<std::size_t, 3> axis;
    std::array<int, 3> sign;
};

constexpr std::array<FaceAxes, 6> faces{{
    {.axis = {0, 2, 1}, .sign = {1, -1, -1}},   // +x
    {.axis = {0, 2, 1}, .sign = {-1, 1, -1}},   // -x
    {.axis = {1, 0, 2}, .sign = {1, 1, 1}},     // +y
    {.axis = {1, 0, 2}, .sign = {-1, 1, -1}},   // -y
    {.axis = {2, 0, 1}, .sign = {1, 1, -1}},    // +z
    {.axis = {2, 0, 1}, .sign = {-1, -1, -1}},  // -z
}};

std::size_t face_of(const std::array<std::int32_t, 3>& direction) {
    std::size_t axis = 2;
    for (const std::size_t other : {1U, 0U}) {
        if (std::abs(direction[other]) > std::abs(direction[axis])) axis = other;
    }
    return 2 * axis + (direction[axis] < 0 ? 1 : 0);
}

/// The texel on the next face for one that lies just past one edge of its own, on faces of 4x4.
std::int32_t across_edge(std::size_t own_face, std::int32_t i, std::int32_t j) {
    // Texel centres in half-texel units. Folding over the edge puts the texel on the next face's first row.
    constexpr std::int32_t size = 4;
    const FaceAxes& from = faces[own_face];
    const std::array<std::int32_t, 3> local{size - 1, std::clamp(2 * i + 1 - size, -size, size),
                                            std::clamp(2 * j + 1 - size, -size, size)};
    std::array<std::int32_t, 3> direction{};
    for (std::size_t k = 0; k < 3; ++k) direction[from.axis[k]] = from.sign[k] * local[k];
    const std::size_t face = face_of(direction);
    const auto index = [&](std::size_t k) {
        return (faces[face].sign[k] * direction[faces[face].axis[k]] + size - 1) / 2;
    };
    return 16 * static_cast<std::int32_t>(face) + 4 * index(2) + index(1);
}

}  // namespace

Codes border_codes(const FormatInfo& format, const Sampler& hardware) {
    Codes codes{};
    for (unsigned c = 0; c < format.channels; ++c) {
        const float value = hardware.border[c];
        const unsigned bits = channel_bits(format, c);
        if (hardware.read_element || bits == 32) {
            codes[c] = std::bit_cast<std::uint32_t>(value) & static_cast<std::uint32_t>(low_mask(bits));
        } else if (format.type == ChannelType::sfloat) {
            codes[c] = encode_float(value, f16_layout, Rounding::zero);
        } else if (format.type == ChannelType::srgb && c < 3) {
            codes[c] = static_cast<std::uint32_t>(255 * linear_to_srgb(std::clamp(value, 0.0F, 1.0F)) + 0.5011);
        } else {
            codes[c] = normalized_border(value, bits, is_signed(format));
        }
    }
    return codes;
}

Filtering filtering_of(const Op& op, const TextureState& texture) {
    const Sampler& sampler = texture.sampler;
    const bool linear = op.fetch == Fetch::gather || (op.fetch != Fetch::integer && sampler.filter == Filter::linear);
    const bool blends = op.fetch != Fetch::gather && op.fetch != Fetch::integer && sampler.mip_filter == Filter::linear;
    const bool between = op.fetch == Fetch::plain ? texture.min_lod % 256 != 0 : texture.levels > 1;
    Filtering filtering{.address = sampler.address,
                        .linear = linear,
                        .seamless = linear && sampler.seamless,
                        .two_levels = blends && between};
    const bool clamps = sampler.seamless || (info_of(op.geometry).cube && !linear && texture.image->levels == 1);
    for (AddressMode& mode : filtering.address) {
        if (clamps || (!sampler.normalized && mode != AddressMode::border)) mode = AddressMode::clamp;
    }
    return filtering;
}

const SrgbTable& srgb_table() {
    static const SrgbTable table = [] {
        SrgbTable result{};
        for (unsigned code = 0; code < 256; ++code) {
            const double top = srgb_to_linear((code | 7) / 255.0);
            const double step = std::ldexp(1.0, std::ilogb(top) - 7);
            result.value[code] = static_cast<float>(std::round(srgb_to_linear(code / 255.0) / step) * step);
            result.scale[code] = static_cast<float>(top);
        }
        // Five codes differ from the rounded curve on hardware.
        for (const auto& [code, value] : {std::pair{5U, 100.0F}, {6, 120}, {7, 140}, {10, 200}, {15, 312}}) {
            result.value[code] = value / 65536;
        }
        return result;
    }();
    return table;
}

const std::array<std::int32_t, 256>& log2_table() {
    static const std::array<std::int32_t, 256> table = [] {
        std::array<std::int32_t, 256> steps{};
        for (std::size_t k = 0; k < steps.size(); ++k) {
            steps[k] =
                static_cast<std::int32_t>(std::lround(256 * std::log2(1 + (static_cast<double>(k) + 0.5) / 256)));
        }
        for (const unsigned k : {0U, 61U, 86U, 108U, 109U, 110U, 111U, 115U, 116U, 117U, 141U, 162U, 170U, 255U})
            --steps[k];
        return steps;
    }();
    return table;
}

const std::array<std::int32_t, 24>& edge_table() {
    static const std::array<std::int32_t, 24> table = [] {
        constexpr std::array<std::array<std::int32_t, 2>, 4> outside{{{-1, 1}, {4, 1}, {1, -1}, {1, 4}}};
        std::array<std::int32_t, 24> texels{};
        for (std::size_t k = 0; k < texels.size(); ++k)
            texels[k] = across_edge(k / 4, outside[k % 4][0], outside[k % 4][1]);
        return texels;
    }();
    return table;
}

}  // namespace texelink::cpu
