// What each key does, and the overlay that lists them.

#include <algorithm>
#include <array>
#include <cmath>

#include "inspector/screen.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

std::size_t stepped(std::size_t index, int by, std::size_t count) {
    return (index + count + static_cast<std::size_t>(by)) % count;
}

struct Shortcut {
    const char* keys;
    const char* help;
};

// In two columns.
constexpr auto shortcuts = std::to_array<Shortcut>({
    {"Scroll", "Zoom about the pointer"},
    {"Drag", "Pan, or move the sample's camera"},
    {"Right drag", "Move the sample's camera"},
    {"Shift+drag", "Choose a region for the figures"},
    {"Click", "Explain the pixel"},
    {"Drop a file", "Add an image or a tensor"},
    {"-  +", "Zoom"},
    {"F  1", "Fit the image; one pixel a texel"},
    {"I  Shift+I", "The next or previous image"},
    {"L  Shift+L", "The next or previous layer"},
    {"[  ]", "Mip level"},
    {"T  Shift+T", "A table; layers as tiles"},
    {"R  G  B  A", "One channel, or all again"},
    {"D", "The next display"},
    {"E  Shift+E", "Exposure up or down"},
    {"N", "Fit the range"},
    {"M  Shift+M", "Mark NaN and infinity; negatives"},
    {"J  Shift+J", "The next or previous NaN or Inf"},
    {"K", "The largest error, then the next"},
    {"Hold X", "Flip to the other image"},
    {"U", "Go back from a followed tap"},
    {"Up  Down", "Choose a control"},
    {"Left  Right", "Change it"},
    {"Page Up, Down", "The previous or next subject"},
    {"Space  .", "Pause; step one frame"},
    {"S  Shift+S", "Save a screenshot; the bytes"},
    {"W  Shift+W", "Save values as OpenEXR; as .npy"},
    {"C", "Copy this view's command"},
    {"H", "Hide the thumbnails"},
    {"Tab", "Hide the panels"},
    {"?", "This list"},
    {"Esc", "Close this or the pick, or quit"},
    {"Q", "Quit"},
});

Switch opposite(bool on) { return on ? Switch::off : Switch::on; }

void toggle_view(Look& look, Arrangement view) {
    if (view == Arrangement::tiles || look.view == Arrangement::tiles) {
        look.unpick();
        look.zoom = 0;
    }
    look.view = look.view == view ? Arrangement::picture : view;
}

void toggle_channel(Look& look, Channels channel) { look.channel = look.channel == channel ? Channels::rgb : channel; }

}  // namespace

void Screen::press(char32_t key, const Result& result) {
    Look& look = state_.look;
    switch (key) {
    case '-': inspector_.zoom_by(look, 0.5F); break;
    case '+':
    case '=': inspector_.zoom_by(look, 2); break;
    case 'f': inspector_.zoom_to(look, 0); break;
    case '1': inspector_.zoom_to(look, 1); break;
    case 'i': next_image(result, 1); break;
    case 'I': next_image(result, -1); break;
    case 'l': ++look.layer; break;
    case 'L': look.layer = std::max(look.layer - 1, 0); break;
    case ']': ++look.level; break;
    case '[': look.level = std::max(look.level - 1, 0); break;
    case 'r': toggle_channel(look, Channels::r); break;
    case 'g': toggle_channel(look, Channels::g); break;
    case 'b': toggle_channel(look, Channels::b); break;
    case 'a': toggle_channel(look, Channels::a); break;
    case 'e': look.exposure += 0.5F; break;
    case 'E': look.exposure -= 0.5F; break;
    case 'd':
        look.display =
            static_cast<Display>(stepped(static_cast<std::size_t>(look.display), 1, names(Display()).size()));
        break;
    case 'n': look.fit = opposite(inspector_.fitting()); break;
    case 'm':
        look.negative = opposite(!inspector_.tone().negatives);
        look.marks = !look.marks;
        break;
    case 'M': look.negative = opposite(inspector_.tone().negatives); break;
    case 'j': say(inspector_.go_to_odd_value(look, result, 1)); break;
    case 'J': say(inspector_.go_to_odd_value(look, result, -1)); break;
    case 'k': say(inspector_.go_to_largest(look)); break;
    case 't': toggle_view(look, Arrangement::table); break;
    case 'T': toggle_view(look, Arrangement::tiles); break;
    case 'h': look.thumbnails = !look.thumbnails; break;
    case 'u': state_.going_back = true; break;
    case keys::up: next_control(result, -1); break;
    case keys::down: next_control(result, 1); break;
    case keys::left: move_control(result, -1); break;
    case keys::right: move_control(result, 1); break;
    case keys::page_up: next_subject(-1); break;
    case keys::page_down: next_subject(1); break;
    case ' ': state_.paused = !state_.paused; break;
    case '.': state_.step(); break;
    case 's': screenshot_wanted_ = true; break;
    case 'S': save_values(".bin"); break;
    case 'w': save_values(".exr"); break;
    case 'W': save_values(".npy"); break;
    case 'c': copy_command(); break;
    case keys::tab: state_.sidebar = !state_.sidebar; break;
    case '?': look.panel = look.panel == Panel::keys ? Panel::sample : Panel::keys; break;
    case keys::escape: close_innermost(); break;
    case 'q': quit = true; break;
    default: break;
    }
    // Steps past the last level or layer would have to be taken back one by one.
    if (const ImageDesc* desc = result.find(look.image)) {
        look.level = std::min(look.level, static_cast<int>(desc->levels) - 1);
        look.layer = std::min(look.layer, static_cast<int>(result.layers(look.image, look.level)) - 1);
    }
}

