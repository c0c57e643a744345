#include "inspector/reader.hpp"

#include <algorithm>

#include "inspector/failure.hpp"
#include "support/spec.hpp"

namespace texelink::inspector {
namespace {

bool has_texel(const ImageDesc& desc, TexelIndex texel) {
    if (texel.level >= desc.levels) return false;
    const Extent size = desc.level_extent(texel.level);
    return texel.x < size.width && texel.y < size.height && texel.slice < desc.slice_count(texel.level);
}

}  // namespace

const ImageDesc* Result::find(std::string_view name) const {
    const auto found = std::ranges::find(images, name.empty() ? report.picture : name, &ImageDesc::name);
    return found == images.end() ? nullptr : &*found;
}

std::shared_ptr<const HostImage> Result::read(std::string_view name) const {
    const auto found = contents.find(name.empty() ? report.picture : name);
    return found == contents.end() ? nullptr : found->second;
}

Result Reader::update(const Request& request, bool hurry) {
    interrupted_ = false;
    if (request.subject != result_.request.subject) {
        result_ = {};
        forget();
    }
    std::optional<Error> error = failure_of([&] { answer(request, hurry); });
    if (error && source_.recover(*error)) error = failure_of([&] { answer(request, hurry); });
    if (error) {
        result_.unfinished = interrupted_;
        if (!result_.unfinished) result_.error = error;
    }
    result_.request = request;
    return result_;
}

void Reader::interrupt() {
    interrupted_ = true;
    source_.interrupt();
}

void Reader::answer(const Request& request, bool hurry) {
    Overview overview = source_.update(
        {.subject = request.subject, .view = request.view, .revision = request.revision, .hurry = hurry});
    const bool changed = overview.version != result_.version;
    if (changed) forget();
    static_cast<Overview&>(result_) = std::move(overview);
    if (result_.readable) read_images(request.images);
    add_files(request.files);

    // A replay would hold up the next picture, so it waits until this one stands still.
    const bool moving = result_.readable && (result_.report.draft || (changed && hurry));
    const bool unexplained = request.pick && (!result_.picked || result_.picked->pick != *request.pick);
    if (unexplained && !moving) result_.picked = std::make_shared<const PickResult>(explain_pick(*request.pick));
    result_.unfinished = moving && (result_.report.draft || unexplained);
}

void Reader::forget() {
    result_.contents.clear();
    result_.picked.reset();
    launches_.reset();
}

void Reader::read_images(const std::vector<std::string>& names) {
    for (const ImageDesc& desc : result_.images) {
        const bool wanted = desc.name == result_.report.picture || std::ranges::count(names, desc.name) > 0;
        if (wanted && !result_.contents.contains(desc.name))
            result_.contents.emplace(desc.name, std::make_shared<const HostImage>(source_.read(desc.name)));
    }
}

void Reader::add_files(const std::vector<std::string>& files) {
    const bool only_files = result_.images.empty() && result_.readable;
    for (const std::string& file : files) {
        const auto load = [&] {
            files_.emplace(file, std::make_shared<const HostImage>(Spec(file, image_keys()).read()));
        };
        if (std::optional<Error> error = files_.contains(file) ? std::nullopt : failure_of(load)) {
            result_.error = std::move(error);
            continue;
        }
        if (result_.find(file) == nullptr) result_.images.emplace_back(files_[file]->desc()).name = file;
        result_.contents[file] = files_[file];
    }
    if (only_files && !result_.images.empty()) result_.report.picture = result_.images[0].name;
}

PickResult Reader::explain_pick(const Pick& pick) {
    PickResult picked{pick};
    if (!result_.readable || files_.contains(pick.image) || result_.find(pick.image) == nullptr) return picked;
    if (!launches_ || traced_ != pick.image) {
        launches_ = std::make_shared<const std::vector<Capture>>(source_.launches(pick.image));
        traced_ = pick.image;
    }
    // The last launch to write the texel is the one that shows.
    for (std::size_t i = launches_->size(); i-- > 0;) {
        const Capture& launch = (*launches_)[i];
        const auto image = std::ranges::find_if(
            launch.images, [&](const Capture::ImageEntry& entry) { return entry.contents.desc().name == pick.image; });
        // The pick may date from before a change of size.
        if (image == launch.images.end() || !has_texel(image->contents.desc(), pick.texel)) continue;
        picked.explanation =
            explain(launch, static_cast<std::size_t>(image - launch.images.begin()), pick.texel, timeout_);
        if (!picked.explanation) continue;
        for (const Capture::ImageEntry& entry : launch.images) picked.sources.emplace_back(launches_, &entry.contents);
        break;
    }
    return picked;
}

}  // namespace texelink::inspector
