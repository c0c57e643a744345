#include "texelink/tensor_desc.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/tensor_axes.hpp"

namespace texelink {
namespace {

using enum NumberType::Kind;

constexpr auto type_table = std::to_array<DataTypeInfo>({
    {DataType::f32, "f32", 4, floating},
    {DataType::f16, "f16", 2, floating},
    {DataType::bf16, "bf16", 2, floating},
    {DataType::f64, "f64", 8, floating},
    {DataType::e5m2, "e5m2", 1, floating},
    {DataType::e4m3, "e4m3", 1, floating},
    {DataType::ue5m3, "ue5m3", 1, floating},
    {DataType::ue8m0, "ue8m0", 1, floating},
    {DataType::u8, "u8", 1, unsigned_integer},
    {DataType::i8, "i8", 1, signed_integer},
    {DataType::u16, "u16", 2, unsigned_integer},
    {DataType::i16, "i16", 2, signed_integer},
    {DataType::u32, "u32", 4, unsigned_integer},
    {DataType::i32, "i32", 4, signed_integer},
    {DataType::u64, "u64", 8, unsigned_integer},
    {DataType::i64, "i64", 8, signed_integer},
    {DataType::boolean, "bool", 1, unsigned_integer},
});
static_assert(std::ranges::is_sorted(type_table, {}, &DataTypeInfo::type), "a row is found by its index");

constexpr std::array<std::string_view, 3> layout_names{"hwc", "chw", "nhw"};
constexpr std::array<std::string_view, 3> layout_shapes{"(H, W), (H, W, C) or (N, H, W, C)",
                                                        "(H, W), (C, H, W) or (N, C, H, W)", "(H, W) or (N, H, W)"};

std::size_t magnitude(std::ptrdiff_t stride) {
    return stride < 0 ? 0 - static_cast<std::size_t>(stride) : static_cast<std::size_t>(stride);
}

/// Throws if the product would pass what a stride holds.
std::size_t times(std::size_t a, std::size_t b, const TensorDesc& desc) {
    constexpr auto most = static_cast<std::size_t>(std::numeric_limits<std::ptrdiff_t>::max());
    if (b != 0 && a > most / b) fail(ErrorCode::invalid_argument, "a tensor of {} is too large", to_string(desc));
    return a * b;
}

void require_strides(const TensorDesc& desc) {
    if (desc.strides.empty() || desc.strides.size() == desc.shape.size()) return;
    fail(ErrorCode::invalid_argument, "a tensor of {} has {} axes and {} strides; give one for each axis, or none",
         to_string(desc), desc.shape.size(), desc.strides.size());
}

/// The channels of the narrowest image that holds the type's values.
std::pair<ChannelType, std::uint32_t> channel_for(const DataTypeInfo& type) {
    const bool is_signed = type.kind == signed_integer;
    if (type.kind != floating && type.size <= 2)
        return {is_signed ? ChannelType::snorm : ChannelType::unorm, 8 * type.size};
    if (type.kind != floating) return {is_signed ? ChannelType::sint : ChannelType::uint, 32};
    const bool fits_half = type.type == DataType::f16 || type.type == DataType::e5m2 || type.type == DataType::e4m3;
    return {ChannelType::sfloat, fits_half ? 16 : 32};
}

DataType type_for(const FormatInfo& format) {
    NumberType number{unsigned_integer, divide_up(format.bits, 8U)};
    if (format.type == ChannelType::sfloat) number.kind = floating;
    if (format.type == ChannelType::snorm || format.type == ChannelType::sint) number.kind = signed_integer;
    return data_type_of(number).value_or(DataType::f32);
}

}  // namespace

std::span<const DataTypeInfo> data_types() { return type_table; }

const DataTypeInfo& data_type_info(DataType type) {
    const auto index = static_cast<std::size_t>(type);
    if (index >= type_table.size()) fail(ErrorCode::invalid_argument, "{} is no DataType", index);
    return type_table[index];
}

std::optional<DataType> data_type_of(NumberType number) {
    const auto fits = [&](const DataTypeInfo& type) { return type.kind == number.kind && type.size == number.size; };
    const auto* found = std::ranges::find_if(type_table, fits);
    if (found == type_table.end()) return std::nullopt;
    return found->type;
}

std::size_t TensorDesc::element_count() const {
    if (std::ranges::count(shape, std::size_t{0}) > 0) return 0;
    std::size_t count = 1;
    for (const std::size_t size : shape) count = times(count, size, *this);
    return count;
}

std::size_t TensorDesc::packed_size() const { return times(element_count(), data_type_info(type).size, *this); }

std::ptrdiff_t TensorDesc::stride(std::size_t axis) const {
    require_strides(*this);
    if (axis >= shape.size())
        fail(ErrorCode::invalid_argument, "a tensor of {} has no axis {}", to_string(*this), axis);
    if (!strides.empty()) return strides[axis];
    std::size_t step = 1;
    for (std::size_t later = axis + 1; later < shape.size(); ++later) step = times(step, shape[later], *this);
    return static_cast<std::ptrdiff_t>(step);
}

bool TensorDesc::is_packed() const {
    require_strides(*this);
    if (strides.empty() || element_count() == 0) return true;
    std::size_t step = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
        if (shape[axis] != 1 && strides[axis] != static_cast<std::ptrdiff_t>(step)) return false;
    }
    return true;
}

