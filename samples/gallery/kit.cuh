#pragma once

// What the gallery's kernels share.

#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

#include "gallery/tile.cuh"

namespace texelink::gallery {

using Picture = Surface2D<float, Format::rgba8_srgb>;

/// Tile::thread() for a launch that covers one slice of an image.
template <class Image>
TEXELINK_DEVICE bool thread_of(const Image& image, int2& pixel, float2& uv) {
    return Tile{0, 0, image.width(), image.height()}.thread(pixel, uv);
}

TEXELINK_DEVICE float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
TEXELINK_DEVICE float2 operator*(float a, float2 b) { return {a * b.x, a * b.y}; }
TEXELINK_DEVICE float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
TEXELINK_DEVICE float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
TEXELINK_DEVICE float3 operator*(float a, float3 b) { return {a * b.x, a * b.y, a * b.z}; }
TEXELINK_DEVICE float3 operator*(float3 a, float3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
TEXELINK_DEVICE float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
TEXELINK_DEVICE float3 unit(float3 a) { return rsqrtf(dot(a, a)) * a; }
TEXELINK_DEVICE float3 mix(float3 a, float3 b, float share) { return a + share * (b - a); }
TEXELINK_DEVICE float3 rgb(float4 color) { return {color.x, color.y, color.z}; }
TEXELINK_DEVICE float4 opaque(float3 color) { return {color.x, color.y, color.z, 1}; }
TEXELINK_DEVICE float3 grey(float value) { return {value, value, value}; }

/// Narkowicz's fit to the ACES curve.
TEXELINK_DEVICE float film(float light) {
    return light * (2.51F * light + 0.03F) / (light * (2.43F * light + 0.59F) + 0.14F);
}
TEXELINK_DEVICE float3 film(float3 light) { return {film(light.x), film(light.y), film(light.z)}; }

/// From black through purple and orange to pale yellow, as linear light.
TEXELINK_DEVICE float3 heat(float value) {
    const float t = __saturatef(value);
    const float3 color{__saturatef(1.6F * t), __saturatef(1.6F * t - 0.62F),
                       __saturatef(0.55F - fabsf(2 * t - 0.55F)) + __saturatef(3 * t - 2.3F)};
    return color * color;
}

/// A saturated colour, in turns from red.
TEXELINK_DEVICE float3 hue(float turns) {
    const auto wave = [&](float phase) { return 0.5F + 0.5F * __cosf(6.2831853F * (turns - phase)); };
    const float3 color{wave(0), wave(1 / 3.0F), wave(2 / 3.0F)};
    return color * color;
}

}  // namespace texelink::gallery
