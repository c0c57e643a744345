#pragma once

/// @file
/// How a texture is filtered, and what lies past its edges.

#include <array>

namespace texelink {

/// What a sample past the edge reads.
enum class AddressMode { clamp, wrap, mirror, border };
/// Whether to blend the nearest texels, or take the nearest one.
enum class Filter { linear, point };

/// Sampler state for kernels and shaders alike. The defaults follow Vulkan habits, not a zeroed cudaTextureDesc.
struct Sampler {
    /// For x, y and z.
    std::array<AddressMode, 3> address{AddressMode::clamp, AddressMode::clamp, AddressMode::clamp};
    Filter filter = Filter::linear;      ///< Texels read as integers are always point sampled.
    Filter mip_filter = Filter::linear;  ///< Between levels.
    bool normalized = true;              ///< Otherwise coordinates count texels, of level 0; clamp and border only.
    std::array<float, 4> border{};       ///< Red, green, blue, alpha, as values of the image's format.
    float bias = 0;                      ///< Added to the level of detail.
    float min_lod = 0;                   ///< The lowest level of detail that is read.
    float max_lod = 1000;                ///< The highest.
    bool seamless = true;                ///< Filter across the edges of a cube's faces.
    bool read_element = false;           ///< Give a normalized format's integer codes.

    /// A copy with the same address mode on every axis.
    [[nodiscard]] constexpr Sampler with(AddressMode mode) const {
        Sampler copy = *this;
        copy.address = {mode, mode, mode};
        return copy;
    }

    bool operator==(const Sampler&) const = default;
};

/// The default: blends texels, and repeats the edge.
inline constexpr Sampler linear_clamp{};
/// Blends texels, and tiles the image.
inline constexpr Sampler linear_wrap = linear_clamp.with(AddressMode::wrap);
/// Takes the nearest texel of the nearest level.
inline constexpr Sampler point_clamp{.filter = Filter::point, .mip_filter = Filter::point};

}  // namespace texelink
