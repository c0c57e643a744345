#include "interop/tensor_job.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/tensor_axes.hpp"
#include "base/texel_codes.hpp"

namespace texelink::detail {
namespace {

using tensor::Code;
using tensor::Resize;

constexpr std::string_view rgba = "rgba";
constexpr unsigned alpha = 3;
/// The most rows of blocks that a launch may have.
constexpr std::size_t longest_side = 65535;

/// The integers that a tensor's element or an image's channel holds, as far as 32 bits go.
struct Integers {
    bool is_signed;
    unsigned bits;

    [[nodiscard]] unsigned high() const {
        return static_cast<unsigned>(low_mask(std::min(is_signed ? bits - 1 : bits, 32U)));
    }
    [[nodiscard]] int low() const { return is_signed ? -static_cast<int>(low_mask(std::min(bits, 32U) - 1)) - 1 : 0; }
    bool operator==(const Integers&) const = default;
};

Code code_of(const DataTypeInfo& type) {
    if (type.type == DataType::boolean) return Code::boolean;
    if (type.type == DataType::bf16) return Code::bf16;
    if (type.kind == NumberType::Kind::floating) return type.size == 1 ? Code::narrow : Code::ieee;
    return type.kind == NumberType::Kind::signed_integer ? Code::signed_integer : Code::unsigned_integer;
}

narrow::Format narrow_format_of(DataType type) {
    switch (type) {
    case DataType::e5m2: return narrow::e5m2;
    case DataType::ue5m3: return narrow::ue5m3;
    case DataType::ue8m0: return narrow::ue8m0;
    default: return narrow::e4m3;
    }
}

tensor::Axis axis_between(std::size_t source, std::size_t target) {
    return {.target_size = static_cast<unsigned>(target),
            .source_size = static_cast<unsigned>(source),
            .ratio = static_cast<float>(source) / static_cast<float>(std::max<std::size_t>(target, 1)),
            .inverse = 1 / static_cast<float>(std::max<std::size_t>(source, 1))};
}

/// Long rows, since a tensor's memory and a `cpu` image's both run along x.
LaunchConfig config_for(const tensor::Job& job, std::size_t slices) {
    constexpr std::uint32_t threads = tensor::block_threads;
    const std::uint32_t width = std::min(std::bit_ceil(job.x.target_size), threads / 4);
    return covering(Extent{job.x.target_size, job.y.target_size, static_cast<std::uint32_t>(slices)},
                    {width, threads / width});
}

/// What both directions have in common.
class Planner {
public:
    Planner(std::string_view call, const ImageState& image, const TensorDesc& tensor, const TensorConversion& how)
        : call_(call),
          image_(image),
          tensor_(tensor),
          how_(how),
          format_(seen_format(image.desc.format)),
          type_(data_type_info(tensor.type)),
          code_(code_of(type_)),
          axes_(axes_of(tensor, how.layout)) {
        require_place();
        require_channels();
        require_numbers();
    }

    TensorJob to_tensor(bool can_read_codes) {
        if (may_overlap_itself(tensor_)) refuse("the tensor's strides let elements share a place");
        const Extent size = image_.desc.level_extent(how_.level);
        lay_out(axis_between(size.width, axes_.width.size), axis_between(size.height, axes_.height.size));

        // A texture undoes the sRGB curve, unless it gives codes.
        const bool wants_codes = keeps_curve() || (has_same_codes() && !is_scaled());
        const bool reads_codes = wants_codes && can_read_codes && job_.resize != Resize::linear;
        job_.gives_integers = format_.is_integer() || reads_codes ? 1 : 0;
        if (keeps_curve() && !reads_codes)
            job_.curve = job_.resize == Resize::linear ? tensor::Curve::encode : tensor::Curve::encode_to_code;
        const bool is_plain = image_.desc.shape == Shape::d2 && how_.level == 0;
        job_.takes_texel_indices = is_plain && job_.resize != Resize::linear ? 1 : 0;
        job_.inverse_depth = 1 / static_cast<float>(size.depth);

        const bool keeps_integers = job_.gives_integers != 0 && can_keep_integers();
        set_integers(image_integers(), tensor_integers(), keeps_integers);
        set_unit(format_.is_integer() ? 1 : image_integers().high());
        for (unsigned k = 0; k < axes_.channels.size && !keeps_integers; ++k)
            set_line(k, how_.scale * tensor_top() / deviation(k), -how_.mean[k] * tensor_top() / deviation(k));
        for (unsigned k = 0; k < axes_.channels.size; ++k) pick_from_image(k, keeps_integers);
        return finish();
    }

