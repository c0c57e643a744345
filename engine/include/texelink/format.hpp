#pragma once

/// @file
/// The formats of images, and the conversion of single texels on the host.

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace texelink {

/// How a channel's bits are read. `srgb` is unorm with the sRGB curve on the colour channels.
enum class ChannelType { unorm, snorm, uint, sint, sfloat, srgb };

/// A format that Vulkan and kernels can share.
struct FormatInfo {
    VkFormat format = VK_FORMAT_UNDEFINED;
    std::string_view name;  ///< As on the command line: "rgba8_unorm".
    std::uint32_t channels = 0;
    std::uint32_t bits = 0;  ///< Of one channel; 10 means packed 10:10:10:2.
    ChannelType type = ChannelType::unorm;
    bool bgra = false;  ///< Blue comes first in memory, and so in a plain CUDA fetch.

    [[nodiscard]] constexpr std::uint32_t texel_bytes() const { return bits == 10 ? 4 : channels * bits / 8; }
    [[nodiscard]] constexpr bool is_integer() const { return type == ChannelType::uint || type == ChannelType::sint; }
};

/// Every format that an image for kernels may have.
std::span<const FormatInfo> formats();

/// Describes a format. Throws for one that is not in formats().
const FormatInfo& format_info(VkFormat format);
/// The same by its name.
const FormatInfo& format_info(std::string_view name);

/// Red, green, blue, alpha. Doubles hold every value of every format exactly.
using Texel = std::array<double, 4>;

/// The value that a Vulkan shader would read: sRGB is made linear, and missing channels are 0, 0, 1.
Texel decode_texel(const FormatInfo& format, const std::byte* bytes);

/// Rounds to nearest and clamps to the format's range. NaN becomes 0 in formats that have none.
void encode_texel(const FormatInfo& format, const Texel& value, std::byte* bytes);

}  // namespace texelink
