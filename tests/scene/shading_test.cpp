// Colour, against the formulas of glTF's specification and of its extension for lights.

#include <numbers>

#include "scene/building.hpp"
#include "scene/ray_caster.hpp"

namespace texelink::test {
namespace {

using glm::dvec3;
using std::numbers::pi;

/// Appendix B, as it is written there.
dvec3 brdf(const Material& material, dvec3 n, dvec3 v, dvec3 l) {
    const dvec3 h = glm::normalize(l + v);
    const double a2 = std::pow(material.roughness, 4);
    const double d = a2 / (pi * std::pow(std::pow(glm::dot(n, h), 2) * (a2 - 1) + 1, 2));
    const auto g = [&](dvec3 way) {
        const double cosine = std::abs(glm::dot(n, way));
        return 2 * cosine / (cosine + std::sqrt(a2 + (1 - a2) * cosine * cosine));
    };
    const double specular = g(l) * g(v) * d / (4 * std::abs(glm::dot(n, l) * glm::dot(n, v)));
    const double schlick = std::pow(1 - std::abs(glm::dot(v, h)), 5);
    const dvec3 base = glm::vec3(material.base_color);
    const dvec3 dielectric = glm::mix(base / pi, dvec3(specular), 0.04 + 0.96 * schlick);
    return glm::mix(dielectric, specular * (base + (1.0 - base) * schlick), static_cast<double>(material.metallic));
}

constexpr glm::vec3 lamp_position{1.5F, 3, 2.5F};

/// From lamp_position towards the origin.
void add_light(SceneData& data, const Light& light) {
    data.nodes.push_back({.transform = {lamp_position, glm::quatLookAtRH(-glm::normalize(lamp_position), {0, 1, 0})},
                          .light = data.lights.size()});
    data.lights.push_back(light);
}

dvec3 lit_by(const Light& light, const Material& material, const RayHit& hit) {
    const dvec3 axis = glm::normalize(dvec3(lamp_position));
    dvec3 l = axis;
    double arriving = light.intensity;
    if (light.kind != Light::Kind::directional) {
        const double distance = glm::distance(dvec3(lamp_position), hit.point);
        l = (dvec3(lamp_position) - hit.point) / distance;
        arriving /= distance * distance;
        if (light.range > 0) arriving *= std::clamp(1 - std::pow(distance / light.range, 4), 0.0, 1.0);
    }
    if (light.kind == Light::Kind::spot) {
        const double outer = std::cos(light.outer_cone);
        arriving *=
            std::pow(std::clamp((glm::dot(l, axis) - outer) / (std::cos(light.inner_cone) - outer), 0.0, 1.0), 2);
    }
    return arriving * std::max(glm::dot(hit.normal, l), 0.0) * dvec3(light.color) *
           brdf(material, hit.normal, hit.to_eye, l);
}

const std::array<Light, 4> lights{{{.kind = Light::Kind::directional, .color = {1, 0.8F, 0.5F}, .intensity = 2},
                                   {.kind = Light::Kind::point, .intensity = 30, .range = 7},
                                   {.kind = Light::Kind::spot, .intensity = 40, .inner_cone = 0.1F, .outer_cone = 0.5F},
                                   {.kind = Light::Kind::spot, .intensity = 10, .inner_cone = 1, .outer_cone = 1.5F}}};

/// A ball of each material, in a row.
SceneData balls(const std::vector<Material>& materials) {
    SceneData data{.materials = materials};
    for (std::uint32_t k = 0; k < materials.size(); ++k) {
        const float x = static_cast<float>(k) - static_cast<float>(materials.size() - 1) / 2;
        add(data, primitive_of(make_sphere(0.48F, 16), k), {.translation = {x, 0, 0}});
    }
    return data;
}

Shading in(const Environment& environment) { return {.environment = &environment, .tone_map = false}; }

EXECUTOR_TEST("shading: balls under each kind of light follow the specification") {
    SceneData data = balls({{{0.8F, 0.3F, 0.1F, 1}, 0, 0.9F},
                            {{0.1F, 0.5F, 0.9F, 1}, 0, 0.3F, {0.1F, 0.2F, 0.3F}},
                            {{1, 0.77F, 0.34F, 1}, 1, 0.4F},
                            {{0.5F, 0.9F, 0.5F, 1}, 0.5F, 0.6F}});
    for (const Light& light : lights) add_light(data, light);
    const Camera camera{look_at({0, 0.6F, 4}, {0, 0, 0}), Perspective{0.3F}};
    const Environment dark = Environment::uniform(rig.context(), glm::vec3(0));
    Studio studio(rig.context(), data, {.size = {80, 24}}, {.shadow_size = 0});
    studio.draw({camera}, in(dark));

    const RayCaster caster(data);
    int lit = 0;
    int wrong = 0;
    studio.for_each_pixel([&](TexelIndex at, glm::dvec2 centre) {
        const RayHit hit = caster.look(camera, {80, 24}, centre);
        dvec3 expected(0);
        if (hit.id != 0) {
            expected = data.materials[hit.id - 1].emissive;
            for (const Light& light : lights) expected += lit_by(light, data.materials[hit.id - 1], hit);
        }
        lit += glm::length(expected) > 0.1 ? 1 : 0;
        wrong += glm::distance(studio.at(Output::color, at), expected) > 1e-3 * glm::length(expected) + 1e-5 ? 1 : 0;
    });
    CHECK(lit > 700);
    CHECK(wrong <= 3);
}

EXECUTOR_TEST("shading: white balls vanish in a white furnace") {
    std::vector<Material> materials;
    for (const float metallic : {0.0F, 0.5F, 1.0F}) {
        for (const float roughness : {0.0F, 0.45F, 1.0F})
            materials.push_back({.metallic = metallic, .roughness = roughness});
    }
    const Environment furnace = Environment::uniform(rig.context(), glm::vec3(2));
    Studio studio(rig.context(), balls(materials),
                  {.size = {108, 12}, .outputs = {Output::color, Output::ids}, .samples = 4});
    studio.draw({{look_at({0, 0, 9}, {0, 0, 0}), Orthographic{0.5F}}}, in(furnace));
    double worst = 0;
    studio.for_each_pixel(
        [&](TexelIndex at, auto) { worst = std::max(worst, glm::distance(studio.at(Output::color, at), dvec3(2))); });
    CHECK(worst < 2e-3);
    CHECK(studio.at(Output::ids, {102, 6}).x == 9);
}

/// The integral of `light` times the BRDF, by the midpoint rule.
dvec3 gathered(const Material& material, const RayHit& hit, const std::function<dvec3(dvec3)>& light) {
    constexpr int rows = 60;
    dvec3 sum(0);
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < 2 * rows; ++column) {
            const double y = 1 - (2 * row + 1.0) / rows;
            const double angle = pi * (column + 0.5) / rows;
            const dvec3 l(std::sqrt(1 - y * y) * std::sin(angle), y, std::sqrt(1 - y * y) * std::cos(angle));
            if (glm::dot(l, hit.normal) > 0)
                sum += glm::dot(l, hit.normal) * light(l) * brdf(material, hit.normal, hit.to_eye, l);
        }
    }
    return sum * 2.0 * pi / static_cast<double>(rows * rows);
}

