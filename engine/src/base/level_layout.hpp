#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "base/image_format.hpp"

namespace texelink {

/// Where one mip level lies in linear memory, in bytes.
struct LevelLayout {
    std::size_t offset = 0;
    std::size_t row_pitch = 0;    ///< Of a compressed image, between rows of blocks.
    std::size_t slice_pitch = 0;  ///< Between depth slices, layers or faces.
};

inline std::vector<LevelLayout> packed_layouts(const ImageDesc& desc) {
    std::vector<LevelLayout> layouts;
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const Extent size = level_blocks(desc, level);
        const std::size_t row = std::size_t{size.width} * block_bytes(desc.format);
        layouts.push_back({desc.level_offset(level), row, row * size.height});
    }
    return layouts;
}

inline void copy_texels(const ImageDesc& desc, const std::byte* from, std::span<const LevelLayout> from_layouts,
                        std::byte* to, std::span<const LevelLayout> to_layouts) {
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const Extent size = level_blocks(desc, level);
        const std::size_t bytes = std::size_t{size.width} * block_bytes(desc.format);
        for (std::size_t row = 0; row < std::size_t{size.height} * desc.slice_count(level); ++row) {
            const auto start = [&](const LevelLayout& layout) {
                return layout.offset + row / size.height * layout.slice_pitch + row % size.height * layout.row_pitch;
            };
            std::memcpy(to + start(to_layouts[level]), from + start(from_layouts[level]), bytes);
        }
    }
}

}  // namespace texelink
