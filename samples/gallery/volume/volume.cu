// One kernel fills a 3D image, and another marches rays through it.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

/// A gyroid's sheet, within a ball of radius 1.
__device__ float density_at(float3 p, float cells) {
    const float3 q = (3.1415927F * cells) * p;
    const float sheet = __sinf(q.x) * __cosf(q.y) + __sinf(q.y) * __cosf(q.z) + __sinf(q.z) * __cosf(q.x);
    return __saturatef(1.7F - 4.2F * fabsf(sheet)) * __saturatef(30 * (0.96F - sqrtf(dot(p, p))));
}

/// Colour is lit here, once, and multiplied by the density in alpha, so that it filters correctly.
__global__ void fill(Surface3D<float, Format::rgba8_unorm> volume, float cells) {
    int2 at;
    float2 uv;
    if (!thread_of(volume, at, uv)) return;
    const float3 p{2 * uv.x - 1, 2 * uv.y - 1,
                   (2 * static_cast<float>(blockIdx.z) + 1) / static_cast<float>(volume.depth()) - 1};
    float shadow = 0;
    for (int i = 1; i <= 4; ++i)
        shadow += density_at(p + (0.018F * static_cast<float>(i * i + 1)) * float3{-0.48F, 0.73F, 0.48F}, cells);
    const float radius = sqrtf(dot(p, p));
    const float3 paint = mix(float3{1, 0.22F, 0.03F}, float3{0.2F, 0.75F, 1}, __saturatef(3.6F * radius - 2.2F));
    const float density = density_at(p, cells);
    const float3 color = (density * (0.04F + 0.96F * __expf(-1.3F * shadow))) * paint;
    volume.store({color.x, color.y, color.z, density}, at.x, at.y, static_cast<int>(blockIdx.z));
}

struct Camera {
    float3 eye, right, up;
};

/// What lies in front of the plane z = cut is left out.
__global__ void march(Texture3D<> volume, Surface2D<> target, Camera camera, float step, float density, float cut) {
    int2 at;
    float2 uv;
    if (!thread_of(target, at, uv)) return;
    const float2 screen = 0.76F * Tile{0, 0, target.width(), target.height()}.centred(uv);
    const float3 ray = unit(screen.x * camera.right - screen.y * camera.up - unit(camera.eye));
    const float middle = -dot(camera.eye, ray);
    const float half = sqrtf(fmaxf(1 + middle * middle - dot(camera.eye, camera.eye), 0));
    const float plane = (cut - camera.eye.z) / ray.z;
    const float start = ray.z < 0 ? fmaxf(middle - half, plane) : middle - half;
    const float end = ray.z < 0 ? middle + half : fminf(middle + half, plane);

    float3 light{};
    float clear = 1;
    for (int i = 0; start + step * (static_cast<float>(i) + 0.5F) < end && clear > 0.02F; ++i) {
        const float4 voxel =
            volume.sample(0.5F * (camera.eye + (start + step * (static_cast<float>(i) + 0.5F)) * ray) + grey(0.5F));
        const float stopped = 1 - __expf(-density * step * voxel.w);
        light = light + (clear * stopped / fmaxf(voxel.w, 1e-3F)) * rgb(voxel);
        clear *= 1 - stopped;
    }
    const float3 backdrop =
        mix(float3{0.035F, 0.04F, 0.07F}, float3{0.004F, 0.004F, 0.008F}, __saturatef(2 * hypotf(screen.x, screen.y)));
    const float3 color = light + clear * backdrop;
    target.store({color.x, color.y, color.z, 1}, at.x, at.y);
}

__global__ void enlarge(Texture2D<> draft, Picture picture) {
    int2 at;
    float2 uv;
    if (thread_of(picture, at, uv)) picture.store(draft.sample(uv), at.x, at.y);
}
