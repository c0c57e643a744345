// A 2D array of Julia sets and a 1D array of palettes, each written by one launch and then sampled.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

/// Each texel is how soon its point escapes, from 0 to 1; 0 if it never does.
__global__ void write_sets(Surface2DArray<float, Format::r16_unorm> sets, float shape) {
    int2 at;
    float2 uv;
    if (!thread_of(sets, at, uv)) return;
    constexpr int most = 48;
    const float angle = shape + 0.3F * static_cast<float>(blockIdx.z);
    const float2 c{0.7885F * __cosf(angle), 0.7885F * __sinf(angle)};
    float2 z{3.2F * (uv.x - 0.5F), 2.6F * (uv.y - 0.5F)};
    int steps = 0;
    for (; steps < most && z.x * z.x + z.y * z.y < 256; ++steps) z = float2{z.x * z.x - z.y * z.y, 2 * z.x * z.y} + c;
    const float smooth = static_cast<float>(steps) + 2 - __log2f(__log2f(z.x * z.x + z.y * z.y));
    sets.store({steps < most ? sqrtf(fmaxf(smooth, 0) / most) : 0, 0, 0, 1}, at.x, at.y, static_cast<int>(blockIdx.z));
}

/// A 1D array's layers run along y.
__global__ void write_palettes(Surface1DArray<> palettes) {
    int2 at;
    float2 uv;
    if (!Tile{0, 0, palettes.width(), palettes.layers()}.thread(at, uv)) return;
    const auto layer = static_cast<float>(at.y);
    const float3 color = at.y == 0 ? heat(1.15F * uv.x)
                                   : mix(hue(0.75F - 0.2F * layer - 0.17F * layer * uv.x), grey(1), uv.x * uv.x * uv.x);
    palettes.store(opaque((at.y == 0 ? 1 : __saturatef(2.6F * uv.x * uv.x)) * color), at.x, at.y);
}

/// The texture unit never filters between layers, so a fraction takes two fetches.
__global__ void show_set(Texture2DArray<> sets, Texture1DArray<> palettes, Picture picture, Tile tile, float layer,
                         int palette) {
    int2 at;
    float2 uv;
    if (!tile.thread(at, uv)) return;
    const int first = static_cast<int>(layer);
    const float share = layer - static_cast<float>(first);
    float value = sets.sample(uv, first).x;
    if (share > 0) value += share * (sets.sample(uv, first + 1).x - value);
    picture.store(palettes.sample(value, palette), at.x, at.y);
}

__global__ void show_palette(Texture1DArray<> palettes, Picture picture, Tile tile, int palette) {
    int2 at;
    float2 uv;
    if (tile.thread(at, uv)) picture.store(palettes.sample(uv.x, palette), at.x, at.y);
}
