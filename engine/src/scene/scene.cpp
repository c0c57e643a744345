#include "texelink/scene/scene.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <glm/geometric.hpp>

#include "base/fail.hpp"
#include "interop/queue.hpp"
#include "scene/affine.hpp"
#include "scene/state.hpp"
#include "shade.ptx.hpp"

namespace texelink {
namespace detail {

SceneState::SceneState(Context& owner, SceneData given, const SceneOptions& options)
    : context(Queue(owner).context()),
      data(std::move(given)),
      geometry(context, data),
      materials(std::move(data.materials), std::move(data.images)),
      rasteriser(context, geometry, materials),
      player(data, geometry),
      options_(options),
      renderer_(Renderer::create(context)) {
    data.models.clear();
    settle();
    first_bounds = geometry.bounds();
}

void SceneState::settle() {
    Frame frame = renderer_.begin_frame();
    geometry.update(frame);
    frame.submit();
}

scene::Lighting& SceneState::lighting() {
    if (!lighting_) lighting_.emplace(context, geometry, data, options_.shadow_size);
    return *lighting_;
}

const Module& SceneState::shading() {
    if (!shading_) shading_ = context.load_module(shade_ptx, "shade.ptx");
    return shading_;
}

const Environment& SceneState::studio() {
    if (!studio_) studio_ = Environment::studio(context);
    return *studio_;
}

}  // namespace detail

namespace {

void require_node(const SceneData& data, std::uint32_t node) {
    if (node >= data.nodes.size())
        fail(ErrorCode::invalid_argument, "the scene has {} nodes, and so none with the index {}", data.nodes.size(),
             node);
}

/// As glTF asks, the node's scale does not count.
Camera camera_of(const Lens& lens, const Pose& world) {
    const auto column = [&](int k) { return glm::vec3(world.rows[0][k], world.rows[1][k], world.rows[2][k]); };
    const bool flattened = !(glm::length(column(2)) > 0);
    Camera camera{look_at(glm::vec3(0), flattened ? glm::vec3(0, 0, -1) : -column(2), column(1)),
                  Perspective{lens.vertical_fov}, lens.near_plane, lens.far_plane};
    camera.world_to_camera[3] = camera.world_to_camera * glm::vec4(-column(3), 1);
    if (lens.orthographic) camera.projection = Orthographic{lens.half_height};
    return camera;
}

}  // namespace

Scene Scene::create(Context& context, SceneData data, const SceneOptions& options) {
    if (options.shadow_size != 0 && (options.shadow_size < 32 || options.shadow_size > 16384))
        fail(ErrorCode::invalid_argument, "shadow_size is 0, or from 32 to 16384, not {}", options.shadow_size);
    validate(data);
    return Scene(std::make_shared<detail::SceneState>(context, std::move(data), options));
}

detail::SceneState& Scene::state() const {
    if (!state_) detail::throw_empty();
    return *state_;
}

const std::vector<Node>& Scene::nodes() const { return state().data.nodes; }
const std::vector<Animation>& Scene::animations() const { return state().data.animations; }
const Buffer& Scene::poses() { return state().geometry.poses.lend(); }

void Scene::set_time(float seconds, std::optional<std::uint32_t> animation) { state().player.play(seconds, animation); }

float Scene::duration(std::optional<std::uint32_t> animation) const { return state().player.duration(animation); }
void Scene::stop() { state().player.stop(); }

void Scene::set_pose(std::uint32_t node, const glm::mat4& pose) {
    require_node(state().data, node);
    if (const std::string_view flaw = scene::flaw_of_pose(pose); !flaw.empty())
        fail(ErrorCode::invalid_argument, "the pose of node {} {}", node, flaw);
    state_->geometry.poses.set(node, scene::on_device(pose));
}

void Scene::set_weights(std::uint32_t node, std::span<const float> weights) {
    require_node(state().data, node);
    scene::Geometry& geometry = state_->geometry;
    unsigned next = geometry.first_weights[node];
    if (const unsigned count = geometry.first_weights[node + 1] - next; weights.size() != count)
        fail(ErrorCode::invalid_argument, "node {} has {} morph targets, not {}", node, count, weights.size());
    if (!std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); }))
        fail(ErrorCode::invalid_argument, "a weight of node {} is not finite", node);
    for (const float weight : weights) geometry.weights.set(next++, weight);
}

Box Scene::bounds() {
    state().settle();
    return state_->geometry.bounds();
}

std::vector<Camera> Scene::cameras() {
    const SceneData& data = state().data;
    std::vector<std::pair<std::uint32_t, std::size_t>> held;
    for (std::size_t node = 0; node < data.nodes.size(); ++node) {
        if (data.nodes[node].camera) held.emplace_back(*data.nodes[node].camera, node);
    }
    if (held.empty()) return {};
    std::ranges::sort(held);
    state_->settle();
    const std::vector<std::byte> worlds = state_->geometry.worlds.download();
    std::vector<Camera> found;
    for (const auto& [lens, node] : held) {
        Pose world{};
        std::memcpy(&world, &worlds[node * sizeof world], sizeof world);
        found.push_back(camera_of(data.cameras[lens], world));
    }
    return found;
}

}  // namespace texelink
