#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/image_format.hpp"
#include "texelink/image_desc.hpp"
#include "texelink/image_info.cuh"

namespace texelink {

struct GeometryInfo {
    Geometry geometry;
    std::string_view name;
    unsigned axes;  ///< Of one layer or face.
    bool array = false;
    bool cube = false;
};

inline constexpr auto geometries = std::to_array<GeometryInfo>({
    {.geometry = Geometry::d1, .name = "1d", .axes = 1},
    {.geometry = Geometry::d2, .name = "2d", .axes = 2},
    {.geometry = Geometry::d3, .name = "3d", .axes = 3},
    {.geometry = Geometry::d1_array, .name = "1d_array", .axes = 1, .array = true},
    {.geometry = Geometry::d2_array, .name = "2d_array", .axes = 2, .array = true},
    {.geometry = Geometry::cube, .name = "cube", .axes = 2, .cube = true},
    {.geometry = Geometry::cube_array, .name = "cube_array", .axes = 2, .array = true, .cube = true},
    {.geometry = Geometry::buffer, .name = "buffer", .axes = 1},
});
static_assert(std::ranges::is_sorted(geometries, {}, &GeometryInfo::geometry), "info_of() finds a row by its index");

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

inline bool same_size(const ImageDesc& a, const ImageDesc& b) {
    return a.extent == b.extent && a.layer_count() == b.layer_count() && a.levels == b.levels;
}

}  // namespace texelink
