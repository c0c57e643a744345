#pragma once

// The parts of NVIDIA's texture unit that are tables. docs/texture-unit.md states them.

#include <array>
#include <cstdint>

#include "base/texel_codes.hpp"
#include "cpu/op.hpp"
#include "cpu/run/bindings.hpp"

namespace texelink::cpu {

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

/// In 256ths, the logarithm of a number from 1 to 2, by the first eight bits of its fraction.
const std::array<std::int32_t, 256>& log2_table();

/// Where texel 1 along an edge leads on a cube of 4x4 faces, as 16 * face + 4 * j + i. Each face has four entries: past
/// its first column, its last column, its first row and its last row.
const std::array<std::int32_t, 24>& edge_table();

}  // namespace texelink::cpu
