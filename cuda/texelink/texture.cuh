#pragma once

/// @file
/// Typed textures, for nvcc and NVRTC. Host code may include this too, to fill a struct of arguments.

#include "texelink/texel.cuh"

namespace texelink {

#ifdef __CUDACC__
namespace detail {

template <int N>
struct Coordinates;
template <>
struct Coordinates<1> {
    using Float = float;
    using Int = int;
};
template <>
struct Coordinates<2> {
    using Float = float2;
    using Int = int2;
};
template <>
struct Coordinates<3> {
    using Float = float3;
    using Int = int3;
};

TEXELINK_DEVICE uint3 words(float v) { return {__float_as_uint(v), 0, 0}; }
TEXELINK_DEVICE uint3 words(float2 v) { return {__float_as_uint(v.x), __float_as_uint(v.y), 0}; }
TEXELINK_DEVICE uint3 words(float3 v) { return {__float_as_uint(v.x), __float_as_uint(v.y), __float_as_uint(v.z)}; }
TEXELINK_DEVICE uint3 words(int v) { return {static_cast<unsigned>(v), 0, 0}; }
TEXELINK_DEVICE uint3 words(int2 v) { return {static_cast<unsigned>(v.x), static_cast<unsigned>(v.y), 0}; }
TEXELINK_DEVICE uint3 words(int3 v) {
    return {static_cast<unsigned>(v.x), static_cast<unsigned>(v.y), static_cast<unsigned>(v.z)};
}

/// The first of the two texels that a linear filter reads along one axis, and the share of the second.
TEXELINK_DEVICE float split(float texels, float& share) {
    const float first = floorf(texels - 0.5F);
    share = texels - 0.5F - first;
    return first;
}

}  // namespace detail
#endif

/// Which channel TypedTexture::gather() reads.
enum class Channel : unsigned char { r, g, b, a };

/// How TypedTexture::compare() tests a reference against a depth. As in VkCompareOp, the reference is on the left.
enum class Compare : unsigned char { less, equal, less_or_equal, greater, not_equal, greater_or_equal };

// Each instruction carries a comment that tells texelink the handle's type, so a launch can be checked even where
// the kernel's name is not mangled. They use `c` for the coordinates, `a` and `b` for other operands, and set `r`.
// clang-format off
#define TEXELINK_ASM(opcode, rest)                                                                                    \
    asm("// texelink: texture %5 %6 0 %4\n\t" opcode " {%0, %1, %2, %3}, [%4, {%7, %8, %9, %10}]" rest ";"            \
        : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)                                                                  \
        : "l"(info.handle), "n"(static_cast<int>(G)), "n"(static_cast<int>(E)), "r"(c.x), "r"(c.y), "r"(c.z),         \
          "r"(c.w), "r"(a.x), "r"(a.y), "r"(a.z), "r"(b.x), "r"(b.y), "r"(b.z))
#define TEXELINK_FOR(geometry, head, type, rest)                                                                      \
    if constexpr (G == Geometry::geometry && E == Element::f32) TEXELINK_ASM(head ".v4.f32." type, rest);             \
    if constexpr (G == Geometry::geometry && E == Element::u32) TEXELINK_ASM(head ".v4.u32." type, rest);             \
    if constexpr (G == Geometry::geometry && E == Element::s32) TEXELINK_ASM(head ".v4.s32." type, rest);
#define TEXELINK_FLAT(head, type, rest1, rest2, rest3)                                                                \
    TEXELINK_FOR(d1, head ".1d", type, rest1) TEXELINK_FOR(d1_array, head ".a1d", type, rest1)                        \
    TEXELINK_FOR(d2, head ".2d", type, rest2) TEXELINK_FOR(d2_array, head ".a2d", type, rest2)                        \
    TEXELINK_FOR(d3, head ".3d", type, rest3)
