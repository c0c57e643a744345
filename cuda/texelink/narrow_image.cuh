#pragma once

/// @file
/// Images of narrow codes, one a channel, in an r, rg or rgba format of 8-bit uints (16-bit for f16 and bf16). No
/// texture unit filters such codes, so sample() decodes each tap and blends them itself. `<texelink/narrow.glsl>` does
/// the same for Vulkan shaders.

#include "texelink/narrow.cuh"
#include "texelink/surface.cuh"
#include "texelink/texture.cuh"

#ifdef __CUDACC__
namespace texelink::narrow {

/// Channels that the image lacks are 0, 0 and 1, as in any other format.
TEXELINK_DEVICE float4 decode_texel(Format format, uint4 codes, texelink::Format stored) {
    const unsigned count = channel_count(stored);
    return {decode(format, codes.x), count > 1 ? decode(format, codes.y) : 0, count > 2 ? decode(format, codes.z) : 0,
            count > 2 ? decode(format, codes.w) : 1};
}

/// `at` is as for TypedSurface::store().
template <Format F, Mode M = Mode{}, Geometry G, texelink::Format Stored, class... Index>
TEXELINK_DEVICE void store(const TypedSurface<G, Element::u32, Stored>& surface, float4 value, Index... at) {
    constexpr int stride = info(F).stride();
    constexpr unsigned mask = (1U << stride) - 1;
    const unsigned low = encode2<F, M>(value.y, value.x);
    const unsigned high = encode2<F, M>(value.w, value.z);
    surface.store({low & mask, low >> stride, high & mask, high >> stride}, at...);
}

template <Geometry G, texelink::Format Stored, class... Index>
TEXELINK_DEVICE float4 load(const TypedSurface<G, Element::u32, Stored>& surface, Format format, Index... at) {
    return decode_texel(format, surface.load(at...), surface.format());
}

template <Geometry G, class... Layer>
TEXELINK_DEVICE float4 fetch(const TypedTexture<G, Element::u32>& texture, Format format,
                             typename TypedTexture<G, Element::u32>::Index at, Layer... layer) {
    return decode_texel(format, texture.fetch(at, layer...), texture.format());
}

/// Linear filtering of one level, with the sampler's address modes; its border colour is a texel of codes. A tap with
/// no weight is left out, so a NaN or an infinity stays within one texel of its own.
template <Geometry G, class... Layer>
TEXELINK_DEVICE float4 sample_level(const TypedTexture<G, Element::u32>& texture, Format format,
                                    typename TypedTexture<G, Element::u32>::Position at, int level, Layer... layer) {
    static_assert(!texelink::detail::is_cube(G), "a cube is not filtered; pass its sample() to decode_texel()");
    using Position = decltype(at);
    constexpr int axes = texelink::detail::axes(G);
    struct Axes {
        float along[axes];
    };
    level = max(min(level, texture.levels() - 1), 0);
    const int texels[]{texture.width(level), texture.height(level), texture.depth(level)};
    Axes size{};
    Axes share{};
    auto first = detail::same_bits<Axes>(at);
    for (int axis = 0; axis < axes; ++axis) {
        size.along[axis] = texture.info.normalized ? static_cast<float>(texels[axis]) : 1;
        first.along[axis] = texelink::detail::split(first.along[axis] * size.along[axis], share.along[axis]);
    }
    float4 sum{};
#pragma unroll
    for (int tap = 0; tap < 1 << axes; ++tap) {
        Axes centre{};
        float weight = 1;
        for (int axis = 0; axis < axes; ++axis) {
            const bool second = (tap >> axis & 1) != 0;
            centre.along[axis] = (first.along[axis] + (second ? 1.5F : 0.5F)) / size.along[axis];
            weight *= second ? share.along[axis] : 1 - share.along[axis];
        }
        const uint4 codes =
            texture.sample_level(detail::same_bits<Position>(centre), static_cast<float>(level), layer...);
        const float4 value = decode_texel(format, codes, texture.format());
        if (weight > 0)
            sum = {sum.x + weight * value.x, sum.y + weight * value.y, sum.z + weight * value.z,
                   sum.w + weight * value.w};
    }
    return sum;
}

template <Geometry G, class... Layer>
TEXELINK_DEVICE float4 sample(const TypedTexture<G, Element::u32>& texture, Format format,
                              typename TypedTexture<G, Element::u32>::Position at, Layer... layer) {
    return sample_level(texture, format, at, 0, layer...);
}

}  // namespace texelink::narrow
#endif
