// Levels of detail, made visible by giving each mip its own colour.

#include <cmath>

#include "gallery/gallery.hpp"
#include "lod.ptx.hpp"

namespace texelink::gallery {
namespace {

void draw(Stage& stage, const View& view) {
    constexpr float degree = 0.017453292F;
    const Settings& set = view.settings;
    const Image& picture = stage.picture(view.size);
    const Image& levels = stage.image({.format = VK_FORMAT_R32_SFLOAT, .extent = view.size, .name = "levels"});
    const Image& bricks = stage.asset("brick.png", VK_FORMAT_R8G8B8A8_SRGB);
    const Image& floor = stage.image({.format = VK_FORMAT_R16G16B16A16_UNORM,
                                      .extent = bricks.extent(),
                                      .levels = bricks.desc().levels,
                                      .name = "floor"});

    Frame frame = stage.renderer().begin_frame();
    if (stage.stale("paint", {set["tint"]})) {
        const auto paint = [&](ComputePass& pass) {
            for (std::uint32_t mip = 0; mip < floor.desc().levels; ++mip)
                pass.launch(stage.kernel("paint"), covering(floor, {16, 16}, mip), bricks.texture(), floor.surface(mip),
                            mip, set["tint"]);
        };
        frame.mark("paint");
        frame.compute({reads(bricks), writes(floor)}, paint, "paint");
    }

    const Sampler sampler = Sampler{.mip_filter = set.get<Filter>("mip"), .bias = set["bias"]}.with(AddressMode::wrap);
    const std::array camera{set["height"], degree * set["pitch"], degree * set["yaw"]};
    const auto draw_floor = [&](ComputePass& pass) {
        pass.launch(stage.kernel("draw_floor"), covering(picture), floor.texture(sampler), picture.surface(),
                    levels.surface(), camera, set.get("method"));
    };
    frame.mark("floor");
    frame.compute({reads(floor), writes(picture), writes(levels)}, draw_floor, "floor");
    frame.submit();

    if (set.text("method") != "both") return;
    label(stage, {8, 8, 0, 0}, "tex.level, worked out by the kernel");
    label(stage, {static_cast<int>(view.size.width / 2) + 8, 8, 0, 0}, "tex.grad");
}

}  // namespace

Sample lod_sample() {
    const Settings defaults{{
        choice("method", "How the level is chosen", {"both", "level", "grad", "none"}),
        choice("mip", "Between levels", {"linear", "point"}, 1),
        {"bias", "Added to the level", 0, -4, 4, 0.125},
        {"tint", "How strongly levels are coloured", 0.8, 0, 1},
        {"height", "Of the camera, in textures", 0.75, 0.05, 4},
        {"yaw", "Camera angle in degrees", 20, -180, 180},
        {"pitch", "Camera tilt in degrees", 19, 0, 90},
    }};
    return {.subject = {.name = "lod",
                        .summary = "Level and gradient sampling of a floor, with a colour for each mip",
                        .look_at = "Level 0 is red, then orange, green, and on round the hues. The bands meet almost "
                                   "exactly: the texture unit only estimates a gradient's length. The image 'levels' "
                                   "has the numbers; 'none' shows why mips matter.",
                        .defaults = defaults,
                        .drag = {.across = "yaw", .down = "pitch", .across_rate = -60, .down_rate = -60}},
            .kernels = sample_kernels("gallery/lod/lod.cu", lod_ptx),
            .draw = draw};
}

}  // namespace texelink::gallery