#define TEXELINK_CUBES(head, rest)                                                                                    \
    TEXELINK_FOR(cube, head ".cube", "f32", rest) TEXELINK_FOR(cube_array, head ".acube", "f32", rest)
#define TEXELINK_GATHER(head)                                                                                         \
    TEXELINK_FOR(d2, head ".2d", "f32", "") TEXELINK_FOR(d2_array, head ".a2d", "f32", "") TEXELINK_CUBES(head, "")
// clang-format on

/// An image with a sampler. Results are red, green, blue and alpha whatever the format, as in a Vulkan shader.
/// For arrays, and only for them, each function takes the layer (or cube) as a last argument.
template <Geometry G, Element E>
struct TypedTexture {
    /// What the host filled in.
    ImageHandle info;

    TEXELINK_HD static constexpr HandleSignature signature() { return {false, G, E, Format::any}; }

    /// The size of a level, in texels.
    TEXELINK_HD int width(int level = 0) const { return shrink(info.width, level); }
    TEXELINK_HD int height(int level = 0) const { return shrink(info.height, level); }
    TEXELINK_HD int depth(int level = 0) const { return shrink(info.depth, level); }
    /// For a cube array, the number of cubes.
    TEXELINK_HD int layers() const { return info.layers; }
    TEXELINK_HD int levels() const { return info.levels; }
    TEXELINK_HD Format format() const { return info.format; }

#ifdef __CUDACC__
    /// float4, uint4 or int4.
    using Value = typename detail::Channels<E>::Vector;
    /// float, float2 or float3; for a cube, a direction.
    using Position = typename detail::Coordinates<detail::is_cube(G) ? 3 : detail::axes(G)>::Float;
    /// int, int2 or int3.
    using Index = typename detail::Coordinates<detail::axes(G)>::Int;

    /// Filters at a point. It reads the first level that the sampler allows: kernels have no implicit derivatives.
    template <class... Layer>
    TEXELINK_DEVICE Value sample(Position at, Layer... layer) const {
        static_assert(G != Geometry::buffer, "a buffer has only fetch()");
        const uint4 c = place(detail::words(at), layer...);
        const uint3 a{};
        const uint3 b{};
        uint4 r{};
        TEXELINK_FLAT("tex", "f32", "", "", "")
        TEXELINK_CUBES("tex", "")
        return detail::as_rgba<E>(info.format, r);
    }

    /// Filters at a level of detail.
    template <class... Layer>
    TEXELINK_DEVICE Value sample_level(Position at, float level, Layer... layer) const {
        static_assert(G != Geometry::buffer, "a buffer has only fetch()");
        const uint4 c = place(detail::words(at), layer...);
        const uint3 a = detail::words(level);
        const uint3 b{};
        uint4 r{};
        TEXELINK_FLAT("tex.level", "f32", ", %11", ", %11", ", %11")
        TEXELINK_CUBES("tex.level", ", %11")
        return detail::as_rgba<E>(info.format, r);
    }

    /// Filters at the level of detail that the two gradients of `at` give.
    template <class... Layer>
    TEXELINK_DEVICE Value sample_gradient(Position at, Position dx, Position dy, Layer... layer) const {
        static_assert(G != Geometry::buffer, "a buffer has only fetch()");
        const uint4 c = place(detail::words(at), layer...);
        const uint3 a = detail::words(dx);
        const uint3 b = detail::words(dy);
        uint4 r{};
        TEXELINK_FLAT("tex.grad", "f32", ", {%11}, {%14}", ", {%11, %12}, {%14, %15}",
                      ", {%11, %12, %13, %13}, {%14, %15, %16, %16}")
        TEXELINK_CUBES("tex.grad", ", {%11, %12, %13, %13}, {%14, %15, %16, %16}")
        return detail::as_rgba<E>(info.format, r);
    }

