// Kernels that measure what the device headers cost.

#include "job.cuh"
#include "texelink/narrow.cuh"
#include "texelink/surface.cuh"
#include "texelink/texture.cuh"

using Constants = texelink::cli::JobConstants;

namespace {

template <class Move>
__device__ void warp_with(const Constants& c, Move move) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    const auto fx = static_cast<float>(x);
    const auto fy = static_cast<float>(y);
    if (x < c.width && y < c.height) move(x, y, float2{c.xx * fx + (c.xy * fy + c.x0), c.yx * fx + (c.yy * fy + c.y0)});
}

/// From two halves to two codes.
__device__ unsigned tone_map_pair(unsigned halves) {
    namespace narrow = texelink::narrow;
    const auto shown = [](unsigned half) {
        float light = 0;
        asm("cvt.f32.f16 %0, %1;" : "=f"(light) : "h"(static_cast<unsigned short>(half)));
        return __fdividef(light, 1 + light);
    };
    return narrow::encode2<narrow::e4m3, narrow::rn | narrow::satfinite>(shown(halves >> 16), shown(halves));
}

__device__ unsigned tone_map_texel(unsigned red_green, unsigned blue_alpha) {
    return tone_map_pair(red_green) | tone_map_pair(blue_alpha) << 16;
}

}  // namespace

__global__ void typed_warp(texelink::Texture2D<> source,
                           texelink::Surface2D<float, texelink::Format::rgba8_unorm> target, Constants c) {
    warp_with(c, [&](int x, int y, float2 from) { target.store(source.sample(from), x, y); });
}

__global__ void raw_warp(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    warp_with(c, [&](int x, int y, float2 from) {
        const auto color = tex2D<float4>(source, from.x, from.y);
        const auto code = [](float value) {
            return static_cast<unsigned char>(__float2uint_rn(255 * __saturatef(value)));
        };
        surf2Dwrite(make_uchar4(code(color.x), code(color.y), code(color.z), code(color.w)), target, 4 * x, y);
    });
}

// Four RGBA16F texels a thread, so that each access moves 128 bits.
__global__ void tone_map_to_e4m3(const uint4* __restrict__ light, uint4* __restrict__ codes, unsigned count) {
    const std::size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const uint4 a = light[2 * i];
    const uint4 b = light[2 * i + 1];
    codes[i] = {tone_map_texel(a.x, a.y), tone_map_texel(a.z, a.w), tone_map_texel(b.x, b.y), tone_map_texel(b.z, b.w)};
}