std::string to_string(const TensorDesc& desc) {
    const std::string_view type = data_type_info(desc.type).name;
    return desc.shape.empty() ? fmt::format("scalar {}", type) : fmt::format("{} {}", fmt::join(desc.shape, "x"), type);
}

std::string_view to_string(TensorLayout layout) { return layout_names.at(static_cast<std::size_t>(layout)); }

TensorSpan span_of(const TensorDesc& desc) {
    require_strides(desc);
    const std::size_t element = data_type_info(desc.type).size;
    if (desc.element_count() == 0) return {};
    TensorSpan span{.size = desc.strides.empty() ? desc.packed_size() : element};
    for (std::size_t axis = 0; axis < desc.strides.size() && span.size <= max_resource_bytes; ++axis) {
        const std::size_t length =
            times(times(desc.shape[axis] - 1, magnitude(desc.strides[axis]), desc), element, desc);
        span.size += length;
        if (desc.strides[axis] < 0) span.before += length;
    }
    if (span.size > max_resource_bytes) {
        fail(ErrorCode::invalid_argument, "a tensor of {} spans {} MiB or more; 4095 MiB is the most", to_string(desc),
             span.size >> 20);
    }
    return span;
}

// Each axis must step over all that the axes with shorter steps cover.
bool may_overlap_itself(const TensorDesc& desc) {
    if (desc.is_packed()) return false;
    std::vector<std::pair<std::size_t, std::size_t>> steps;
    for (std::size_t axis = 0; axis < desc.shape.size(); ++axis) {
        if (desc.shape[axis] > 1) steps.emplace_back(magnitude(desc.strides[axis]), desc.shape[axis]);
    }
    std::ranges::sort(steps);
    std::size_t covered = 1;
    for (const auto& [step, size] : steps) {
        if (step < covered) return true;
        covered += step * (size - 1);
    }
    return false;
}

TensorAxes axes_of(const TensorDesc& desc, TensorLayout layout) {
    const std::size_t rank = desc.shape.size();
    const std::string_view shapes = layout_shapes.at(static_cast<std::size_t>(layout));
    if (rank < 2 || rank > (layout == TensorLayout::nhw ? 3 : 4)) {
        fail(ErrorCode::invalid_argument, "a tensor of {} is no image in the layout {}, which is {}", to_string(desc),
             to_string(layout), shapes);
    }
    const auto axis = [&](std::size_t index) { return TensorAxes::Axis{desc.shape[index], desc.stride(index)}; };
    const bool has_channels = rank > 2 && layout != TensorLayout::nhw;
    const bool ends_in_channels = has_channels && layout == TensorLayout::hwc;
    const std::size_t height = rank - (ends_in_channels ? 3 : 2);
    TensorAxes axes{.height = axis(height), .width = axis(height + 1), .has_batch = rank == (has_channels ? 4 : 3)};
    if (axes.has_batch) axes.batch = axis(0);
    if (has_channels) axes.channels = axis(ends_in_channels ? rank - 1 : rank - 3);
    if (axes.channels.size == 0 || axes.channels.size > 4) {
        fail(
            ErrorCode::invalid_argument,
            "a tensor of {} has {} channels in the layout {}, which is {}, and an image has 1 to 4; the layouts are {}",
            to_string(desc), axes.channels.size, to_string(layout), shapes, join(layout_names));
    }
    return axes;
}

ImageDesc image_for(const TensorDesc& tensor, TensorLayout layout) {
    const TensorAxes axes = axes_of(tensor, layout);
    const std::pair<ChannelType, std::uint32_t> channel = channel_for(data_type_info(tensor.type));
    const std::size_t channels = axes.channels.size == 3 ? 4 : axes.channels.size;
    const auto fits = [&](const FormatInfo& format) {
        return std::pair(format.type, format.bits) == channel && format.channels == channels;
    };
    const auto count = [](const TensorAxes::Axis& axis) {
        return static_cast<std::uint32_t>(std::min<std::size_t>(axis.size, std::numeric_limits<std::uint32_t>::max()));
    };
    ImageDesc image{.format = std::ranges::find_if(formats(), fits)->format,
                    .extent = {count(axes.width), count(axes.height)},
                    .shape = axes.has_batch ? Shape::d2_array : Shape::d2,
                    .layers = count(axes.batch)};
    validate(image);
    return image;
}

TensorDesc tensor_for(const ImageDesc& image, TensorLayout layout, std::uint32_t level) {
    if (level >= image.levels) fail(ErrorCode::invalid_argument, "{} has no level {}", to_string(image), level);
    const FormatInfo& format = seen_format(image.format);
    if (layout == TensorLayout::nhw && format.channels != 1) {
        fail(ErrorCode::invalid_argument, "the layout nhw has one channel, and {} has {}", to_string(image),
             format.channels);
    }
    const Extent size = image.level_extent(level);
    TensorDesc tensor{.type = type_for(format), .shape = {size.height, size.width}};
    if (layout == TensorLayout::hwc) tensor.shape.push_back(format.channels);
    if (layout == TensorLayout::chw) tensor.shape.insert(tensor.shape.begin(), format.channels);
    const bool is_plain = image.shape == Shape::d1 || image.shape == Shape::d2;
    if (!is_plain || layout == TensorLayout::nhw) tensor.shape.insert(tensor.shape.begin(), image.slice_count(level));
    return tensor;
}

}  // namespace texelink
