#include "inspector/exports.hpp"

#include <cmath>

#include "support/text.hpp"
#include "texelink/io/array_file.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::inspector {
namespace {

void append(std::vector<std::byte>& bytes, std::span<const Texel> texels, std::size_t channels) {
    for (const Texel& texel : texels) {
        for (std::size_t c = 0; c < channels; ++c) {
            const auto value = std::bit_cast<std::array<std::byte, sizeof(float)>>(static_cast<float>(texel[c]));
            bytes.insert(bytes.end(), value.begin(), value.end());
        }
    }
}

HostArray array_of(const TensorView& tensor) {
    const ElementType& type = tensor.type();
    const std::span<const std::byte> stored =
        std::span(tensor.tensor()->bytes).first(tensor.element_count() * type.size);
    const bool numpy_has_it = type.in_images || type.size == 8;
    if (numpy_has_it) return {type.stored, tensor.shape(), {stored.begin(), stored.end()}};
    HostArray array{DataType::f32, tensor.shape()};
    std::array<Texel, 256> values{};
    for (std::size_t first = 0; first < tensor.element_count(); first += values.size()) {
        const std::span<Texel> run = std::span(values).first(std::min(values.size(), tensor.element_count() - first));
        type.read(&stored[first * type.size], type.size, run, 0);
        append(array.bytes, run, 1);
    }
    return array;
}

HostArray derived_array(const Sheet& sheet) {
    HostArray array{DataType::f32, {sheet.size().height, sheet.size().width}};
    if (sheet.is_list()) array.shape = {sheet.tensor()->texel_count()};
    const std::shared_ptr<const HostImage> flat = sheet.pixels();
    const Sheet whole(flat, {});
    for_each_run(whole, Region::of(whole),
                 [&](int, int, std::span<const Texel> run) { append(array.bytes, run, sheet.channels()); });
    if (sheet.is_list()) array.bytes.resize(array.shape[0] * sheet.channels() * sizeof(float));
    if (sheet.channels() > 1) array.shape.push_back(sheet.channels());
    return array;
}

std::vector<std::byte> without_loss(const char* name, const HostImage& image) {
    EncodedImage file = encode_image(name, image);
    if (!file.loss.empty()) usage_error("Not saved, since {}", file.loss);
    return std::move(file.bytes);
}

}  // namespace

std::vector<std::byte> as_exr(const Sheet& sheet) {
    if (!sheet.is_derived() && sheet.tensor() != nullptr && sheet.tensor()->type().size == 8)
        usage_error("Not saved, since OpenEXR has no {}; .npy keeps it", sheet.tensor()->type().name);
    return without_loss("view.exr", *sheet.pixels());
}

std::vector<std::byte> as_npy(const Sheet& sheet) {
    if (sheet.is_derived()) return encode_array(derived_array(sheet));
    if (sheet.tensor() != nullptr) return encode_array(array_of(*sheet.tensor()));
    const ImageDesc& whole = sheet.image().desc();
    ImageDesc level = whole;
    level.extent = whole.level_extent(sheet.level());
    level.levels = 1;
    return without_loss("view.npy", HostImage(level, sheet.image().bytes().subspan(whole.level_offset(sheet.level()),
                                                                                   level.packed_size())));
}

}  // namespace texelink::inspector
