#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "io/codecs.hpp"
#include "io/cube.hpp"

namespace texelink {
namespace {

/// The size that `layout` leaves open, worked out from the rows that there are.
ImageDesc fitted(const ImageDesc& from, const ImageLayout& layout) {
    ImageDesc desc = layout.applied_to(from);
    const GeometryInfo& shape = info_of(desc.shape);
    if (!shape.array && !layout.layers) desc.layers = 1;
    if (desc.layers == 0) return desc;
    const std::uint32_t rows = from.extent.height * from.slice_count(0);
    if (!layout.extent && (desc.shape != from.shape || desc.layers != from.layers)) {
        desc.extent.depth = 1;
        if (shape.axes == 1) {
            desc.extent.height = 1;
        } else if (shape.cube) {
            desc.extent.height = desc.extent.width;
        } else if (desc.shape == Shape::d3) {
            desc.extent.depth = from.slice_count(0);
        } else if (layout.layers || !shape.array) {
            desc.extent.height = rows / desc.layers;
        }
    }
    if (shape.array && !layout.layers) {
        const std::uint64_t layer = std::uint64_t{desc.extent.width} * desc.extent.height * (shape.cube ? 6 : 1);
        const std::uint64_t texels = std::uint64_t{from.extent.width} * rows;
        const std::uint64_t layers = texels / std::max<std::uint64_t>(layer, 1);
        desc.layers = static_cast<std::uint32_t>(std::max<std::uint64_t>(layers, 1));
    }
    // Levels that nobody asked for are kept as far as the new size has room for them.
    if (!layout.levels || layout.levels == all_levels)
        desc.levels = std::min(layout.levels.value_or(from.levels), full_mip_count(desc.extent));
    return desc;
}

/// Each texel is the mean of those it covers in the level above, in linear light.
void average_level(HostImage& image, std::uint32_t level) {
    const Extent above = image.desc().level_extent(level - 1);
    const Extent size = image.desc().level_extent(level);
    const std::uint32_t slices = image.desc().slice_count(level);
    const auto covered = [](std::uint32_t index, std::uint32_t count, std::uint32_t parent_count) {
        return std::pair(index * parent_count / count, (index + 1) * parent_count / count);
    };
    const auto mean = [&](TexelIndex at) {
        const auto [x0, x1] = covered(at.x, size.width, above.width);
        const auto [y0, y1] = covered(at.y, size.height, above.height);
        const auto [z0, z1] = covered(at.slice, slices, image.desc().slice_count(level - 1));
        const std::uint32_t count = (x1 - x0) * (y1 - y0) * (z1 - z0);
        Texel sum{};
        for (std::uint32_t i = 0; i < count; ++i) {
            const std::uint32_t row = i / (x1 - x0);
            const Texel texel = image.get({.x = x0 + i % (x1 - x0),
                                           .y = y0 + row % (y1 - y0),
                                           .slice = z0 + row / (y1 - y0),
                                           .level = level - 1});
            for (std::size_t c = 0; c < 4; ++c) sum[c] += texel[c] / count;
        }
        return sum;
    };
    for (std::uint32_t slice = 0; slice < slices; ++slice) {
        for (std::uint32_t y = 0; y < size.height; ++y) {
            for (std::uint32_t x = 0; x < size.width; ++x) image.set({x, y, slice, level}, mean({x, y, slice, level}));
        }
    }
}

/// Throws unless the texels of `from` can be regrouped as `to` with their neighbours kept. A single row has no
/// neighbours above or below, so it can take or give any size.
void check_regrouping(const ImageDesc& from, const ImageDesc& to) {
    const auto refuse = [&](std::string_view why) {
        fail(ErrorCode::invalid_argument, "{} cannot become {}: {}", to_string(from), to_string(to), why);
    };
    if (to.level_offset(1) != from.level_offset(1)) refuse("the number of texels differs, and nothing is resampled");
    const auto is_row = [](const ImageDesc& desc) { return desc.extent.height * desc.slice_count(0) == 1; };
    if (is_row(from) || is_row(to)) return;
    if (to.extent.width != from.extent.width) refuse("the width differs, which would scramble the rows");
    const auto has_planes = [](const ImageDesc& desc) { return desc.extent.height > 1 && desc.slice_count(0) > 1; };
    if (has_planes(from) && has_planes(to) && to.extent.height != from.extent.height)
        refuse("the height differs, which would scramble the slices");
}

/// A 2D image that is to become cubes: folded if it is one, and as it is if it is a strip of faces.
HostImage folded(HostImage flat, const ImageLayout& layout) {
    const Extent size = flat.desc().extent;
    const auto side = layout.extent ? std::optional(layout.extent->width) : std::nullopt;
    if (std::optional<HostImage> cube = io::folded_into_cube(flat, side)) return std::move(*cube);
    if (!side && size.height % (6 * size.width) != 0) {
        fail(ErrorCode::invalid_argument,
             "{} cannot become a cube: that takes a strip of faces (1:6 or 6:1), a cross (4:3 or 3:4) or an "
             "equirectangular image (2:1)",
             to_string(flat.desc()));
    }
    return flat;
}

bool same_slices(const ImageDesc& a, const ImageDesc& b) {
    return a.extent == b.extent && a.layer_count() == b.layer_count();
}

HostImage regrouped(HostImage source, const ImageLayout& layout) {
    if (source.desc().shape == Shape::d2 && layout.shape && info_of(*layout.shape).cube)
        source = folded(std::move(source), layout);
    const ImageDesc& from = source.desc();
    const ImageDesc desc = fitted(from, layout);
    if (desc.shape == from.shape && same_size(desc, from)) return source;
    validate(desc);
    check_regrouping(from, desc);
    HostImage result(desc);
    const std::uint32_t kept = same_slices(desc, from) ? std::min(desc.levels, from.levels) : 1;
    std::memcpy(result.bytes().data(), source.bytes().data(), desc.level_offset(kept));
    for (std::uint32_t level = kept; level < desc.levels; ++level) average_level(result, level);
    return result;
}

/// The shape that holds the depth and the layers of `desc`, if its own does not.
Shape implied_shape(const ImageDesc& desc) {
    if (desc.extent.depth > 1) return Shape::d3;
    if (desc.layers <= 1) return desc.shape;
    switch (desc.shape) {
    case Shape::d1: return Shape::d1_array;
    case Shape::d2: return Shape::d2_array;
    case Shape::cube: return Shape::cube_array;
    default: return desc.shape;
    }
}

}  // namespace

ImageDesc ImageLayout::applied_to(ImageDesc base) const {
    base.format = format.value_or(base.format);
    base.extent = extent.value_or(base.extent);
    base.layers = layers.value_or(base.layers);
    base.shape = shape.value_or(implied_shape(base));
    // One number is enough for a square face.
    if (extent && info_of(base.shape).cube && extent->height == 1) base.extent.height = extent->width;
    base.levels = levels == all_levels ? full_mip_count(base.extent) : levels.value_or(base.levels);
    return base;
}

HostImage convert_image(const HostImage& image, const ImageLayout& layout, std::string* loss) {
    std::string lost;
    HostImage source = io::with_format(image, layout.format.value_or(image.desc().format), lost);
    const bool alpha_is_filler = source.alpha_is_filler();
    HostImage result = regrouped(std::move(source), layout);
    result.set_alpha_is_filler(alpha_is_filler);
    if (image.desc().levels > 1 && !layout.levels && !same_slices(image.desc(), result.desc()))
        io::add_loss(lost, "only the largest level keeps its texels in the new shape");
    io::report_loss(lost, loss, "a string for the loss");
    return result;
}

HostImage stack_images(std::span<const HostImage> images) {
    if (images.empty()) fail(ErrorCode::invalid_argument, "there are no images to stack");
    const ImageDesc& first = images[0].desc();
    if (first.shape == Shape::d3) fail(ErrorCode::invalid_argument, "3D images cannot be stacked");
    const GeometryInfo& shape = info_of(first.shape);
    const Shape flat = shape.axes == 1 ? Shape::d1_array : Shape::d2_array;
    ImageDesc desc{.format = first.format,
                   .extent = first.extent,
                   .shape = shape.cube ? Shape::cube_array : flat,
                   .layers = 0,
                   .levels = first.levels};
    for (std::size_t i = 0; i < images.size(); ++i) {
        const ImageDesc& one = images[i].desc();
        if (one.format != first.format || one.shape != first.shape || !same_size(one, first)) {
            fail(ErrorCode::invalid_argument, "images to stack must be alike, but number 1 is {} and number {} is {}",
                 to_string(first), i + 1, to_string(one));
        }
        desc.layers += one.layers;
    }
    HostImage result(desc);
    result.set_alpha_is_filler(std::ranges::all_of(images, &HostImage::alpha_is_filler));
    std::byte* to = result.bytes().data();
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const std::size_t start = first.level_offset(level);
        for (const HostImage& image : images)
            to = std::ranges::copy(image.bytes().subspan(start, first.level_offset(level + 1) - start), to).out;
    }
    return result;
}

}  // namespace texelink
