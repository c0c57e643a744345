#include "inspector/state.hpp"

#include <algorithm>
#include <cctype>

#include "support/spec.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

std::string quoted(const std::string& word) {
    const auto plain = [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("-_.,:=/+").find(static_cast<char>(c)) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, plain)) return word;
    return fmt::format("'{}'", fmt::join(split(word, '\''), "'\\''"));
}

}  // namespace

State::State(Subject first) { open(std::move(first)); }

void State::open(Subject next) {
    subject = std::move(next);
    settings = subject.defaults;
    seconds = 0;
    look = {.panel = subject.has_images ? look.panel : Panel::image, .thumbnails = look.thumbnails};
    trail.clear();
}

void State::travel(const Source& source) {
    if (going_back && !trail.empty()) {
        Place& place = trail.back();
        subject = std::move(place.subject);
        settings = std::move(place.settings);
        seconds = place.seconds;
        look = std::move(place.look);
        trail.pop_back();
    }
    going_back = false;
    if (!lead) return;
    const auto [origin, shape, texel] = *lead;
    lead.reset();
    std::vector<Place> behind = std::move(trail);
    behind.push_back({subject, settings, seconds, look});
    if (origin.subject != subject.name) open(source.describe(origin.subject));
    trail = std::move(behind);

    const bool cube = is_cube({.shape = shape});
    look = {.image = origin.image,
            .layer = static_cast<int>(shape == Shape::d1_array ? 0 : texel.slice / (cube ? 6 : 1)),
            .level = static_cast<int>(texel.level),
            .cube = cube ? CubeLayout::face : CubeLayout::cross,
            .face = static_cast<int>(cube ? texel.slice % 6 : 0),
            .zoom = trail.back().look.zoom,
            .pick_x = static_cast<int>(texel.x),
            .pick_y = static_cast<int>(shape == Shape::d1_array ? texel.slice : texel.y),
            .panel = look.panel,
            .thumbnails = look.thumbnails};
    if (look.zoom == 0) return;
    look.x = static_cast<float>(look.pick_x) + 0.5F;
    look.y = static_cast<float>(look.pick_y) + 0.5F;
}

std::vector<std::size_t> State::controls(const Result& result) const {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < settings.parameters.size(); ++i) {
        if (std::ranges::count(result.report.idle, settings.parameters[i].name) == 0) places.push_back(i);
    }
    return places;
}

void State::open_files() const {
    for (const std::string& file : files) {
        if (const std::optional<Error> error = shelf->open(file).error) throw Error(*error);
    }
}

Request State::request(Extent picture, const std::optional<Pick>& pick) const {
    Request wanted{.subject = subject.name,
                   .view = {settings, picture, seconds},
                   .files = files,
                   .images = {look.image, look.with},
                   .pick = pick,
                   .form = TensorForm::of(look),
                   .thumbnails = sidebar && look.thumbnails,
                   .shelf = shelf};
    for (const std::string& file : files) wanted.stamps.push_back(stamp_of(file));
    return wanted;
}

void State::step() {
    paused = true;
    if (subject.animated) seconds += 1.0 / 60;
}

std::string State::drop(const std::string& path) {
    if (is_kernel_file(path)) return "A kernel needs its arguments: texelink view " + quoted(path) + " ARG...";
    // Read here, so that a bad file leaves the view as it was.
    const OpenFile file = shelf->open(path);
    if (file.error) return file.error->what();
    if (std::ranges::count(files, path) == 0) files.push_back(path);
    look.open(path);
    look.panel = Panel::image;
    return file.image ? to_string(file.image->desc()) : fmt::format("{} bytes", file.tensor->bytes.size());
}

std::string State::render_command(Extent picture) const {
    std::vector<std::string> words{"texelink", "render"};
    const auto add = [&](const std::vector<std::string>& more) { words.insert(words.end(), more.begin(), more.end()); };
    if (subject.has_images) {
        add(subject.command.empty() ? std::vector{subject.name} : subject.command);
        for (const std::string& file : files) add({"--open", file});
    } else {
        add(files);
    }
    add({"--size", fmt::format("{}x{}", picture.width, picture.height)});
    if (seconds != 0) add({"--time", fmt::format("{}", seconds)});
    for (const Parameter& parameter : settings.parameters) {
        if (parameter != subject.defaults.at(parameter.name)) add({"--set", parameter.name + "=" + parameter.text()});
    }
    // One --show at least, which is what asks for the inspector's view in place of the bare image.
    for (const std::string& change : look.changes().empty() ? std::vector<std::string>{"zoom=0"} : look.changes())
        add({"--show", change});
    add({"-o", "view.png"});
    std::ranges::transform(words, words.begin(), quoted);
    return fmt::format("{}", fmt::join(words, " "));
}

Subject files_only() {
    return {.name = "files", .summary = "Images from files. Drop more on the window.", .has_images = false};
}

}  // namespace texelink::inspector