CPU_TEST("shading: an environment lights balls as the integral over it does") {
    const auto sky = [](dvec3 way) { return 1.0 + 0.8 * way; };
    HostImage panorama({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = {128, 64}});
    for (std::uint32_t k = 0; k < 128 * 64; ++k) {
        const std::uint32_t row = k / 128;
        const double down = pi * (row + 0.5) / 64;
        const double around = pi * (k % 128 + 0.5) / 64 - pi;
        const dvec3 light = sky({std::sin(down) * std::sin(around), std::cos(down), std::sin(down) * std::cos(around)});
        panorama.set({k % 128, row}, {light.x, light.y, light.z, 1});
    }
    const Environment environment = Environment::create(rig.context(), panorama);
    // These reflect too little, or too smoothly, for the light that meets several facets to count.
    const SceneData data = balls({{{0, 0, 0, 1}, 0, 0.5F},
                                  {{0.1F, 0.1F, 0.1F, 1}, 1, 0.6F},
                                  {{0.9F, 0.6F, 0.3F, 1}, 1, 0.35F},
                                  {{0.7F, 0.7F, 0.7F, 1}, 0, 0.8F}});
    const Camera camera{look_at({0, 0, 9}, {0, 0, 0}), Orthographic{0.5F}};
    Studio studio(rig.context(), data, {.size = {36, 9}});
    Shading turned_round = in(environment);
    turned_round.environment_turn = glm::pi<float>() / 2;
    turned_round.environment_gain = 2;
    studio.draw({camera}, turned_round);

    // A quarter turn takes +z to +x.
    const auto light = [&](dvec3 way) { return 2.0 * sky({-way.z, way.y, way.x}); };
    CHECK(glm::distance(studio.at(Output::color, {0, 0}), light({0, 0, -1})) < 0.01);
    const RayCaster caster(data);
    for (std::uint32_t ball = 0; ball < 4; ++ball) {
        for (const auto& [x, y] : {std::pair(4U, 4U), {2U, 3U}, {5U, 6U}}) {
            const RayHit hit = caster.look(camera, {36, 9}, {9 * ball + x + 0.5, y + 0.5});
            const dvec3 expected = gathered(data.materials[ball], hit, light);
            CHECK_MESSAGE(
                glm::distance(studio.at(Output::color, {9 * ball + x, y}), expected) < 0.08 * glm::length(expected),
                "ball ", ball, " at ", x, ", ", y);
        }
    }
}

