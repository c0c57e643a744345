// A camera's lens and film: bloom, distortion, colour fringes, vignetting and tone mapping.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

using Level = Surface2D<float, Format::rgba16_float>;

/// The light above the threshold, at half the size.
__global__ void find_glare(Texture2DArray<> scene, Level glare, float threshold) {
    int2 at;
    float2 uv;
    if (!thread_of(glare, at, uv)) return;
    const float3 light = rgb(scene.sample(uv, 0));
    const float peak = fmaxf(light.x, fmaxf(light.y, light.z));
    glare.store(opaque(fminf(fmaxf(peak - threshold, 0), 16) / fmaxf(peak, 1e-4F) * light), at.x, at.y);
}

/// Four filtered taps around a point of one level, `reach` texels away along each axis.
__device__ float3 blurred(const Texture2D<>& chain, float2 uv, int level, float reach) {
    const float dx = reach / static_cast<float>(chain.width(level));
    const float dy = reach / static_cast<float>(chain.height(level));
    const auto tap = [&](float x, float y) {
        return rgb(chain.sample_level({uv.x + x, uv.y + y}, static_cast<float>(level)));
    };
    return 0.25F * (tap(-dx, -dy) + tap(dx, -dy) + tap(-dx, dy) + tap(dx, dy));
}

// Each of these two writes one level of the image whose other levels it samples.
__global__ void shrink(Texture2D<> chain, Level target, int level) {
    int2 at;
    float2 uv;
    if (thread_of(target, at, uv)) target.store(opaque(blurred(chain, uv, level - 1, 1)), at.x, at.y);
}

__global__ void spread(Texture2D<> chain, Level target, int level) {
    int2 at;
    float2 uv;
    if (!thread_of(target, at, uv)) return;
    target.store(opaque(mix(rgb(target.load(at.x, at.y)), blurred(chain, uv, level + 1, 0.5F), 0.65F)), at.x, at.y);
}

__global__ void lens(Texture2DArray<> scene, Texture2D<> glare, Picture picture, float bloom, float exposure,
                     float distortion, float aberration, float vignette) {
    int2 at;
    float2 uv;
    if (!thread_of(picture, at, uv)) return;
    const auto width = static_cast<float>(picture.width());
    const auto height = static_cast<float>(picture.height());
    const float dx = (uv.x - 0.5F) * width;
    const float dy = (uv.y - 0.5F) * height;
    const float radius2 = 4 * (dx * dx + dy * dy) / (width * width + height * height);  // 1 in the corners.

    // Each colour is magnified a little differently. The division keeps the corners inside the scene.
    const float bend = (1 + distortion * radius2) / (1 + fmaxf(distortion, 0));
    const auto place = [&](float fringe) {
        const float scale = bend * (1 + fringe * aberration * radius2);
        return float2{0.5F + (uv.x - 0.5F) * scale, 0.5F + (uv.y - 0.5F) * scale};
    };
    float3 light{scene.sample(place(-2), 0).x, scene.sample(place(-1), 0).y, scene.sample(place(0), 0).z};
    if (bloom > 0) light = light + bloom * rgb(glare.sample_level(place(-1), 1));
    picture.store(opaque(film(exposure * (1 - vignette * radius2) * light)), at.x, at.y);
}
