// Each level of a cube array is the level above it, blurred over a cone of directions.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

/// Faces run +x, -x, +y, -y, +z, -z, and s and t from -1 to 1 across one.
__device__ float3 direction_of(int face, float s, float t) {
    const float sign = face % 2 == 0 ? 1 : -1;
    if (face < 2) return {sign, -t, -sign * s};
    return face < 4 ? float3{s, sign, sign * t} : float3{sign * s, -t, sign};
}

__global__ void prefilter(TextureCubeArray<> probes, SurfaceCubeArray<float, Format::rgba16_float> target, int level,
                          float reach) {
    int2 at;
    float2 uv;
    if (!thread_of(target, at, uv)) return;
    const int slice = static_cast<int>(blockIdx.z);
    const float step = 2 * reach / static_cast<float>(target.width());
    float3 sum{};
    for (int tap = 0; tap < 4; ++tap) {
        const float3 direction = direction_of(slice % 6, 2 * uv.x - 1 + (tap % 2 == 0 ? step : -step),
                                              2 * uv.y - 1 + (tap < 2 ? step : -step));
        sum = sum + rgb(probes.sample_level(direction, static_cast<float>(level - 1), slice / 6));
    }
    target.store(opaque(0.25F * sum), at.x, at.y, slice);
}
