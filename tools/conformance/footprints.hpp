#pragma once

// Which texels a linear filter reads, by Vulkan's rules, with clamped edges and seamless cubes.

#include "conformance/probe.hpp"

namespace texelink::probes {

/// A point in one level, in texels from its corner. `slice` is a layer or 6 * cube + face, and 0 in a volume.
struct Spot {
    std::array<double, 3> at{};
    std::uint32_t slice = 0;
    std::uint32_t level = 0;
};

struct Tap {
    std::size_t texel;  ///< Counted through the packed image.
    double weight;
};

/// Its normalized coordinates, or for a cube its direction.
std::array<double, 3> position_of(const ImageDesc& desc, const Spot& spot);

/// Two taps for each axis, with x changing fastest. None at a cube's corner, where Vulkan leaves a choice.
std::vector<Tap> footprint(const ImageDesc& desc, const Spot& spot);

}  // namespace texelink::probes
