// Shadow filtering. Depths must be compared before they are blended, which is what a gather is for.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

struct Matrix {
    float columns[4][4];
};

/// Turns the camera's depth into each pixel's place in the shadow map, and its depth from the sun.
__global__ void project(Texture2D<> depth, Surface2D<float, Format::rgba32_float> places, Matrix to_sun, float bias) {
    int2 at;
    float2 uv;
    if (!thread_of(places, at, uv)) return;
    const float z = depth.fetch(at).x;
    const auto row = [&](int i) {
        return to_sun.columns[0][i] * (2 * uv.x - 1) + to_sun.columns[1][i] * (2 * uv.y - 1) +
               to_sun.columns[2][i] * z + to_sun.columns[3][i];
    };
    const float per = 1 / row(3);
    places.store({0.5F + 0.5F * per * row(0), 0.5F + 0.5F * per * row(1), fminf(per * row(2) - bias, 1), 1}, at.x,
                 at.y);
}

/// The mean of (2 * gathers - 1) squared bilinear comparisons, a texel apart, from gathers squared instructions.
__device__ float filtered(const Texture2D<>& map, float3 place, int gathers) {
    const auto size = static_cast<float>(map.width());
    const float2 texels{place.x * size - 0.5F, place.y * size - 0.5F};
    const float2 first{floorf(texels.x), floorf(texels.y)};
    const float2 share{texels.x - first.x, texels.y - first.y};
    const auto lit = [&](float depth) { return place.z <= depth ? 1.0F : 0.0F; };
    float sum = 0;
    for (int j = 0; j < gathers; ++j) {
        for (int i = 0; i < gathers; ++i) {
            const float2 corner =
                first + float2{static_cast<float>(2 * i + 2 - gathers), static_cast<float>(2 * j + 2 - gathers)};
            const float4 four = map.gather((1 / size) * corner);
            const float left = i == 0 ? 1 - share.x : 1;
            const float right = i == gathers - 1 ? share.x : 1;
            sum += (j == 0 ? 1 - share.y : 1) * (left * lit(four.w) + right * lit(four.z)) +
                   (j == gathers - 1 ? share.y : 1) * (left * lit(four.x) + right * lit(four.y));
        }
    }
    return sum / static_cast<float>((2 * gathers - 1) * (2 * gathers - 1));
}

/// Left of `split`, one depth decides. The light's alpha is the sun's share of it.
__global__ void shade(Texture2D<> light, Texture2D<> places, Texture2D<> map,
                      Surface2D<float, Format::r32_float> sunlit, Picture picture, int gathers, int split) {
    int2 at;
    float2 uv;
    if (!thread_of(picture, at, uv)) return;
    const float3 place = rgb(places.fetch(at));
    float visible = 0;
    if (at.x < split) {
        visible = place.z <= map.sample({place.x, place.y}).x ? 1 : 0;
    } else {
        visible = filtered(map, place, gathers);
    }
    sunlit.store({visible, 0, 0, 1}, at.x, at.y);
    const float4 color = light.fetch(at);
    const float hidden = color.w * (1 - visible);
    const float3 shaded = rgb(color) * float3{1 - 1.08F * hidden, 1 - hidden, 1 - 0.82F * hidden};
    picture.store(opaque(at.x == split && split > 0 ? grey(1) : shaded), at.x, at.y);
}
