#pragma once

/// @file
/// What the host and kernels agree on about an image. Plain C++ with no includes, for nvcc, NVRTC and host compilers.

#ifdef __CUDACC__
#define TEXELINK_HD __host__ __device__ __forceinline__
#define TEXELINK_DEVICE __device__ __forceinline__
#else
#define TEXELINK_HD inline
#endif

namespace texelink {

/// In the order of Shape, then a buffer read as a row of texels.
enum class Geometry : unsigned char { d1, d2, d3, d1_array, d2_array, cube, cube_array, buffer };

/// What fetches and converting loads give.
enum class Element : unsigned char { f32, u32, s32 };

/// Bits 0-2 hold the channel count, 3-5 the ChannelType, 6-11 the bits a channel, and bit 12 says blue comes first.
enum class Format : unsigned short {
    any = 0,
// clang-format off
#define TEXELINK_FORMATS(bits, type, code)          \
    r##bits##_##type = 1 | (code) << 3 | (bits) << 6,   \
    rg##bits##_##type = 2 | (code) << 3 | (bits) << 6,  \
    rgba##bits##_##type = 4 | (code) << 3 | (bits) << 6
    TEXELINK_FORMATS(8, unorm, 0), TEXELINK_FORMATS(16, unorm, 0),
    TEXELINK_FORMATS(8, snorm, 1), TEXELINK_FORMATS(16, snorm, 1),
    TEXELINK_FORMATS(8, uint, 2), TEXELINK_FORMATS(16, uint, 2), TEXELINK_FORMATS(32, uint, 2),
    TEXELINK_FORMATS(8, sint, 3), TEXELINK_FORMATS(16, sint, 3), TEXELINK_FORMATS(32, sint, 3),
    TEXELINK_FORMATS(16, float, 4), TEXELINK_FORMATS(32, float, 4),
#undef TEXELINK_FORMATS
    // clang-format on
    rgba8_srgb = 4 | 5 << 3 | 8 << 6,
    bgra8_unorm = rgba8_unorm | 1 << 12,
    bgra8_srgb = rgba8_srgb | 1 << 12,
    rgb10a2_unorm = 4 | 10 << 6,
    bgr10a2_unorm = rgb10a2_unorm | 1 << 12,
    rg11b10_float = 3 | 4 << 3 | 11 << 6,
    rgb9e5_float = 3 | 4 << 3 | 9 << 6,
};

/// A texture or surface object with the facts that hardware queries cannot give.
struct ImageHandle {
    unsigned long long handle;
    unsigned width, height, depth;  ///< Of level 0 for a texture, of the bound level for a surface.
    unsigned short layers;          ///< For a cube array, the number of cubes.
    unsigned char levels;
    Geometry geometry;
    Format format;
    Element element;
    bool normalized;  ///< Whether a texture's coordinates run from 0 to 1.
    /// Not 0 if the object holds rgba16_float in place of `format`, which is then a packed one.
    unsigned widened;
};

/// What a typed handle asks of its image.
struct HandleSignature {
    bool surface;
    Geometry geometry;
    Element element;
    Format format;
};

}  // namespace texelink
