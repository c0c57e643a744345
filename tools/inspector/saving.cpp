// What the user takes away from the viewer: commands, screenshots and values.

#include <cstdio>

#include "inspector/exports.hpp"
#include "inspector/screen.hpp"
#include "inspector/widgets.hpp"
#include "support/spec.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::inspector {

void Screen::copy_command() {
    const std::string command = state_.render_command(picture_);
    ImGui::SetClipboardText(command.c_str());
    fmt::print("{}\n", escape_controls(command));
    static_cast<void>(std::fflush(stdout));
    say("Copied, and printed on the terminal: the command for this view");
}

void Screen::save_menu(const Result& result) {
    ImGui::SameLine(0, 0.25F * em());
    if (ImGui::Button("Save")) ImGui::OpenPopup("save");
    if (!ImGui::BeginPopup("save")) return;
    if (ImGui::MenuItem("The values in view, as OpenEXR", "W")) press('w', result);
    if (ImGui::MenuItem("The values, as .npy", "Shift+W")) press('W', result);
    if (ImGui::MenuItem("The bytes, with all layers and levels", "Shift+S")) press('S', result);
    ImGui::EndPopup();
}

void Screen::save_values(const std::string& extension) {
    if (!inspector_.sheet()) return;
    if (inspector_.lagging()) {
        say("Not saved, since the picture is still being worked out");
        return;
    }
    const Sheet& sheet = *inspector_.sheet();
    if (extension != ".bin") {
        const auto encode = extension == ".exr" ? as_exr : as_npy;
        save_as(extension, [&](const std::string& path) { write_file(path, encode(sheet)); });
    } else if (sheet.tensor() != nullptr) {
        save_as(extension, [&](const std::string& path) { write_file(path, sheet.tensor()->tensor()->bytes); });
    } else {
        save(extension, sheet.image());
    }
}

void Screen::save(const std::string& extension, const HostImage& image) {
    const std::string keys = extension == ".bin" ? "," + layout_keys(image.desc()) : "";
    save_as(extension, [&](const std::string& path) { write_image(path, image); }, keys);
}

void Screen::save_as(const std::string& extension, const std::function<void(const std::string&)>& write,
                     const std::string& keys) {
    std::string path;
    std::error_code unreadable;
    for (int number = 1; path.empty() || std::filesystem::exists(path, unreadable); ++number)
        path = fmt::format("texelink-{:03}{}", number, extension);
    const std::optional<Error> error = failure_of([&] { write(path); });
    say(error ? error->what() : "Saved " + path + keys);
    fmt::print(stderr, "texelink: {}\n", message_);
}

}  // namespace texelink::inspector
