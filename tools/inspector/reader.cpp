#include "inspector/reader.hpp"

#include <algorithm>

#include "inspector/failure.hpp"
#include "inspector/statistics.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

bool has_texel(const ImageDesc& desc, TexelIndex texel) {
    if (texel.level >= desc.levels) return false;
    const Extent size = desc.level_extent(texel.level);
    return texel.x < size.width && texel.y < size.height && texel.slice < desc.slice_count(texel.level);
}

/// As much of one tensor's form as makes sense for another that it is compared with.
TensorForm form_beside(const TensorView* first, const std::shared_ptr<const Tensor>& second, const TensorForm& asked) {
    TensorForm form{.layer = asked.layer, .tiles = asked.tiles};
    if (first == nullptr) return form;
    if (first->tensor()->type == second->type) form.type = asked.type;
    TensorForm alike = form;
    alike.shape = shape_text(first->shape());
    alike.layout = first->layout();
    // Its own shape says more, unless that was the first one's too.
    const bool has_own = second->shape.size() > 1 && second->shape != first->tensor()->shape;
    const std::size_t size = form.type.empty() ? second->type->size : first->type().size;
    return !has_own && second->bytes.size() / size >= first->element_count() ? alike : form;
}

/// By taking every so many texels, so that each value is one of the sheet's.
HostImage shrunk(const Sheet& sheet) {
    constexpr std::uint32_t longest = 192;
    const std::shared_ptr<const HostImage> whole = sheet.pixels();
    const std::uint32_t step = (std::max(sheet.size().width, sheet.size().height) + longest - 1) / longest;
    const Extent size{(sheet.size().width + step - 1) / step, (sheet.size().height + step - 1) / step};
    HostImage small({.format = whole->desc().format, .extent = size});
    auto to = small.bytes().begin();
    for (std::uint32_t y = 0; y < size.height; ++y) {
        for (std::uint32_t x = 0; x < size.width; ++x)
            to = std::ranges::copy(bytes_at(*whole, {x * step, y * step}), to).out;
    }
    return small;
}

}  // namespace

Result Reader::update(const Request& request, bool hurry) {
    interrupted_ = false;
    if (request.subject != result_.request.subject) {
        result_ = {};
        thumbnails_age_ = {};
        forget();
    }
    if (request.shelf) shelf_ = request.shelf;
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
    list_entries(request.files);
    read_wanted(request);

    // A replay would hold up the next picture, so it waits until this one stands still.
    const bool moving = result_.readable && (result_.report.draft || (changed && hurry));
    const bool unexplained = request.pick && (!result_.picked || result_.picked->pick != *request.pick);
    if (unexplained && !moving) result_.picked = std::make_shared<const PickResult>(explain_pick(*request.pick));

    // So would thumbnails, but those of a source that never stands still are renewed now and then.
    const bool flows = !result_.inputs.empty() || !result_.outputs.empty();
    const bool outdated = request.thumbnails && flows && result_.readable && !thumbnails_hold_;
    if (outdated && (!moving || thumbnails_age_.milliseconds() > 1000)) make_thumbnails();
    result_.unfinished = moving && (result_.report.draft || unexplained || (outdated && !thumbnails_hold_));
}

void Reader::forget() {
    result_.contents.clear();
    result_.tensors.clear();
    result_.picked.reset();
    tensors_.clear();
    thumbnails_hold_ = false;
    launches_.reset();
}

void Reader::list_entries(const std::vector<std::string>& files) {
    std::vector<Entry>& entries = result_.entries;
    entries.clear();
    for (const ImageDesc& desc : result_.images) entries.push_back({desc.name});
    for (const BufferInfo& buffer : result_.buffers) entries.push_back({buffer.name, Entry::Kind::buffer});
    const bool only_files = entries.empty() && result_.readable;
    for (const std::string& name : files) {
        // A kernel's argument may have the same name, and then that is what is shown.
        if (result_.entry(name) != nullptr) continue;
        const OpenFile file = shelf_->open(name);
        add_file(name, file);
        if (!file.image && !file.tensor) continue;
        entries.push_back({name, Entry::Kind::file});
        for (const std::string& layer : file.layers) {
            const std::string layer_name = layer_file(name, layer);
            if (std::ranges::count(files, layer_name) == 0 && result_.entry(layer_name) == nullptr)
                entries.push_back({layer_name, Entry::Kind::layer, name, layer});
        }
    }
    if (only_files && !entries.empty()) result_.report.picture = entries[0].name;
}

void Reader::add_file(const std::string& name, const OpenFile& file) {
    if (file.error) result_.error = file.error;
    if (file.tensor) tensors_[name] = file.tensor;
    if (!file.image) return;
    result_.images.emplace_back(file.image->desc()).name = name;
    result_.contents[name] = file.image;
}

