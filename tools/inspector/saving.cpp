// What the user takes away from the viewer: commands, screenshots and raw images.

#include <cstdio>

#include "inspector/screen.hpp"
#include "inspector/widgets.hpp"
#include "support/spec.hpp"
#include "support/text.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::inspector {

void Screen::copy_command() {
    const std::string command = state_.render_command(picture_);
    ImGui::SetClipboardText(command.c_str());
    fmt::print("{}\n", escape_controls(command));
    static_cast<void>(std::fflush(stdout));
    say("Copied, and printed on the terminal: the command for this view");
}

void Screen::save_raw() {
    if (inspector_.sheet()) save(".bin", inspector_.sheet()->image());
}

void Screen::save(const std::string& extension, const HostImage& image) {
    std::string path;
    std::error_code unreadable;
    for (int number = 1; path.empty() || std::filesystem::exists(path, unreadable); ++number)
        path = fmt::format("texelink-{:03}{}", number, extension);
    try {
        write_image(path, image);
        say(fmt::format("Saved {}{}", path, extension == ".bin" ? "," + layout_keys(image.desc()) : ""));
    } catch (const Error& error) {
        say(error.what());
    }
    fmt::print(stderr, "texelink: {}\n", message_);
}

}  // namespace texelink::inspector
