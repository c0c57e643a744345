// Vulkan renders a shadow map and copies it into a float image, from which a kernel gathers.

#include <fmt/format.h>

#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

#include "gallery/gallery.hpp"
#include "gallery/yard/yard.hpp"
#include "gather.ptx.hpp"

namespace texelink::gallery {
namespace {

void draw(Stage& stage, const View& view) {
    const Settings& set = view.settings;
    const Yard yard(stage);
    const std::uint32_t side = 128U << set.get("map");
    const auto make = [&](VkFormat format, Extent size, const char* name) -> const Image& {
        return stage.image({.format = format, .extent = size, .name = name});
    };
    const Image& picture = stage.picture(view.size);
    const Image& map =
        stage.image({.format = VK_FORMAT_R32_SFLOAT, .extent = {side, side}, .gather = true, .name = "shadow map"});
    const Image& sunlit = make(VK_FORMAT_R32_SFLOAT, view.size, "sunlit");
    const Image& light = make(VK_FORMAT_R16G16B16A16_SFLOAT, view.size, "light");
    const Image& eye_map = make(VK_FORMAT_R32_SFLOAT, view.size, "depth");
    const Image& places = make(VK_FORMAT_R32G32B32A32_SFLOAT, view.size, "places");
    const Image& sun_buffer = make(VK_FORMAT_D32_SFLOAT, map.extent(), "sun's depth buffer");
    const Image& eye_buffer = make(VK_FORMAT_D32_SFLOAT, view.size, "camera's depth buffer");

    const glm::mat4 sun =
        glm::orthoRH_ZO(-6.0F, 6.0F, 6.0F, -6.0F, 0.0F, 24.0F) * glm::lookAtRH(12.0F * Yard::sun, {}, {0, 1, 0});
    const OrbitCamera camera = orbit_camera(set, {0.1F, 0.3F, 0.3F}, 7.6F);
    const glm::mat4 eye = camera.projection(view.size) * camera.view();

    Frame frame = stage.renderer().begin_frame();
    if (stage.stale("shadow map", {})) {
        frame.mark("shadow map");
        frame.render({.depth = &sun_buffer}, [&](RenderPass& pass) { yard.draw_depth(pass, sun); });
        frame.copy_depth(sun_buffer, map);
    }
    if (stage.stale("scene", {camera.yaw, camera.pitch})) {
        frame.mark("scene");
        frame.render({.color = &light, .depth = &eye_buffer},
                     [&](RenderPass& pass) { yard.draw(pass, eye, {.sun_in_alpha = true}); });
        frame.copy_depth(eye_buffer, eye_map);
    }

    const int gathers = set.get("gathers");
    const int split = static_cast<int>(set["split"] * static_cast<float>(view.size.width));
    // A texel is half a unit of depth over the map's side, and a wider filter reaches further down a slope.
    const float bias = set["bias"] * static_cast<float>(gathers) / static_cast<float>(2 * side);
    const Sampler open_sky = Sampler{.filter = Filter::point, .border = {1, 1, 1, 1}}.with(AddressMode::border);
    const auto shadows = [&](ComputePass& pass) {
        pass.launch(stage.kernel("project"), covering(places), eye_map.texture(), places.surface(),
                    sun * glm::inverse(eye), bias);
        pass.launch(stage.kernel("shade"), covering(picture), light.texture(), places.texture(), map.texture(open_sky),
                    sunlit.surface(), picture.surface(), gathers, split);
    };
    frame.mark("shadows");
    frame.compute({reads(light), reads(eye_map), reads(map), writes(places), writes(sunlit), writes(picture)}, shadows,
                  "shadows");
    frame.submit();

    if (split > 0) label(stage, {8, 8, 0, 0}, "One depth");
    label(stage, {split + 8, 8, 0, 0},
          fmt::format("{} tld4: {} by {} depths", gathers * gathers, 2 * gathers, 2 * gathers));
}

}  // namespace

Sample gather_sample() {
    const Settings defaults{{
        {"gathers", "Along each axis", 2, 1, 3, 1},
        choice("map", "The shadow map's side", {"128", "256", "512", "1024"}, 1),
        {"split", "Where filtering starts", 0.5, 0, 1},
        {"bias", "Too little, and surfaces shadow themselves", 1.6, 0, 4},
        {"yaw", "Camera angle in degrees", 6, -180, 180},
        {"pitch", "Camera height in degrees", 40, 5, 85},
    }};
    return {.subject = {.name = "gather",
                        .summary = "tld4 shadow filtering of a depth map that Vulkan rendered",
                        .look_at =
                            "On the left one depth decides, and the map's texels show. On the right each tld4 brings "
                            "four depths, which are compared and then blended. Click a shadow's edge to see them.",
                        .defaults = defaults,
                        .drag = orbit_drag},
            .kernels = sample_kernels("gallery/gather/gather.cu", gather_ptx),
            .draw = draw};
}

}  // namespace texelink::gallery
