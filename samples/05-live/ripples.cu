#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

namespace {

__device__ int2 pixel() {
    return {static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
            static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
}

}  // namespace

/// The height of water, from 0 to 1, with two sources of waves.
__global__ void waves(texelink::Surface2D<> height, float seconds) {
    const auto [x, y] = pixel();
    if (x >= height.width() || y >= height.height()) return;

    const auto wave = [&](float from_x, float from_y) {
        return __sinf(hypotf(static_cast<float>(x) - from_x, static_cast<float>(y) - from_y) * 0.6F - 3 * seconds);
    };
    height.store({0.5F + 0.25F * (wave(30, 24) + wave(70, 40)), 0, 0, 0}, x, y);
}

/// Enlarges the heights, and colours them by their slope.
__global__ void shade(texelink::Texture2D<> height, texelink::Surface2D<> picture) {
    const auto [x, y] = pixel();
    if (x >= picture.width() || y >= picture.height()) return;

    const float u = (static_cast<float>(x) + 0.5F) / static_cast<float>(picture.width());
    const float v = (static_cast<float>(y) + 0.5F) / static_cast<float>(picture.height());
    const float here = height.sample({u, v}).x;
    const float light = __saturatef(2 * (here - height.sample({u + 0.01F, v}).x));
    picture.store({0.05F + 0.7F * light, 0.2F + 0.3F * here + 0.5F * light, 0.45F + 0.5F * here, 1}, x, y);
}
