#pragma once

/// @file
/// Typed surfaces, for nvcc and NVRTC. Host code may include this too, to fill a struct of arguments.

#include "texelink/texel.cuh"

namespace texelink {

/// What happens outside the image. A trap on a GPU ends all CUDA work in the process.
enum class Bounds : unsigned char { zero, clamp, trap };

// As in texture.cuh, a comment tells texelink the handle's type. These use `c` for the coordinates and `r` for data.
// clang-format off
#define TEXELINK_INPUTS                                                                                               \
    "l"(info.handle), "n"(static_cast<int>(G)), "n"(static_cast<int>(E)), "n"(static_cast<int>(F)),                   \
    "r"(c.x), "r"(c.y), "r"(c.z)
#define TEXELINK_LOAD(form, address, data)                                                                            \
    asm volatile("// texelink: surface %5 %6 %7 %4\n\tsuld.b" form " " data ", " address ";"                          \
                 : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : TEXELINK_INPUTS)
#define TEXELINK_STORE(form, address, data)                                                                           \
    asm volatile("// texelink: surface %5 %6 %7 %4\n\tsust.b" form " " address ", " data ";"                          \
                 : : "r"(r.x), "r"(r.y), "r"(r.z), "r"(r.w), TEXELINK_INPUTS)
#define TEXELINK_SIZES(access, shape, bounds, address)                                                                \
    switch (texel_bytes(stored())) {                                                                                  \
    case 1: access(shape ".b8" bounds, address, "{%0}"); break;                                                       \
    case 2: access(shape ".b16" bounds, address, "{%0}"); break;                                                      \
    case 4: access(shape ".b32" bounds, address, "{%0}"); break;                                                      \
    case 8: access(shape ".v2.b32" bounds, address, "{%0, %1}"); break;                                               \
    default: access(shape ".v4.b32" bounds, address, "{%0, %1, %2, %3}"); break;                                      \
    }
#define TEXELINK_BOUNDS(access, shape, address)                                                                       \
    if constexpr (B == Bounds::zero) { TEXELINK_SIZES(access, shape, ".zero", address) }                              \
    if constexpr (B == Bounds::clamp) { TEXELINK_SIZES(access, shape, ".clamp", address) }                            \
    if constexpr (B == Bounds::trap) { TEXELINK_SIZES(access, shape, ".trap", address) }
#define TEXELINK_SHAPES(access)                                                                                       \
    if constexpr (G == Geometry::d1) { TEXELINK_BOUNDS(access, ".1d", "[%4, {%8}]") }                                 \
    else if constexpr (G == Geometry::d2) { TEXELINK_BOUNDS(access, ".2d", "[%4, {%8, %9}]") }                        \
    else if constexpr (G == Geometry::d3) { TEXELINK_BOUNDS(access, ".3d", "[%4, {%8, %9, %10, %10}]") }              \
    else if constexpr (G == Geometry::d1_array) { TEXELINK_BOUNDS(access, ".a1d", "[%4, {%9, %8}]") }                 \
    else { TEXELINK_BOUNDS(access, ".a2d", "[%4, {%10, %8, %9, %9}]") }
// clang-format on

/// One level of an image, addressed in texels: x, then y, then z or the layer. A cube's layer is 6 * cube + face.
/// With Format::any the conversion is chosen at run time; naming the format makes it the shortest code.
template <Geometry G, Element E, Format F = Format::any>
struct TypedSurface {
    static_assert(
        F == Format::any || element_of(F) == E,
        "the format does not hold this type: uint formats take unsigned, sint formats int, and all others float");

    /// What the host filled in.
    ImageHandle info;

    TEXELINK_HD static constexpr HandleSignature signature() { return {true, G, E, F}; }

    /// The size of the surface's level, in texels.
    TEXELINK_HD int width() const { return static_cast<int>(info.width); }
    TEXELINK_HD int height() const { return static_cast<int>(info.height); }
    TEXELINK_HD int depth() const { return static_cast<int>(info.depth); }
    TEXELINK_HD int layers() const { return info.layers; }
    TEXELINK_HD Format format() const { return F == Format::any ? info.format : F; }

#ifdef __CUDACC__
    /// float4, uint4 or int4.
    using Value = typename detail::Channels<E>::Vector;

