#include "io/picture.hpp"
#include "scene/gltf/reader.hpp"
#include "scene/gltf/uri.hpp"

namespace texelink::gltf {
namespace {

/// Puts the image's place, and its file's name, before the message of any error.
template <class Action>
auto naming(Value image, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        const std::string_view uri = image["uri"].text();
        if (uri.empty() || scheme_of(uri) == "data") image.raise(error.code(), error.what());
        image.raise(error.code(), fmt::format("\"{}\": {}", shortened(uri), error.what()));
    }
}

}  // namespace

std::uint32_t Images::use(Document& document, Value reference) {
    const std::uint32_t number = *document.index("images", reference);
    if (by_index_.contains(number)) return by_index_.at(number);

    const Value image = document.item("images", reference);
    const Value view = image["bufferView"];
    const Bytes bytes = view ? document.view(view).bytes : document.load(image.required("uri"));
    const auto next = static_cast<std::uint32_t>(images_.size());
    const auto [entry, is_new] = by_bytes_.try_emplace({bytes.data(), bytes.size()}, next);
    by_index_[number] = entry->second;
    if (!is_new) return entry->second;

    // Only buffer views that overlap can pass this, and each would be read in full.
    encoded_bytes_ += bytes.size();
    if (encoded_bytes_ > 4 * document.file_bytes())
        image.reject("the images overlap, beyond the limit of 4 times the size of the files");
    const Extent extent = naming(image, [&] { return io::picture_extent(bytes); });
    const auto decode = [image, bytes, &decoded = images_.emplace_back()] {
        decoded = naming(image, [&] { return io::decode_picture(bytes); });
    };
    document.work.add({image, 4.0 * extent.width * extent.height, decode, Budget::images});
    return next;
}

std::vector<HostImage> Images::take() {
    std::vector<HostImage> result;
    for (std::optional<HostImage>& image : images_) result.push_back(std::move(*image));
    return result;
}

}  // namespace texelink::gltf
