#include <numbers>

#include "scene/reading.hpp"

namespace texelink::test {
namespace {

using Property = Track::Property;
using Interpolation = Track::Interpolation;

std::vector<float> sampled(const Track& track, float seconds, std::size_t width) {
    std::vector<float> value(width);
    track.sample(seconds, value);
    return value;
}

/// One of everything.
SceneData small_scene() {
    const Primitive primitive{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}},
                              .indices = {0, 1, 2},
                              .material = 0,
                              .influences = {{0, 1}, {1, 1}, {1, 1}},
                              .targets = {{}, {}}};
    return {.nodes = {{.camera = 0, .light = 0}, {.model = 0, .parent = 0, .skin = 0, .weights = {0, 1}}},
            .models = {{.primitives = {primitive}}},
            .materials = {{.occlusion_map = {.image = 0}}},
            .images = {HostImage({.extent = {4, 4}})},
            .skins = {{.joints = {1, 0}, .inverse_binds = {glm::mat4(1), glm::mat4(1)}}},
            .cameras = {{}},
            .lights = {{.kind = Light::Kind::spot}},
            .animations = {{.tracks = {{.node = 1, .times = {0, 1}, .values = {0, 0, 0, 1, 1, 1}}}}}};
}

Primitive& primitive_of(SceneData& scene) { return scene.models[0].primitives[0]; }
Track& track_of(SceneData& scene) { return scene.animations[0].tracks[0]; }

TEST_CASE("a transform scales, then rotates, then translates") {
    // A third of a turn about (1, 1, 1) takes x to y, y to z and z to x. The quaternion is not of unit length.
    const Transform transform{.translation = {10, 20, 30}, .rotation = {1, 1, 1, 1}, .scale = {2, 3, -4}};
    check_floats(transform.matrix() * glm::vec4(1, 1, 1, 1), {6, 22, 33, 1});
}

TEST_CASE("linear and stepped tracks hold their ends, and may jump") {
    Track track{.property = Property::weights, .times = {1, 3, 3, 4}, .values = {0, 8, 4, 0, 10, 10, 20, 30}};
    check_floats(sampled(track, -5, 2), {0, 8});
    check_floats(sampled(track, 1.5F, 2), {1, 6});
    check_floats(sampled(track, 3, 2), {10, 10});
    check_floats(sampled(track, 3.5F, 2), {15, 20});
    check_floats(sampled(track, INFINITY, 2), {20, 30});
    track.interpolation = Interpolation::step;
    check_floats(sampled(track, 2.99F, 2), {0, 8});
    check_floats(sampled(track, 4, 2), {20, 30});
    check_error(ErrorCode::invalid_argument, {"8 numbers", "value of 3"}, [&] { sampled(track, 0, 3); });
    check_error(ErrorCode::invalid_argument, {"0 times"}, [] { sampled({}, 0, 3); });
}

TEST_CASE("a cubic track follows the cubic whose values and slopes it has") {
    // t^3 - 2t, whose slope is 3t^2 - 2. The first and last tangents are not used.
    const Track track{.property = Property::weights,
                      .interpolation = Interpolation::cubic,
                      .times = {1, 3, 3.5F},
                      .values = {99, -1, 1, 25, 21, 25, 34.75F, 35.875F, 99}};
    for (const float t : {1.0F, 1.25F, 2.0F, 2.75F, 3.0F, 3.125F, 3.5F})
        check_floats(sampled(track, t, 1), {t * t * t - 2 * t});
    check_floats(sampled(track, 0, 1), {-1});
    check_floats(sampled(track, 9, 1), {35.875});
}

TEST_CASE("rotations turn evenly, the short way, and have unit length") {
    // To 120 degrees about y, written as its negative and twice as long.
    Track track{.property = Property::rotation, .times = {0, 4}, .values = {0, 0, 0, 1, 0, -std::sqrt(3.0F), 0, -1}};
    for (const float t : {0.0F, 1.0F, 2.0F, 3.5F}) {
        const double half_angle = std::numbers::pi / 12 * t;
        check_floats(sampled(track, t, 4), {0, std::sin(half_angle), 0, std::cos(half_angle)});
    }
    track.values = {0, 0, 0, 1, 0, 0, 0, 1};
    check_floats(sampled(track, 1, 4), {0, 0, 0, 1});
    track.interpolation = Interpolation::cubic;
    track.values.assign(24, 0);
    track.values[7] = 1;
    track.values[16] = 1;
    check_floats(sampled(track, 2, 4), {std::sqrt(0.5), 0, 0, std::sqrt(0.5)});
}

TEST_CASE("an appended scene keeps its parts, under a new root") {
    SceneData scene = small_scene();
    scene.nodes.resize(3);
    scene.models.resize(4);
    scene.materials.resize(5);
    scene.images.resize(6, scene.images[0]);
    scene.skins.resize(7, scene.skins[0]);
    scene.cameras.resize(8);
    scene.lights.resize(9);
    CHECK(scene.append(small_scene(), {.translation = {1, 2, 3}}) == 5);
    validate(scene);
    REQUIRE(scene.nodes.size() == 6);
    CHECK((!scene.nodes[0].parent && !scene.nodes[5].parent));
    check_floats(scene.nodes[5].transform.translation, {1, 2, 3});
    CHECK((scene.nodes[3].parent == 5 && scene.nodes[3].camera == 8 && scene.nodes[3].light == 9));
    CHECK((scene.nodes[4].parent == 3 && scene.nodes[4].model == 4 && scene.nodes[4].skin == 7));
    CHECK(scene.models.at(4).primitives.at(0).material == 5);
    CHECK(scene.materials.at(5).occlusion_map.image == 6);
    CHECK(!scene.materials[5].normal_map.image);
    CHECK(scene.skins.at(7).joints == std::vector<std::uint32_t>{4, 3});
    CHECK(scene.animations.at(1).tracks.at(0).node == 4);
}

