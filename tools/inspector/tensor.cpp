#include "inspector/tensor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <set>

#include "support/text.hpp"

namespace texelink::inspector {
namespace {

/// The longest side that every device can show.
constexpr std::size_t longest_side = 16384;

std::size_t product(std::span<const std::size_t> sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), std::size_t{1}, std::multiplies<>());
}

/// Takes 3x224x224 or (3, 224, 224), in which one size may be -1, for as many as there are.
std::vector<std::size_t> parse_shape(const std::string& text, std::size_t available, const ElementType& type) {
    std::string spaced = text;
    std::ranges::replace_if(
        spaced, [](char c) { return std::string_view("xX,()[]").find(c) != std::string_view::npos; }, ' ');
    std::vector<std::string> words = split(spaced, ' ');
    std::erase(words, "");
    if (words.empty() || std::ranges::count(words, "-1") > 1)
        usage_error("a shape is sizes such as 3x224x224, of which one may be -1, not '{}'", text);
    std::vector<std::size_t> shape;
    std::size_t left = available;
    for (const std::string& word : words) {
        shape.push_back(word == "-1" ? 1 : parse_number<std::uint32_t>(word, "shape " + text));
        if (shape.back() == 0) usage_error("shape {}: sizes start at 1", text);
        left /= shape.back();
    }
    if (left == 0)
        usage_error("the shape {} needs more than the {} elements of {} that there are", text, available, type.name);
    const auto open = std::ranges::find(words, "-1");
    if (open != words.end()) shape[static_cast<std::size_t>(open - words.begin())] = left;
    return shape;
}

/// With a type of another size, the last axis grows or shrinks, as in NumPy's view().
std::vector<std::size_t> own_shape(const Tensor& tensor, const ElementType& type, std::size_t available) {
    std::vector<std::size_t> shape = tensor.shape;
    if (shape.empty() || shape.back() * tensor.type->size % type.size != 0) return {available};
    shape.back() = shape.back() * tensor.type->size / type.size;
    return product(shape) - 1 < available ? shape : std::vector{available};
}

std::string likely_layout(std::span<const std::size_t> shape) {
    const std::size_t rank = shape.size();
    const auto from_end = [&](std::size_t count) { return shape[rank - count]; };
    if (rank == 1) return "w";
    const bool few_last = from_end(1) <= 4;
    if (std::max(from_end(1), from_end(2)) > longest_side) return few_last ? "wc" : "w";
    if (rank == 2) return few_last && from_end(1) > 1 && from_end(2) > 64 ? "wc" : "hw";
    // Channels come last in pictures, and in feature maps that are square before them.
    const bool square_first = from_end(3) == from_end(2) && from_end(2) != from_end(1) && from_end(3) > 4;
    return (few_last || square_first) && from_end(3) <= longest_side ? "hwc" : "chw";
}

template <std::size_t Size>
void copy_each(const std::byte* from, std::size_t from_step, std::byte* to, std::size_t to_step, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, Size);
}

void copy_each(std::size_t size, const std::byte* from, std::size_t from_step, std::byte* to, std::size_t to_step,
               std::size_t count) {
    const std::array copies{copy_each<1>, copy_each<2>, copy_each<4>};
    copies.at(size / 2)(from, from_step, to, to_step, count);
}

/// A few thousand of a tensor's values, from all over it.
class Sample {
public:
    explicit Sample(const TensorView& view) {
        // Prime to the usual numbers of channels, so that it does not keep to one.
        const std::size_t step = view.element_count() / 4096 / 6 * 6 + 1;
        std::vector<Texel> texels((view.element_count() + step - 1) / step);
        view.type().read(view.tensor()->bytes.data(), step * view.type().size, texels, 0);
        for (const Texel& texel : texels) {
            if (std::isfinite(texel[0])) values_.push_back(texel[0]);
        }
    }

    [[nodiscard]] double highest() const { return values_.empty() ? 0 : std::ranges::max(values_); }
    /// Colour that was filtered may dip below 0 here and there, which does not count.
    [[nodiscard]] bool has_signs() const {
        return is_common([](double value) { return value < 0; });
    }
    /// As a picture is, even one that a network has not quite learnt.
    [[nodiscard]] bool is_about_0_to_1() const {
        const bool strays = is_common([](double value) { return value < -0.1 || value > 1.1; });
        return !strays && highest() < 4;
    }
    [[nodiscard]] bool has_few_values() const {
        const std::set<double> distinct(values_.begin(), values_.end());
        return distinct.size() <= 256 && 8 * distinct.size() <= values_.size();
    }

private:
    [[nodiscard]] bool is_common(bool (*holds)(double)) const {
        return 20 * static_cast<std::size_t>(std::ranges::count_if(values_, holds)) > values_.size();
    }

