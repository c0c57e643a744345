// An endless floor. A kernel has no implicit derivatives, so it states a level or its gradients.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

enum Method : int { both, level, gradient, none };

__device__ float3 color_of(int mip) { return hue(static_cast<float>(mip) / 7); }

/// Copies one level, in that level's colour. Alpha holds the level, in sixteenths, so a fetch tells which it read.
__global__ void paint(Texture2D<> bricks, Surface2D<> target, int mip, float tint) {
    int2 at;
    float2 uv;
    if (!thread_of(target, at, uv)) return;
    const float3 color =
        (3.6F * fmaxf(0, -0.07F + bricks.fetch_level(at, mip).x)) * mix(grey(0.8F), color_of(mip), tint);
    target.store({color.x, color.y, color.z, static_cast<float>(mip) / 16}, at.x, at.y);
}

struct Camera {
    float height, pitch, yaw;

    /// Where the ray through a point of the screen meets the floor, in textures; z is 1 over its distance.
    __device__ float3 floor_at(float2 screen) const {
        const float down = __sinf(pitch) + screen.y * __cosf(pitch);
        const float ahead = __cosf(pitch) - screen.y * __sinf(pitch);
        const float reach = height / fmaxf(down, 1e-4F);
        return {reach * (screen.x * __cosf(yaw) + ahead * __sinf(yaw)),
                reach * (screen.x * __sinf(yaw) - ahead * __cosf(yaw)), down / height};
    }
};

__global__ void draw_floor(Texture2D<> floor, Picture picture, Surface2D<float, Format::r32_float> levels,
                           Camera camera, Method method) {
    int2 at;
    float2 uv;
    if (!thread_of(picture, at, uv)) return;
    const float2 screen = Tile{0, 0, picture.width(), picture.height()}.centred(uv);
    const float pixel = 1 / static_cast<float>(picture.height());
    const float3 here = camera.floor_at(screen);
    const float3 dx = camera.floor_at(screen + float2{pixel, 0}) - here;
    const float3 dy = camera.floor_at(screen + float2{0, pixel}) - here;

    const bool divider = method == both && at.x == picture.width() / 2;
    if (method == both) method = uv.x < 0.5F ? level : gradient;
    const float3 sky =
        mix(float3{0.5F, 0.56F, 0.66F}, float3{0.06F, 0.14F, 0.36F}, __saturatef(-4 * here.z * camera.height));
    float4 texel{sky.x, sky.y, sky.z, 0};
    if (here.z > 0 && method == gradient) {
        texel = floor.sample_gradient({here.x, here.y}, {dx.x, dx.y}, {dy.x, dy.y});
    } else if (here.z > 0) {
        const float longest = sqrtf(fmaxf(dx.x * dx.x + dx.y * dx.y, dy.x * dy.x + dy.y * dy.y));
        texel = floor.sample_level({here.x, here.y},
                                   method == level ? __log2f(longest * static_cast<float>(floor.width())) : -16);
    }
    levels.store({16 * texel.w, 0, 0, 1}, at.x, at.y);
    picture.store(opaque(divider ? grey(1) : rgb(texel)), at.x, at.y);
}