EXECUTOR_TEST("shading: shadows fall where rays to the light are blocked") {
    const Environment dark = Environment::uniform(rig.context(), glm::vec3(0));
    const Camera camera{look_at({-0.5F, 6, -0.5F}, {-0.5F, 0, -0.5F}), Orthographic{2}};
    for (const Light& light : lights) {
        SceneData data{.materials = {{.metallic = 0}}};
        add(data, square(0), {.rotation = turned(-glm::pi<float>() / 2, {1, 0, 0}), .scale = glm::vec3(2.6F)});
        add(data, primitive_of(make_box({0.4F, 0.1F, 0.3F}), 0), {{0.2F, 1, 0.4F}, turned(0.6F, {1, 2, 0})});
        add_light(data, light);
        Studio studio(rig.context(), data, {.size = {32, 32}}, {.shadow_size = 512});
        studio.draw({camera}, in(dark));

        const RayCaster caster(data);
        int shadowed = 0;
        int wrong = 0;
        studio.for_each_pixel([&](TexelIndex at, glm::dvec2 centre) {
            const RayHit hit = caster.look(camera, {32, 32}, centre);
            if (hit.id != 1) return;
            // The edge of a shadow is soft, so only the pixels well on one side of it are judged.
            int blocked = 0;
            for (int k = 0; k < 8; ++k) {
                const dvec3 from = hit.point + 0.17 * dvec3(std::cos(k * pi / 4), 0, std::sin(k * pi / 4));
                const bool parallel = light.kind == Light::Kind::directional;
                blocked += caster.blocked(from, dvec3(lamp_position) + (parallel ? from : dvec3(0))) ? 1 : 0;
            }
            if (blocked % 8 != 0) return;
            shadowed += blocked / 8;
            const dvec3 expected = blocked > 0 ? dvec3(0) : lit_by(light, data.materials[0], hit);
            wrong += glm::distance(studio.at(Output::color, at), expected) > 2e-3 ? 1 : 0;
        });
        CHECK(shadowed >= 8);
        CHECK(wrong == 0);
    }
}

HostImage texels(Extent size, const std::vector<std::uint8_t>& codes) {
    return {{.extent = size}, std::as_bytes(std::span(codes))};
}

double decoded(double code) { return std::pow((code / 255 + 0.055) / 1.055, 2.4); }

CPU_TEST("shading: an environment of codes is sRGB, whatever its channels and bits") {
    Studio studio(rig.context(), {}, {.size = {1, 1}});
    for (const VkFormat format : {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16B16A16_UNORM}) {
        HostImage panorama({.format = format, .extent = {2, 1}});
        for (const std::uint32_t x : {0U, 1U}) panorama.set({x, 0}, {0.4, 0.4, 0.4, 1});
        const Environment grey = Environment::create(rig.context(), panorama);
        studio.draw({Camera()}, in(grey));
        CHECK(glm::distance(studio.at(Output::color, {}), dvec3(decoded(102))) < 1e-5);
    }
}