void Reader::read_wanted(const Request& request) {
    const bool picture_in_view = request.images.empty() || request.images[0].empty();
    const std::string in_view = picture_in_view ? result_.report.picture : request.images[0];
    std::vector<const Entry*> tensors;
    for (const Entry& entry : result_.entries) {
        const std::string& name = entry.name;
        const bool wanted = name == in_view || std::ranges::count(request.images, name) > 0;
        if (entry.kind == Entry::Kind::image) {
            if ((wanted || name == result_.report.picture) && result_.readable && !result_.contents.contains(name))
                result_.contents.emplace(name, std::make_shared<const HostImage>(source_.read(name)));
        } else if (wanted) {
            if (entry.kind == Entry::Kind::layer) add_file(name, shelf_->open(name));
            if (entry.kind == Entry::Kind::buffer && result_.readable && !tensors_.contains(name))
                tensors_.emplace(name, read_buffer(name));
            if (tensors_.contains(name)) tensors.insert(name == in_view ? tensors.begin() : tensors.end(), &entry);
        } else if (entry.kind != Entry::Kind::file || tensors_.contains(name)) {
            result_.contents.erase(name);
            result_.tensors.erase(name);
            tensors_.erase(name);
            if (entry.kind == Entry::Kind::layer) shelf_->close(name);
        }
    }
    for (const Entry* entry : tensors) {
        const std::string& name = entry->name;
        const TensorForm form = name == in_view
                                    ? request.form
                                    : form_beside(result_.tensor(in_view).get(), tensors_.at(name), request.form);
        const std::optional<Error> error = failure_of([&] { show_tensor(name, form); });
        if (!error) continue;
        result_.error = Error(error->code(), fmt::format("{}: {}", name, error->what()));
        // The panel needs a tensor to offer its controls.
        show_tensor(name, result_.tensor(name) ? result_.tensor(name)->form() : TensorForm());
    }
}

std::shared_ptr<const Tensor> Reader::read_buffer(const std::string& name) {
    if (std::shared_ptr<const Tensor> own = source_.tensor(name)) return own;
    const BufferInfo& info = *std::ranges::find(result_.buffers, name, &BufferInfo::name);
    Tensor tensor{source_.read_buffer(name), element_of(info.element), info.shape};
    if (tensor.type == nullptr) return std::make_shared<const Tensor>(bare_tensor(std::move(tensor.bytes)));
    if (info.element.count > 1) {
        if (tensor.shape.empty()) tensor.shape.push_back(tensor.bytes.size() / tensor.type->size / info.element.count);
        tensor.shape.push_back(info.element.count);
    }
    return std::make_shared<const Tensor>(std::move(tensor));
}

void Reader::show_tensor(const std::string& name, const TensorForm& form) {
    std::shared_ptr<const TensorView> view = result_.tensor(name);
    if (!view || view->tensor() != tensors_.at(name) || view->form() != form) {
        view = std::make_shared<const TensorView>(tensors_.at(name), form);
        result_.contents[name] = std::make_shared<const HostImage>(view->picture());
        result_.tensors[name] = view;
    }
    result_.images.emplace_back(result_.read(name)->desc()).name = name;
    // After any of the source's, which therefore wins.
    result_.report.hints.push_back(view->hint(name));
}

Thumbnail Reader::thumbnail_of(const std::string& name, bool output) {
    Thumbnail made{name, output};
    std::shared_ptr<const HostImage> image = result_.read(name);
    if (result_.entry(name)->kind == Entry::Kind::buffer) {
        const TensorView view(tensors_.contains(name) ? tensors_.at(name) : read_buffer(name), {});
        image = std::make_shared<const HostImage>(view.picture());
        made.about = fmt::format("{} {}", shape_text(view.shape()), view.type().name);
        const bool suggested =
            std::ranges::count(result_.report.hints, name, &Hint::image) > 0 && !result_.tensor(name);
        made.hint = suggested ? result_.hint(name) : view.hint(name);
    } else {
        if (!image) image = std::make_shared<const HostImage>(source_.read(name));
        made.about = to_string(*result_.find(name));
        made.hint = result_.hint(name);
    }
    made.image = std::make_shared<const HostImage>(shrunk(Sheet(image, {})));
    const Sheet sheet(made.image, {});
    const Figures figures = statistics_of(sheet, Channels::rgb, Region::of(sheet)).shown;
    made.lowest = figures.lowest;
    made.highest = figures.highest;
    return made;
}

void Reader::make_thumbnails() {
    std::vector<Thumbnail> all;
    for (const bool output : {false, true}) {
        for (const std::string& name : output ? result_.outputs : result_.inputs) {
            if (result_.entry(name) == nullptr) continue;
            const std::optional<Error> error = failure_of([&] { all.push_back(thumbnail_of(name, output)); });
            if (error && interrupted_) throw Error(*error);
            if (error) all.push_back({.name = name, .output = output, .about = error->what()});
        }
    }
    result_.thumbnails = std::move(all);
    thumbnails_hold_ = true;
    thumbnails_age_ = {};
}

PickResult Reader::explain_pick(const Pick& pick) {
    PickResult picked{pick};
    if (!result_.readable || !result_.can_explain(pick.image) || result_.find(pick.image) == nullptr) return picked;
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
        for (const Capture::ImageEntry& entry : launch.images) {
            picked.sources.emplace_back(launches_, &entry.contents);
            picked.origins.push_back(source_.origin(entry.contents.desc().name));
        }
        break;
    }
    return picked;
}

}  // namespace texelink::inspector
