// One cube array goes from Vulkan to kernels and back: faces are drawn, mips are filtered, and balls are shaded.

#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

#include "cube-probes.frag.spv.hpp"
#include "cube-probes.ptx.hpp"
#include "gallery/gallery.hpp"
#include "gallery/yard/yard.hpp"

namespace texelink::gallery {
namespace {

constexpr std::uint32_t probe_count = 3;

glm::vec3 centre_of(std::uint32_t probe) { return {2.3F * (static_cast<float>(probe) - 1), 1.19F, 0}; }

glm::mat4 face_transform(std::uint32_t slice) {
    const std::uint32_t face = slice % 6;
    glm::vec3 forward(0);
    forward[static_cast<int>(face / 2)] = face % 2 == 0 ? 1 : -1;
    const glm::vec3 down = face / 2 == 1 ? glm::vec3(0, 0, forward.y) : glm::vec3(0, -1, 0);
    return glm::perspectiveRH_ZO(glm::radians(90.0F), 1.0F, 0.1F, 100.0F) *
           glm::lookAtRH(centre_of(slice / 6), centre_of(slice / 6) + forward, down);
}

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const Yard yard(stage);
    const Image& picture = stage.picture(view.size);
    const Image& probes = stage.image({.format = VK_FORMAT_R16G16B16A16_SFLOAT,
                                       .extent = {128, 128},
                                       .shape = Shape::cube_array,
                                       .layers = probe_count,
                                       .levels = 7,
                                       .name = "probes"});
    const Sampler sampler{.seamless = set.text("seams") == "off"};

    Frame frame = stage.renderer().begin_frame();
    if (stage.stale("faces", {})) {
        frame.mark("faces");
        for (std::uint32_t slice = 0; slice < 6 * probe_count; ++slice) {
            frame.render({.color = &probes, .depth_buffer = true, .slice = slice},
                         [&](RenderPass& pass) { yard.draw(pass, face_transform(slice), {.hollow = true}); });
        }
    }
    if (stage.stale("prefilter", {set["seams"], set["blur"]})) {
        Sampler one_level = sampler;
        one_level.mip_filter = Filter::point;
        const auto prefilter = [&](ComputePass& pass) {
            for (std::uint32_t level = 1; level < probes.desc().levels; ++level) {
                pass.launch(stage.kernel("prefilter"), covering(probes, {16, 16}, level), probes.texture(one_level),
                            probes.surface(level), level, set["blur"]);
            }
        };
        frame.mark("prefilter");
        frame.compute({writes(probes)}, prefilter, "prefilter");
    }

    const OrbitCamera camera = orbit_camera(set, {0, 1, 0}, 6.8F);
    const glm::mat4 transform = camera.projection(view.size) * camera.view();
    frame.mark("shade");
    frame.render({.color = &picture, .depth_buffer = true}, [&](RenderPass& pass) {
        pass.bind(yard.pipeline(cube_probes_frag_spv), {sampled(probes, sampler)});
        for (std::uint32_t probe = 0; probe < probe_count; ++probe) {
            const auto number = static_cast<float>(probe);
            pass.push(bytes_of(YardObject{.transform = transform,
                                          .centre = centre_of(probe),
                                          .size = glm::vec3(1.05F),
                                          .color = glm::vec3(0.8F),
                                          .roughness = set["roughness"] * number / 2,
                                          .eye = camera.position(),
                                          .probe = number}));
            pass.draw(yard.ball());
        }
        yard.draw(pass, transform, {.hollow = true});
    });
    frame.submit();
}

}  // namespace

Sample cube_probes_sample() {
    const Settings defaults{{
        toggle("seams", "On filters each face alone", false),
        {"roughness", "The level that the last ball reads", 5, 0, 6},
        {"blur", "The reach of the prefilter's taps, in texels", 0.4, 0, 1},
        {"yaw", "Camera angle in degrees", 0, -180, 180},
        {"pitch", "Camera height in degrees", 17, 0, 85},
    }};
    return {
        .subject =
            {.name = "cube-probes",
             .summary =
                 "Vulkan renders probes into a cube array, kernels prefilter its mips, and Vulkan shades with them",
             .look_at =
                 "Each ball has its own probe, and reads a deeper level than the last. Turn seams on: filtering stops "
                 "at each face's edge, and the rough ball shows the cube. Open the image 'probes' for the cross.",
             .defaults = defaults,
             .drag = orbit_drag},
        .kernels = sample_kernels("gallery/cube-probes/cube-probes.cu", cube_probes_ptx),
        .draw = draw};
}

}  // namespace texelink::gallery
