#include "gallery/tea_table.hpp"

#include <glm/trigonometric.hpp>

#include "support/assets.hpp"
#include "texelink/io/image_file.hpp"
#include "texelink/scene/gltf.hpp"

namespace texelink::gallery {
namespace {

/// Where a piece stands on the table, and how many degrees it is turned.
struct Place {
    glm::vec3 position;
    float turn = 0;
};

/// In the order of the file's nodes.
constexpr std::array<Place, 10> places{{
    {{-0.27F, 0.001F, -0.17F}, 18},   // The square plate.
    {{0.16F, 0.005F, 0.16F}, -65},    // A cup,
    {{-0.19F, 0.001F, 0.12F}},        // the other's saucer,
    {{0.37F, 0.001F, -0.2F}},         // the round plate,
    {{0.2F, 0.001F, -0.08F}, 100},    // the sugar bowl,
    {{-0.01F, 0.001F, -0.03F}, -62},  // the pot,
    {{-0.19F, 0.005F, 0.12F}, 110},   // the other cup,
    {{0.16F, 0.001F, 0.16F}},         // the first one's saucer,
    {{0.2F, 0.0013F, -0.08F}, 100},   // and the two lids.
    {{-0.01F, 0.0025F, -0.03F}, -62},
}};

/// A directional light that comes from `from`.
void add_light(SceneData& data, glm::vec3 from, glm::vec3 color, float lux) {
    data.nodes.push_back(
        {.transform = {.rotation = glm::quatLookAtRH(-glm::normalize(from), {0, 1, 0})}, .light = data.lights.size()});
    data.lights.push_back({.kind = Light::Kind::directional, .color = color, .intensity = lux});
}

SceneData lay_table() {
    SceneData tea = read_gltf(asset_path("tea_set/tea_set_01_1k.gltf"));
    for (std::size_t node = 0; node < places.size(); ++node) {
        tea.nodes.at(node).transform = {places[node].position,
                                        glm::angleAxis(glm::radians(places[node].turn), glm::vec3(0, 1, 0))};
    }
    SceneData data = read_gltf(asset_path("wooden_table/wooden_table_02_1k.gltf"));
    // A darker stain sets the china off.
    data.materials.at(0).base_color = {0.4F, 0.46F, 0.55F, 1};
    data.append(std::move(tea), {.translation = table_top});
    add_light(data, {-0.9F, 0.5F, 0.1F}, {1, 0.84F, 0.64F}, 3.6F);
    // The environment casts no shadow, so part of the sky's light comes from a lamp that does.
    add_light(data, {0.12F, 1, 0.1F}, {0.8F, 0.9F, 1}, 0.7F);
    return data;
}

}  // namespace

stage::SceneStep& tea_table(stage::Stage& stage) {
    return stage.keep("tea table",
                      [&] { return stage::SceneStep(stage.context(), lay_table(), {.shadow_size = 1024}); });
}

const Environment& environment(stage::Stage& stage, const std::string& name) {
    return stage.keep(name,
                      [&] { return Environment::create(stage.context(), read_image(asset_path(name + ".exr"))); });
}

}  // namespace texelink::gallery
