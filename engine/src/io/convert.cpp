#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "io/codecs.hpp"
#include "io/cube.hpp"

namespace texelink {
namespace {

/// The texels with a value that `to` has no room for.
std::size_t count_outside(const HostImage& image, const FormatInfo& to) {
    const FormatInfo& from = format_info(image.desc().format);
    const bool floats = to.type == ChannelType::sfloat;
    const bool from_unit = from.type == ChannelType::unorm || from.type == ChannelType::srgb;
    if (from.format == to.format || from_unit || (floats && to.bits == 32)) return 0;
    const auto end = [&](double far) {
        std::array<std::byte, 16> bytes{};
        encode_texel(to, {far}, bytes.data());
        return decode_texel(to, bytes.data())[0];
    };
    const double lowest = end(floats ? -65504 : -HUGE_VAL);
    const double highest = end(floats ? 65504 : HUGE_VAL);
    const auto fits = [&](double value) {
        return (value >= lowest && value <= highest) || (floats && !std::isfinite(value));
    };
    std::size_t count = 0;
    for (std::size_t at = 0; at < image.bytes().size(); at += from.texel_bytes()) {
        const Texel texel = decode_texel(from, &image.bytes()[at]);
        if (!std::ranges::all_of(std::span(texel).first(to.channels), fits)) ++count;
    }
    return count;
}

HostImage with_format(const HostImage& image, VkFormat wanted, std::string* loss) {
    const auto changed = [&](const HostImage& source, VkFormat format) {
        const std::size_t outside = loss != nullptr ? count_outside(source, format_info(format)) : 0;
        if (outside > 0) {
            *loss = fmt::format("{} texels lie outside the range of {} and were {}", outside, format_info(wanted).name,
                                format_info(wanted).type == ChannelType::sfloat ? "lost to overflow" : "clamped");
        }
        return source.converted(format);
    };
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
        return changed(io::relabelled(image.converted(in_rgba_order(from)), as_integers(from)), wanted);
    if (from.is_integer() && plain_normalized(to)) {
        // The channels are added last, so that a missing alpha is opaque.
        const FormatInfo& middle =
            to.type == ChannelType::srgb ? to : format_info(io::format_with(from.channels, to.bits, to.type));
        return io::relabelled(changed(image, as_integers(middle)), in_rgba_order(middle)).converted(wanted);
    }
    return changed(image, wanted);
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
    base.levels = levels == all_levels ? full_mip_count(base.extent) : levels.value_or(base.levels);
    return base;
}

HostImage convert_image(const HostImage& image, const ImageLayout& layout, std::string* loss) {
    if (loss != nullptr) loss->clear();
    HostImage source = with_format(image, layout.format.value_or(image.desc().format), loss);
    if (image.desc().shape == Shape::d2 && layout.shape && info_of(*layout.shape).cube) {
        const Extent flat = image.desc().extent;
        const auto side = layout.extent ? std::optional(layout.extent->width) : std::nullopt;
        if (std::optional<HostImage> cube = io::folded_into_cube(source, side)) {
            source = std::move(*cube);
        } else if (!side && flat.height % (6 * flat.width) != 0) {
            fail(ErrorCode::invalid_argument,
                 "{} cannot become a cube: that takes a strip of faces (1:6 or 6:1), a cross (4:3 or 3:4) or an "
                 "equirectangular image (2:1)",
                 to_string(image.desc()));
        }
    }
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

HostImage stack_images(std::span<const HostImage> images) {
    if (images.empty()) fail(ErrorCode::invalid_argument, "there are no images to stack");
    const ImageDesc& first = images[0].desc();
    if (first.shape == Shape::d3) fail(ErrorCode::invalid_argument, "3D images cannot be stacked");
    const GeometryInfo& shape = info_of(first.shape);
    const Shape flat = shape.axes == 1 ? Shape::d1_array : Shape::d2_array;
    ImageDesc desc{first.format, first.extent, shape.cube ? Shape::cube_array : flat, 0, first.levels};
    for (std::size_t i = 0; i < images.size(); ++i) {
        const ImageDesc& one = images[i].desc();
        if (one.format != first.format || one.shape != first.shape || !same_size(one, first)) {
            fail(ErrorCode::invalid_argument, "images to stack must be alike, but number 1 is {} and number {} is {}",
                 to_string(first), i + 1, to_string(one));
        }
        desc.layers += one.layers;
    }
    HostImage result(desc);
    std::byte* to = result.bytes().data();
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const std::size_t start = first.level_offset(level);
        for (const HostImage& image : images)
            to = std::ranges::copy(image.bytes().subspan(start, first.level_offset(level + 1) - start), to).out;
    }
    return result;
}

}  // namespace texelink
