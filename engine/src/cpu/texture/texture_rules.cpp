#include "cpu/texture/texture_rules.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "base/bits.hpp"
#include "base/minifloat.hpp"
#include "base/shapes.hpp"

namespace texelink::cpu {
namespace {

constexpr std::int32_t lowest_lod = -(1 << 20);
constexpr std::int32_t highest_lod = 1 << 20;

std::uint32_t normalized_border(float value, unsigned bits, bool is_signed) {
    const unsigned digits = is_signed ? bits - 1 : bits;
    const double limited = std::clamp(static_cast<double>(value), is_signed ? -1.0 : 0.0, 1.0);
    const auto steps = static_cast<std::uint64_t>(std::ldexp(std::fabs(limited), static_cast<int>(digits + 4)));
    const std::uint64_t code = (steps * low_mask(digits) + low_mask(digits + 3)) >> (digits + 4);
    return static_cast<std::uint32_t>((limited < 0 ? 0 - code : code) & low_mask(bits));
}

/// The gradient unit's floats have 10 significant bits; these helpers work on multiples of 2^(e(like) - places).
double step_of(double like, int places) { return like == 0 ? 1 : std::ldexp(1.0, std::ilogb(like) - places); }
double truncate_to(double value, double step) { return std::trunc(value / step) * step; }
double cut(double value) { return truncate_to(value, step_of(value, 9)); }

double times(double value, double factor, int guard_bits) {
    const double step = step_of(value, 9 + guard_bits);
    return std::floor(value * factor / step + 0.5) * step;
}

/// A shift-and-add multiplier that drops the low bits of each partial product.
double scale_by_size(double gradient, std::uint32_t size) {
    if (gradient == 0) return 0;
    const int size_exponent = 31 - std::countl_zero(size);
    const auto significand = static_cast<std::uint32_t>(std::fabs(gradient) / step_of(gradient, 9));
    std::uint32_t sum = 0;
    for (int b = 0; b < 10 && b <= size_exponent; ++b) {
        if ((size >> (size_exponent - b) & 1) != 0) sum += 8 * significand >> b;
    }
    const int carry = sum < 8192 ? 0 : 1;
    return std::copysign(std::ldexp((sum + 7) >> (3 + carry), std::ilogb(gradient) + size_exponent - 9 + carry),
                         gradient);
}

double add(double large, double small) {
    if (std::fabs(large) < std::fabs(small)) std::swap(large, small);
    return large + truncate_to(small, step_of(large, 10));
}

using Gradient = std::array<double, 3>;

Gradient sorted_magnitudes(Gradient vector) {
    for (double& component : vector) component = cut(std::fabs(component));
    std::ranges::sort(vector, std::greater{});
    return vector;
}

// The third terms are zero in 1D and 2D, where these two are exact. In 3D their rounding is a guess.
double length(const Gradient& vector) {
    const auto [most, middle, least] = sorted_magnitudes(vector);
    return cut(most + times(middle, 11.0 / 32, 2) + times(least, 1.0 / 4, 2));
}

double diagonal(const Gradient& dx, const Gradient& dy, double sign) {
    const auto [most, middle, least] =
        sorted_magnitudes({add(dx[0], sign * dy[0]), add(dx[1], sign * dy[1]), add(dx[2], sign * dy[2])});
    return cut(cut(times(most, 11.0 / 16, 1)) + times(middle, 121.0 / 512, 3) + times(least, 11.0 / 64, 3));
}

std::int32_t log2_steps(double rho) {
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
    return 256 * std::ilogb(rho) + table[static_cast<std::size_t>(256 * (rho / step_of(rho, 0) - 1))];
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

template <class T>
std::size_t face_of(const std::array<T, 3>& direction) {
    std::size_t axis = 2;
    for (const std::size_t other : {1U, 0U}) {
        if (std::abs(direction[other]) > std::abs(direction[axis])) axis = other;
    }
    return 2 * axis + (direction[axis] < 0 ? 1 : 0);
}

/// How far the face coordinates move when the direction moves by `step`.
Vector3 step_on_face(Vector3 direction, Vector3 step) {
    const FaceAxes& face = faces[face_of(direction)];
    const auto project = [&](std::size_t k, float along) {
        const auto at = [&](std::size_t n) { return direction[face.axis[n]] + along * step[face.axis[n]]; };
        return static_cast<float>(face.sign[k]) * at(k) / std::fabs(at(0)) / 2;
    };
    return {project(1, 1) - project(1, 0), project(2, 1) - project(2, 0), 0};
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
            const double step = step_of(top, 7);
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

std::int32_t gradient_lod(const ImageMemory& image, bool normalized, Vector3 position, Vector3 dx, Vector3 dy) {
    const GeometryInfo& shape = info_of(image.geometry);
    const std::array<Vector3, 2> given =
        shape.cube ? std::array{step_on_face(position, dx), step_on_face(position, dy)} : std::array{dx, dy};
    std::array<Gradient, 2> scaled{};
    for (std::size_t k = 0; k < 2; ++k) {
        for (std::size_t axis = 0; axis < shape.axes; ++axis) {
            const float component = given[k][axis];
            if (std::isinf(component)) return highest_lod;
            if (!std::isnan(component))
                scaled[k][axis] = scale_by_size(component, normalized ? image.size[axis][0] : 1);
        }
    }
    const auto& [x, y] = scaled;
    const double rho = std::max({length(x), length(y), diagonal(x, y, 1), diagonal(x, y, -1)});
    return rho == 0 ? lowest_lod : log2_steps(rho);
}

CubeTexel across_edge(CubeTexel texel, std::int32_t size) {
    // Texel centres in half-texel units. Folding over the edge puts the texel on the next face's first row.
    const FaceAxes& from = faces[static_cast<std::size_t>(texel.face)];
    const std::array<std::int32_t, 3> local{size - 1, std::clamp(2 * texel.i + 1 - size, -size, size),
                                            std::clamp(2 * texel.j + 1 - size, -size, size)};
    std::array<std::int32_t, 3> direction{};
    for (std::size_t k = 0; k < 3; ++k) direction[from.axis[k]] = from.sign[k] * local[k];
    const std::size_t face = face_of(direction);
    const auto index = [&](std::size_t k) {
        return (faces[face].sign[k] * direction[faces[face].axis[k]] + size - 1) / 2;
    };
    return {static_cast<std::int32_t>(face), index(1), index(2)};
}

}  // namespace texelink::cpu