    TensorJob to_image() {
        const Extent size = image_.desc.level_extent(how_.level);
        if (axes_.batch.size != 0 && tensor_.element_count() == 0) refuse("the tensor has no elements");
        lay_out(axis_between(axes_.width.size, size.width), axis_between(axes_.height.size, size.height));

        const bool keeps_integers = job_.resize != Resize::linear && can_keep_integers();
        set_integers(tensor_integers(), image_integers(), keeps_integers);
        set_unit(tensor_top());
        for (unsigned k = 0; k < axes_.channels.size && !keeps_integers; ++k)
            set_line(k, deviation(k) / how_.scale, double{how_.mean[k]} / how_.scale);
        pick_from_tensor(keeps_integers || format_.is_integer());

        // The kernel has put the channels in the order of memory.
        FormatInfo stored = format_;
        stored.bgra = false;
        if (keeps_curve()) stored.type = ChannelType::unorm;
        if (keeps_integers) stored.type = ChannelType::uint;
        job_.format = static_cast<unsigned>(device_format(stored));
        job_.texel_bytes = stored.texel_bytes();
        return finish();
    }

private:
    [[noreturn]] void refuse(std::string_view why) const {
        fail(ErrorCode::invalid_argument, "{} cannot convert between {} and a tensor of {} in the layout {}: {}", call_,
             image_.label, to_string(tensor_), to_string(how_.layout), why);
    }

    void require_place() const {
        const ImageDesc& desc = image_.desc;
        if (how_.level >= desc.levels)
            refuse(fmt::format("there is no level {}; the last is {}", how_.level, desc.levels - 1));
        const std::uint32_t slices = desc.slice_count(how_.level);
        if (how_.first_slice > slices || axes_.batch.size > slices - how_.first_slice) {
            refuse(fmt::format("the batch has {} from slice {} on, and the image has {} in all", axes_.batch.size,
                               how_.first_slice, slices));
        }
        if (std::max(axes_.width.size, axes_.height.size) > longest_side)
            refuse(fmt::format("its height and width may be {} at most", longest_side));
    }

    void require_channels() const {
        if (how_.channels.empty()) return;
        if (how_.channels.find_first_not_of(rgba) != std::string::npos)
            refuse(fmt::format("the channels '{}' have a letter other than r, g, b and a", how_.channels));
        if (how_.channels.size() != axes_.channels.size) {
            refuse(fmt::format("'{}' names {} channels, and the tensor has {}", how_.channels, how_.channels.size(),
                               axes_.channels.size));
        }
    }

    void require_numbers() const {
        if (!std::isfinite(how_.scale) || how_.scale == 0)
            refuse(fmt::format("the scale is {}, and must be finite and not 0", how_.scale));
        for (unsigned k = 0; k < axes_.channels.size; ++k) {
            if (std::isfinite(how_.mean[k]) && std::isfinite(deviation(k)) && deviation(k) != 0) continue;
            refuse(
                fmt::format("channel {} has the mean {} and the deviation {}; both must be finite, and the second "
                            "not 0",
                            k, how_.mean[k], deviation(k)));
        }
    }

    [[nodiscard]] double deviation(unsigned k) const {
        return k == alpha && how_.deviation[k] == 0 ? 1 : how_.deviation[k];
    }

    [[nodiscard]] bool is_scaled() const {
        bool scaled = how_.scale != 1;
        for (unsigned k = 0; k < axes_.channels.size; ++k) scaled = scaled || how_.mean[k] != 0 || deviation(k) != 1;
        return scaled;
    }

    [[nodiscard]] bool has_integers() const { return code_ == Code::signed_integer || code_ == Code::unsigned_integer; }
    [[nodiscard]] Integers tensor_integers() const { return {code_ == Code::signed_integer, 8 * type_.size}; }
    [[nodiscard]] Integers image_integers() const { return {is_signed(format_), format_.bits}; }
    [[nodiscard]] bool keeps_curve() const { return format_.type == ChannelType::srgb && !how_.linear; }

    /// Whether the tensor's elements are the codes of a normalized image.
    [[nodiscard]] bool has_same_codes() const {
        const bool is_normalized = format_.type == ChannelType::unorm || format_.type == ChannelType::snorm;
        return (is_normalized || keeps_curve()) && has_integers() && tensor_integers() == image_integers();
    }
    [[nodiscard]] bool can_keep_integers() const {
        return has_integers() && !is_scaled() && (format_.is_integer() || has_same_codes());
    }

    /// The element that stands for 1.
    [[nodiscard]] double tensor_top() const {
        return has_integers() && type_.size <= 2 && !format_.is_integer() ? tensor_integers().high() : 1;
    }

    /// Where red, green, blue or alpha lies in a texel.
    [[nodiscard]] unsigned place_of(unsigned channel) const {
        return format_.bgra && channel != alpha ? 2 - channel : channel;
    }
    [[nodiscard]] unsigned channel_named(unsigned k) const {
        return how_.channels.empty() ? k : static_cast<unsigned>(rgba.find(how_.channels[k]));
    }
    /// As in a shader, that of an integer image is 1.
    [[nodiscard]] unsigned opaque(bool as_integer) const {
        if (!as_integer) return std::bit_cast<unsigned>(1.0F);
        return format_.is_integer() ? 1 : image_integers().high();
    }

