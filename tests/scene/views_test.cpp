// Depth, normals, ids and motion, against the ray caster.

#include <glm/ext/matrix_transform.hpp>

#include "poses.ptx.hpp"
#include "scene/building.hpp"
#include "scene/ray_caster.hpp"
#include "texelink/scene/gltf.hpp"

namespace texelink::test {
namespace {

std::vector<Output> geometric() { return {Output::depth, Output::normal, Output::ids, Output::motion}; }

struct Tally {
    int hits = 0;
    int wrong = 0;
    int at_edges = 0;
};

/// The rasteriser rounds corners to 1/256 of a pixel, so a pixel may also agree with a ray that far from its centre.
Tally tally(const Studio& studio, const SceneData& data, const std::vector<Camera>& cameras) {
    const RayCaster caster(data);
    Tally found;
    studio.for_each_pixel([&](TexelIndex at, glm::dvec2 centre) {
        const auto look = [&](double x, double y) {
            return caster.look(cameras[at.slice], studio.views.desc().size, centre + glm::dvec2(x, y) / 128.0);
        };
        const double id = studio.at(Output::ids, at).x;
        const double depth = studio.at(Output::depth, at).x;
        const auto same_surface = [&](const RayHit& hit) {
            return hit.id == id && glm::distance(hit.normal, studio.at(Output::normal, at)) < 2e-3;
        };
        const RayHit exact = look(0, 0);
        found.hits += exact.id != 0 ? 1 : 0;
        if (same_surface(exact) && std::abs(exact.depth - depth) <= 2e-4 * depth) return;

        const std::array around{exact, look(1, 1), look(1, -1), look(-1, 1), look(-1, -1)};
        const auto [nearest, farthest] = std::ranges::minmax(around, {}, &RayHit::depth);
        const bool in_reach = depth >= nearest.depth && depth <= farthest.depth;
        if (in_reach && same_surface(exact)) return;
        const bool crosses =
            std::ranges::any_of(around, [&](const RayHit& hit) { return hit.triangle != exact.triangle; });
        const bool is_one = std::ranges::any_of(around, [&](const RayHit& hit) { return hit.id == id; });
        // At an outline the surface falls away behind the last ray that meets it.
        const bool just_behind = depth > farthest.depth && depth < 1.001 * farthest.depth;
        ++((in_reach || just_behind) && crosses && is_one ? found.at_edges : found.wrong);
    });
    return found;
}

void check_against_rays(const Studio& studio, const SceneData& data, const std::vector<Camera>& cameras) {
    const Tally found = tally(studio, data, cameras);
    CHECK(found.hits > 200);
    CHECK(found.wrong == 0);
    CHECK(found.at_edges <= found.hits / 100);
}

void check_motion(const Studio& studio, const SceneData& before, const std::vector<Camera>& cameras_before,
                  const SceneData& now, const std::vector<Camera>& cameras) {
    const std::array casters{RayCaster(before), RayCaster(now)};
    const Extent size = studio.views.desc().size;
    int moved = 0;
    int wrong = 0;
    studio.for_each_pixel([&](TexelIndex at, glm::dvec2 centre) {
        const RayHit hit = casters[1].look(cameras[at.slice], size, centre);
        glm::dvec2 expected(0);
        if (hit.id != 0)
            expected = centre - RayCaster::place_of(cameras_before[at.slice], size, casters[0].point_of(hit));
        moved += glm::length(expected) > 0.5 ? 1 : 0;
        wrong += glm::distance(glm::dvec2(studio.at(Output::motion, at)), expected) > 0.01 ? 1 : 0;
    });
    CHECK(moved > 100);
    CHECK(wrong <= moved / 100);
}

/// Trees, matrices, mirrors, uneven scales, instances, flat faces, both kinds of sides, and a mask.
SceneData yard() {
    SceneData data{.materials = {{.double_sided = true}, {.alpha_mode = AlphaMode::mask, .alpha_cutoff = 0.4F}}};
    add(data, primitive_of(make_torus(0.7F, 0.25F, 12)), {{0, 0.5F, 0}, turned(0.7F, {1, 0, 1}), {1, 1.6F, 0.8F}});
    add(data, primitive_of(make_sphere(0.5F, 10)), {{1.4F, 0, 0}, turned(1, {0, 1, 0}), {-1, 0.6F, 1}}).parent = 0;
    data.nodes.push_back(
        {.model = 1, .parent = 1, .matrix = Transform{{0, 1.5F, 0}, {1, 0, 0, 0}, {1, 1, -1}}.matrix()});
    Primitive flat = primitive_of(make_box({0.3F, 0.2F, 0.4F}));
    flat.normals.clear();
    add(data, flat, {.translation = {-1.5F, 0, 0}}).instances = {
        glm::mat4(1), Transform{{0, 0.8F, 0}, turned(0.5F, {0, 1, 1}), {-1, 1, 1}}.matrix()};
    add(data, square(), {{0, -0.6F, 0}, turned(-1.5F, {1, 0, 0}), {30, 30, 30}});
    add(data, square(0), {{0, 0.5F, -1.5F}, turned(0.3F, {0, 1, 0}), {-1, 1, 1}});
    Primitive fading = square(1);
    fading.colors = {{1, 1, 1, 0}, {1, 1, 1, 0.3F}, {1, 1, 1, 1}, {1, 1, 1, 0.7F}};
    add(data, fading, {.translation = {0.3F, 0.2F, 1.5F}, .scale = glm::vec3(0.6F)});
    return data;
}

std::vector<Camera> yard_cameras() {
    return {{look_at({1, 1.5F, 4.5F}, {0, 0.3F, 0})},
            {look_at({-2, 2, -4}, {0, 0.3F, 0}), Orthographic{1.8F}},
            {look_at({0.3F, -3, 2}, {0, 0.3F, 0}, {1, 1, 0}), Intrinsics{38, 45, 17.3F, 20.1F}},
            {look_at({0, 5, 0}, {0, 0, 0}), Perspective{1.1F}, 4.1F, 5.55F}};
}

EXECUTOR_TEST("views: depth, normals and ids are what rays find, for each kind of node and camera") {
    Studio studio(rig.context(), yard(), {.size = {45, 33}, .cameras = 4, .outputs = geometric()});
    studio.draw(yard_cameras());
    check_against_rays(studio, yard(), yard_cameras());
    for (int round = 0; round < 2; ++round) {
        double most = 0;
        studio.for_each_pixel(
            [&](TexelIndex at, auto) { most = std::max(most, glm::length(studio.at(Output::motion, at))); });
        CHECK(most == 0);
        studio.draw(yard_cameras());
    }
}

CPU_TEST("views: the tea set is what rays find") {
    SceneData data = read_gltf(source_path("../assets/tea_set/tea_set_01_1k.gltf"));
    data.materials[0].normal_map = {};
    const std::vector<Camera> cameras{{look_at({-0.1F, 0.35F, 0.45F}, {-0.2F, 0.03F, 0})}};
    Studio studio(rig.context(), data, {.size = {48, 32}, .outputs = geometric()});
    studio.draw(cameras);
    check_against_rays(studio, data, cameras);
}

EXECUTOR_TEST("views: leaving out the triangles between pixels changes no pixel") {
    for (const glm::vec3 place : {glm::vec3(0), glm::vec3(3e3F, -2e3F, 4e3F)}) {
        CAPTURE(place.x);
        SceneData detailed = yard();
        add(detailed, primitive_of(make_torus(1.2F, 0.3F, 90)), {{0, 0.4F, 0}, turned(0.4F, {1, 0, 0}), {-1, 1, 1}});
        SceneData data;
        data.append(detailed, {.translation = place});
        std::vector<Camera> cameras = yard_cameras();
        cameras.push_back({look_at({1.3F, 0.8F, 0.1F}, {0, 0.4F, 1}), Perspective{2}});  // Close over the torus.
        for (Camera& camera : cameras) camera.world_to_camera = glm::translate(camera.world_to_camera, -place);

        // Views with several samples of colour draw every triangle.
        ViewsDesc desc{.size = {61, 47}, .cameras = 5, .outputs = {Output::depth, Output::ids, Output::normal}};
        Studio sifted(rig.context(), data, desc);
        desc.samples = 4;
        Studio whole(rig.context(), data, desc);
        sifted.draw(cameras);
        whole.draw(cameras);
        int hits = 0;
        int changed = 0;
        whole.for_each_pixel([&](TexelIndex at, auto) {
            hits += whole.at(Output::ids, at).x != 0 ? 1 : 0;
            for (const Output output : desc.outputs) changed += sifted.at(output, at) != whole.at(output, at) ? 1 : 0;
        });
        CHECK(hits > 3000);
        CHECK(changed == 0);
    }
}

CPU_TEST("views: the size of a scene makes no difference") {
    for (const float size : {1e-4F, 1e5F}) {
        CAPTURE(size);
        SceneData data;
        data.append(yard(), {.scale = glm::vec3(size)});
        const std::vector<Camera> cameras{{look_at(size * glm::vec3(1, 1.5F, 4.5F), {0, 0, 0})},
                                          {look_at(size * glm::vec3(1, 2, 3), {0, 0, 0}), Orthographic{2 * size}}};
        Studio studio(rig.context(), data, {.size = {32, 24}, .cameras = 2, .outputs = geometric()});
        studio.draw(cameras);
        check_against_rays(studio, data, cameras);
    }
}

CPU_TEST("views: a vast backdrop hides nothing that is near, and a very far plane confuses nothing") {
    SceneData data;
    add(data, square());
    add(data, square(), {.translation = {0, 0, -0.01F}});
    Studio small(rig.context(), data, {.size = {2, 2}, .outputs = {Output::ids}});
    small.draw({{look_at({0, 0, 1}, {0, 0, 0}), Orthographic{1}, 0, 1e8F}});
    CHECK(small.at(Output::ids, {}).x == 1);

    add(data, square(), {.translation = {0, 0, -5}, .scale = glm::vec3(1e5F)});
    Studio vast(rig.context(), data, {.size = {2, 2}, .outputs = {Output::ids}});
    vast.draw({{look_at({0, 0, 0.1F}, {0, 0, 0})}});
    CHECK(vast.at(Output::ids, {}).x == 1);
}

EXECUTOR_TEST("views: a kernel moves and mirrors nodes through the pose buffer, on each transport") {
    for (const Transport transport : rig.transports()) {
        CAPTURE(to_string(transport));
        rig.options.transport = transport;
        Context own = Context::create(rig.options);
        Studio studio(own, yard(), {.size = {32, 24}, .cameras = 2, .outputs = geometric()});
        const std::vector<Camera> before{yard_cameras()[0], yard_cameras()[1]};
        studio.draw(before);

        SceneData moved = yard();
        moved.nodes[0].transform.scale.x *= -1;
        moved.nodes[0].transform.translation.y += 0.25F;
        moved.nodes[3].transform.translation.z += 0.5F;
        moved.nodes[6].transform.translation.x -= 0.5F;
        const Kernel kernel = own.load_module(poses_ptx).kernel();
        studio.scene.set_pose(3, moved.nodes[3].transform.matrix());
        const Buffer& poses = studio.scene.poses();
        own.compute({writes(poses)}, [&](ComputePass& pass) { pass.launch(kernel, {}, poses.pointer(), 0, 0.25F); });
        studio.scene.set_pose(6, moved.nodes[6].transform.matrix());

        std::vector<Camera> now = before;
        now[0].world_to_camera = look_at({1.2F, 1.4F, 4.3F}, {0, 0.3F, 0});
        studio.draw(now);
        check_against_rays(studio, moved, now);
        check_motion(studio, yard(), before, moved, now);
    }
}

/// A ball of two joints and two morph targets, held by a node whose own place must not count; and one that only morphs.
SceneData puppet() {
    Primitive ball = primitive_of(make_sphere(0.8F, 24));
    ball.targets.resize(2);
    for (const glm::vec3 position : ball.positions) {
        ball.targets[0].positions.emplace_back(position.x, 0, 0);
        ball.targets[0].normals.emplace_back(-position.x / 2, 0, 0);
        ball.targets[1].positions.emplace_back(0, 0.3F, position.y / 2);
        ball.targets[1].normals.emplace_back(0, 0.2F, 0);
        const float upper = std::clamp(position.y + 0.5F, 0.0F, 1.0F);
        ball.influences.insert(ball.influences.end(), {{1, upper}, {0, 1 - upper}});
    }
    SceneData data;
    add(data, ball, {.translation = {50, 0, 0}}).skin = 0;
    data.nodes[0].weights = {0.2F, 0};
    data.nodes.push_back({.model = 0, .transform = {.translation = {1.3F, 0, -1}}, .weights = {0, 0.5F}});
    data.nodes.push_back({.transform = {.translation = {-0.7F, 0, 0}}});
    data.nodes.push_back({.transform = {.translation = {0, 0.4F, 0}}, .parent = 2});
    data.skins = {{{2, 3}, {glm::mat4(1), glm::translate(glm::mat4(1), {0, -0.4F, 0})}}};
    const float half = std::sqrt(0.5F);
    data.animations = {
        {{{3, Track::Property::rotation, Track::Interpolation::linear, {0, 2}, {0, 0, 0, 1, 0, 0, half, half}}}},
        {{{0, Track::Property::weights, Track::Interpolation::linear, {0, 2}, {0, 0, 1, 2}}}},
        {{{3, Track::Property::rotation, Track::Interpolation::step, {9}, {0, half, 0, half}}}}};
    return data;
}

EXECUTOR_TEST("views: animations pose skins and morph targets, which kernels apply") {
    const std::vector<Camera> cameras{{look_at({0.5F, 1, 3.6F}, {0, 0, 0})}};
    Studio studio(rig.context(), puppet(), {.size = {48, 32}, .outputs = geometric()});
    studio.draw(cameras);
    check_against_rays(studio, puppet(), cameras);

    // The first two play together, and the third would move what the first does.
    SceneData posed = puppet();
    posed.nodes[3].transform.rotation = turned(glm::pi<float>() / 8, {0, 0, 1});
    posed.nodes[0].weights = {0.25F, 0.5F};
    CHECK((studio.scene.duration() == 2 && studio.scene.duration(2) == 9));
    studio.scene.set_time(0.5F);
    studio.draw(cameras);
    check_against_rays(studio, posed, cameras);
    check_motion(studio, puppet(), cameras, posed, cameras);

    posed = puppet();
    posed.nodes[3].transform.rotation = turned(glm::pi<float>() / 2, {0, 1, 0});
    posed.nodes[1].weights = {1, -0.5F};
    studio.scene.set_time(7, 2);
    studio.scene.set_weights(1, posed.nodes[1].weights);
    studio.draw(cameras);
    check_against_rays(studio, posed, cameras);

    studio.scene.stop();
    studio.scene.set_weights(1, puppet().nodes[1].weights);
    const Box bounds = studio.scene.bounds();
    CHECK(bounds.low.x == doctest::Approx(-0.7 - 0.8 * 1.2));
    CHECK(bounds.high.x == doctest::Approx(1.3 + 0.8));
}

CPU_TEST("views: a tree of any depth, a camera of the scene's own, and no scene at all") {
    SceneData data{.cameras = {{.vertical_fov = 0.5F, .near_plane = 0.2F}}};
    // Each node's parent comes after it.
    for (std::uint32_t node = 0; node < 100; ++node)
        data.nodes.push_back({.transform = {.translation = {0, 0, 0.03F}}, .parent = node + 1});
    data.nodes[0].camera = 0;
    data.nodes[0].transform.scale = {2, 3, 4};
    add(data, square(), {.translation = {4, 5, 6}, .rotation = turned(2, {1, 2, 3})});
    Studio studio(rig.context(), data, {.size = {3, 3}, .outputs = {Output::depth, Output::ids}});
    studio.draw(studio.scene.cameras());
    CHECK(studio.at(Output::depth, {0, 2}).x == doctest::Approx(3));
    CHECK(studio.at(Output::ids, {2, 0}).x == 101);

    Studio empty(rig.context(), {}, {.size = {3, 3}, .outputs = {Output::color, Output::normal, Output::motion}});
    const Environment grey = Environment::uniform(rig.context(), glm::vec3(0.5F));
    empty.draw({Camera()}, {.environment = &grey, .tone_map = false});
    CHECK(empty.at(Output::color, {1, 1}) == glm::dvec3(0.5));
    CHECK(empty.at(Output::normal, {1, 1}) == glm::dvec3(0));
}

CPU_TEST("views: outputs that nobody asked for cost nothing") {
    Studio studio(rig.context(), yard(), {.size = {8, 8}, .outputs = {Output::ids, Output::depth}});
    studio.draw({Camera()});
    int passes = 0;
    rig.context().observe([&](ComputePass&, std::string_view) { ++passes; });
    studio.scene.set_pose(0, yard().nodes[0].transform.matrix());
    studio.draw({yard_cameras()[0]});
    CHECK(passes == 0);
    CHECK(studio.views.images().size() == 2);
    studio.scene.set_pose(0, glm::mat4(1));
    studio.draw({yard_cameras()[0]});
    CHECK(passes > 0);
    rig.context().observe({});
}

CPU_TEST("views: what cannot be drawn is refused by name") {
    Studio studio(rig.context(), puppet(), {.size = {8, 8}, .outputs = {Output::depth}});
    const auto refused = [](const std::string& part, const std::function<void()>& action) {
        check_error(ErrorCode::invalid_argument, {part}, action);
    };
    const glm::mat4 fine = look_at({1, 2, 3}, {0, 0, 0});
    for (const auto& [part, camera] :
         std::vector<std::pair<std::string, Camera>>{{"transposed", {glm::transpose(fine)}},
                                                     {"scales", {glm::scale(fine, glm::vec3(2))}},
                                                     {"mirrors", {glm::scale(fine, {1, -1, 1})}},
                                                     {"not finite", {fine * NAN}},
                                                     {"radians", {fine, Perspective{45}}},
                                                     {"half_height", {fine, Orthographic{0}}},
                                                     {"fx", {fine, Intrinsics{-1, 1, 0, 0}}},
                                                     {"near plane", {fine, Perspective{}, 2, 1}}}) {
        refused(part, [&, given = camera] { studio.draw({given}); });
    }
    for (const auto& [part, desc] :
         std::vector<std::pair<std::string, ViewsDesc>>{{"an output", {.outputs = {}}},
                                                        {"a camera", {.cameras = 0}},
                                                        {"1, 4, 9", {.samples = 2}},
                                                        {"integers", {.color_format = VK_FORMAT_R32_UINT}}}) {
        refused(part, [&, given = desc] { static_cast<void>(Views::create(rig.context(), studio.scene, given)); });
    }
    refused("1 cameras, not 2", [&] { studio.draw({Camera(), Camera()}); });
    refused("without the output ids", [&] { static_cast<void>(studio.views.image(Output::ids)); });
    refused("apart", [] { look_at({1, 1, 1}, {1, 1, 1}); });
    refused("4 nodes", [&] { studio.scene.set_pose(4, fine); });
    refused("transposed", [&] { studio.scene.set_pose(0, glm::transpose(fine)); });
    // A camera and a node are held to the same last row: rounding passes, and a transposed 1.5 mm does not.
    glm::mat4 nearly(1);
    nearly[0].w = 1e-5F;
    studio.scene.set_pose(0, nearly);
    studio.draw({{nearly}});
    nearly[0].w = 1.5e-3F;
    refused("transposed", [&] { studio.scene.set_pose(0, nearly); });
    refused("transposed", [&] { studio.draw({{nearly}}); });
    refused("2 morph targets", [&] { studio.scene.set_weights(0, {}); });
    refused("3 animations", [&] { studio.scene.set_time(0, 3); });

    SceneData huge;
    add(huge, primitive_of(make_sphere(1, 256))).instances.assign(70000, glm::mat4(1));
    check_error(ErrorCode::unsupported, {"triangles"}, [&] { static_cast<void>(Scene::create(rig.context(), huge)); });
}

}  // namespace
}  // namespace texelink::test
