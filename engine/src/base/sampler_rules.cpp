#include "base/sampler_rules.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"

namespace texelink {

void validate(const Sampler& sampler, Geometry geometry) {
    for (unsigned axis = 0; axis < info_of(geometry).axes; ++axis) {
        const AddressMode mode = sampler.address[axis];
        if (!sampler.normalized && (mode == AddressMode::wrap || mode == AddressMode::mirror)) {
            fail(ErrorCode::invalid_argument,
                 "{} needs normalized coordinates: with texel coordinates hardware silently clamps instead",
                 mode == AddressMode::wrap ? "wrap" : "mirror");
        }
    }
    if (std::ranges::any_of(sampler.border, [](float value) { return std::isnan(value); })) {
        fail(ErrorCode::invalid_argument, "a sampler's border colour cannot be NaN");
    }
    if (!std::isfinite(sampler.bias) || !(sampler.min_lod <= sampler.max_lod)) {
        fail(ErrorCode::invalid_argument, "a sampler needs a finite bias and min_lod <= max_lod, not {}, {} and {}",
             sampler.bias, sampler.min_lod, sampler.max_lod);
    }
}

Sampler hardware_sampler(Sampler sampler, const FormatInfo& format, Geometry geometry) {
    if (format.bgra) std::swap(sampler.border[0], sampler.border[2]);
    if (info_of(geometry).cube) sampler.normalized = true;
    sampler.seamless = sampler.seamless && info_of(geometry).cube;
    sampler.read_element = element_of(format, sampler.read_element) != Element::f32;
    if (!sampler.read_element) return sampler;

    sampler.filter = sampler.mip_filter = Filter::point;
    for (unsigned c = 0; c < 4; ++c) {
        const auto top = static_cast<double>(low_mask(channel_bits(format, c) - (is_signed(format) ? 1 : 0)));
        const double value = std::clamp(static_cast<double>(sampler.border[c]), is_signed(format) ? -top - 1 : 0, top);
        sampler.border[c] = std::bit_cast<float>(static_cast<std::uint32_t>(std::llrint(value)));
    }
    return sampler;
}

}  // namespace texelink
