#include "texelink/image_desc.hpp"

#include <algorithm>
#include <bit>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "texelink/format.hpp"

namespace texelink {
namespace {

// The limits keep byte offsets, and the products in the texture unit, within 32 bits.
constexpr std::uint32_t max_size = 32768;
constexpr std::uint32_t max_layers = 2048;

}  // namespace

std::string_view to_string(Shape shape) { return info_of(shape).name; }

std::string_view to_string(Transport transport) {
    switch (transport) {
    case Transport::shared: return "shared";
    case Transport::buffer: return "buffer";
    case Transport::host: return "host";
    case Transport::stand_in: return "stand_in";
    case Transport::none: return "none";
    default: return "auto";
    }
}

Extent ImageDesc::level_extent(std::uint32_t level) const {
    const auto shrink = [level](std::uint32_t size) { return level < 32 ? std::max(size >> level, 1U) : 1U; };
    return {shrink(extent.width), shrink(extent.height), shrink(extent.depth)};
}

std::uint32_t ImageDesc::layer_count() const { return info_of(shape).cube ? 6 * layers : layers; }

std::size_t ImageDesc::level_offset(std::uint32_t level) const {
    // Vulkan copies depth only at multiples of 4 bytes.
    const std::size_t alignment = is_depth(format) ? 4 : 1;
    std::size_t offset = 0;
    for (std::uint32_t before = 0; before < level; ++before) {
        const Extent size = level_blocks(*this, before);
        offset += round_up(std::size_t{size.width} * size.height * size.depth * layer_count() * block_bytes(format),
                           alignment);
    }
    return offset;
}

std::uint32_t full_mip_count(Extent extent) {
    return static_cast<std::uint32_t>(std::bit_width(std::max({extent.width, extent.height, extent.depth})));
}

void validate(const ImageDesc& desc) {
    try {
        block_bytes(desc.format);
    } catch (const Error& error) {
        fail(error.code(), "{}{}{}", desc.name, desc.name.empty() ? "" : ": ", error.what());
    }
    const auto require = [&](bool holds, const auto& rule) {
        if (holds) return;
        fail(ErrorCode::invalid_argument, "{}{}{}: {}", desc.name, desc.name.empty() ? "" : ": ", to_string(desc),
             rule);
    };
    const GeometryInfo& shape = info_of(desc.shape);
    const auto [width, height, depth] = desc.extent;
    require(std::min({width, height, depth, desc.layers, desc.levels}) > 0, "sizes, layers and levels start at 1");
    require(std::max({width, height, depth}) <= max_size, "a side may be 32768 texels at most");
    require(shape.axes > 1 || height == 1, "a 1D image has height 1");
    require(shape.axes > 2 || depth == 1, "only a 3D image has depth");
    require(shape.array || desc.layers == 1, "only an array has layers");
    require(!shape.cube || width == height, "the faces of a cube are square");
    require(desc.layers <= max_layers && desc.layer_count() <= max_layers, "there may be 2048 layers or faces at most");
    require(desc.levels <= full_mip_count(desc.extent), "there are more levels than halvings down to one texel");
    require(desc.packed_size() <= max_resource_bytes, "an image may hold 4095 MiB at most");
}

std::string to_string(const ImageDesc& desc) {
    const GeometryInfo& shape = info_of(desc.shape);
    std::string text = std::to_string(desc.extent.width);
    if (shape.axes > 1 || desc.extent.height != 1) text += fmt::format("x{}", desc.extent.height);
    if (shape.axes > 2 || desc.extent.depth != 1) text += fmt::format("x{}", desc.extent.depth);
    text += fmt::format(" {} {}", name_of(desc.format), shape.name);
    if (desc.layers != 1) text += fmt::format(", {} {}", desc.layers, shape.cube ? "cubes" : "layers");
    if (desc.levels != 1) text += fmt::format(", {} levels", desc.levels);
    return text;
}

}  // namespace texelink
