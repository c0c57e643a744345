#pragma once

#include "texelink/format.hpp"
#include "texelink/image_info.cuh"
#include "texelink/sampler.hpp"

namespace texelink {

/// Throws for a state that hardware would silently change or that has no meaning.
void validate(const Sampler& sampler, Geometry geometry);

/// The state that the texture unit gets for this image: integers are point sampled, cubes are normalized, and the
/// border is in memory order, with integers as bit patterns.
Sampler hardware_sampler(Sampler sampler, const FormatInfo& format, Geometry geometry);

}  // namespace texelink
