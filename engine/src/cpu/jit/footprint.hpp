#pragma once

// The first stages of the texture unit as a graph: face, level, coordinates, weights and fetch.

#include <vector>

#include "cpu/jit/translation.hpp"

namespace texelink::cpu::jit {

struct Tap {
    Words texel;   ///< Above a texel of 1 or 2 bytes, a lane is unspecified.
    Value weight;  ///< They sum to 256.
};

/// A linear filter gives its taps in fours, for each slice of each level: (i, j), (i+1, j), (i, j+1), (i+1, j+1).
///
/// Hopeful code takes each footprint to lie inside the image, where no address mode matters and two texels side by side
/// are one read. It gives up on any other. No code follows a footprint over the edge of a seamless cube.
std::vector<Tap> fetch_taps(const Op& op, std::span<const Value> in, const SiteView& site, bool hopeful);

}  // namespace texelink::cpu::jit
