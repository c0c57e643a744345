#pragma once

#include <array>
#include <string_view>

#include "texelink/image_desc.hpp"
#include "texelink/image_info.cuh"

namespace texelink {

struct GeometryInfo {
    std::string_view name;
    unsigned axes;  ///< Of one layer or face.
    bool array;
    bool cube;
};

inline constexpr std::array<GeometryInfo, 8> geometries{{
    {"1d", 1, false, false},
    {"2d", 2, false, false},
    {"3d", 3, false, false},
    {"1d_array", 1, true, false},
    {"2d_array", 2, true, false},
    {"cube", 2, false, true},
    {"cube_array", 2, true, true},
    {"buffer", 1, false, false},
}};

constexpr Geometry geometry_of(Shape shape) { return static_cast<Geometry>(shape); }
constexpr const GeometryInfo& info_of(Geometry geometry) { return geometries[static_cast<std::size_t>(geometry)]; }
constexpr const GeometryInfo& info_of(Shape shape) { return info_of(geometry_of(shape)); }

/// Whether an instruction for one geometry can use an image of another: a buffer is fetched as 1D, and surfaces see
/// cube faces as layers.
constexpr bool addresses(Geometry instruction, Geometry image, bool surface) {
    if (surface && info_of(image).cube) return instruction == Geometry::d2_array || instruction == image;
    return instruction == image || (instruction == Geometry::d1 && image == Geometry::buffer);
}

/// Of an image or buffer, so that offsets fit 32 bits.
inline constexpr std::size_t max_resource_bytes = 4095ULL << 20;

constexpr bool is_depth(VkFormat format) { return format == VK_FORMAT_D32_SFLOAT || format == VK_FORMAT_D16_UNORM; }

inline bool same_size(const ImageDesc& a, const ImageDesc& b) {
    return a.extent == b.extent && a.layer_count() == b.layer_count() && a.levels == b.levels;
}

}  // namespace texelink
