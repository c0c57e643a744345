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

State::State(gallery::Sample subject) { open(std::make_shared<const gallery::Sample>(std::move(subject))); }

void State::open(std::shared_ptr<const gallery::Sample> subject) {
    sample = std::move(subject);
    settings = sample->defaults;
    seconds = 0;
    look = {.panel = sample->draw ? look.panel : Panel::image};
}

void State::step() {
    paused = true;
    if (sample->animated) seconds += 1.0 / 60;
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
    if (sample->draw) add(sample->command.empty() ? std::vector{sample->name} : sample->command);
    if (!sample->draw) add(files);
    for (std::size_t i = 0; sample->draw && i < files.size(); ++i) add({"--open", files[i]});
    add({"--size", fmt::format("{}x{}", picture.width, picture.height)});
    if (seconds != 0) add({"--time", fmt::format("{}", seconds)});
    for (const gallery::Parameter& parameter : settings.parameters) {
        if (parameter != sample->defaults.at(parameter.name)) add({"--set", parameter.name + "=" + parameter.text()});
    }
    // One --show at least, which is what asks for the inspector's view in place of the bare image.
    for (const std::string& change : look.changes().empty() ? std::vector<std::string>{"zoom=0"} : look.changes())
        add({"--show", change});
    add({"-o", "view.png"});
    std::ranges::transform(words, words.begin(), quoted);
    return fmt::format("{}", fmt::join(words, " "));
}

gallery::Sample files_only() { return {"files", "Images from files. Drop more on the window."}; }

}  // namespace texelink::inspector
