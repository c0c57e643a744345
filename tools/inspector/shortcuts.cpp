// What each key does, and the overlay that lists them.

#include <algorithm>

#include "inspector/screen.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

std::size_t stepped(std::size_t index, int by, std::size_t count) {
    return (index + count + static_cast<std::size_t>(by)) % count;
}

}  // namespace

struct Screen::Shortcut {
    std::u32string_view keys;
    const char* shown;
    const char* help;
    /// Gets which of the keys it was, and for a pair -1 or 1.
    void (*act)(Screen&, const Result&, std::size_t index, int by);
};

std::span<const Screen::Shortcut> Screen::shortcuts() {
    static constexpr char32_t named[]{keys::escape, keys::tab,   keys::up,      keys::down,
                                      keys::left,   keys::right, keys::page_up, keys::page_down};
    constexpr auto special = [](std::size_t first, std::size_t count) {
        return std::u32string_view(&named[first], count);
    };
#define ACT                                                                                                    \
    []([[maybe_unused]] Screen & s, [[maybe_unused]] const Result& result, [[maybe_unused]] std::size_t index, \
       [[maybe_unused]] int by)
    // clang-format off
    static const std::vector<Shortcut> table{
        {U"", "Scroll", "Zoom about the pointer", nullptr},
        {U"", "Drag", "Pan when zoomed; else move the sample's camera or window", nullptr},
        {U"", "Right drag", "Move the sample's camera or window", nullptr},
        {U"", "Click", "Explain the pixel", nullptr},
        {U"", "Drop a file", "Add an image to the list", nullptr},
        {U"-+=", "-  +", "Zoom", ACT { s.inspector_.zoom_by(s.state_.look, by < 0 ? 0.5F : 2); }},
        {U"f1", "F  1", "Fit the image; one pixel a texel", ACT { s.inspector_.zoom_by(s.state_.look, 1); s.state_.look.zoom = static_cast<float>(index); }},
        {U"Ii", "I  Shift+I", "The next or previous image", ACT { s.next_image(result, by); }},
        {U"Ll", "L  Shift+L", "The next or previous layer or slice", ACT { s.state_.look.layer = std::max(s.state_.look.layer + by, 0); }},
        {U"[]", "[  ]", "Mip level", ACT { s.state_.look.level = std::max(s.state_.look.level + by, 0); }},
        {U"rgba", "R  G  B  A", "One channel, or all again", ACT {
            const auto wanted = static_cast<Channels>(index + 1);
            s.state_.look.channel = s.state_.look.channel == wanted ? Channels::rgb : wanted; }},
        {U"Ee", "E  Shift+E", "Exposure up or down", ACT { s.state_.look.exposure += 0.5F * static_cast<float>(by); }},
        {U"nm", "N  M", "Fit the range; mark NaN, infinite and negative values", ACT { (index == 0 ? s.state_.look.fit : s.state_.look.marks) ^= true; }},
        {U"", "Hold X", "Flip to the image that is compared", nullptr},
        {special(2, 2), "Up  Down", "Choose a control", ACT {
            const std::size_t count = s.state_.settings.parameters.size();
            if (count > 0) s.highlighted_ = s.highlighted_ ? stepped(*s.highlighted_, by, count) : 0; }},
        {special(4, 2), "Left  Right", "Change it", ACT { s.move_control(by); }},
        {special(6, 2), "Page Up, Down", "The previous or next sample", ACT { s.next_subject(by); }},
        {U" .", "Space  .", "Pause; step one frame", ACT { index == 0 ? void(s.state_.paused ^= true) : s.state_.step(); }},
        {U"sS", "S  Shift+S", "Save a screenshot; save the raw image", ACT { index == 0 ? void(s.screenshot_wanted_ = true) : s.save_raw(); }},
        {U"c", "C", "Copy the render command for this view", ACT { s.copy_command(); }},
        {special(1, 1), "Tab", "Hide the panels", ACT { s.state_.sidebar ^= true; }},
        {U"?", "?", "This list", ACT { s.state_.look.panel = s.state_.look.panel == Panel::keys ? Panel::sample : Panel::keys; }},
        {special(0, 1), "Esc", "Close this or the explanation, or else quit", ACT {
            Look& look = s.state_.look;
            s.quit = look.panel != Panel::keys && !look.picked();
            look.panel == Panel::keys ? void(look.panel = Panel::sample) : look.unpick(); }},
        {U"q", "Q", "Quit", ACT { s.quit = true; }},
    };
// clang-format on
#undef ACT
return table;
}

void Screen::press(char32_t key, const Result& result) {
    for (const Shortcut& shortcut : shortcuts()) {
        if (const std::size_t index = shortcut.keys.find(key); index != std::u32string_view::npos)
            shortcut.act(*this, result, index, index == 0 ? -1 : 1);
    }
    // Steps past the last level or layer would have to be taken back one by one.
    if (const ImageDesc* desc = result.find(state_.look.image)) {
        Look& look = state_.look;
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
    for (const Shortcut& shortcut : shortcuts()) {
        ImGui::TextColored(ImGui::ColorConvertU32ToFloat4(colors::accent), "%s", shortcut.shown);
        ImGui::SameLine(8.6F * em());
        ImGui::TextUnformatted(shortcut.help);
    }
    ImGui::End();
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
