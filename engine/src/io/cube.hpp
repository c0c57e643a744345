#pragma once

#include <optional>

#include "texelink/host_image.hpp"

namespace texelink::io {

/// A cube of one level from a 2D image whose proportions are those of a row of faces, a cross or an equirectangular
/// panorama; otherwise nothing. `side` is for the panorama alone, and by default a quarter of its width.
std::optional<HostImage> folded_into_cube(const HostImage& flat, std::optional<std::uint32_t> side);

}  // namespace texelink::io
