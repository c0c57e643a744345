#pragma once

#include <array>

namespace texelink {

enum class AddressMode { clamp, wrap, mirror, border };
enum class Filter { linear, point };

/// Sampler state for kernels and shaders alike. The defaults follow Vulkan habits, not a zeroed cudaTextureDesc.
struct Sampler {
    std::array<AddressMode, 3> address{AddressMode::clamp, AddressMode::clamp, AddressMode::clamp};
    Filter filter = Filter::linear;  ///< Texels read as integers are always point sampled.
    Filter mip_filter = Filter::linear;
    bool normalized = true;         ///< Otherwise coordinates count texels, of level 0; clamp and border only.
    std::array<float, 4> border{};  ///< Red, green, blue, alpha, as values of the image's format.
    float bias = 0;
    float min_lod = 0;
    float max_lod = 1000;
    bool seamless = true;       ///< Filter across the edges of a cube's faces.
    bool read_element = false;  ///< Give a normalized format's integer codes.

    /// A copy with the same address mode on every axis.
    [[nodiscard]] constexpr Sampler with(AddressMode mode) const {
        Sampler copy = *this;
        copy.address = {mode, mode, mode};
        return copy;
    }

    bool operator==(const Sampler&) const = default;
};

inline constexpr Sampler linear_clamp{};
inline constexpr Sampler linear_wrap = linear_clamp.with(AddressMode::wrap);
inline constexpr Sampler point_clamp{.filter = Filter::point, .mip_filter = Filter::point};

}  // namespace texelink
