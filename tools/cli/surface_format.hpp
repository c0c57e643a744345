#pragma once

#include <span>
#include <string>

#include "texelink/module.hpp"

namespace texelink::cli {

/// The format of a surf: argument that names none: one that suits the kernel's stores, and keeps the precision of the
/// file type and of the input images. Throws where that would be a guess.
VkFormat default_surface_format(const std::string& path, const ParameterInfo& parameter,
                                std::span<const VkFormat> inputs);

/// The same for one that starts from an image of format `from`.
VkFormat continued_surface_format(const std::string& path, const ParameterInfo& parameter, VkFormat from);

}  // namespace texelink::cli
