#pragma once

// The viewer's own controls and text. Lengths are in units of em(), so that they follow the display's scale.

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
inline float dot_radius() { return 0.3F * em(); }

/// A window that stays in its area. End it with ImGui::End().
void begin_panel(const char* name, Area area, ImGuiWindowFlags more = 0);
/// Wrapped to the window.
void paragraph(const std::string& text, ImU32 color = colors::text);
void heading(const std::string& text);
/// Starts a row with a name, and leaves the rest of its width to the next control.
void row(const std::string& name, const std::string& help = {}, bool highlighted = false);

// Each returns whether it changed the value.
/// Buttons side by side where they fit, and otherwise a list.
bool choose(const std::string& id, std::size_t& chosen, const std::vector<std::string>& names);
template <class T>
bool choose_value(const std::string& id, T& value, const std::vector<std::string>& names) {
    auto index = static_cast<std::size_t>(value);
    const bool changed = choose(id, index, names);
    value = static_cast<T>(index);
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
