#pragma once

// The parts of the interface. Each draws into the current window unless it is given an area.

#include "inspector/inspector.hpp"

namespace texelink::inspector {

/// `highlighted` is the control that the arrow keys work, if any.
void subject_panel(State& state, const Result& result, std::optional<std::size_t> highlighted);
void image_panel(State& state, const Result& result, Inspector& inspector);
/// The executor, the transport and the time of each pass.
void machine_panel(const State& state, const Result& result);

/// The picked texel's thread. Returns the pane that shows its source image.
std::optional<Pane> explain_panel(Look& look, const Result& result, const std::optional<Pick>& pick, Area area);
/// The values under the pointer. `message`, if there is one, stands in for them.
void status_bar(const Inspector& inspector, const std::string& message, double busy_milliseconds, Area area);
/// Over the image: errors at its top, and the bits of the value under the pointer at its bottom.
void notices(const Result& result, const std::string& own_error, const std::optional<Spot>& spot, Area area);

}  // namespace texelink::inspector
