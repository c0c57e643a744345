#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "io/codecs.hpp"

namespace texelink {
namespace {

HostImage with_format(const HostImage& image, VkFormat wanted) {
    const FormatInfo& from = format_info(image.desc().format);
    const FormatInfo& to = format_info(wanted);
    const auto plain_normalized = [](const FormatInfo& format) {
        return !format.is_integer() && format.type != ChannelType::sfloat && format.bits != 10;
    };
    const auto as_integers = [](const FormatInfo& format) {
        return io::format_with(format.channels, format.bits,
                               format.type == ChannelType::snorm ? ChannelType::sint : ChannelType::uint);
    };
    const auto in_rgba_order = [](const FormatInfo& format) {
        return io::format_with(format.channels, format.bits, format.type);
    };
    if (plain_normalized(from) && to.is_integer())
        return io::relabelled(image.converted(in_rgba_order(from)), as_integers(from)).converted(wanted);
    if (from.is_integer() && plain_normalized(to)) {
        // The channels are added last, so that a missing alpha is opaque.
        const FormatInfo& middle =
            to.type == ChannelType::srgb ? to : format_info(io::format_with(from.channels, to.bits, to.type));
        return io::relabelled(image.converted(as_integers(middle)), in_rgba_order(middle)).converted(wanted);
    }
    return image.converted(wanted);
}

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
        desc.layers = static_cast<std::uint32_t>(
            std::max<std::uint64_t>(std::uint64_t{from.extent.width} * rows / std::max<std::uint64_t>(layer, 1), 1));
    }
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
            const Texel texel = image.get(
                {x0 + i % (x1 - x0), y0 + i / (x1 - x0) % (y1 - y0), z0 + i / (x1 - x0) / (y1 - y0), level - 1});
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

}  // namespace

VkFormat io::format_with(std::uint32_t channels, std::uint32_t bits, ChannelType type) {
    for (const FormatInfo& format : formats()) {
        if (format.channels == channels && format.bits == bits && format.type == type && !format.bgra)
            return format.format;
    }
    fail(ErrorCode::unsupported, "there is no format of {} channels of {} bits of that type", channels, bits);
}

HostImage io::relabelled(const HostImage& image, VkFormat format) {
    return {ImageLayout{.format = format}.applied_to(image.desc()), image.bytes()};
}

ImageDesc ImageLayout::applied_to(ImageDesc base) const {
    base.format = format.value_or(base.format);
    base.shape = shape.value_or(base.shape);
    base.extent = extent.value_or(base.extent);
    // One number is enough for a square face.
    if (extent && info_of(base.shape).cube && extent->height == 1) base.extent.height = extent->width;
    base.layers = layers.value_or(base.layers);
    base.levels = levels.value_or(base.levels);
    return base;
}

HostImage convert_image(const HostImage& image, const ImageLayout& layout) {
    HostImage source = with_format(image, layout.format.value_or(image.desc().format));
    const ImageDesc& from = source.desc();
    const ImageDesc desc = fitted(from, layout);
    if (desc.shape == from.shape && same_size(desc, from)) return source;
    validate(desc);
    if (desc.level_offset(1) != from.level_offset(1)) {
        fail(ErrorCode::invalid_argument, "{} cannot become {}: the number of texels differs, and nothing is resampled",
             to_string(image.desc()), to_string(desc));
    }
    HostImage result(desc);
    const bool same_levels = desc.extent == from.extent && desc.layer_count() == from.layer_count();
    const std::uint32_t kept = same_levels ? std::min(desc.levels, from.levels) : 1;
    std::memcpy(result.bytes().data(), source.bytes().data(), desc.level_offset(kept));
    for (std::uint32_t level = kept; level < desc.levels; ++level) average_level(result, level);
    return result;
}

}  // namespace texelink
