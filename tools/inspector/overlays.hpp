#pragma once

// What is drawn over a pane, or in its place.

#include "inspector/canvas.hpp"

namespace texelink::inspector {

/// Each texel's values, once its square is large enough for them.
void print_values(const Pane& pane);
void draw_labels(const Pane& pane, const Report& report);
void draw_pick(const Pane& pane, const Look& look);
/// The region, the edge of an image that is addressed, and the numbers of tiles.
void draw_frames(const Pane& pane, const Look& look);
/// For a display whose colours need one. Returns the pane that holds its ramp.
std::optional<Pane> draw_legend(const Pane& pane, Area area);

/// A sheet's values as numbers. It handles the pointer, and returns what is under it.
std::optional<Spot> draw_table(const Sheet& sheet, const Tone& tone, Look& look, Area area);
void scroll_table_to(const Sheet& sheet, Look& look, glm::ivec2 place);

/// Such as "3, 4  +x", or a tensor's indices.
std::string place_text(const Spot& spot);
/// With as many digits as tell it from its neighbours.
std::string exact_text(const Spot& spot, std::size_t channel);

}  // namespace texelink::inspector
