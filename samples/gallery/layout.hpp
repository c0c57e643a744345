#pragma once

// Dividing a picture into tiles.

#include <array>
#include <string>
#include <vector>

#include "gallery/tile.cuh"
#include "stage/stage.hpp"

namespace texelink::gallery {

/// Equal tiles, row by row, with gaps between them.
std::vector<Tile> grid(Tile area, int columns, int rows);
/// All of a picture but a margin.
Tile inside(Extent size);
/// The upper part of an area, of this share of its height, and the rest; or the left part and the rest.
std::array<Tile, 2> split_down(Tile area, double share);
std::array<Tile, 2> split_across(Tile area, double share);
inline LaunchConfig covering(Tile tile) {
    return texelink::covering(Extent{static_cast<std::uint32_t>(tile.width), static_cast<std::uint32_t>(tile.height)});
}
using texelink::covering;

/// Fills an image with the colour that shows between tiles.
void draw_backdrop(Frame& frame, const Image& image);
/// Has the viewer write text in a tile's corner.
void label(stage::Stage& stage, Tile tile, std::string text);

}  // namespace texelink::gallery
