// The jobs of the folder `shaders`, in plain CUDA.

#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

#include "job.cuh"

using Constants = texelink::cli::JobConstants;

namespace {

struct Pixel {
    int x, y;
    float fx, fy;
};

__device__ Pixel own_pixel() {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    return {x, y, static_cast<float>(x), static_cast<float>(y)};
}

__device__ bool outside(Pixel at, const Constants& c) { return at.x >= c.width || at.y >= c.height; }

__device__ float2 mapped(Pixel at, const Constants& c) {
    return {c.xx * at.fx + (c.xy * at.fy + c.x0), c.yx * at.fx + (c.yy * at.fy + c.y0)};
}

/// From -1 to 1 across the target's width, and at the same scale down its height.
__device__ float2 centred(Pixel at, const Constants& c) {
    const float step = 2 / static_cast<float>(c.width);
    return {(at.fx + 0.5F) * step - 1, (at.fy + 0.5F - 0.5F * static_cast<float>(c.height)) * step};
}

/// For values from 0 to 1.
__device__ void store_rgba8(cudaSurfaceObject_t target, Pixel at, float4 color) {
    const auto code = [](float value) { return static_cast<unsigned char>(__float2uint_rn(255 * value)); };
    surf2Dwrite(make_uchar4(code(color.x), code(color.y), code(color.z), code(color.w)), target, 4 * at.x, at.y);
}

__device__ void store_grey(cudaSurfaceObject_t target, Pixel at, float value) {
    store_rgba8(target, at, {value, value, value, 1});
}

}  // namespace

__global__ void warp(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const float2 from = mapped(at, c);
    store_rgba8(target, at, tex2D<float4>(source, from.x, from.y));
}

__global__ void tone_map(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const auto light = tex2D<float4>(source, at.fx, at.fy);
    const auto shown = [](float v) {
        return __powf(__saturatef(__fdividef(v * (2.51F * v + 0.03F), v * (2.43F * v + 0.59F) + 0.14F)), 1 / 2.2F);
    };
    store_rgba8(target, at, {shown(light.x), shown(light.y), shown(light.z), 1});
}

__global__ void warp_floats(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const float2 from = mapped(at, c);
    surf2Dwrite(tex2D<float4>(source, from.x, from.y), target, 16 * at.x, at.y);
}

__global__ void trilinear(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const float2 p = centred(at, c);
    const float distance = 1 / (p.y + 0.1F * p.x + 0.8F);
    store_rgba8(target, at, tex2DLod<float4>(source, p.x * distance, distance, __log2f(3 * distance)));
}

__global__ void cube(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const float2 p = centred(at, c);
    store_rgba8(target, at, texCubemap<float4>(source, 2 * p.x, 2 * p.y, 0.5F - 2 * (p.x * p.x + p.y * p.y)));
}

__global__ void gather(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const float2 from = mapped(at, c);
    const float2 texel{1 / static_cast<float>(c.width), 1 / static_cast<float>(c.height)};
    const auto lit = [](float depth) { return __saturatef(8 * depth - 3.5F); };
    float sum = 0;
    for (int j = -1; j <= 1; j += 2) {
        for (int i = -1; i <= 1; i += 2) {
            const auto depths = tex2Dgather<float4>(source, from.x + static_cast<float>(i) * texel.x,
                                                    from.y + static_cast<float>(j) * texel.y);
            sum += lit(depths.x) + lit(depths.y) + lit(depths.z) + lit(depths.w);
        }
    }
    store_grey(target, at, sum / 16);
}

__global__ void march(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const float2 p = centred(at, c);
    float light = 0;
    float clear = 1;
    // NOLINTNEXTLINE(bugprone-float-loop-counter,cert-flp30-c): the steps are exact, and the same as the shader's.
    for (float z = 1.0F / 32; z < 1 && clear > 0.02F; z += 1.0F / 16) {
        const float spread = 0.3F + 0.2F * z;
        const float taken = clear * tex3D<float>(source, 0.5F + p.x * spread, 0.5F + p.y * spread, z);
        light += taken * (1 - z);
        clear -= taken;
    }
    store_grey(target, at, light);
}

// In blocks of 16x16.
__global__ void blur(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    constexpr int side = 16;
    constexpr int taps = 9;
    constexpr int span = side + taps - 1;
    constexpr float weights[taps]{1, 8, 28, 56, 70, 56, 28, 8, 1};
    __shared__ float tile[3][span * span];
    __shared__ float rows[3][span * side];
    const int own = static_cast<int>(threadIdx.y * side + threadIdx.x);
    const int left = static_cast<int>(blockIdx.x) * side - taps / 2;
    const int top = static_cast<int>(blockIdx.y) * side - taps / 2;
    for (int i = own; i < span * span; i += side * side) {
        const int row = i / span;
        const auto color = tex2D<float4>(source, static_cast<float>(left + i % span), static_cast<float>(top + row));
        tile[0][i] = color.x;
        tile[1][i] = color.y;
        tile[2][i] = color.z;
    }
    __syncthreads();
    const auto filtered = [&](const float* first, int step) {
        float sum = 0;
#pragma unroll
        for (int k = 0; k < taps; ++k, first += step) sum += weights[k] / 256 * *first;
        return sum;
    };
    for (int i = own; i < span * side; i += side * side) {
        for (int k = 0; k < 3; ++k) rows[k][i] = filtered(&tile[k][i / side * span + i % side], 1);
    }
    __syncthreads();
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    store_rgba8(target, at,
                {filtered(&rows[0][own], side), filtered(&rows[1][own], side), filtered(&rows[2][own], side), 1});
}