    /// One texel of level 0, whatever the sampler. Outside the image its stored channels read 0.
    template <class... Layer>
    TEXELINK_DEVICE Value fetch(Index at, Layer... layer) const {
        static_assert(!detail::is_cube(G), "a cube has no integer fetch; load from its surface");
        const uint4 c = place(detail::words(at), layer...);
        const uint3 a{};
        const uint3 b{};
        uint4 r{};
        TEXELINK_FLAT("tex", "s32", "", "", "")
        TEXELINK_FOR(buffer, "tex.1d", "s32", "")
        return detail::as_rgba<E>(info.format, r);
    }

    /// One texel of a level, whatever the sampler.
    template <class... Layer>
    TEXELINK_DEVICE Value fetch_level(Index at, int level, Layer... layer) const {
        static_assert(!detail::is_cube(G) && G != Geometry::buffer, "cubes and buffers have no fetch_level()");
        const uint4 c = place(detail::words(at), layer...);
        const uint3 a = detail::words(level);
        const uint3 b{};
        uint4 r{};
        TEXELINK_FLAT("tex.level", "s32", ", %11", ", %11", ", %11")
        return detail::as_rgba<E>(info.format, r);
    }

    /// One channel of the four texels around a point of level 0: (i, j+1), (i+1, j+1), (i+1, j), (i, j).
    template <Channel C = Channel::r, class... Layer>
    TEXELINK_DEVICE Value gather(Position at, Layer... layer) const {
        static_assert(detail::axes(G) == 2, "gather() needs a 2D image, a cube, or an array of those");
        const uint4 c = place(detail::words(at), layer...);
        const uint3 a{};
        const uint3 b{};
        const bool swap = detail::is_bgra(info.format);
        uint4 r{detail::Channels<E>::one, detail::Channels<E>::one, detail::Channels<E>::one, detail::Channels<E>::one};
        if (C == Channel::g) {
            TEXELINK_GATHER("tld4.g")
        } else if (C == Channel::a) {
            if (channel_count(info.format) == 4) {
                TEXELINK_GATHER("tld4.a")
            }
        } else if ((C == Channel::r) != swap) {
            TEXELINK_GATHER("tld4.r")
        } else {
            TEXELINK_GATHER("tld4.b")
        }
        return detail::Channels<E>::from_words(r);
    }

    /// Vulkan's shadow comparison: the filtered share of the texels of level 0 around a point for which `reference`
    /// passes against red. Reversed Z takes Compare::greater_or_equal. The reference is never clamped. CUDA has no
    /// compare state, so this is a gather and arithmetic.
    template <Compare C = Compare::less_or_equal, class... Layer>
    TEXELINK_DEVICE float compare(Position at, float reference, Layer... layer) const {
        static_assert(E == Element::f32 && G != Geometry::d3 && G != Geometry::buffer,
                      "compare() needs a texture of floats that is not 3D or a buffer");
        const auto blend = [reference](float first, float second, float share) {
            const float from = passes<C>(reference, first) ? 1 : 0;
            const float to = passes<C>(reference, second) ? 1 : 0;
            return from + share * (to - from);
        };
        if constexpr (detail::axes(G) == 1) {
            // There is no gather in 1D, but a sample at a texel's centre is that texel.
            const float size = info.normalized ? static_cast<float>(info.width) : 1;
            float share = 0;
            const float first = detail::split(at * size, share);
            return blend(sample((first + 0.5F) / size, layer...).x, sample((first + 1.5F) / size, layer...).x, share);
        } else {
            float2 share{};
            const float4 depths = gather(snap(at, share), layer...);
            const float upper = blend(depths.w, depths.z, share.x);
            const float lower = blend(depths.x, depths.y, share.x);
            return upper + share.y * (lower - upper);
        }
    }

private:
    template <Compare C>
    TEXELINK_DEVICE static bool passes(float reference, float depth) {
        if (C == Compare::less) return reference < depth;
        if (C == Compare::less_or_equal) return reference <= depth;
        if (C == Compare::greater) return reference > depth;
        if (C == Compare::greater_or_equal) return reference >= depth;
        return (reference == depth) == (C == Compare::equal);
    }

