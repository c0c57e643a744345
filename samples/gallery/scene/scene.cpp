// The round trip: Vulkan draws into a half-float image, and a kernel samples it and stores the picture.

#include "gallery/scene/scene.hpp"

#include <cmath>
#include <glm/matrix.hpp>
#include <glm/trigonometric.hpp>

#include "common/assets.hpp"
#include "irradiance.frag.spv.hpp"
#include "lens.ptx.hpp"
#include "prop.frag.spv.hpp"
#include "prop.vert.spv.hpp"
#include "sky.frag.spv.hpp"
#include "texelink/io/image_file.hpp"
#include "texelink/render/camera.hpp"
#include "texelink/render/mesh.hpp"

namespace texelink::gallery {
namespace {

enum PropShape : std::int32_t { ball, block, stage, ring };  // NOLINT(performance-enum-size): as in props.glsl.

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

// The stage comes first.
const std::array<Prop, 11> props{{
    {{0, 0, 0}, 3.6F, {0.13F, 0.115F, 0.11F}, 0.02F, 0, 0, 0, stage},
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

/// With mips, and for Vulkan alone.
Image load_texture(Context& context, const std::string& name, VkFormat format) {
    const HostImage file = read_image(asset_path(name), {.format = format});
    const HostImage texels = convert_image(file, {.levels = full_mip_count(file.desc().extent)});
    ImageDesc desc = texels.desc();
    desc.transport = Transport::none;
    Image image = context.create_image(desc);
    image.upload(texels);
    return image;
}

class Scene final : public Sample {
public:
    explicit Scene(Context& context)
        : context_(context),
          lens_(context.load_module(lens_ptx, "lens.cu").kernel()),
          sky_(Pipeline::create(context, {.fragment = sky_frag_spv, .depth_test = true})),
          convolve_(Pipeline::create(context, {.fragment = irradiance_frag_spv})),
          solid_(Pipeline::create(context, {.vertex = prop_vert_spv,
                                            .fragment = prop_frag_spv,
                                            .vertex_layout = Vertex::layout(),
                                            .depth_test = true,
                                            .cull_back = true})),
          meshes_{Mesh::create(context, make_sphere(1, 72)), Mesh::create(context, make_box(glm::vec3(1))),
                  Mesh::create(context, make_disc(1, 128)), Mesh::create(context, make_torus(1, 0.018F, 128))},
          props_(context.create_buffer({.size = sizeof props, .transport = Transport::none})),
          bricks_(load_texture(context, "brick.png", VK_FORMAT_R8G8B8A8_SRGB)),
          photo_(load_texture(context, "coffee.png", VK_FORMAT_R8G8B8A8_SRGB)),
          irradiance_(context.create_image(
              {.format = VK_FORMAT_R16G16B16A16_SFLOAT, .extent = {32, 16}, .transport = Transport::none})) {
        props_.upload(bytes_of(props));
    }

    const Image& draw(Frame& frame, const View& view) override {
        const Settings& set = view.settings;
        prepare(frame, view);
        frame.render({.color = &light_, .depth_buffer = true, .samples = set.choice("antialias") == 1 ? 4U : 1U},
                     [&](RenderPass& pass) { draw_stage(pass, view); });
        if (set.choice("kernel") == 0) return light_;

        frame.compute(
            {reads(light_), writes(picture_)},
            [&](ComputePass& pass) {
                pass.launch(lens_, covering(picture_), light_.texture(linear_clamp), picture_.surface(),
                            std::exp2(set["exposure"]), set["distortion"], set["aberration"] / 100, set["vignette"]);
            },
            "lens");
        return picture_;
    }

private:
    void prepare(Frame& frame, const View& view) {
        if (!light_ || light_.extent() != view.size) {
            light_ =
                context_.create_image({.format = VK_FORMAT_R16G16B16A16_SFLOAT, .extent = view.size, .name = "light"});
            picture_ =
                context_.create_image({.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = view.size, .name = "picture"});
        }
        const std::string name = environments.at(view.settings.choice("environment"));
        if (name == environment_name_) return;
        environment_ = load_texture(context_, name + ".exr", VK_FORMAT_R16G16B16A16_SFLOAT);
        environment_name_ = name;
        frame.render({.color = &irradiance_}, [&](RenderPass& pass) {
            pass.bind(convolve_, {sampled(environment_)});
            pass.draw();
        });
    }

    void draw_stage(RenderPass& pass, const View& view) const {
        const Settings& set = view.settings;
        const OrbitCamera camera{
            .target = {0, 0.62F, 0.2F},
            .distance = set["distance"],
            .yaw = glm::radians(set["yaw"] + static_cast<float>(std::fmod(set["spin"] * view.seconds, 360))),
            .pitch = glm::radians(set["pitch"]),
            .vertical_fov = 0.72F};
        Camera constants{camera.projection(view.size) * camera.view(), camera.position(), 0};
        pass.bind(solid_, {sampled(environment_, panorama), sampled(irradiance_, panorama),
                           sampled(bricks_, linear_wrap), sampled(photo_), storage(props_)});
        // The stage is drawn last, so that what the props hide of it is never shaded.
        for (std::size_t i = props.size(); i-- > 0;) {
            constants.index = static_cast<std::int32_t>(i);
            pass.push(bytes_of(constants));
            pass.draw(meshes_.at(static_cast<std::size_t>(props[i].shape)));
        }
        constants.transform = glm::inverse(constants.transform);
        pass.bind(sky_, {sampled(environment_, panorama)});
        pass.push(bytes_of(constants));
        pass.draw();
    }

    Context& context_;
    Kernel lens_;
    Pipeline sky_;
    Pipeline convolve_;
    Pipeline solid_;
    std::array<Mesh, 4> meshes_;  ///< By PropShape.
    Buffer props_;
    Image bricks_;
    Image photo_;
    Image irradiance_;
    std::string environment_name_;
    Image environment_;
    Image light_;
    Image picture_;
};

}  // namespace

SampleInfo scene_sample() {
    return {"scene",
            "Vulkan draws a lit scene in HDR; a CUDA kernel adds the lens and tone mapping",
            {{
                {"exposure", "In stops", 0, -6, 6},
                {"distortion", "Barrel above 0, pincushion below", 0.16F, -0.4F, 1},
                {"aberration", "Colour fringes at the corners, in percent", 0.35F, 0, 5},
                {"vignette", "Darkening at the corners", 0.55F, 0, 1},
                {"kernel", "Off shows what Vulkan drew", 1, 0, 1, {"off", "on"}},
                {"environment", "The light and the backdrop", 0, 0, 1, {environments.begin(), environments.end()}},
                {"antialias", "Four samples a pixel", 1, 0, 1, {"off", "on"}},
                {"yaw", "Camera angle in degrees", 8, -180, 180},
                {"pitch", "Camera height in degrees", 12, 1, 85},
                {"distance", "Camera distance", 6.7F, 4, 14},
                {"spin", "Degrees a second", 8, -60, 60},
            }},
            true,
            [](Context& context) { return std::make_unique<Scene>(context); }};
}

}  // namespace texelink::gallery