    std::vector<double> values_;
};

}  // namespace

Tensor bare_tensor(std::vector<std::byte> bytes) {
    const ElementType& type = element_named(bytes.size() % 4 == 0 ? "f32" : "u8");
    return {std::move(bytes), &type};
}

std::string shape_text(std::span<const std::size_t> shape) { return fmt::format("{}", fmt::join(shape, "x")); }

std::uint32_t most_tiles(Extent size) {
    const std::size_t across = longest_side / std::max(size.width, size.height);
    const std::size_t by_memory = (std::size_t{1} << 25) / (std::size_t{size.width} * size.height);
    return static_cast<std::uint32_t>(
        std::bit_floor(std::clamp<std::size_t>(std::min(across * across, by_memory), 1, 1024)));
}

TensorView::TensorView(std::shared_ptr<const Tensor> tensor, TensorForm form)
    : tensor_(std::move(tensor)),
      form_(std::move(form)),
      type_(form_.type.empty() ? tensor_->type : &element_named(form_.type)) {
    const std::size_t available = tensor_->bytes.size() / type_->size;
    if (available == 0) usage_error("there is not one element of {} to show", type_->name);
    shape_ = form_.shape.empty() ? own_shape(*tensor_, *type_, available) : parse_shape(form_.shape, available, *type_);
    const std::string& given = form_.layout.empty() && shape_ == tensor_->shape ? tensor_->layout : form_.layout;
    layout_ = given.empty() ? likely_layout(shape_) : given;
    if (layout_.starts_with('n')) layout_.erase(0, 1);
    if (std::ranges::count(layouts(), layout_) == 0) {
        usage_error("the shape {} has no layout '{}'; choose from {}, with or without an n in front",
                    shape_text(shape_), given, fmt::join(layouts(), ", "));
    }
    lay_out();
    // As in an image file, 8-bit and 16-bit codes of colour run from 0 to 1.
    const bool colour = channels_ >= 3 && !is_list() && type_->kind == ChannelType::uint && type_->size <= 2;
    if (colour && form_.type.empty()) type_ = &element_named(type_->size == 1 ? "unorm8" : "unorm16");
}

std::vector<std::string> TensorView::layouts() const {
    std::vector<std::string> all{"chw", "hwc", "hw", "wc", "w"};
    std::erase_if(all, [&](const std::string& one) { return one.size() > shape_.size(); });
    return all;
}

std::size_t TensorView::element_count() const { return product(shape_); }

void TensorView::lay_out() {
    const auto size_of = [&](char axis) {
        const std::size_t at = layout_.find(axis);
        return at == std::string::npos ? 1 : shape_[shape_.size() - layout_.size() + at];
    };
    const std::size_t channels = size_of('c');
    std::size_t width = size_of('w');
    texels_ = is_list() ? element_count() / channels : width * size_of('h');
    if (is_list()) {
        const auto side = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(texels_))));
        width = std::min(texels_, std::max<std::size_t>(std::bit_ceil(side), 8));
    }
    const std::size_t height = (texels_ + width - 1) / width;
    if (std::max(width, height) > longest_side) {
        usage_error(
            "as {}, the shape {} is {}x{} texels, and a side may be {} at most; give it another shape or layout",
            layout_, shape_text(shape_), width, height, longest_side);
    }
    size_ = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
    texel_step_ = layout_.back() == 'c' ? channels : 1;
    channel_step_ = layout_.back() == 'c' ? 1 : texels_;
    split_ = channels > 4 ? channels : 1;
    channels_ = static_cast<std::uint32_t>(channels / split_);
    layers_ = static_cast<std::uint32_t>(std::min<std::size_t>(element_count() / texels_ / channels_, INT32_MAX));

    const std::uint32_t page = form_.tiles && !is_list() ? most_tiles(size_) : 1;
    first_layer_ = std::min(static_cast<std::uint32_t>(form_.layer), layers_ - 1) / page * page;
    held_layers_ = std::min(page, layers_ - first_layer_);
}

