#include "gallery/layout.hpp"

#include <algorithm>

namespace texelink::gallery {
namespace {

constexpr int gap = 8;

}  // namespace

std::vector<Tile> grid(Tile area, int columns, int rows) {
    const int width = std::max((area.width + gap) / columns - gap, 1);
    const int height = std::max((area.height + gap) / rows - gap, 1);
    std::vector<Tile> tiles;
    for (int i = 0; i < columns * rows; ++i)
        tiles.push_back({area.x + i % columns * (width + gap), area.y + i / columns * (height + gap), width, height});
    return tiles;
}

Tile inside(Extent size) {
    return {gap, gap, std::max(static_cast<int>(size.width) - 2 * gap, 1),
            std::max(static_cast<int>(size.height) - 2 * gap, 1)};
}

std::array<Tile, 2> split_down(Tile area, double share) {
    const int first = std::max(static_cast<int>(share * area.height), 1);
    return {{{area.x, area.y, area.width, first},
             {area.x, area.y + first + gap, area.width, std::max(area.height - first - gap, 1)}}};
}

std::array<Tile, 2> split_across(Tile area, double share) {
    const int first = std::max(static_cast<int>(share * area.width), 1);
    return {{{area.x, area.y, first, area.height},
             {area.x + first + gap, area.y, std::max(area.width - first - gap, 1), area.height}}};
}

void draw_backdrop(Frame& frame, const Image& image) {
    frame.render({.color = &image, .clear = {{0.0075F, 0.008F, 0.0105F, 1}}}, [](RenderPass&) {});
}

void label(stage::Stage& stage, Tile tile, std::string text) {
    stage.report.labels.push_back({tile.x, tile.y, std::move(text)});
}

}  // namespace texelink::gallery
