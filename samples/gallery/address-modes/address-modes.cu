// One small texture, sampled far beyond its edges.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

/// A photograph at a few texels a side, with a colour along each edge so that flips and smears can be told apart.
__global__ void make_card(Texture2D<> photo, Surface2D<> card) {
    int2 at;
    float2 uv;
    if (!thread_of(card, at, uv)) return;
    float3 color = rgb(photo.sample_level({0.2F + 0.56F * uv.x, 0.1F + 0.84F * uv.y},
                                          __log2f(250.0F / static_cast<float>(card.width()))));
    const int last = card.width() - 1;
    const float3 edges[]{{0.85F, 0.08F, 0.06F}, {0.1F, 0.6F, 0.15F}, {0.08F, 0.25F, 0.9F}, {0.95F, 0.7F, 0.05F}};
    if (at.y == 0 || at.y == last) color = mix(color, at.y == 0 ? edges[2] : edges[3], 0.5F);
    if (at.x == 0 || at.x == last) color = mix(color, at.x == 0 ? edges[0] : edges[1], 0.5F);
    card.store({sqrtf(color.x), sqrtf(color.y), sqrtf(color.z), 1}, at.x, at.y);
}

/// The same coordinates as address-modes.frag. `span` is the tile's height, in textures.
__device__ float4 look_up(const Texture2D<>& card, Tile tile, float2 uv, float2 centre, float span) {
    return card.sample(centre + span * tile.centred(uv));
}

__global__ void sample_tile(Texture2D<> card, Surface2D<> target, Tile tile, float2 centre, float span) {
    int2 at;
    float2 uv;
    if (tile.thread(at, uv)) target.store(look_up(card, tile, uv, centre, span), at.x, at.y);
}

__global__ void copy_tile(Texture2D<> source, Surface2D<> target, Tile tile) {
    int2 at;
    float2 uv;
    if (tile.thread(at, uv)) target.store(source.fetch({at.x - tile.x, at.y - tile.y}), at.x, at.y);
}

__global__ void difference(Texture2D<> cuda, Texture2D<> vulkan, Surface2D<> target, Tile tile, float gain) {
    int2 at;
    float2 uv;
    if (!tile.thread(at, uv)) return;
    const int2 texel{at.x - tile.x, at.y - tile.y};
    const float3 apart = rgb(cuda.fetch(texel)) - rgb(vulkan.fetch(texel));
    const float3 color = heat(gain * fmaxf(fabsf(apart.x), fmaxf(fabsf(apart.y), fabsf(apart.z))));
    target.store({sqrtf(color.x), sqrtf(color.y), sqrtf(color.z), 1}, at.x, at.y);
}
