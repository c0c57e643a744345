// What a surface access does outside the image is part of the instruction, so each mode is a kernel of its own.

#include <fmt/format.h>

#include "gallery/gallery.hpp"
#include "surface-bounds.ptx.hpp"

namespace texelink::gallery {
namespace {

const std::vector<std::string> modes{"zero", "clamp", "trap"};
constexpr int side = 64;
constexpr int margin = 24;

bool traps(const Settings& set) { return set.text("loads") == "trap" || set.text("stores") == "trap"; }

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const int size = set.get("size");
    const Tile window{set.get("x"), set.get("y"), size, size};
    const Image& picture = stage.picture(view.size);
    const auto square = [&](const char* name, int texels) -> const Image& {
        const auto length = static_cast<std::uint32_t>(texels);
        return stage.image({.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {length, length}, .name = name});
    };
    const Image& image = square("image", side);
    const Image& loaded = square("loaded", size);
    const Image& stored = square("stored", side);
    const Image& photo = stage.asset("chelsea.png", VK_FORMAT_R8G8B8A8_SRGB);

    Frame frame = stage.renderer().begin_frame();
    const auto start_afresh = [&](const Image& target) {
        const auto shrink = [&](ComputePass& pass) {
            pass.launch(stage.kernel("shrink"), covering(target), photo.texture(), target.surface());
        };
        frame.mark("image");
        frame.compute({reads(photo), writes(target)}, shrink, "image");
    };
    // A trap ends its launch at once, and what the other threads had done by then is left to chance.
    const auto attempt = [&](const std::string& name, const std::vector<Use>& uses, const auto& record) {
        try {
            frame.mark(name);
            frame.compute(uses, record, name);
            return true;
        } catch (const Error& error) {
            if (error.code() != ErrorCode::kernel_fault || set.text(name) != "trap") throw;
            stage.report.alert += fmt::format("{}{}", stage.report.alert.empty() ? "" : "\n", error.what());
            return false;
        }
    };

    start_afresh(image);
    start_afresh(stored);
    const bool loads_ran = attempt("loads", {reads(image), writes(loaded)}, [&](ComputePass& pass) {
        pass.launch(stage.kernel(fmt::format("load_window<{}>", set.get("loads"))), covering(window), image.surface(),
                    loaded.surface(), window);
    });
    const bool stores_ran = attempt("stores", {writes(stored)}, [&](ComputePass& pass) {
        for (const bool outside : {false, true})
            pass.launch(stage.kernel(fmt::format("store_window<{}>", set.get("stores"))), covering(window),
                        stored.surface(), window, outside);
    });
    if (!loads_ran) draw_backdrop(frame, loaded);
    if (!stores_ran) start_afresh(stored);

    const auto [left, right] = split_across(inside(view.size), 0.6);
    const auto [top, bottom] = split_down(right, 0.5);
    frame.mark("magnify");
    draw_backdrop(frame, picture);
    const auto show = [&](const Image& source, Tile tile, int around, Tile outline, const std::string& text) {
        const auto magnify = [&](ComputePass& pass) {
            pass.launch(stage.kernel("magnify"), covering(tile), source.texture(), picture.surface(), tile, around,
                        outline);
        };
        frame.compute({reads(source), writes(picture)}, magnify, "magnify");
        label(stage, tile, text);
    };
    show(image, left, margin, window, "The image, and the window");
    show(loaded, top, size / 6, {0, 0, size, size},
         loads_ran ? "What loads read: " + set.text("loads") : "The loads trapped");
    show(stored, bottom, side / 6, window,
         stores_ran ? "What stores left: " + set.text("stores") : "The stores trapped");
    frame.submit();
}

}  // namespace

Sample surface_bounds_sample() {
    const Settings defaults{{
        choice("loads", "What a load does outside", modes, 1),
        choice("stores", "What a store does outside", modes, 1),
        {"x", "The window's left edge, in texels", 36, -48, side + 8, 1},
        {"y", "The window's top edge", -12, -48, side + 8, 1},
        {"size", "The window's side", 40, 4, side, 1},
    }};
    return {.subject = {.name = "surface-bounds",
                        .summary = "Zero, clamp and trap for surface loads and stores, as a window leaves the image",
                        .look_at = "Drag the window off the image. Clamped loads smear the edge, and clamped stores "
                                   "pile up on it in orange. A trap names its thread and coordinate; it runs on the "
                                   "cpu executor, since a GPU would not recover.",
                        .defaults = defaults,
                        .drag = {.across = "x", .down = "y", .across_rate = 136, .down_rate = 136}},
            .kernels = sample_kernels("gallery/surface-bounds/surface-bounds.cu", surface_bounds_ptx),
            .draw = draw,
            .needs_cpu = traps};
}

}  // namespace texelink::gallery