void Screen::shortcut_overlay(Area area) {
    ImGui::SetNextWindowPos(im(area.middle()), ImGuiCond_Always, {0.5F, 0.5F});
    ImGui::SetNextWindowSizeConstraints({0, 0}, im(area.size()));
    ImGui::Begin("keys", nullptr,
                 ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoMove |
                     ImGuiWindowFlags_NoNav);
    constexpr std::size_t rows = (shortcuts.size() + 1) / 2;
    if (ImGui::BeginTable("keys", 4, ImGuiTableFlags_SizingFixedFit)) {
        for (std::size_t i = 0; i < shortcuts.size(); ++i) {
            const Shortcut& shortcut = shortcuts.at(i / 2 + i % 2 * rows);
            cell(shortcut.keys, colors::accent);
            cell(std::string(shortcut.help) + "    ");
        }
        ImGui::EndTable();
    }
    ImGui::End();
}

void Screen::close_innermost() {
    Look& look = state_.look;
    if (look.panel == Panel::keys) {
        look.panel = Panel::sample;
    } else if (look.picked()) {
        look.unpick();
    } else {
        quit = true;
    }
}

void Screen::next_control(const Result& result, int by) {
    const std::vector<std::size_t> controls = state_.controls(result);
    if (controls.empty()) return;
    const auto at =
        static_cast<std::size_t>(std::ranges::find(controls, highlighted_.value_or(SIZE_MAX)) - controls.begin());
    highlighted_ = controls[at < controls.size() ? stepped(at, by, controls.size()) : 0];
}

void Screen::move_control(const Result& result, int by) {
    if (state_.controls(result).empty()) return;
    next_control(result, 0);
    Parameter& parameter = state_.settings.parameters[*highlighted_];
    if (!parameter.choices.empty()) {
        parameter.value =
            static_cast<double>(stepped(static_cast<std::size_t>(parameter.value), by, parameter.choices.size()));
        return;
    }
    const double range = parameter.high - parameter.low;
    const double smooth = range > 1e5 ? std::max(std::fabs(parameter.value) / 10, 0.01) : range / 40;
    parameter.set(parameter.value + by * (parameter.step > 0 ? parameter.step : smooth));
}

void Screen::open_subject(const std::string& name) {
    state_.open(source_.describe(name));
    highlighted_.reset();
}

void Screen::next_subject(int by) {
    const std::vector<std::string> names = source_.subjects();
    if (names.empty()) return;
    const auto index = static_cast<std::size_t>(std::ranges::find(names, state_.subject.name) - names.begin());
    open_subject(names[stepped(index, by, names.size())]);
}

void Screen::next_image(const Result& result, int by) {
    const Entry* now = result.entry(state_.look.image);
    const std::vector<Entry>& all = result.entries;
    if (all.empty()) return;
    const std::string& name =
        all[now != nullptr ? stepped(static_cast<std::size_t>(now - all.data()), by, all.size()) : 0].name;
    state_.look.open(name);
    say(result.label(name) + (result.find(name) != nullptr ? ": " + to_string(*result.find(name)) : ""));
}

}  // namespace texelink::inspector