    template <class... Layer>
    TEXELINK_DEVICE static uint4 place(uint3 at, Layer... layer) {
        static_assert(sizeof...(Layer) == (detail::is_array(G) ? 1 : 0),
                      "an array takes a layer, and no other shape does");
        if constexpr (sizeof...(Layer) == 1) {
            return {static_cast<unsigned>(layer)..., at.x, at.y, at.z};
        } else {
            return {at.x, at.y, at.z, at.z};
        }
    }

    // A point well inside the same footprint, so that the gather and the shares cannot round different ways.
    TEXELINK_DEVICE float2 snap(float2 at, float2& share) const {
        const float2 size =
            info.normalized ? float2{static_cast<float>(info.width), static_cast<float>(info.height)} : float2{1, 1};
        return {(detail::split(at.x * size.x, share.x) + 1) / size.x,
                (detail::split(at.y * size.y, share.y) + 1) / size.y};
    }

    TEXELINK_DEVICE float3 snap(float3 at, float2& share) const {
        const auto size = static_cast<float>(info.width);
        const float major = fmaxf(fabsf(at.x), fmaxf(fabsf(at.y), fabsf(at.z)));
        const auto on_face = [&](float component, float sign, float& part) {
            const float centre = detail::split((sign * component / major + 1) * size / 2, part) + 1;
            return sign * (fminf(fmaxf(centre, 0.25F), size - 0.25F) * 2 / size - 1);
        };
        const float3 sign{copysignf(1, at.x), copysignf(1, at.y), copysignf(1, at.z)};
        if (fabsf(at.z) == major) return {on_face(at.x, sign.z, share.x), on_face(at.y, -1, share.y), sign.z};
        if (fabsf(at.y) == major) return {on_face(at.x, 1, share.x), sign.y, on_face(at.z, sign.y, share.y)};
        return {sign.x, on_face(at.y, -1, share.y), on_face(at.z, -sign.x, share.x)};
    }
#endif

    TEXELINK_HD static int shrink(unsigned size, int level) {
        return level >= 0 && level < 32 && size >> level != 0 ? static_cast<int>(size >> level) : 1;
    }
};

#undef TEXELINK_ASM
#undef TEXELINK_FOR
#undef TEXELINK_FLAT
#undef TEXELINK_CUBES
#undef TEXELINK_GATHER

/// The TypedTexture of a 1D image. T is the type of a channel: float, unsigned or int.
template <class T = float>
using Texture1D = TypedTexture<Geometry::d1, detail::ElementOf<T>::value>;
/// The TypedTexture of a 2D image.
template <class T = float>
using Texture2D = TypedTexture<Geometry::d2, detail::ElementOf<T>::value>;
/// The TypedTexture of a 3D image.
template <class T = float>
using Texture3D = TypedTexture<Geometry::d3, detail::ElementOf<T>::value>;
/// The TypedTexture of a 1D array.
template <class T = float>
using Texture1DArray = TypedTexture<Geometry::d1_array, detail::ElementOf<T>::value>;
/// The TypedTexture of a 2D array.
template <class T = float>
using Texture2DArray = TypedTexture<Geometry::d2_array, detail::ElementOf<T>::value>;
/// The TypedTexture of a cube.
template <class T = float>
using TextureCube = TypedTexture<Geometry::cube, detail::ElementOf<T>::value>;
/// The TypedTexture of a cube array.
template <class T = float>
using TextureCubeArray = TypedTexture<Geometry::cube_array, detail::ElementOf<T>::value>;
/// The TypedTexture of a buffer.
template <class T = float>
using TextureBuffer = TypedTexture<Geometry::buffer, detail::ElementOf<T>::value>;

}  // namespace texelink
