#pragma once

// The parts of the interface. Each draws into the current window unless it is given an area.

#include "inspector/inspector.hpp"

namespace texelink::inspector {

/// A list of the subjects, with arrows. Returns the one that the user has chosen, if any.
std::optional<std::string> subject_chooser(const std::string& current, const std::vector<std::string>& subjects);
/// The row of tabs, which stands above the panel that is chosen.
void panel_tabs(State& state);
/// `highlighted` is the control that the arrow keys work, if any.
void chosen_panel(State& state, const Result& result, Inspector& inspector, std::optional<std::size_t> highlighted);
void image_panel(Look& look, const Result& result, Inspector& inspector);
void compare_panel(Look& look, const Result& result, Inspector& inspector);
void preview_panel(Look& look, Inspector& inspector);
/// The executor, the transport and the time of each pass.
void machine_panel(const State& state, const Result& result);

// Parts that several panels have.
/// A list of what can be opened. Returns whether it changed `name`, which is empty for `nothing`, if that is offered.
bool choose_entry(const Result& result, std::string& name, bool layers, const char* nothing = nullptr);
void tone_controls(Look& look, const Inspector& inspector);
/// The histogram and the figures of what is shown.
void value_figures(Look& look, Inspector& inspector);
/// The errors against what it is compared with.
void error_figures(Look& look, Inspector& inspector);

/// The picked texel's thread. Returns the pane that shows its source image.
std::optional<Pane> explain_panel(State& state, const Result& result, const std::optional<Pick>& pick, Area area);
/// The subject's inputs and outputs, along the foot of `area`, which is left with the rest.
std::vector<Pane> thumbnail_strip(Look& look, const Result& result, Area& area);
/// The values under the pointer. `message`, if there is one, stands in for them.
void status_bar(const Inspector& inspector, const std::string& message, double busy_milliseconds, Area area);
/// Over the image: errors at its top, and the bits of the value under the pointer at its bottom.
void notices(const Result& result, const std::string& own_error, const std::optional<Spot>& spot, Area area);

}  // namespace texelink::inspector
