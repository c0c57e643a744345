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

constexpr auto shortcuts = std::to_array<Shortcut>({
    {"Scroll", "Zoom about the pointer"},
    {"Drag", "Pan when zoomed; else move the sample's camera or window"},
    {"Right drag", "Move the sample's camera or window"},
    {"Click", "Explain the pixel"},
    {"Drop a file", "Add an image to the list"},
    {"-  +", "Zoom"},
    {"F  1", "Fit the image; one pixel a texel"},
    {"I  Shift+I", "The next or previous image"},
    {"L  Shift+L", "The next or previous layer or slice"},
    {"[  ]", "Mip level"},
    {"R  G  B  A", "One channel, or all again"},
    {"E  Shift+E", "Exposure up or down"},
    {"N  M", "Fit the range; mark NaN, infinite and negative values"},
    {"Hold X", "Flip to the image that is compared"},
    {"Up  Down", "Choose a control"},
    {"Left  Right", "Change it"},
    {"Page Up, Down", "The previous or next sample"},
    {"Space  .", "Pause; step one frame"},
    {"S  Shift+S", "Save a screenshot; save the raw image"},
    {"C", "Copy the render command for this view"},
    {"Tab", "Hide the panels"},
    {"?", "This list"},
    {"Esc", "Close this or the explanation, or else quit"},
    {"Q", "Quit"},
});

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
    case 'n': look.fit = !look.fit; break;
    case 'm': look.marks = !look.marks; break;
    case keys::up: next_control(-1); break;
    case keys::down: next_control(1); break;
    case keys::left: move_control(-1); break;
    case keys::right: move_control(1); break;
    case keys::page_up: next_subject(-1); break;
    case keys::page_down: next_subject(1); break;
    case ' ': state_.paused = !state_.paused; break;
    case '.': state_.step(); break;
    case 's': screenshot_wanted_ = true; break;
    case 'S': save_raw(); break;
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
        look.layer =
            std::min(look.layer, static_cast<int>(layer_choices(*desc, static_cast<std::uint32_t>(look.level))) - 1);
    }
}

void Screen::shortcut_overlay(Area area) {
    ImGui::SetNextWindowPos(im(area.middle()), ImGuiCond_Always, {0.5F, 0.5F});
    ImGui::SetNextWindowSizeConstraints({0, 0}, im(area.size()));
    ImGui::Begin("keys", nullptr,
                 ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoMove |
                     ImGuiWindowFlags_NoNav);
    for (const Shortcut& shortcut : shortcuts) {
        ImGui::TextColored(ImGui::ColorConvertU32ToFloat4(colors::accent), "%s", shortcut.keys);
        ImGui::SameLine(8.6F * em());
        ImGui::TextUnformatted(shortcut.help);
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

void Screen::next_control(int by) {
    const std::size_t count = state_.settings.parameters.size();
    if (count > 0) highlighted_ = highlighted_ ? stepped(*highlighted_, by, count) : 0;
}

void Screen::move_control(int by) {
    if (state_.settings.parameters.empty()) return;
    highlighted_ = highlighted_.value_or(0);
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
    const ImageDesc* now = result.find(state_.look.image);
    if (result.images.empty()) return;
    const std::size_t index =
        now != nullptr ? stepped(static_cast<std::size_t>(now - result.images.data()), by, result.images.size()) : 0;
    state_.look.open(result.images[index].name);
    say(fmt::format("{}: {}", result.images[index].name, to_string(result.images[index])));
}

}  // namespace texelink::inspector
