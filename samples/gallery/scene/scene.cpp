// The round trip: Vulkan draws into a half-float image, and kernels sample it and store the picture.

#include <cmath>
#include <glm/matrix.hpp>
#include <glm/trigonometric.hpp>

#include "gallery/gallery.hpp"
#include "irradiance.frag.spv.hpp"
#include "prop.frag.spv.hpp"
#include "prop.vert.spv.hpp"
#include "scene.ptx.hpp"
#include "sky.frag.spv.hpp"
#include "texelink/render/camera.hpp"
#include "texelink/render/mesh.hpp"

namespace texelink::gallery {
namespace {

enum PropShape : std::int32_t { ball, block, table, ring };  // NOLINT(performance-enum-size): as in props.glsl.

struct Prop {
    glm::vec3 centre;
    float size;
    glm::vec3 color;
    float roughness;
    float metal;
    float glow;
    float turn;
    PropShape shape;
};

struct Camera {
    glm::mat4 transform;
    glm::vec3 eye;
    std::int32_t index;
};

// The table comes first.
const std::array<Prop, 11> props{{
    {{0, 0, 0}, 3.6F, {0.13F, 0.115F, 0.11F}, 0.02F, 0, 0, 0, table},
    {{0, 0, 0}, 3.6F, {0.95F, 0.64F, 0.32F}, 0.2F, 1, 0, 0, ring},
    {{0, 1, -0.2F}, 1, {0.95F, 0.95F, 0.97F}, 0, 1, 0, 0, ball},
    {{1.95F, 0.62F, 0.35F}, 0.62F, {1, 0.71F, 0.29F}, 0.16F, 1, 0, 0, ball},
    {{-2, 0.62F, 0.25F}, 0.62F, {1, 1, 1}, 0.08F, 0, 0, 0.65F, block},
    {{-0.75F, 0.36F, 1.55F}, 0.36F, {0.7F, 0.02F, 0.02F}, 0.04F, 0, 0, 0, ball},
    {{0.95F, 0.27F, 1.7F}, 0.27F, {0.02F, 0.32F, 0.5F}, 0.04F, 0, 0, 0, ball},
    {{1.5F, 0.45F, -1.8F}, 0.45F, {0.8F, 0.8F, 0.76F}, 0.1F, 0, 0, 0, ball},
    {{0.1F, 0.11F, 2.15F}, 0.11F, {1, 0.42F, 0.1F}, 0.3F, 0, 9, 0, ball},
    {{2.45F, 0.1F, 1.45F}, 0.1F, {0.12F, 0.55F, 1}, 0.3F, 0, 9, 0, ball},
    {{-2.05F, 0.1F, 1.75F}, 0.1F, {1, 0.16F, 0.42F}, 0.3F, 0, 9, 0, ball},
}};

constexpr std::array environments{"forest", "courtyard"};
constexpr Sampler panorama{.address = {AddressMode::wrap, AddressMode::clamp, AddressMode::clamp}};

struct Surroundings {
    const Image& sky;
    const Image& irradiance;
};

Surroundings surroundings(Stage& stage, Frame& frame, const std::string& name) {
    const Image& sky = stage.texture(name + ".exr", VK_FORMAT_R16G16B16A16_SFLOAT);
    return {sky, stage.keep(name, [&] {
                Image made = stage.context().create_image(
                    {.format = VK_FORMAT_R16G16B16A16_SFLOAT, .extent = {32, 16}, .transport = Transport::none});
                frame.mark("irradiance");
                frame.render({.color = &made}, [&](RenderPass& pass) {
                    pass.bind(stage.pipeline({.fragment = irradiance_frag_spv}), {sampled(sky)});
                    pass.draw();
                });
                return made;
            })};
}

void draw_props(Stage& stage, Frame& frame, const Image& target, std::uint32_t samples, const OrbitCamera& camera,
                const Surroundings& around) {
    Context& context = stage.context();
    const auto& meshes = stage.keep("meshes", [&] {
        return std::array{Mesh::create(context, make_sphere(1, 72)), Mesh::create(context, make_box(glm::vec3(1))),
                          Mesh::create(context, make_disc(1, 128)), Mesh::create(context, make_torus(1, 0.018F, 128))};
    });
    const Buffer& list = stage.keep("props", [&] {
        Buffer made = context.create_buffer({.size = sizeof props, .transport = Transport::none});
        made.upload(bytes_of(props));
        return made;
    });
    const auto texture = [&](const char* file) -> const Image& { return stage.texture(file, VK_FORMAT_R8G8B8A8_SRGB); };
    const std::vector bindings{sampled(around.sky, panorama), sampled(around.irradiance, panorama),
                               sampled(texture("brick.png"), linear_wrap), sampled(texture("coffee.png")),
                               storage(list)};
    frame.mark("scene");
    frame.render({.color = &target, .depth_buffer = true, .samples = samples}, [&](RenderPass& pass) {
        Camera constants{camera.projection(target.extent()) * camera.view(), camera.position(), 0};
        pass.bind(stage.pipeline({.vertex = prop_vert_spv,
                                  .fragment = prop_frag_spv,
                                  .vertex_layout = Vertex::layout(),
                                  .depth_test = true,
                                  .cull_back = true}),
                  bindings);
        // The table is drawn last, so that what the props hide of it is never shaded.
        for (std::size_t i = props.size(); i-- > 0;) {
            constants.index = static_cast<std::int32_t>(i);
            pass.push(bytes_of(constants));
            pass.draw(meshes.at(static_cast<std::size_t>(props[i].shape)));
        }
        constants.transform = glm::inverse(constants.transform);
        pass.bind(stage.pipeline({.fragment = sky_frag_spv, .depth_test = true}), {bindings[0]});
        pass.push(bytes_of(constants));
        pass.draw();
    });
}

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
    const Image& full = stage.image({.format = VK_FORMAT_R16G16B16A16_SFLOAT, .extent = view.size, .name = "light"});
    const Extent half = full.desc().level_extent(1);
    const Image& glare = stage.image(
        {.format = full.desc().format, .extent = half, .levels = std::min(full_mip_count(half), 6U), .name = "bloom"});

