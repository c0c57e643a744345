// Vulkan draws two frames, and kernels find what moved between them with <texelink/sad.cuh>.

#include <glm/ext/matrix_transform.hpp>

#include "gallery/gallery.hpp"
#include "gallery/yard/yard.hpp"
#include "motion.ptx.hpp"

namespace texelink::gallery {
namespace {

constexpr std::uint32_t cell = 32;

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const Yard yard(stage);
    const std::uint32_t width = view.size.width;
    const std::uint32_t height = view.size.height;
    const auto make = [&](VkFormat format, const char* name) {
        return &stage.image({.format = format, .extent = view.size, .name = name});
    };
    const Image& picture = stage.picture(view.size);
    const std::array shots{make(VK_FORMAT_R8G8B8A8_SRGB, "before"), make(VK_FORMAT_R8G8B8A8_SRGB, "after")};
    const std::array rows{make(VK_FORMAT_R32_UINT, "rows before"), make(VK_FORMAT_R32_UINT, "rows after")};
    const Image& vectors = stage.image({.format = VK_FORMAT_R32G32B32A32_SINT,
                                        .extent = {std::max(width / cell, 1U), std::max(height / cell, 1U)},
                                        .name = "vectors"});

    Frame frame = stage.renderer().begin_frame();
    for (const std::size_t i : {0U, 1U}) {
        const auto later = static_cast<float>(i);
        OrbitCamera camera = orbit_camera(set, {0, 0.4F, 0.3F}, 6.6F * (1 - later * set["approach"] / 100));
        const glm::vec3 pan(2 * later * set["x"] / static_cast<float>(width),
                            2 * later * set["y"] / static_cast<float>(height), 0);
        const float moved = later * set["objects"];
        const std::string name = shots[i]->desc().name;
        if (!stage.stale(name, {camera.yaw, camera.pitch, camera.distance, pan.x, pan.y, moved})) continue;
        frame.mark(name);
        frame.render({.color = shots[i], .depth_buffer = true}, [&](RenderPass& pass) {
            yard.draw(pass, glm::translate(glm::mat4(1), pan) * camera.projection(view.size) * camera.view(), {moved});
        });
    }

    const std::uint32_t candidates = 2 * set.get<std::uint32_t>("reach") + 1;
    const auto match = [&](ComputePass& pass) {
        for (const std::size_t i : {0U, 1U})
            pass.launch(stage.kernel("pack_rows"), {{view.size.width / 253 + 1, view.size.height}, {256}},
                        shots[i]->texture(), rows[i]->surface());
        pass.launch(stage.kernel("match"),
                    {{vectors.extent().width, vectors.extent().height}, {candidates, candidates}}, rows[0]->texture(),
                    rows[1]->texture(), vectors.surface(), cell);
    };
    frame.mark("match");
    frame.compute({reads(*shots[0]), reads(*shots[1]), writes(*rows[0]), writes(*rows[1]), writes(vectors)}, match,
                  "match");
    const auto draw_vectors = [&](ComputePass& pass) {
        pass.launch(stage.kernel("draw_vectors"), covering(picture), shots[1]->texture(), vectors.texture(),
                    picture.surface(), cell);
    };
    frame.mark("draw");
    frame.compute({reads(*shots[1]), reads(vectors), writes(picture)}, draw_vectors, "draw");
    frame.submit();
}

}  // namespace

Sample motion_sample() {
    const Settings defaults{{
        {"approach", "How much closer the camera comes, in percent", 1.3, -2, 2},
        {"objects", "How far the ball and the box move", 0.035, -0.06, 0.06},
        {"x", "A shift of the whole frame, in pixels", 0, -10, 10, 1},
        {"y", "A shift of the whole frame, in pixels", 0, -10, 10, 1},
        {"reach", "The largest shift that is tried", 8, 4, 10, 1},
        {"yaw", "Camera angle in degrees", 6, -180, 180},
        {"pitch", "Camera height in degrees", 42, 5, 85},
    }};
    return {
        .subject = {.name = "motion",
                    .summary = "Block matching between two rendered frames with sad, drawn as vectors",
                    .look_at =
                        "The camera comes closer, so vectors fan out, while the ball slides and the box turns. Flat "
                        "paint has nothing to match. Compare the images 'before' and 'after' with the flip key.",
                    .defaults = defaults,
                    .drag = orbit_drag},
        .kernels = sample_kernels("gallery/motion/motion.cu", motion_ptx),
        .draw = draw};
}

}  // namespace texelink::gallery
