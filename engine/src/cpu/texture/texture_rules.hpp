#pragma once

// The parts of NVIDIA's texture unit that are tables, or too rare to vectorise. docs/texture-unit.md states them.

#include <array>
#include <cstdint>

#include "base/texel_codes.hpp"
#include "cpu/op.hpp"
#include "cpu/run/bindings.hpp"

namespace texelink::cpu {

using Vector3 = std::array<float, 3>;

/// The texel that stands for a border colour.
Codes border_codes(const FormatInfo& format, const Sampler& hardware);

/// What an instruction and a texture's sampler come to together.
struct Filtering {
    std::array<AddressMode, 3> address;
    bool linear;
    bool seamless;
    bool two_levels;
};
Filtering filtering_of(const Op& op, const TextureState& texture);

struct SrgbTable {
    std::array<float, 256> value;
    /// A value with the exponent that sets each code's precision in a blend.
    std::array<float, 256> scale;
};
const SrgbTable& srgb_table();

/// The level of detail that gradients ask for, in 256ths, before bias and clamps.
std::int32_t gradient_lod(const ImageMemory& image, bool normalized, Vector3 position, Vector3 dx, Vector3 dy);

struct CubeTexel {
    std::int32_t face;
    std::int32_t i;
    std::int32_t j;
};

/// The texel on the next face for one that lies just past one edge of its own.
CubeTexel across_edge(CubeTexel texel, std::int32_t size);

}  // namespace texelink::cpu
