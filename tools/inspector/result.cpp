#include "inspector/result.hpp"

#include <algorithm>

namespace texelink::inspector {
namespace {

template <class T>
std::shared_ptr<const T> look_up(const ByName<T>& all, std::string_view name) {
    const auto found = all.find(name);
    return found == all.end() ? nullptr : found->second;
}

std::string_view without_folder(std::string_view name) { return name.substr(name.find_last_of('/') + 1); }

}  // namespace

const Entry* Result::entry(std::string_view name) const {
    const auto found = std::ranges::find(entries, name.empty() ? report.picture : name, &Entry::name);
    return found == entries.end() ? nullptr : &*found;
}

const ImageDesc* Result::find(std::string_view name) const {
    const auto found = std::ranges::find(images, name.empty() ? report.picture : name, &ImageDesc::name);
    return found == images.end() ? nullptr : &*found;
}

std::shared_ptr<const HostImage> Result::read(std::string_view name) const {
    return look_up(contents, name.empty() ? report.picture : name);
}

std::shared_ptr<const TensorView> Result::tensor(std::string_view name) const {
    return look_up(tensors, name.empty() ? report.picture : name);
}

std::optional<Sheet> Result::sheet(std::string_view name, const Look& look) const {
    if (!read(name) || find(name) == nullptr) return std::nullopt;
    return Sheet(read(name), look, tensor(name));
}

std::uint32_t Result::layers(std::string_view name, int level) const {
    return tensor(name) ? tensor(name)->layers() : layer_choices(*find(name), static_cast<std::uint32_t>(level));
}

Hint Result::hint(std::string_view name) const {
    const auto found = std::ranges::find(report.hints, name.empty() ? report.picture : name, &Hint::image);
    if (found != report.hints.end()) return *found;
    return find(name) != nullptr ? hint_for(*find(name)) : Hint();
}

bool Result::can_explain(std::string_view name) const {
    return entry(name) == nullptr || entry(name)->kind == Entry::Kind::image;
}

std::string Result::label(std::string_view name) const {
    const Entry* found = entry(name);
    if (found == nullptr) return std::string(name);
    const std::string& whole = found->kind == Entry::Kind::layer ? found->file : found->name;
    const auto clashes = [&](const Entry& other) {
        return other.name != whole && without_folder(other.name) == without_folder(whole);
    };
    // A source's own names may have slashes for other reasons.
    const bool is_path = found->kind >= Entry::Kind::file || without_folder(whole).find('.') != std::string_view::npos;
    const std::string text(is_path && std::ranges::none_of(entries, clashes) ? without_folder(whole) : whole);
    return found->kind == Entry::Kind::layer ? text + ": " + found->layer : text;
}

Hint hint_for(const ImageDesc& desc) {
    const FormatInfo& format = format_info(desc.format);
    // From 0 to 1, an image of integers would be all white.
    return {desc.name, format.type == ChannelType::snorm ? Display::signs : Display::automatic, format.is_integer()};
}

}  // namespace texelink::inspector
