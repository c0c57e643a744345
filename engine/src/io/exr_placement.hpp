#pragma once

// Where the texels of an OpenEXR file belong.

#include "io/decoded.hpp"

namespace texelink::io {

/// All four edges are inside it.
struct ExrWindow {
    std::int64_t left, top, right, bottom;

    bool operator==(const ExrWindow&) const = default;
};

/// Makes the image of the data window one of the display window, with black around it, which `opaque` gives an alpha
/// of 1. Where that would cut texels off, the image stays as it is, and the loss of its place is noted.
void put_in_frame(Decoded& decoded, ExrWindow data, ExrWindow display, bool opaque);

/// From a vertical strip of faces as ImfEnvmap.h lays them out, to Vulkan's.
HostImage cube_of_envmap(const HostImage& strip);

}  // namespace texelink::io
