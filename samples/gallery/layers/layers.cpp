// Array images: one surface reaches every layer, and so does one texture.

#include <fmt/format.h>

#include "gallery/gallery.hpp"
#include "layers.ptx.hpp"

namespace texelink::gallery {
namespace {

constexpr int set_count = 6;
constexpr int palette_count = 4;

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const Image& picture = stage.picture(view.size);
    const Image& sets = stage.image({.format = VK_FORMAT_R16_UNORM,
                                     .extent = {480, 400},
                                     .shape = Shape::d2_array,
                                     .layers = set_count,
                                     .name = "sets"});
    const Image& palettes = stage.image({.format = VK_FORMAT_R16G16B16A16_UNORM,
                                         .extent = {set.get<std::uint32_t>("colours")},
                                         .shape = Shape::d1_array,
                                         .layers = palette_count,
                                         .name = "palettes"});

    Frame frame = stage.renderer().begin_frame();
    if (stage.stale("write", {set["shape"]})) {
        const auto write_layers = [&](ComputePass& pass) {
            pass.launch(stage.kernel("write_sets"), covering(sets), sets.surface(), set["shape"]);
            pass.launch(stage.kernel("write_palettes"), covering(palettes), palettes.surface());
        };
        frame.mark("write");
        frame.compute({writes(sets), writes(palettes)}, write_layers, "write");
    }

    const auto [upper, lower] = split_down(inside(view.size), 0.86);
    const std::array<Tile, 2> sides = split_across(upper, 0.68);
    const std::vector<Tile> thumbnails = grid(sides[1], 2, set_count / 2);
    const std::vector<Tile> strips = grid(lower, palette_count, 1);
    const Texture colours = palettes.texture({.filter = set.get<Filter>("filter")});
    const auto fill_tiles = [&](ComputePass& pass) {
        const auto show = [&](Tile tile, float layer) {
            pass.launch(stage.kernel("show_set"), covering(tile), sets.texture(), colours, picture.surface(), tile,
                        layer, set.get("palette"));
            label(stage, tile,
                  fmt::format("Layer {:.3g}{}", layer, layer > set_count - 1 ? ", clamped to the last" : ""));
        };
        for (std::size_t i = 0; i < strips.size(); ++i) {
            pass.launch(stage.kernel("show_palette"), covering(strips[i]), colours, picture.surface(), strips[i],
                        static_cast<int>(i));
            label(stage, strips[i], fmt::format("Palette {}", i));
        }
        for (std::size_t i = 0; i < thumbnails.size(); ++i) show(thumbnails[i], static_cast<float>(i));
        show(sides[0], set["layer"]);
    };
    frame.mark("sample");
    draw_backdrop(frame, picture);
    frame.compute({reads(sets), reads(palettes), writes(picture)}, fill_tiles, "sample");
    frame.submit();
}

}  // namespace

Sample layers_sample() {
    const Settings defaults{{
        {"layer", "Of the 2D array, which has 6", 4, 0, 8},
        {"palette", "The layer of the 1D array, which has 4", 1, 0, 5, 1},
        {"colours", "The width of the 1D array", 32, 2, 64, 1},
        choice("filter", "Of the palette", {"linear", "point"}),
        {"shape", "Which Julia sets are written", 1.75, 0, 3},
    }};
    return {
        .subject = {.name = "layers",
                    .summary = "A 2D array and a 1D array, written through surfaces and sampled",
                    .look_at = "A layer is a whole number, and one past the end reads the last. Filtering never "
                               "crosses layers: the kernel blends two itself. With 4 colours, compare the two filters.",
                    .defaults = defaults},
        .kernels = sample_kernels("gallery/layers/layers.cu", layers_ptx),
        .draw = draw};
}

}  // namespace texelink::gallery
