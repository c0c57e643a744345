#pragma once

#include <cstdint>
#include <span>

#include "vulkan/features.hpp"

namespace texelink::detail {

/// Throws unless the code is SPIR-V, and the device has the features for its layers and primitive ids.
void require_runnable(std::span<const std::uint32_t> code, const vulkan::Enabled& enabled);

/// A bit for each location that the shader has an output at. An array counts for all from its first.
std::uint32_t output_locations(std::span<const std::uint32_t> code);

}  // namespace texelink::detail