EXECUTOR_TEST("shading: textures, their coordinates, vertex colours and masks") {
    const HostImage corners = texels({2, 2}, {200, 50, 50, 255, 50, 200, 50, 255, 50, 50, 200, 255, 99, 99, 99, 100});
    const MaterialMap plain{.image = 0, .sampler = point_clamp};
    // Its u is the second set's v, and its v is 1 less that set's u.
    const MaterialMap turned_map{0, point_clamp, 1, {{0, -1}, {1, 0}, {0, 1}}};
    SceneData data{.materials = {{.base_color = {1, 0.5F, 1, 1}, .unlit = true, .base_color_map = plain},
                                 {.alpha_mode = AlphaMode::mask, .unlit = true, .base_color_map = turned_map},
                                 {.base_color = {0, 0, 0, 1}, .emissive = {2, 2, 2}, .emissive_map = plain},
                                 {.metallic = 0, .occlusion_strength = 0.5F, .occlusion_map = plain}},
                   .images = {corners}};
    std::vector<Camera> cameras;
    for (std::uint32_t k = 0; k < 4; ++k) {
        Primitive face = square(k);
        if (k == 0) face.colors.assign(4, {0.5F, 1, 1, 1});
        if (k == 1) face.uvs = {{{}, face.uvs[0]}};
        const glm::vec3 place(3 * k, 0, 0);
        add(data, face, {.translation = place});
        cameras.push_back({look_at(place + glm::vec3(0, 0, 5), place), Orthographic{1}});
    }
    const Environment white = Environment::uniform(rig.context(), glm::vec3(1));
    Studio studio(rig.context(), data, {.size = {4, 4}, .cameras = 4, .outputs = {Output::color, Output::ids}});
    studio.draw(cameras, in(white));

    const double high = decoded(200);
    const double low = decoded(50);
    for (const auto& [at, expected] :
         std::vector<std::pair<TexelIndex, dvec3>>{{{0, 0, 0}, {high / 2, low / 2, low}},
                                                   {{3, 0, 0}, {low / 2, high / 2, low}},
                                                   {{3, 0, 1}, {high, low, low}},
                                                   {{0, 0, 1}, {low, low, high}},
                                                   {{0, 3, 1}, {1, 1, 1}},
                                                   {{0, 3, 2}, {2 * low, 2 * low, 2 * high}},
                                                   {{3, 0, 3}, dvec3(0.5 + 0.5 * 50 / 255)}}) {
        CHECK_MESSAGE(glm::distance(studio.at(Output::color, at), expected) < 4e-3, at.x, " ", at.y, " ", at.slice);
    }
    CHECK(studio.at(Output::ids, {0, 3, 1}).x == 0);
    CHECK(studio.at(Output::ids, {3, 3, 1}).x == 2);
}

CPU_TEST("shading: a far texture gives its mean in linear light, and one seen from the side stays sharp across") {
    HostImage stripes({.extent = {64, 64}});
    for (std::uint32_t k = 0; k < 64 * 64; ++k)
        stripes.set({k % 64, k / 64}, {k % 2 * 1.0, (k % 64 >> 2 & 1) * 1.0, 0, 1});
    SceneData data{.materials = {{.unlit = true, .base_color_map = {.image = 0}}}, .images = {stripes}};
    add(data, square(0), {.scale = {1, 0.25F, 1}});
    for (const std::uint32_t anisotropy : {1U, 4U}) {
        Studio studio(rig.context(), data, {.size = {16, 16}, .anisotropy = anisotropy});
        studio.draw({head_on()}, {.tone_map = false});
        CHECK(glm::distance(studio.at(Output::color, {5, 7}), dvec3(0.5, anisotropy == 4 ? 1 : 0.5, 0)) < 0.01);
    }
}

