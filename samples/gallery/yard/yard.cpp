#include "gallery/yard/yard.hpp"

#include <cmath>
#include <glm/matrix.hpp>
#include <glm/trigonometric.hpp>

#include "yard.frag.spv.hpp"
#include "yard.vert.spv.hpp"
#include "yard_sky.frag.spv.hpp"

namespace texelink::gallery {
namespace {

enum Form : std::uint8_t { sphere, box, torus };
using Finish = YardObject::Finish;

const std::array<Mesh, 3>& meshes_of(Stage& stage) {
    return stage.keep("yard", [&] {
        Context& context = stage.context();
        return std::array{Mesh::create(context, make_sphere(1, 56)), Mesh::create(context, make_box(glm::vec3(1))),
                          Mesh::create(context, make_torus(1, 0.16F, 40))};
    });
}

}  // namespace

Yard::Yard(Stage& stage)
    : stage_(stage),
      meshes_(meshes_of(stage)),
      textures_{sampled(stage.texture("brick.png", VK_FORMAT_R8G8B8A8_UNORM), linear_wrap),
                sampled(stage.texture("coffee.png", VK_FORMAT_R8G8B8A8_UNORM))} {}

const Pipeline& Yard::pipeline(std::span<const std::uint32_t> fragment) const {
    return stage_.pipeline(
        {.vertex = yard_vert_spv, .fragment = fragment, .vertex_layout = Vertex::layout(), .depth_test = true});
}

void Yard::draw_objects(RenderPass& pass, const glm::mat4& transform, YardOptions options) const {
    const auto put = [&](Form form, glm::vec3 centre, glm::vec3 size, glm::vec3 color, Finish finish = Finish::paint,
                         float turn = 0) {
        pass.push(bytes_of(YardObject{transform, centre, turn, size, finish,
                                      static_cast<std::uint16_t>(options.sun_in_alpha), color}));
        pass.draw(meshes_.at(form));
    };
    if (!options.hollow) {
        put(box, {-1.5F, 0.8F, -0.2F}, glm::vec3(0.8F), glm::vec3(1), Finish::photo, 0.5F - options.moved);
        put(sphere, {1.2F + options.moved, 0.7F, 1.1F}, glm::vec3(0.7F), {0.9F, 0.9F, 0.9F}, Finish::photo, -2.6F);
        put(torus, {1.3F, 1.75F, -1.1F}, glm::vec3(0.95F), {0.95F, 0.6F, 0.1F});
        put(box, {1.3F, 1.1F, -1.1F}, {0.07F, 1.1F, 0.07F}, glm::vec3(0.75F));
        for (int i = 0; i < 6; ++i)
            put(box, {-2.3F + 0.36F * static_cast<float>(i), 0.5F, 2.1F}, {0.045F, 0.5F, 0.045F}, glm::vec3(0.85F));
    }
    for (int i = -1; options.hollow && i <= 1; ++i)
        put(box, {2.3F * static_cast<float>(i), 0.07F, 0}, {0.95F, 0.07F, 0.95F}, {0.02F, 0.022F, 0.03F});
    const std::array<glm::vec3, 5> paints{
        {{0.8F, 0.08F, 0.06F}, {0.9F, 0.6F, 0.05F}, {0.08F, 0.55F, 0.2F}, {0.05F, 0.3F, 0.85F}, {0.55F, 0.12F, 0.65F}}};
    for (std::size_t i = 0; i < 8; ++i) {
        const float angle = 0.78F + 0.675F * static_cast<float>(i);
        const float height = i % 2 == 0 ? 1.3F : 0.95F;
        put(box, {4.7F * std::sin(angle), height, 4.7F * std::cos(angle)}, {0.42F, height, 0.42F}, paints[i % 5],
            Finish::paint, angle);
    }
    put(box, {0, -0.1F, 0}, {40, 0.1F, 40}, {0.5F, 0.4F, 0.31F}, Finish::bricks);
}

void Yard::draw(RenderPass& pass, const glm::mat4& transform, YardOptions options) const {
    pass.bind(pipeline(yard_frag_spv), textures_);
    draw_objects(pass, transform, options);
    pass.bind(stage_.pipeline({.fragment = yard_sky_frag_spv, .depth_test = true}));
    pass.push(bytes_of(YardObject{.transform = glm::inverse(transform),
                                  .sun_in_alpha = static_cast<std::uint16_t>(options.sun_in_alpha)}));
    pass.draw();
}

void Yard::draw_depth(RenderPass& pass, const glm::mat4& transform) const {
    pass.bind(pipeline({}));
    draw_objects(pass, transform, {});
}

OrbitCamera orbit_camera(const Settings& settings, glm::vec3 target, float distance) {
    return {.target = target,
            .distance = distance,
            .yaw = glm::radians(settings["yaw"]),
            .pitch = glm::radians(settings["pitch"]),
            .near_plane = 0.5F};
}

}  // namespace texelink::gallery
