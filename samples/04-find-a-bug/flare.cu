#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

using texelink::Surface2D;
using texelink::Texture2D;

/// This thread's texel, and its centre where the whole image is 1 across.
struct Place {
    __device__ explicit Place(const Surface2D<>& target)
        : x(static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)),
          y(static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)),
          is_inside(x < target.width() && y < target.height()),
          centre{(static_cast<float>(x) + 0.5F) / static_cast<float>(target.width()),
                 (static_cast<float>(y) + 0.5F) / static_cast<float>(target.height())} {}

    int x;
    int y;
    bool is_inside;
    float2 centre;
};

/// Keeps the light that is brighter than `threshold`.
__global__ void highlights(Texture2D<> scene, Surface2D<> target, float threshold) {
    const Place place(target);
    if (!place.is_inside) return;
    const float4 light = scene.sample(place.centre);
    const float4 excess{fmaxf(light.x - threshold, 0), fmaxf(light.y - threshold, 0), fmaxf(light.z - threshold, 0), 1};
    target.store(excess, place.x, place.y);
}

/// Smears it sideways, by `reach` of the width each way.
__global__ void streak(Texture2D<> bright, Surface2D<> target, float reach) {
    const Place place(target);
    if (!place.is_inside) return;
    float4 sum{0, 0, 0, 1};
    for (int tap = -4; tap <= 4; ++tap) {
        const float4 light = bright.sample({place.centre.x + reach * static_cast<float>(tap) / 4, place.centre.y});
        const float weight = static_cast<float>(5 - abs(tap)) / 25;
        sum = {sum.x + weight * light.x, sum.y + weight * light.y, sum.z + weight * light.z, 1};
    }
    target.store(sum, place.x, place.y);
}

/// Adds the flare to the scene.
__global__ void combine(Texture2D<> scene, Texture2D<> flare, Surface2D<> target, float strength) {
    const Place place(target);
    if (!place.is_inside) return;
    const float4 light = scene.sample(place.centre);
    const float4 glow = flare.sample(place.centre);
    const float4 sum{light.x + strength * glow.x, light.y + strength * glow.y, light.z + strength * glow.z, 1};
    target.store(sum, place.x, place.y);
}