// A block of 8x8 threads tries 64 shifts of 16x16 pixels. Each texel has four pixels of this frame, and of the last.
__global__ void match(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants /*c*/) {
    __shared__ unsigned now[16][4];
    __shared__ unsigned before[24][8];
    __shared__ unsigned best;
    const unsigned own = threadIdx.y * 8 + threadIdx.x;
    const auto words = [&](unsigned x, unsigned y, int dx, int dy) {
        return tex2D<uint2>(source, static_cast<float>(static_cast<int>(4 * blockIdx.x + x) + dx),
                            static_cast<float>(static_cast<int>(16 * blockIdx.y + y) + dy));
    };
    if (own == 0) best = ~0U;
    now[own / 4][own % 4] = words(own % 4, own / 4, 0, 0).x;
    for (unsigned y = threadIdx.y; y < 24; y += 8) before[y][threadIdx.x] = words(threadIdx.x, y, -1, -4).y;
    __syncthreads();
    unsigned sum = 0;
    for (unsigned y = 0; y < 16; ++y) {
        const unsigned* row = &before[y + threadIdx.y][threadIdx.x / 4];
        for (unsigned x = 0; x < 4; ++x)
            sum += __vsadu4(now[y][x], __funnelshift_r(row[x], row[x + 1], 8 * (threadIdx.x % 4)));
    }
    atomicMin(&best, sum << 8 | own);
    __syncthreads();
    if (own == 0) surf2Dwrite(best, target, static_cast<int>(4 * blockIdx.x), static_cast<int>(blockIdx.y));
}

__global__ void mandelbrot(cudaTextureObject_t /*source*/, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const float2 p = centred(at, c);
    const float2 start{1.8F * p.x - 0.6F, 1.8F * p.y};
    float2 z = start;
    int steps = 0;
    for (; steps < 255 && z.x * z.x + z.y * z.y < 4; ++steps)
        z = {z.x * z.x - z.y * z.y + start.x, 2 * z.x * z.y + start.y};
    store_grey(target, at, static_cast<float>(steps) / 255);
}

__global__ void warp_and_sums(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const float2 from = mapped(at, c);
    auto v = tex2D<float4>(source, from.x, from.y);
#pragma unroll
    for (int i = 0; i < 50; ++i)
        v = {v.x * c.gain + c.lift, v.y * c.gain + c.lift, v.z * c.gain + c.lift, v.w * c.gain + c.lift};
    store_rgba8(target, at, v);
}

__global__ void nothing() {}

// The rest are written as a first draft would be, with no thought of what is fast.

// NOLINTBEGIN(*-narrowing-conversions,readability-uppercase-literal-suffix)

// The README's.
__global__ void tonemap(texelink::Texture2D<> scene, texelink::Surface2D<> result, float gain) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const float4 light = scene.fetch({x, y});
    const auto curve = [&](float value) { return 1 - expf(-gain * value); };
    result.store({curve(light.x), curve(light.y), curve(light.z), 1}, x, y);
}

__global__ void grade(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const auto color = tex2D<float4>(source, at.fx, at.fy);
    const float2 p = centred(at, c);
    const float vignette = expf(-0.6f * (p.x * p.x + p.y * p.y));
    const auto graded = [&](float value, float phase) {
        const float contrast = expf(1.2f * logf(value + 0.01f));
        const float toned = contrast + 0.05f * sinf(6.2831853f * value + phase);
        return fminf(fmaxf(toned * vignette, 0.0f), 1.0f);
    };
    store_rgba8(target, at, {graded(color.x, 0), graded(color.y, 2), graded(color.z, 4), 1});
}

__global__ void median(cudaTextureObject_t source, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    float window[9];
    int count = 0;
    for (int dy = -1; dy <= 1; ++dy) {
        for (int dx = -1; dx <= 1; ++dx) window[count++] = tex2D<float>(source, at.x + dx, at.y + dy);
    }
    for (int i = 1; i < 9; ++i) {
        const float value = window[i];
        int j = i;
        for (; j > 0 && window[j - 1] > value; --j) window[j] = window[j - 1];
        window[j] = value;
    }
    store_grey(target, at, window[4]);
}

// Value noise, with SplitMix64's finaliser for a hash.
__global__ void noise(cudaTextureObject_t /*source*/, cudaSurfaceObject_t target, Constants c) {
    const Pixel at = own_pixel();
    if (outside(at, c)) return;
    const auto corner = [](unsigned x, unsigned y) {
        unsigned long long z = (static_cast<unsigned long long>(y) << 32 | x) + 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return ((z ^ z >> 31) >> 40) / 16777216.0f;
    };
    const int x = at.x / 24;
    const int y = at.y / 24;
    const float u = at.x % 24 / 24.0f;
    const float v = at.y % 24 / 24.0f;
    const float top = corner(x, y) * (1 - u) + corner(x + 1, y) * u;
    const float bottom = corner(x, y + 1) * (1 - u) + corner(x + 1, y + 1) * u;
    store_grey(target, at, top * (1 - v) + bottom * v);
}

__global__ void flip(const uchar4* source, uchar4* target, int w, int h) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= w * h) return;
    const int x = i % w;
    const int y = i / w;
    target[(h - 1 - y) * w + x] = source[i];
}

// In blocks of 256.
__global__ void histogram(const uchar4* source, unsigned* bins, int w, int h) {
    __shared__ unsigned counts[256];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < w * h; i += gridDim.x * blockDim.x) {
        const uchar4 color = source[i];
        atomicAdd(&counts[(77 * color.x + 150 * color.y + 29 * color.z) / 256], 1);
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

// NOLINTEND(*-narrowing-conversions,readability-uppercase-literal-suffix)
