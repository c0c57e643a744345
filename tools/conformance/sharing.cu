// Kernels that check, then overwrite, one level of an image through the typed handles.

#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

#include "pattern.cuh"

using namespace texelink;

template <class Vector>
__device__ bool near(Vector a, Vector b, float tolerance) {
    const auto close = [&](auto p, auto q) {
        return p == q || (tolerance > 0 && fabsf(static_cast<float>(p - q)) <= tolerance);
    };
    return close(a.x, b.x) && close(a.y, b.y) && close(a.z, b.z) && close(a.w, b.w);
}

// The direction through the centre of a cube's texel, from the table in the Vulkan specification.
__device__ float3 direction_to(int x, int y, int face, int size) {
    const auto s = static_cast<float>(2 * x + 1 - size);
    const auto t = static_cast<float>(2 * y + 1 - size);
    const auto major = static_cast<float>(face % 2 == 0 ? size : -size);
    const float sign = face % 2 == 0 ? 1.0F : -1.0F;
    if (face < 2) return {major, -t, -sign * s};
    return face < 4 ? float3{s, major, sign * t} : float3{sign * s, -t, major};
}

template <Geometry G, Element E>
__device__ auto read_texel(const TypedTexture<G, E>& texture, int x, int y, int slice, int level) {
    const auto whole = static_cast<float>(level);
    if constexpr (G == Geometry::d1)
        return texture.fetch_level(x, level);
    else if constexpr (G == Geometry::d2)
        return texture.fetch_level({x, y}, level);
    else if constexpr (G == Geometry::d3)
        return texture.fetch_level({x, y, slice}, level);
    else if constexpr (G == Geometry::d1_array)
        return texture.fetch_level(x, level, slice);
    else if constexpr (G == Geometry::d2_array)
        return texture.fetch_level({x, y}, level, slice);
    else if constexpr (G == Geometry::cube)
        return texture.sample_level(direction_to(x, y, slice, texture.width(level)), whole);
    else
        return texture.sample_level(direction_to(x, y, slice % 6, texture.width(level)), whole, slice / 6);
}

/// Calls `use` with the coordinates that the shape's surface takes.
template <Geometry G, class Use>
__device__ auto at(int x, int y, int slice, Use use) {
    if constexpr (G == Geometry::d1)
        return use(x);
    else if constexpr (G == Geometry::d2)
        return use(x, y);
    else if constexpr (G == Geometry::d1_array)
        return use(x, slice);
    else
        return use(x, y, slice);
}

/// Round 0 compares with the pattern, and puts a wrong texel's place in `wrong`. Round 1 stores the next pattern.
template <int Shape, int Type>
__global__ void exchange(TypedTexture<Geometry(Shape), Element(Type)> texture,
                         TypedSurface<Geometry(Shape), Element(Type)> surface, int level, int round, int4* wrong) {
    constexpr auto geometry = static_cast<Geometry>(Shape);
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    const int slice = static_cast<int>(blockIdx.z);
    if (x >= surface.width() || y >= surface.height()) return;

    const Format format = surface.format();
    const auto part = [&](unsigned word) { return pattern_word(format, x, y, slice, level, round, word); };
    const auto value = unpack<void, Element(Type)>(format, {part(0), part(1), part(2), part(3)});
    if (round == 1) {
        at<geometry>(x, y, slice, [&](auto... place) { surface.store(value, place...); });
        return;
    }
    // The texture unit decodes sRGB through a coarse table.
    const float tolerance = detail::encoding(format) == detail::Encoding::srgb ? 0.004F : 0;
    if (!near(read_texel(texture, x, y, slice, level), value, tolerance)) wrong[0] = {x, y, slice, level + 1};
    if (!near(at<geometry>(x, y, slice, [&](auto... place) { return surface.load(place...); }), value, 0))
        wrong[1] = {x, y, slice, level + 1};
}

#define EXCHANGE(shape, type)                                                                    \
    template __global__ void exchange<shape, type>(TypedTexture<Geometry(shape), Element(type)>, \
                                                   TypedSurface<Geometry(shape), Element(type)>, int, int, int4*);
#define EXCHANGES(shape) EXCHANGE(shape, 0) EXCHANGE(shape, 1) EXCHANGE(shape, 2)
EXCHANGES(0)
EXCHANGES(1)
EXCHANGES(2)
EXCHANGES(3)
EXCHANGES(4)
EXCHANGES(5)
EXCHANGES(6)
