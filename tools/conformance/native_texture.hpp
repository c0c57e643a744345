#pragma once

#include <cstdint>
#include <memory>

#include "texelink/context.hpp"

namespace texelink::probes {

/// A trilinear, clamped texture object made straight from the driver, for settings that Sampler lacks.
std::shared_ptr<const std::uint64_t> native_texture(Context& context, const ContextOptions& options, const Image& image,
                                                    std::uint32_t anisotropy, bool trilinear_optimization);

}  // namespace texelink::probes
