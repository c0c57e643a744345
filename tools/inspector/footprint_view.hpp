#pragma once

// The top of the explanation: a footprint drawn on its image, or a buffer's loads as a table. A click on either
// chooses an access.

#include "inspector/canvas.hpp"
#include "inspector/footprint.hpp"

namespace texelink::inspector {

/// What to draw of a thread's accesses to one image.
struct TapView {
    const ImageAccess& access;
    const Footprint& footprint;
    bool several = false;          ///< Whether the footprint is of more than that access.
    const Tap* pointed = nullptr;  ///< One of the access's, to stand out.
    Display display = Display::automatic;
};

/// Returns the pane that holds the image.
Pane draw_footprint(const TapView& view, const std::shared_ptr<const HostImage>& image, Look& look, Area area);
void load_table(const Explanation& explanation, const Footprint& footprint, Look& look, Area area);

/// The first `count`, side by side.
std::string values_text(std::span<const double> values, std::size_t count, int digits = 4);
/// What a load gave. Where its instruction has no type, the same bits as floats follow.
std::string loaded_text(const ImageAccess& access);

}  // namespace texelink::inspector
