// A camera's lens and film: distortion, colour fringes, vignetting and tone mapping.

#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

using texelink::Format;

// Narkowicz's fit to the ACES curve.
__device__ float film(float light) {
    return light * (2.51F * light + 0.03F) / (light * (2.43F * light + 0.59F) + 0.14F);
}

__global__ void lens(texelink::Texture2D<> scene, texelink::Surface2D<float, Format::rgba8_srgb> picture,
                     float exposure, float distortion, float aberration, float vignette) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (x >= picture.width() || y >= picture.height()) return;

    const auto width = static_cast<float>(picture.width());
    const auto height = static_cast<float>(picture.height());
    const float dx = static_cast<float>(x) + 0.5F - width / 2;
    const float dy = static_cast<float>(y) + 0.5F - height / 2;
    const float radius2 = 4 * (dx * dx + dy * dy) / (width * width + height * height);  // 1 in the corners.

    // Each colour is magnified a little differently. The division keeps the corners inside the scene.
    const float bend = (1 + distortion * radius2) / (1 + fmaxf(distortion, 0));
    const auto light_at = [&](float fringe) {
        const float scale = bend * (1 + fringe * aberration * radius2);
        return scene.sample({0.5F + dx / width * scale, 0.5F + dy / height * scale});
    };
    const float gain = exposure * (1 - vignette * radius2);
    picture.store({film(gain * light_at(-2).x), film(gain * light_at(-1).y), film(gain * light_at(0).z), 1}, x, y);
}