std::size_t TensorView::index_of(TexelIndex texel, std::size_t channel) const {
    const std::size_t layer = first_layer_ + texel.slice;
    const std::size_t start = layer / split_ * texels_ * split_ * channels_;
    const std::size_t place = std::size_t{texel.y} * size_.width + texel.x;
    return start + (layer % split_ + channel) * channel_step_ + place * texel_step_;
}

std::span<const std::byte> TensorView::bytes_of(std::size_t index) const {
    return std::span(tensor_->bytes).subspan(index * type_->size, type_->size);
}

void TensorView::read(TexelIndex first, std::span<Texel> to) const {
    if (channels_ < 4) std::ranges::fill(to, Texel{0, 0, 0, 1});
    for (std::size_t c = 0; c < channels_; ++c)
        type_->read(bytes_of(index_of(first, c)).data(), texel_step_ * type_->size, to, c);
}

void TensorView::copy_codes(TexelIndex first, std::size_t count, std::byte* to, std::size_t texel_bytes) const {
    const std::size_t size = type_->size;
    if (texel_step_ * size == texel_bytes && split_ == 1) {
        std::memcpy(to, bytes_of(index_of(first)).data(), count * texel_bytes);
        return;
    }
    for (std::size_t c = 0; c < channels_; ++c)
        copy_each(size, bytes_of(index_of(first, c)).data(), texel_step_ * size, to + c * size, texel_bytes, count);
    if (channels_ != 3) return;
    std::array<std::byte, 16> white{};
    encode_texel(format_info(format_of(*type_, 4)), {1, 1, 1, 1}, white.data());
    copy_each(size, white.data(), 0, to + 3 * size, texel_bytes, count);
}

HostImage TensorView::picture() const {
    HostImage image({.format = format_of(*type_, channels_),
                     .extent = size_,
                     .shape = held_layers_ > 1 ? Shape::d2_array : Shape::d2,
                     .layers = held_layers_});
    const FormatInfo& format = format_info(image.desc().format);
    image.set_alpha_is_filler(format.is_integer() && channels_ == 3);
    std::vector<Texel> values(size_.width);
    for (std::uint32_t row = 0; row < held_layers_ * size_.height; ++row) {
        const TexelIndex first{0, row % size_.height, row / size_.height};
        const std::size_t count = std::min<std::size_t>(size_.width, texels_ - std::size_t{first.y} * size_.width);
        const std::size_t start = std::size_t{row} * size_.width;
        if (type_->in_images) {
            copy_codes(first, count, &image.bytes()[start * format.texel_bytes()], format.texel_bytes());
        } else {
            read(first, std::span(values).first(count));
            write_floats(std::span(values).first(count), image, start);
        }
    }
    return image;
}

Hint TensorView::hint(std::string name) const {
    const Sample sample(*this);
    const bool whole = type_->kind == ChannelType::uint || type_->kind == ChannelType::sint;
    const bool colour = channels_ >= 3 && !is_list();
    const Display asked = tensor_->display.value_or(Display::automatic);
    if (asked == Display::srgb) return {std::move(name), asked, whole};
    if (asked != Display::automatic && asked != Display::linear) return {std::move(name), asked, true};
    if (tensor_->display) {
        const bool labels = whole && type_->size >= 4 && channels_ == 1 && sample.has_few_values();
        if (labels && asked == Display::automatic) return {std::move(name), Display::ids};
        const bool picture = !whole && sample.is_about_0_to_1() && (colour || sample.highest() > 0.25);
        if (picture) return {.image = std::move(name), .display = Display::linear, .clips = true};
        if (colour || asked == Display::linear) return {std::move(name), Display::linear, true};
    }
    if (sample.has_signs()) return {std::move(name), Display::signs, type_->kind != ChannelType::snorm};
    if (colour && !whole) return {std::move(name)};
    return {std::move(name), Display::linear, type_->kind != ChannelType::unorm};
}

std::string TensorView::place_text(TexelIndex texel) const {
    std::vector<std::string> indices(shape_.size());
    std::size_t rest = index_of(texel);
    for (std::size_t axis = shape_.size(); axis-- > 0; rest /= shape_[axis])
        indices[axis] = std::to_string(rest % shape_[axis]);
    if (channels_ > 1) indices[shape_.size() - layout_.size() + layout_.find('c')] = ":";
    return fmt::format("[{}]", fmt::join(indices, ", "));
}

}  // namespace texelink::inspector