    /// Reads a texel as red, green, blue and alpha. `at` is an integer for each axis, and then the layer or face.
    template <Bounds B = Bounds::zero, class... Index>
    TEXELINK_DEVICE Value load(Index... at) const {
        const int3 c = place(at...);
        uint4 r{};
        TEXELINK_SHAPES(TEXELINK_LOAD)
        Value value = unpack<void, E>(stored(), r);
        if (is_widened()) value.w = 1;
        return value;
    }

    /// Converts a value to the image's format, and writes it. `at` is as for load().
    template <Bounds B = Bounds::zero, class... Index>
    TEXELINK_DEVICE void store(Value value, Index... at) const {
        const int3 c = place(at...);
        const uint4 r = texel_of(value);
        TEXELINK_SHAPES(TEXELINK_STORE)
    }

private:
    /// Whether halves stand in for a packed format.
    TEXELINK_DEVICE bool is_widened() const {
        constexpr bool may_be = E == Element::f32 && (F == Format::any || detail::is_packed(F));
        return may_be && info.widened != 0;
    }
    TEXELINK_DEVICE Format stored() const { return is_widened() ? Format::rgba16_float : format(); }

    // Halves get the packed format's rounding, so that results do not depend on how the image is shared.
    TEXELINK_DEVICE uint4 texel_of(Value value) const {
        const uint4 texel = pack(format(), value);
        return is_widened() ? pack(Format::rgba16_float, detail::decode_packed(format(), texel.x)) : texel;
    }

    template <class... Index>
    TEXELINK_DEVICE int3 place(Index... at) const {
        constexpr int count = detail::axes(G) + (detail::is_array(G) || detail::is_cube(G) ? 1 : 0);
        static_assert(sizeof...(Index) == count, "give one integer for each axis, and one for the layer or face");
        const int given[3]{static_cast<int>(at)...};
        // Far outside stays outside when x is turned into bytes.
        return {max(min(given[0], 1 << 26), -(1 << 26)) * static_cast<int>(texel_bytes(stored())), given[1], given[2]};
    }
#endif
};

#undef TEXELINK_INPUTS
#undef TEXELINK_LOAD
#undef TEXELINK_STORE
#undef TEXELINK_SIZES
#undef TEXELINK_BOUNDS
#undef TEXELINK_SHAPES

/// The TypedSurface of a 1D image. T is the type of a channel: float, unsigned or int.
template <class T = float, Format F = Format::any>
using Surface1D = TypedSurface<Geometry::d1, detail::ElementOf<T>::value, F>;
/// The TypedSurface of a 2D image.
template <class T = float, Format F = Format::any>
using Surface2D = TypedSurface<Geometry::d2, detail::ElementOf<T>::value, F>;
/// The TypedSurface of a 3D image.
template <class T = float, Format F = Format::any>
using Surface3D = TypedSurface<Geometry::d3, detail::ElementOf<T>::value, F>;
/// The TypedSurface of a 1D array.
template <class T = float, Format F = Format::any>
using Surface1DArray = TypedSurface<Geometry::d1_array, detail::ElementOf<T>::value, F>;
/// The TypedSurface of a 2D array.
template <class T = float, Format F = Format::any>
using Surface2DArray = TypedSurface<Geometry::d2_array, detail::ElementOf<T>::value, F>;
/// The TypedSurface of a cube.
template <class T = float, Format F = Format::any>
using SurfaceCube = TypedSurface<Geometry::cube, detail::ElementOf<T>::value, F>;
/// The TypedSurface of a cube array.
template <class T = float, Format F = Format::any>
using SurfaceCubeArray = TypedSurface<Geometry::cube_array, detail::ElementOf<T>::value, F>;

}  // namespace texelink
