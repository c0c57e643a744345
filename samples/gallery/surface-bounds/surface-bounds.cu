// A window of surface loads, and one of stores, that may hang over the image's edge.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

__global__ void shrink(Texture2D<> photo, Picture image) {
    int2 at;
    float2 uv;
    if (thread_of(image, at, uv)) image.store(photo.sample_level({0.1F + 0.67F * uv.x, uv.y}, 2), at.x, at.y);
}

template <int Mode>
__global__ void load_window(Picture image, Picture loaded, Tile window) {
    int2 at;
    float2 uv;
    if (window.thread(at, uv))
        loaded.store(image.load<static_cast<Bounds>(Mode)>(at.x, at.y), at.x - window.x, at.y - window.y);
}

/// Run first for the threads inside the image, which tint it blue, and then for those outside, which store orange.
/// Under clamp many of those meet at one texel, in no fixed order, so they all store the same.
template <int Mode>
__global__ void store_window(Picture image, Tile window, bool outside) {
    int2 at;
    float2 uv;
    if (!window.thread(at, uv)) return;
    if (outside == (at.x >= 0 && at.y >= 0 && at.x < image.width() && at.y < image.height())) return;
    const float3 color = outside ? float3{1, 0.25F, 0} : float3{0.15F, 0.9F, 3} * rgb(image.load(at.x, at.y));
    image.store<static_cast<Bounds>(Mode)>(opaque(color), at.x, at.y);
}

template __global__ void load_window<0>(Picture, Picture, Tile);
template __global__ void load_window<1>(Picture, Picture, Tile);
template __global__ void load_window<2>(Picture, Picture, Tile);
template __global__ void store_window<0>(Picture, Tile, bool);
template __global__ void store_window<1>(Picture, Tile, bool);
template __global__ void store_window<2>(Picture, Tile, bool);

/// Magnifies an image into the middle of a tile, with `margin` texels around it, and outlines `frame`.
__global__ void magnify(Texture2D<> image, Picture picture, Tile tile, int margin, Tile frame) {
    int2 at;
    float2 uv;
    if (!tile.thread(at, uv)) return;
    const float scale =
        static_cast<float>(image.width() + 2 * margin) / static_cast<float>(min(tile.width, tile.height));
    const float2 place = scale * static_cast<float>(tile.height) * tile.centred(uv) +
                         0.5F * float2{static_cast<float>(image.width()), static_cast<float>(image.height())};
    const int2 texel{__float2int_rd(place.x), __float2int_rd(place.y)};
    float3 color = grey(((texel.x >> 2 ^ texel.y >> 2) & 1) != 0 ? 0.018F : 0.026F);
    if (texel.x >= 0 && texel.y >= 0 && texel.x < image.width() && texel.y < image.height())
        color = rgb(image.fetch(texel));

    const auto beyond = [](float where, int first, int count) {
        return fmaxf(static_cast<float>(first) - where, where - static_cast<float>(first + count));
    };
    const float distance = fmaxf(beyond(place.x, frame.x, frame.width), beyond(place.y, frame.y, frame.height));
    picture.store(opaque(distance > 0 && distance < 1.6F * scale ? grey(0.9F) : color), at.x, at.y);
}