CPU_TEST("shading: a normal map leans right and up, with tangents or none, mirrored or not, from both sides") {
    const dvec3 stored = dvec3(200, 160, 220) / 127.5 - 1.0;
    const dvec3 leaning = glm::normalize(stored * dvec3(0.7, 0.7, 1));
    for (const bool tangents : {false, true}) {
        SceneData data{.materials = {{.normal_scale = 0.7F, .double_sided = true, .normal_map = {.image = 0}}},
                       .images = {texels({1, 1}, {200, 160, 220, 255})}};
        Primitive face = square(0);
        face.normals.assign(4, {0, 0, 1});
        if (tangents) face.tangents.assign(4, {1, 0, 0, 1});
        add(data, face, {.translation = {-1, 0, 0}});
        add(data, face, {.translation = {1, 0, 0}, .scale = {-1, 1, 1}});
        Studio studio(rig.context(), data, {.size = {2, 1}, .cameras = 2, .outputs = {Output::normal}});
        studio.draw({head_on(), {look_at({0, 0, -5}, {0, 0, 0}), Orthographic{1}}});
        CHECK(glm::distance(studio.at(Output::normal, {0, 0, 0}), leaning) < 1e-3);
        CHECK(glm::distance(studio.at(Output::normal, {1, 0, 0}), leaning * dvec3(-1, 1, 1)) < 1e-3);
        CHECK(glm::distance(studio.at(Output::normal, {1, 0, 1}), -leaning) < 1e-3);
    }
}

EXECUTOR_TEST("shading: blended surfaces lie over each other in the order of their depth") {
    const auto glass = [](glm::vec4 color) {
        return Material{.base_color = color, .alpha_mode = AlphaMode::blend, .unlit = true};
    };
    SceneData data{.materials = {glass({0, 1, 0, 0.5F}),
                                 glass({1, 0, 0, 0.25F}),
                                 {.base_color = {0, 0, 1, 0.1F}, .unlit = true},
                                 glass({1, 1, 1, 0.5F}),
                                 glass({1, 1, 1, 0})}};
    for (const auto& [material, z] : {std::pair(0U, 1.0F), {1U, 2.0F}, {3U, -1.0F}, {4U, 3.0F}})
        add(data, square(material), {.translation = {0, 0, z}});
    add(data, square(2), {.translation = {-1, 0, 0}});
    const Environment dark = Environment::uniform(rig.context(), glm::vec3(0));
    Studio studio(rig.context(), data, {.size = {2, 2}, .outputs = {Output::color, Output::ids}});
    studio.draw({head_on()}, in(dark));
    CHECK(glm::distance(studio.at(Output::color, {0, 0}), dvec3(0.25, 0.375, 0.375)) < 1e-6);
    CHECK(glm::distance(studio.at(Output::color, {1, 0}), dvec3(0.25, 0.375, 0) + 0.1875) < 1e-6);
    CHECK(studio.at(Output::ids, {1, 0}).x == 2);
}

CPU_TEST("shading: samples smooth the colour alone, and the tone curve is Khronos's") {
    SceneData data{.materials = {{.base_color = {1, 0.5F, 0.25F, 1}, .unlit = true}}};
    add(data, square(0), {.translation = {-1.3F, 0, 0}});
    const Environment dark = Environment::uniform(rig.context(), glm::vec3(0));
    Studio studio(rig.context(), data, {.size = {1, 1}, .outputs = {Output::color, Output::depth}, .samples = 9});
    studio.draw({head_on()}, {.environment = &dark, .exposure = -1});
    CHECK(glm::distance(studio.at(Output::color, {}), dvec3(0.46, 0.21, 0.085) / 3.0) < 1e-6);
    CHECK(studio.at(Output::depth, {}).x == 0);

    // The peak, 1.96, becomes 1 - 0.24^2 / 1.44 = 0.96, and 1 / 1.15 of the colour is kept.
    studio.draw({head_on()}, {.environment = &dark, .exposure = 1});
    const dvec3 expected = glm::mix(dvec3(0.96), dvec3(1.96, 0.96, 0.46) * 0.96 / 1.96, 1 / 1.15);
    CHECK(glm::distance(studio.at(Output::color, {}), expected / 3.0) < 1e-6);
}

}  // namespace
}  // namespace texelink::test
