#pragma once

// The viewer's own controls and text. Lengths are in units of em(), so that they follow the display's scale.

#include <algorithm>
#include <string>
#include <vector>

#include "inspector/canvas.hpp"
#include "inspector/imgui_compat.hpp"
#include "inspector/report.hpp"
#include "inspector/settings.hpp"

namespace texelink::inspector {

namespace colors {
inline constexpr ImU32 text = IM_COL32(236, 237, 241, 255);
inline constexpr ImU32 dim = IM_COL32(158, 163, 175, 255);
inline constexpr ImU32 accent = IM_COL32(242, 160, 62, 255);
inline constexpr ImU32 alarm = IM_COL32(255, 128, 118, 255);
inline constexpr ImU32 shade = IM_COL32(12, 13, 16, 215);
inline constexpr std::array<ImU32, 4> channels{IM_COL32(255, 128, 120, 255), IM_COL32(128, 226, 140, 255),
                                               IM_COL32(132, 178, 255, 255), text};
}  // namespace colors

inline float em() { return ImGui::GetFontSize(); }
/// Pixels a unit.
inline float density() { return ImGui::GetIO().DisplayFramebufferScale.x; }
inline ImU32 channel_color(std::size_t channel, std::size_t count) {
    return colors::channels.at(count == 1 ? 3 : channel);
}
inline float dot_radius() { return 0.3F * em(); }

// All that is drawn over the canvas, and all that the pointer does to it, goes through overlay() and pointer_over().
ImDrawList& overlay();
/// Whether the pointer is in an area of the canvas, with no panel or list in between.
bool pointer_over(Area area);
/// Whether a button has just gone down and up there, with no drag.
bool clicked(Area area, ImGuiMouseButton button = ImGuiMouseButton_Left);
/// Whether the left button went down there, and is still down.
bool held(Area area);

/// A window that stays in its area. End it with ImGui::End().
void begin_panel(const char* name, Area area, ImGuiWindowFlags more = 0);
/// Wrapped to the window.
void paragraph(const std::string& text, ImU32 color = colors::text);
void heading(const std::string& text);
/// The next cell of a table. Returns whether the pointer is on it.
bool cell(const std::string& text, ImU32 color = colors::text);
/// Starts a row with a name, and leaves the rest of its width to the next control.
void row(const std::string& name, const std::string& help = {}, bool highlighted = false);

// Each returns whether it changed the value.
/// A long list can be searched, and opens at what is chosen.
bool choose_from_list(const char* id, std::size_t& chosen, const std::vector<std::string>& names);
/// Buttons side by side where they fit, and otherwise a list.
bool choose(const std::string& id, std::size_t& chosen, const std::vector<std::string>& names);
template <class T>
bool choose_value(const std::string& id, T& value, const std::vector<std::string>& names) {
    auto index = static_cast<std::size_t>(value);
    const bool changed = choose(id, index, names);
    value = static_cast<T>(index);
    return changed;
}
/// For a choice that is kept as its name. `shown` is the one that is in effect.
inline bool choose_name(const std::string& id, std::string& name, std::string_view shown,
                        const std::vector<std::string>& names) {
    auto index = static_cast<std::size_t>(std::ranges::find(names, shown) - names.begin());
    const bool changed = choose(id, index, names);
    if (changed) name = names[index];
    return changed;
}
bool control(Parameter& parameter, bool highlighted = false);
template <class T>
void slider(const std::string& name, const std::string& help, T& value, double low, double high) {
    Parameter parameter{name, help, static_cast<double>(value), low, high, std::is_integral_v<T> ? 1.0 : 0.0};
    if (control(parameter)) value = static_cast<T>(parameter.value);
}

/// Reserves an empty chart of the window's width.
Area chart(float height);
void draw_series(Area area, std::span<const float> values, bool bars, ImU32 color);
/// Text on a dark plate, over an image.
void plate(ImDrawList& list, glm::vec2 corner, const std::string& text, ImU32 color = colors::text);
/// The same about `middle`, but moved up or down as far as it takes to leave a dot in sight.
void plate_clear_of(ImDrawList& list, glm::vec2 middle, glm::vec2 dot, const std::string& text);
/// A square with a black edge, which shows on any colour.
void outline(ImDrawList& list, glm::vec2 middle, float reach, ImU32 color);

/// Short enough for a texel's square, and exact for an integer.
std::string number_text(double value, int digits);

}  // namespace texelink::inspector