    void lay_out(tensor::Axis x, tensor::Axis y) {
        job_.geometry = static_cast<unsigned>(geometry_of(image_.desc.shape));
        job_.first_slice = how_.first_slice;
        job_.x = x;
        job_.y = y;
        if (x.source_size != x.target_size || y.source_size != y.target_size)
            job_.resize = how_.filter == Filter::linear && !format_.is_integer() ? Resize::linear : Resize::nearest;

        const auto step = [&](const TensorAxes::Axis& axis) {
            return axis.size > 1 ? static_cast<unsigned>(axis.stride) * type_.size : 0;
        };
        tensor::Elements& elements = job_.elements;
        elements = {.first = static_cast<unsigned>(span_of(tensor_).before),
                    .x_step = step(axes_.width),
                    .y_step = step(axes_.height),
                    .z_step = step(axes_.batch),
                    .channel_step = step(axes_.channels),
                    .channels = static_cast<unsigned>(axes_.channels.size),
                    .size = type_.size,
                    .code = code_,
                    .narrow = narrow::info(narrow_format_of(type_.type))};
        elements.narrow.name = nullptr;
        const bool has_quads = axes_.channels.size == 4 && axes_.channels.stride == 1 && type_.size <= 4;
        const bool stays_aligned = (elements.x_step | elements.y_step | elements.z_step) % (4 * type_.size) == 0;
        elements.are_vectors = has_quads && stays_aligned ? 1 : 0;
        for (unsigned k = 0; k < 4; ++k) job_.values.pick[k] = k;
    }

    void set_integers(Integers source, Integers target, bool keeps_integers) {
        // PyTorch can do little with a uint32, so ids travel as int32.
        if (keeps_integers && source.bits == 32 && target.bits == 32) target = source;
        job_.values.are_floats = keeps_integers ? 0 : 1;
        job_.values.source_is_signed = source.is_signed ? 1 : 0;
        job_.values.low = target.low();
        job_.values.high = target.high();
    }

    void set_unit(double top) {
        job_.values.unit = static_cast<float>(1 / top);
        job_.values.unit_rest = static_cast<float>(1 / top - job_.values.unit);
    }

    void set_line(unsigned k, double gain, double offset) {
        job_.values.gain[k] = static_cast<float>(gain);
        job_.values.offset[k] = static_cast<float>(offset);
        if (gain != 1 || offset != 0) job_.values.is_scaled = 1;
    }

    void set_pick(unsigned target, unsigned source, unsigned fill = 0) {
        job_.values.pick[target] = source;
        job_.values.fill[target] = fill;
        if (source != target) job_.values.is_reordered = 1;
    }

    void pick_from_image(unsigned k, bool as_integer) {
        const bool is_grey = how_.channels.empty() && format_.channels == 1 && axes_.channels.size > 2 && k != alpha;
        const unsigned channel = is_grey ? 0 : channel_named(k);
        if (channel < format_.channels) {
            set_pick(k, place_of(channel));
        } else {
            set_pick(k, tensor::pick_fill, channel == alpha ? opaque(as_integer) : 0);
        }
    }

    void pick_from_tensor(bool as_integer) {
        std::array<unsigned, 4> sources{};
        sources.fill(tensor::pick_fill);
        for (unsigned k = 0; k < axes_.channels.size; ++k) {
            const unsigned channel = channel_named(k);
            if (channel >= format_.channels)
                refuse(fmt::format("the image is {}, which has no channel {}", format_.name, rgba[channel]));
            if (sources[channel] != tensor::pick_fill)
                refuse(fmt::format("the channels '{}' name {} twice", how_.channels, rgba[channel]));
            sources[channel] = k;
        }
        if (how_.channels.empty() && axes_.channels.size == 1 && format_.channels == 4) sources[1] = sources[2] = 0;
        for (unsigned channel = 0; channel < format_.channels; ++channel)
            set_pick(place_of(channel), sources[channel], channel == alpha ? opaque(as_integer) : 0);
    }

    [[nodiscard]] TensorJob finish() const {
        if (tensor_.element_count() == 0) return {.is_empty = true};
        const auto level = static_cast<float>(how_.level);
        return {.job = job_,
                .config = config_for(job_, axes_.batch.size),
                .sampler = {.filter = job_.resize == Resize::linear ? Filter::linear : Filter::point,
                            .mip_filter = Filter::point,
                            .min_lod = level,
                            .max_lod = level,
                            .seamless = false,
                            .read_element = job_.gives_integers != 0 && !format_.is_integer()},
                .covers_image = image_.desc.levels == 1 && axes_.batch.size == image_.desc.slice_count()};
    }

    std::string_view call_;
    const ImageState& image_;
    const TensorDesc& tensor_;
    const TensorConversion& how_;
    const FormatInfo& format_;
    const DataTypeInfo& type_;
    Code code_;
    TensorAxes axes_;
    tensor::Job job_{};
};

}  // namespace

TensorJob job_to_tensor(const ImageState& image, const TensorDesc& tensor, const TensorConversion& how,
                        bool can_read_codes) {
    return Planner("to_tensor()", image, tensor, how).to_tensor(can_read_codes);
}

TensorJob job_to_image(const TensorDesc& tensor, const ImageState& image, const TensorConversion& how) {
    return Planner("to_image()", image, tensor, how).to_image();
}

}  // namespace texelink::detail