TEST_CASE("validation names the part that a renderer could not use") {
    using S = SceneData;
    const std::vector<std::pair<std::string, void (*)(S&)>> faults{
        {"images[0]", [](S& s) { s.images[0] = HostImage({.extent = {4, 4}, .levels = 2}); }},
        {"images[0]", [](S& s) { s.images[0] = HostImage({.shape = Shape::cube}); }},
        {"images[0]", [](S& s) { s.images[0] = HostImage({.format = VK_FORMAT_R8_UINT}); }},
        {"materials[0]: occlusion_map: the image is 0", [](S& s) { s.images.clear(); }},
        {"materials[0]: normal_map: uv_set", [](S& s) { s.materials[0].normal_map.uv_set = 2; }},
        {"emissive_map: a sampler", [](S& s) { s.materials[0].emissive_map.sampler.min_lod = 2000; }},
        {"materials[0]: a number", [](S& s) { s.materials[0].emissive.y = NAN; }},
        {"models[0]: primitives[0]: there are 0 indices", [](S& s) { primitive_of(s).indices.clear(); }},
        {"there are 4 indices", [](S& s) { primitive_of(s).indices.push_back(0); }},
        {"an index is 3", [](S& s) { primitive_of(s).indices[1] = 3; }},
        {"there are 0 positions", [](S& s) { primitive_of(s).positions.clear(); }},
        {"positions[2] is not finite", [](S& s) { primitive_of(s).positions[2].z = INFINITY; }},
        {"normals has 2", [](S& s) { primitive_of(s).normals.resize(2); }},
        {"tangents has 4", [](S& s) { primitive_of(s).tangents.resize(4); }},
        {"uvs[0] has 1", [](S& s) { primitive_of(s).uvs[0].resize(1); }},
        {"uvs[1] has 1", [](S& s) { primitive_of(s).uvs[1].resize(1); }},
        {"colors has 1", [](S& s) { primitive_of(s).colors.resize(1); }},
        {"the material is 0", [](S& s) { s.materials.clear(); }},
        {"4 influences", [](S& s) { primitive_of(s).influences.resize(4); }},
        {"weights of vertex 1", [](S& s) { primitive_of(s).influences[1].weight = NAN; }},
        {"targets[1]: normals has 1", [](S& s) { primitive_of(s).targets[1].normals.resize(1); }},
        {"primitives[1]: it has 1 morph",
         [](S& s) { s.models[0].primitives.emplace_back(primitive_of(s)).targets.resize(1); }},
        {"skins[0]: a joint's node is 2", [](S& s) { s.skins[0].joints[0] = 2; }},
        {"skins[0]: inverse_binds has 1", [](S& s) { s.skins[0].inverse_binds.pop_back(); }},
        {"skins[0]: it has no inverse_binds", [](S& s) { s.skins[0].inverse_binds.clear(); }},
        {"nodes[1]: its vertices use joint 2", [](S& s) { primitive_of(s).influences[0].joint = 2; }},
        {"cameras[0]: the planes", [](S& s) { s.cameras[0] = {.near_plane = 2, .far_plane = 1}; }},
        {"cameras[0]: the half height", [](S& s) { s.cameras[0] = {.orthographic = true, .half_height = 0}; }},
        {"lights[0]: the cones", [](S& s) { s.lights[0].outer_cone = 45; }},
        {"nodes[0]: the parent is 2", [](S& s) { s.nodes[0].parent = 2; }},
        {"cycle", [](S& s) { s.nodes[0].parent = 1; }},
        {"nodes[1]: the model is 0", [](S& s) { s.models.clear(); }},
        {"nodes[1]: the skin is 0", [](S& s) { s.skins.clear(); }},
        {"nodes[0]: the camera is 0", [](S& s) { s.cameras.clear(); }},
        {"nodes[0]: the light is 0", [](S& s) { s.lights.clear(); }},
        {"nodes[0]: a number in the transform", [](S& s) { s.nodes[0].transform.rotation.w = NAN; }},
        {"nodes[1]: instances[0]", [](S& s) { s.nodes[1].instances = {glm::mat4(2)}; }},
        {"nodes[1]: weights has 1", [](S& s) { s.nodes[1].weights = {1}; }},
        {"nodes[0]: weights has 1", [](S& s) { s.nodes[0].weights = {1}; }},
        {"animations[0]: tracks[0]: the node is 2", [](S& s) { track_of(s).node = 2; }},
        {"has a matrix", [](S& s) { s.nodes[1].matrix = glm::mat4(1); }},
        {"no times", [](S& s) { track_of(s).times.clear(); }},
        {"do not rise", [](S& s) { track_of(s).times[0] = 2; }},
        {"6 entries in place of 8", [](S& s) { track_of(s).property = Property::rotation; }},
        {"6 entries in place of 4", [](S& s) { track_of(s).property = Property::weights; }},
        {"6 entries in place of 18", [](S& s) { track_of(s).interpolation = Interpolation::cubic; }},
        {"no morph targets", [](S& s) { track_of(s) = {.property = Property::weights}; }}};
    validate(SceneData{});
    validate(small_scene());
    for (const auto& [message, damage] : faults) {
        SceneData scene = small_scene();
        damage(scene);
        check_error(ErrorCode::invalid_argument, {message}, [&] { validate(scene); });
    }
}

}  // namespace
}  // namespace texelink::test
