#pragma once

// One pair of functions for each file type. They throw Error without the file's name, which the caller adds.

#include <span>

#include "texelink/io/image_file.hpp"

namespace texelink::io {

HostImage decode_png(std::span<const std::byte> bytes);
HostImage decode_exr(std::span<const std::byte> bytes);

// The image is 2D with one level.
EncodedImage encode_png(const HostImage& image);
EncodedImage encode_exr(const HostImage& image);

/// The format with these properties.
VkFormat format_with(std::uint32_t channels, std::uint32_t bits, ChannelType type);

/// The same bytes as another format of the same size.
HostImage relabelled(const HostImage& image, VkFormat format);

}  // namespace texelink::io
