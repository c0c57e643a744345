#include <cmath>

#include "scene/gltf/reader.hpp"

namespace texelink::gltf {
namespace {

constexpr std::string_view lights_extension = "KHR_lights_punctual";

struct LensName {
    std::string_view key;
    bool orthographic;
};

constexpr auto lens_names = std::to_array<LensName>({{"perspective", false}, {"orthographic", true}});

struct LightName {
    std::string_view key;
    Light::Kind kind;
};

constexpr auto light_names = std::to_array<LightName>(
    {{"directional", Light::Kind::directional}, {"point", Light::Kind::point}, {"spot", Light::Kind::spot}});

Lens read_lens(Value value) {
    const Value type = value.required("type");
    Lens lens{.orthographic = type.one_of(lens_names, type.text()).orthographic};
    const Value numbers = value.required(type.text());
    if (lens.orthographic) {
        lens.half_height = std::abs(numbers.required("ymag").number());
    } else {
        lens.vertical_fov = numbers.required("yfov").number();
    }
    lens.near_plane = numbers["znear"].number();
    lens.far_plane = numbers["zfar"].number();
    return lens;
}

Light read_light(Value value) {
    const Value type = value.required("type");
    Light light{.kind = type.one_of(light_names, type.text()).kind,
                .color = value["color"].vector(glm::vec3(1)),
                .intensity = value["intensity"].number(1),
                .range = value["range"].number()};
    light.outer_cone = value["spot"]["outerConeAngle"].number(light.outer_cone);
    light.inner_cone = std::min(value["spot"]["innerConeAngle"].number(), light.outer_cone);
    return light;
}

/// From x, y, z and w. Zeros, which some exporters write for no rotation, become that.
glm::quat unit_rotation(const glm::dvec4& value) {
    return glm::quat(glm::normalize(glm::dquat(value.w, value.x, value.y, value.z)));
}

void read_place(Value value, Node& node) {
    node.transform = {.translation = value["translation"].vector(glm::vec3(0)),
                      .rotation = unit_rotation(value["rotation"].vector(glm::vec4(0, 0, 0, 1))),
                      .scale = value["scale"].vector(glm::vec3(1))};
    const std::vector<float> numbers = value["matrix"].numbers(16);
    if (numbers.empty()) return;
    glm::mat4 matrix(1);
    for (int i = 0; i < 16; ++i) matrix[i / 4][i % 4] = numbers[static_cast<std::size_t>(i)];
    // Some exporters write the default matrix beside the properties that they mean.
    if (matrix != glm::mat4(1)) node.matrix = matrix;
}

/// Each list is empty or has `count` entries.
std::vector<glm::mat4> instance_matrices(std::uint32_t count, const std::vector<glm::vec3>& translations,
                                         const std::vector<glm::vec4>& rotations,
                                         const std::vector<glm::vec3>& scales) {
    std::vector<glm::mat4> matrices(count);
    for (std::uint32_t i = 0; i < count; ++i) {
        Transform place;
        if (!translations.empty()) place.translation = translations[i];
        if (!rotations.empty()) place.rotation = unit_rotation(rotations[i]);
        if (!scales.empty()) place.scale = scales[i];
        matrices[i] = place.matrix();
    }
    return matrices;
}

template <class T>
std::vector<T> read_all(const Accessor* accessor) {
    return accessor != nullptr ? accessor->read<T>(accessor->all()) : std::vector<T>();
}

void read_instances(Document& document, Value attributes, Node& node) {
    const Accessor* translations = document.accessor(attributes["TRANSLATION"], {"VEC3"});
    const Accessor* rotations = document.accessor(attributes["ROTATION"], {"VEC4"});
    const Accessor* scales = document.accessor(attributes["SCALE"], {"VEC3"});
    std::optional<std::uint32_t> count;
    for (const Accessor* accessor : {translations, rotations, scales}) {
        if (accessor == nullptr) continue;
        if (count && count != accessor->count())
            attributes.reject("one has {} instances, and another {}", *count, accessor->count());
        count = accessor->count();
    }
    if (!count) return;
    if (count == 0) node.model.reset();
    const auto fill = [=, &node] {
        node.instances = instance_matrices(*count, read_all<glm::vec3>(translations), read_all<glm::vec4>(rotations),
                                           read_all<glm::vec3>(scales));
    };
    document.work.add({attributes, 1.0 * sizeof(glm::mat4) * *count, fill});
}

void read_contents(Reading& reading, Value value, Node& node) {
    Document& document = reading.document;
    node.model = document.index("meshes", value["mesh"]);
    node.camera = document.index("cameras", value["camera"]);
    if (const Value light = value.extension(lights_extension)["light"])
        node.light = light.index(reading.scene.lights.size(), "lights");
    if (!node.model) return;
    node.skin = document.index("skins", value["skin"]);
    read_instances(document, value.extension("EXT_mesh_gpu_instancing")["attributes"], node);
}

void read_children(Value value, std::uint32_t parent, std::vector<Node>& nodes) {
    for (const Value reference : value["children"].items()) {
        const std::uint32_t index = reference.index(nodes.size(), "nodes");
        std::optional<std::uint32_t>& place = nodes[index].parent;
        if (place && place != parent) reference.reject("node {} is already a child of node {}", index, *place);
        place = parent;
    }
}

/// Whether each node is in the default scene. Cycles end the walk, and are left to validate().
std::vector<bool> shown_nodes(const Document& document, const std::vector<Value>& nodes) {
    const Value scenes = document.root()["scenes"];
    std::vector<bool> shown(nodes.size(), scenes.size() == 0);
    if (scenes.size() == 0) return shown;
    const Value scene = scenes.at(document.index("scenes", document.root()["scene"]).value_or(0));
    for (std::vector<Value> waiting = scene["nodes"].items(); !waiting.empty();) {
        const std::uint32_t index = waiting.back().index(nodes.size(), "nodes");
        waiting.pop_back();
        if (shown[index]) continue;
        shown[index] = true;
        for (const Value child : nodes[index]["children"].items()) waiting.push_back(child);
    }
    return shown;
}

}  // namespace

void read_nodes(Reading& reading) {
    const Value root = reading.document.root();
    SceneData& scene = reading.scene;
    for (const Value camera : root["cameras"].items()) scene.cameras.push_back(read_lens(camera));
    for (const Value light : root.extension(lights_extension)["lights"].items())
        scene.lights.push_back(read_light(light));

    const std::vector<Value> nodes = root["nodes"].items();
    const std::vector<bool> shown = shown_nodes(reading.document, nodes);
    scene.nodes.resize(nodes.size());
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
        scene.nodes[i].name = nodes[i].name();
        read_place(nodes[i], scene.nodes[i]);
        read_children(nodes[i], i, scene.nodes);
        if (shown[i]) read_contents(reading, nodes[i], scene.nodes[i]);
    }
}

}  // namespace texelink::gltf
