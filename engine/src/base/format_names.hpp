#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace texelink {

// Both take a number, since a file may hold one that is no VkFormat.

/// Vulkan's name without its VK_FORMAT_, such as "R8G8B8_SRGB". Empty for a number that is not known.
std::string_view vulkan_name(std::uint32_t format);

/// For messages: "VK_FORMAT_R8G8B8_SRGB", or else the number.
std::string describe_format(std::uint32_t format);

}  // namespace texelink
