// A 3D image as a surface for one kernel, and as a trilinear texture for the next.

#include <glm/matrix.hpp>

#include "gallery/gallery.hpp"
#include "gallery/yard/yard.hpp"
#include "volume.ptx.hpp"

namespace texelink::gallery {
namespace {

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const std::uint32_t side = 32 * (set.get<std::uint32_t>("voxels") + 1);
    const Image& picture = stage.picture(view.size);
    const Image& volume = stage.image({.extent = {side, side, side}, .shape = Shape::d3, .name = "volume"});

    Frame frame = stage.renderer().begin_frame();
    if (stage.stale("fill", {set["cells"]})) {
        const auto fill = [&](ComputePass& pass) {
            pass.launch(stage.kernel("fill"), covering(volume), volume.surface(), set["cells"]);
        };
        frame.mark("fill");
        frame.compute({writes(volume)}, fill, "fill");
    }

    OrbitCamera camera = orbit_camera(set, {}, 3);
    camera.yaw += static_cast<float>(0.2 * view.seconds);
    const glm::mat3 axes = glm::transpose(glm::mat3(camera.view()));
    Stage::Key key{view.seconds};
    for (const Parameter& parameter : set.parameters) key.push_back(parameter.value);
    if (stage.stale("march", key)) {
        const Image& target = stage.full_or_draft("march", picture);
        const auto march = [&](ComputePass& pass) {
            pass.launch(stage.kernel("march"), covering(target), volume.texture({.filter = set.get<Filter>("filter")}),
                        target.surface(), std::array{camera.position(), axes[0], axes[1]}, 2 / set["steps"],
                        set["density"], set["cut"]);
        };
        frame.mark("march");
        frame.compute({reads(volume), writes(target)}, march, "march");
        if (&target != &picture) {
            const auto enlarge = [&](ComputePass& pass) {
                pass.launch(stage.kernel("enlarge"), covering(picture), target.texture(), picture.surface());
            };
            frame.mark("enlarge");
            frame.compute({reads(target), writes(picture)}, enlarge, "enlarge");
        }
    }
    frame.submit();
}

}  // namespace

Sample volume_sample() {
    const Settings defaults{{
        choice("filter", "Between voxels", {"linear", "point"}),
        choice("voxels", "The volume's side", {"32", "64", "96"}, 2),
        {"cells", "How fine the pattern is", 3, 0.5, 5},
        {"density", "How quickly light is stopped", 45, 1, 80},
        {"cut", "Slices the front away", 0.55, -1, 1},
        {"steps", "Across the ball", 112, 16, 160, 1},
        {"yaw", "Camera angle in degrees", -28, -180, 180},
        {"pitch", "Camera height in degrees", 18, -85, 85},
    }};
    return {.subject = {.name = "volume",
                        .summary = "A 3D image written by one kernel and ray-marched by another",
                        .look_at = "Point filtering shows the voxels. Click a pixel to follow its ray, eight taps a "
                                   "step, or open the image 'volume' and go through its slices.",
                        .defaults = defaults,
                        .animated = true,
                        .drag = orbit_drag},
            .kernels = sample_kernels("gallery/volume/volume.cu", volume_ptx),
            .draw = draw};
}

}  // namespace texelink::gallery
