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
    look = {.panel = subject.has_images ? look.panel : Panel::image};
}

void State::step() {
    paused = true;
    if (subject.animated) seconds += 1.0 / 60;
}

std::string State::drop(const std::string& path) {
    if (is_kernel_file(path)) return "A kernel needs its arguments: texelink view " + quoted(path) + " ARG...";
    try {
        // Read here, so that a bad file leaves the view as it was.
        ImageSource unreported;
        const std::string text = to_string(Spec(path, image_keys()).read(&unreported).desc());
        if (std::ranges::count(files, path) == 0) files.push_back(path);
        look.open(path);
        look.panel = Panel::image;
        return text;
    } catch (const Error& error) {
        return error.what();
    }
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
