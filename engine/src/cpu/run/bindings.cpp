#include "cpu/run/bindings.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "cpu/texture/texture_rules.hpp"

namespace texelink::cpu {
namespace {

std::int32_t lod_steps(float lod) { return static_cast<std::int32_t>(std::clamp(lod, -64.0F, 64.0F) * 256); }

}  // namespace

ImageMemory::ImageMemory(const ImageDesc& desc, std::byte* memory, std::span<const LevelLayout> layouts)
    : name(desc.name),
      data(memory),
      format(&format_info(desc.format)),
      geometry(geometry_of(desc.shape)),
      layers(desc.layers),
      levels(desc.levels) {
    for (std::uint32_t level = 0; level < levels; ++level) {
        const Extent extent = desc.level_extent(level);
        const LevelLayout& layout = layouts[level];
        size[0][level] = extent.width;
        size[1][level] = extent.height;
        size[2][level] = extent.depth;
        const std::size_t last_slice = layout.offset + layout.slice_pitch * (slices(level) - 1);
        if (last_slice + layout.row_pitch * extent.height >= 1ULL << 32) {
            fail(ErrorCode::unsupported, "with its padding {} spans 4 GiB or more", name);
        }
        offset[level] = static_cast<std::uint32_t>(layout.offset);
        row_pitch[level] = static_cast<std::uint32_t>(layout.row_pitch);
        slice_pitch[level] = static_cast<std::uint32_t>(layout.slice_pitch);
        const std::size_t last_row = last_slice + layout.row_pitch * (extent.height - 1);
        bytes = std::max(bytes, last_row + std::size_t{extent.width} * format->texel_bytes());
    }
}

ImageMemory::ImageMemory(const Region& buffer, const FormatInfo& texels)
    : name(buffer.name), data(buffer.data), bytes(buffer.size), format(&texels), geometry(Geometry::buffer) {
    size[0][0] = static_cast<std::uint32_t>(buffer.size / texels.texel_bytes());
    size[1][0] = size[2][0] = 1;
}

std::uint32_t ImageMemory::slices(std::uint32_t level) const {
    return size[2][level] * layers * (info_of(geometry).cube ? 6 : 1);
}

TextureState::TextureState(const ImageMemory& memory, const Sampler& hardware)
    : image(&memory),
      sampler(hardware),
      element(element_of(*memory.format, hardware.read_element)),
      levels(hardware.normalized ? memory.levels : 1),
      bias(lod_steps(hardware.bias)),
      min_lod(std::clamp(lod_steps(hardware.min_lod), 0, static_cast<std::int32_t>(levels - 1) * 256)),
      max_lod(std::clamp(lod_steps(hardware.max_lod), min_lod, static_cast<std::int32_t>(levels - 1) * 256)) {
    pack_codes(*memory.format, border_codes(*memory.format, hardware),
               std::as_writable_bytes(std::span(border)).data());
}

}  // namespace texelink::cpu
