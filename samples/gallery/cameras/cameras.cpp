// Sixty-four cameras in one call. Each output is an array with a layer for each, which a kernel lays out as a sheet.

#include <cmath>
#include <glm/trigonometric.hpp>

#include "cameras.ptx.hpp"
#include "gallery/gallery.hpp"
#include "gallery/tea_table.hpp"
#include "texelink/render/camera.hpp"

namespace texelink::gallery {
namespace {

constexpr std::uint32_t across = 8;
constexpr std::array outputs{Output::color, Output::depth, Output::normal, Output::ids, Output::motion};

/// Each row of the sheet goes once around the table, a little higher than the last.
std::vector<Camera> ring(const Settings& set, double seconds) {
    std::vector<Camera> cameras;
    for (std::uint32_t row = 0; row < across; ++row) {
        for (std::uint32_t column = 0; column < across; ++column) {
            const double degrees = set["yaw"] + set["spin"] * seconds + 360.0 * (column + 0.37 * row) / across;
            const OrbitCamera orbit{.target = table_top + glm::vec3(0, 0.04F, 0),
                                    .distance = set["distance"] / 10,
                                    .yaw = static_cast<float>(glm::radians(std::fmod(degrees, 360))),
                                    .pitch = glm::radians(8 + 9.5F * static_cast<float>(row))};
            cameras.push_back({orbit.view(), Perspective{0.6F}});
        }
    }
    return cameras;
}

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const Image& picture = stage.picture(view.size);
    const ViewsDesc desc{.size = {(view.size.width + across - 1) / across, (view.size.height + across - 1) / across},
                         .cameras = across * across,
                         .outputs = {outputs.begin(), outputs.end()}};
    const Shading shading{
        .environment = &environment(stage, "forest"), .environment_gain = 0.9F, .backdrop_blur = 0.2F};
    const Stage::Key key{set["yaw"], set["distance"], set["spin"], set["spin"] * view.seconds};

    SceneStep& table = tea_table(stage);
    Frame frame = stage.renderer().begin_frame();
    const Views& drawn = table.draw(stage, frame, desc, key, [&](Views& views) {
        views.remember(frame, ring(set, view.seconds - 1 / 60.0));
        views.render(frame, ring(set, view.seconds), shading);
    });

    std::vector<Use> uses{writes(picture)};
    for (const Output output : outputs) uses.push_back(reads(drawn.image(output)));
    const auto texture = [&](Output output) { return drawn.image(output).texture(point_clamp); };
    const auto lay_out = [&](ComputePass& pass) {
        pass.launch(stage.kernel("sheet"), covering(picture), texture(Output::color), texture(Output::depth),
                    texture(Output::normal), texture(Output::ids), texture(Output::motion), picture.surface(),
                    static_cast<int>(across), set.get("show"));
    };
    frame.mark("sheet");
    frame.compute(uses, lay_out, "sheet");
    frame.submit();
}

}  // namespace

Sample cameras_sample() {
    const Settings defaults{{
        choice("show", "The output on the sheet", {"color", "depth", "normal", "ids", "motion", "all"}, 5),
        {"yaw", "Of the first camera, in degrees", 0, -180, 180},
        {"distance", "In decimetres", 7, 4, 20},
        {"spin", "Degrees a second", 20, -60, 60},
    }};
    return {.subject = {.name = "cameras",
                        .summary = "64 cameras in one call, each with colour, depth, normals, ids and motion",
                        .look_at = "Each output is one image with 64 layers. Open one in the Image panel.",
                        .defaults = defaults,
                        .animated = true,
                        .drag = {.across = "yaw", .down = "distance", .across_rate = -180, .down_rate = 10}},
            .kernels = sample_kernels("gallery/cameras/cameras.cu", cameras_ptx),
            .draw = draw};
}

}  // namespace texelink::gallery
