#pragma once

// PNG and JPEG files as the textures of a scene, which are taken as they are stored.

#include <span>

#include "texelink/host_image.hpp"

namespace texelink::io {

/// The size that the header claims. Throws unless the file is PNG or JPEG.
Extent picture_extent(std::span<const std::byte> bytes);

/// The stored codes as rgba8_unorm, whatever the file says of its orientation or its colours.
HostImage decode_picture(std::span<const std::byte> bytes);

// The same for each type, in the format that is nearest to the file's.
Extent png_extent(std::span<const std::byte> bytes);
Extent jpeg_extent(std::span<const std::byte> bytes);
HostImage png_as_stored(std::span<const std::byte> bytes);
HostImage jpeg_as_stored(std::span<const std::byte> bytes);

}  // namespace texelink::io
