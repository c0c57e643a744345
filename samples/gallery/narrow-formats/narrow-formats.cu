// An HDR image through a narrow format and back. A block of scaled values is one channel along a row.

#include "gallery/kit.cuh"
#include "support/quantizer.cuh"

using namespace texelink;
using namespace texelink::gallery;

using Floats = Surface2D<float, Format::rgba32_float>;
using Codes = Surface2D<unsigned, Format::rgba16_uint>;
using Scales = Surface2D<unsigned, Format::rgba8_uint>;

/// `width` is how much of the panorama is in view.
__global__ void crop(Texture2D<> panorama, Floats original, Tile tile, float width, float gain, float offset) {
    int2 at;
    float2 uv;
    if (!tile.thread(at, uv)) return;
    const float height = 2 * width * static_cast<float>(tile.height) / static_cast<float>(tile.width);
    const float3 light = rgb(panorama.sample({0.62F + width * (uv.x - 0.5F), 0.44F + height * (uv.y - 0.5F)}));
    original.store(opaque(gain * (light - grey(offset))), at.x, at.y);
}

/// A thread a row. Magnitudes are ordered as their bits are, so an integer atomic finds the largest.
__global__ void find_largest(Floats original, Quantizer quantizer, unsigned* largest) {
    const int y = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (y >= original.height()) return;
    const auto widen = [&](float amax, float value) { return isfinite(value) ? quantizer.widen(amax, value) : amax; };
    float row = 0;
    for (int x = 0; x < original.width(); ++x) {
        const float4 value = original.load(x, y);
        row = widen(widen(widen(widen(row, value.x), value.y), value.z), value.w);
    }
    atomicMax(largest, __float_as_uint(row));
}

TEXELINK_DEVICE void fit(Quantizer& quantizer, const float* largest) {
    if (quantizer.blocking == Blocking::nvfp4) quantizer.tensor_scale = narrow::nvfp4_tensor_scale(*largest);
}

/// A thread a block. Its scales go to the block's first texel.
__global__ void find_scales(Floats original, Scales scales, Tile tile, Quantizer quantizer, const float* largest) {
    const int first = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * quantizer.block_size();
    const int y = tile.y + static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (first >= tile.width || y >= tile.y + tile.height) return;
    fit(quantizer, largest);
    float3 amax{};
    for (int x = first; x < min(first + quantizer.block_size(), tile.width); ++x) {
        const float4 value = original.load(tile.x + x, y);
        amax = {quantizer.widen(amax.x, value.x), quantizer.widen(amax.y, value.y), quantizer.widen(amax.z, value.z)};
    }
    scales.store({quantizer.block_scale(amax.x), quantizer.block_scale(amax.y), quantizer.block_scale(amax.z), 0},
                 tile.x + first, y);
}

/// The codes' alpha holds the format plus one, then two bits for each channel's Quantized::Event from bit 8.
__global__ void convert(Floats original, Scales scales, Codes codes, Floats decoded, Tile tile, Quantizer quantizer,
                        const float* largest) {
    int2 at;
    float2 uv;
    if (!tile.thread(at, uv)) return;
    fit(quantizer, largest);
    float3 value = rgb(original.load(at.x, at.y));
    uint4 code = scales.load(tile.x + ((at.x - tile.x) & -quantizer.block_size()), at.y);
    code.w = quantizer.format + 1U;
    // Each round takes the first channel, and puts its result last. One copy of the conversion compiles much sooner.
#pragma unroll 1
    for (unsigned c = 0; c < 3; ++c) {
        const Quantized one = quantizer.apply(value.x, 4 * ((at.y - tile.y) * tile.width + at.x - tile.x) + c, code.x);
        value = {value.y, value.z, one.value};
        code = {code.y, code.z, one.code, code.w | unsigned{one.event} << (8 + 2 * c)};
    }
    codes.store(code, at.x, at.y);
    decoded.store(opaque(value), at.x, at.y);
}

/// What is not finite shows as magenta.
__global__ void show(Floats decoded, Picture picture, Tile tile, float gain) {
    int2 at;
    float2 uv;
    if (!tile.thread(at, uv)) return;
    const float3 light = (1 / gain) * rgb(decoded.load(at.x, at.y));
    const float3 color = film({fmaxf(light.x, 0), fmaxf(light.y, 0), fmaxf(light.z, 0)});
    picture.store(opaque(isfinite(light.x + light.y + light.z) ? color : float3{1, 0, 1}), at.x, at.y);
}

/// The relative error of another tile, from 1% in black to all of the value in yellow.
__global__ void show_error(Floats original, Floats decoded, Picture picture, Tile tile, Tile from) {
    int2 at;
    float2 uv;
    if (!tile.thread(at, uv)) return;
    const int2 there{at.x - tile.x + from.x, at.y - tile.y + from.y};
    const float3 value = rgb(original.load(there.x, there.y));
    const float3 error = rgb(decoded.load(there.x, there.y)) - value;
    const float share = dot(error, error) / fmaxf(dot(value, value), 1e-30F);
    picture.store(opaque(isfinite(share) ? heat(0.82F + __log2f(share) / 16) : float3{1, 0, 1}), at.x, at.y);
}
