// The round trip: Vulkan finds each pixel's triangle, the library's kernels shade it in half floats, and this sample's
// own add the glow and the lens.

#include <cmath>
#include <glm/trigonometric.hpp>

#include "gallery/gallery.hpp"
#include "gallery/tea_table.hpp"
#include "scene.ptx.hpp"
#include "texelink/render/camera.hpp"

namespace texelink::gallery {
namespace {

constexpr std::array environments{"forest", "courtyard"};

/// Down the mip chain and back up to level 1, each level through a surface of its own.
void bloom(Stage& stage, Frame& frame, const Image& light, const Image& glare, float threshold) {
    const Sampler one_level{.mip_filter = Filter::point};
    const auto down_and_up = [&](ComputePass& pass) {
        pass.launch(stage.kernel("find_glare"), covering(glare), light.texture(), glare.surface(), threshold);
        const auto step = [&](const char* kernel, std::uint32_t level) {
            pass.launch(stage.kernel(kernel), covering(glare, {16, 16}, level), glare.texture(one_level),
                        glare.surface(level), level);
        };
        for (std::uint32_t level = 1; level < glare.desc().levels; ++level) step("shrink", level);
        for (std::uint32_t level = glare.desc().levels - 1; level-- > 1;) step("spread", level);
    };
    frame.mark("bloom");
    frame.compute({reads(light), writes(glare)}, down_and_up, "bloom");
}

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const Image& picture = stage.picture(view.size);
    const ViewsDesc desc{.size = view.size,
                         .color_format = VK_FORMAT_R16G16B16A16_SFLOAT,
                         .samples = set.get<bool>("antialias") ? 4U : 1U,
                         .name = "light"};
    const Extent half = picture.desc().level_extent(1);
    const Image& glare = stage.image(
        {.format = desc.color_format, .extent = half, .levels = std::min(full_mip_count(half), 6U), .name = "bloom"});

    const OrbitCamera orbit{
        .target = table_top + glm::vec3(0, 0.045F, 0.03F),
        .distance = set["distance"] / 10,
        .yaw = glm::radians(set["yaw"] + static_cast<float>(std::fmod(set["spin"] * view.seconds, 360))),
        .pitch = glm::radians(set["pitch"])};
    const Shading shading{.environment = &environment(stage, set.text("environment")),
                          .environment_gain = 0.55F,
                          .backdrop_blur = 0.22F,
                          .tone_map = false};
    Stage::Key key{orbit.distance, orbit.yaw, orbit.pitch, set["environment"], set["antialias"]};

    SceneStep& table = tea_table(stage);
    Frame frame = stage.renderer().begin_frame();
    const Views& drawn = table.draw(stage, frame, desc, key, [&](Views& views) {
        views.render(frame, {{orbit.view(), Perspective{0.52F}}}, shading);
    });
    const Image& light = drawn.image(Output::color);
    if (set.get<bool>("kernel")) {
        key.insert(key.end(), {set["threshold"], static_cast<double>(light.extent().width)});
        if (set["bloom"] > 0 && stage.stale("bloom", key)) bloom(stage, frame, light, glare, set["threshold"]);
        const auto lens = [&](ComputePass& pass) {
            pass.launch(stage.kernel("lens"), covering(picture), light.texture(),
                        glare.texture({.mip_filter = Filter::point}), picture.surface(), set["bloom"],
                        std::exp2(set["exposure"]), set["distortion"], set["aberration"] / 100, set["vignette"]);
        };
        frame.mark("lens");
        frame.compute({reads(light), reads(glare), writes(picture)}, lens, "lens");
    } else {
        stage.report.picture = "light";
    }
    frame.submit();
}

}  // namespace

Sample scene_sample() {
    const Settings defaults{{
        toggle("kernel", "Off shows the light before the lens", true),
        {"exposure", "In stops", 0, -6, 6},
        {"bloom", "The strength of the glow", 0.3, 0, 2},
        {"threshold", "The light above which things glow", 1.2, 0, 8},
        {"distortion", "Barrel above 0, pincushion below", 0.08, -0.4, 1},
        {"aberration", "Colour fringes at the corners, in percent", 0.1, 0, 5},
        {"vignette", "Darkening at the corners", 0.55, 0, 1},
        choice("environment", "The light and the backdrop", {environments.begin(), environments.end()}),
        toggle("antialias", "Four samples a pixel", true),
        {"yaw", "Camera angle in degrees", 8, -180, 180},
        {"pitch", "Camera height in degrees", 14, 1, 85},
        {"distance", "Camera distance, in decimetres", 8, 4, 14},
        {"spin", "Degrees a second", 8, -60, 60},
    }};
    return {
        .subject = {.name = "scene",
                    .summary = "Vulkan rasterises a glTF tea set; CUDA kernels shade it, and add bloom and the lens",
                    .look_at = "Turn the kernel off, and click a pixel to see how it was shaded. The image 'bloom' is "
                               "a mip chain that "
                               "kernels wrote, level by level.",
                    .defaults = defaults,
                    .animated = true,
                    .drag = orbit_drag},
        .kernels = sample_kernels("gallery/scene/scene.cu", scene_ptx),
        .draw = draw};
}

}  // namespace texelink::gallery
