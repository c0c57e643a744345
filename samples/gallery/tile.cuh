#pragma once

#include "texelink/image_info.cuh"

namespace texelink::gallery {

/// A rectangle of the picture, which one launch covers.
struct Tile {
    int x, y, width, height;

#ifdef __CUDACC__
    /// Gives the thread's pixel, and its centre from 0 to 1 across the tile. False for a thread beyond the tile.
    TEXELINK_DEVICE bool thread(int2& pixel, float2& uv) const {
        const int across = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
        const int down = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
        pixel = {x + across, y + down};
        uv = {(static_cast<float>(across) + 0.5F) / static_cast<float>(width),
              (static_cast<float>(down) + 0.5F) / static_cast<float>(height)};
        return across < width && down < height;
    }

    /// From the middle, in heights of the tile.
    TEXELINK_DEVICE float2 centred(float2 uv) const {
        return {(uv.x - 0.5F) * static_cast<float>(width) / static_cast<float>(height), uv.y - 0.5F};
    }
#endif
};

}  // namespace texelink::gallery