    Frame frame = stage.renderer().begin_frame();
    // Both are loaded at the start, so that changing between them is quick.
    const std::array places{surroundings(stage, frame, environments[0]), surroundings(stage, frame, environments[1])};

    const OrbitCamera camera{
        .target = {0, 0.62F, 0.2F},
        .distance = set["distance"],
        .yaw = glm::radians(set["yaw"] + static_cast<float>(std::fmod(set["spin"] * view.seconds, 360))),
        .pitch = glm::radians(set["pitch"]),
        .vertical_fov = 0.72F};
    Stage::Key key{camera.distance, camera.yaw, camera.pitch, set["environment"], set["antialias"]};
    const Image* light = &full;
    if (stage.stale("scene", key)) {
        light = &stage.full_or_draft("scene", full);
        const std::uint32_t sample_count = set.get<bool>("antialias") && light == &full ? 4 : 1;
        draw_props(stage, frame, *light, sample_count, camera, places.at(set.get<std::size_t>("environment")));
    }
    if (set.get<bool>("kernel")) {
        key.insert(key.end(), {set["threshold"], static_cast<double>(light->extent().width)});
        if (set["bloom"] > 0 && stage.stale("bloom", key)) bloom(stage, frame, *light, glare, set["threshold"]);
        const auto lens = [&](ComputePass& pass) {
            pass.launch(stage.kernel("lens"), covering(picture), light->texture(),
                        glare.texture({.mip_filter = Filter::point}), picture.surface(), set["bloom"],
                        std::exp2(set["exposure"]), set["distortion"], set["aberration"] / 100, set["vignette"]);
        };
        frame.mark("lens");
        frame.compute({reads(*light), reads(glare), writes(picture)}, lens, "lens");
    } else {
        stage.report.picture = "light";
    }
    frame.submit();
}

}  // namespace

Sample scene_sample() {
    const Settings defaults{{
        toggle("kernel", "Off shows what Vulkan drew", true),
        {"exposure", "In stops", 0, -6, 6},
        {"bloom", "The strength of the glow", 0.5, 0, 2},
        {"threshold", "The light above which things glow", 1.2, 0, 8},
        {"distortion", "Barrel above 0, pincushion below", 0.16, -0.4, 1},
        {"aberration", "Colour fringes at the corners, in percent", 0.35, 0, 5},
        {"vignette", "Darkening at the corners", 0.55, 0, 1},
        choice("environment", "The light and the backdrop", {environments.begin(), environments.end()}),
        toggle("antialias", "Four samples a pixel", true),
        {"yaw", "Camera angle in degrees", 8, -180, 180},
        {"pitch", "Camera height in degrees", 12, 1, 85},
        {"distance", "Camera distance", 6.7, 4, 14},
        {"spin", "Degrees a second", 8, -60, 60},
    }};
    return {.subject = {.name = "scene",
                        .summary = "Vulkan draws a lit scene in HDR; CUDA kernels add bloom, the lens and tone mapping",
                        .look_at = "Turn the kernel off to see what Vulkan drew. The image 'bloom' is a mip chain that "
                                   "kernels wrote, level by level.",
                        .defaults = defaults,
                        .animated = true,
                        .drag = orbit_drag},
            .kernels = sample_kernels("gallery/scene/scene.cu", scene_ptx),
            .draw = draw};
}

}  // namespace texelink::gallery
