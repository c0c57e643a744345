#pragma once

#include <cstddef>
#include <vector>

#include "texelink/format.hpp"
#include "texelink/image_desc.hpp"

namespace texelink {

/// Where one mip level lies in linear memory, in bytes.
struct LevelLayout {
    std::size_t offset = 0;
    std::size_t row_pitch = 0;
    std::size_t slice_pitch = 0;  ///< Between depth slices, layers or faces.
};

inline std::vector<LevelLayout> packed_layouts(const ImageDesc& desc) {
    std::vector<LevelLayout> layouts;
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const Extent size = desc.level_extent(level);
        const std::size_t row = std::size_t{size.width} * format_info(desc.format).texel_bytes();
        layouts.push_back({desc.level_offset(level), row, row * size.height});
    }
    return layouts;
}

}  // namespace texelink
