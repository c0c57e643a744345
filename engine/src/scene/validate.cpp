#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "scene/affine.hpp"
#include "scene/maps.hpp"
#include "texelink/scene/scene_data.hpp"

namespace texelink {
namespace {

template <class... Args>
void require(bool holds, fmt::format_string<Args...> text, Args&&... args) {
    if (!holds) fail(ErrorCode::invalid_argument, text, std::forward<Args>(args)...);
}

/// Checks each item of a list, and puts its place before the message of an error.
template <class T, class Check>
void check_each(std::string_view name, const std::vector<T>& list, Check check) {
    for (std::size_t i = 0; i < list.size(); ++i) {
        try {
            check(list[i]);
        } catch (const Error& error) {
            fail(ErrorCode::invalid_argument, "{}[{}]: {}", name, i, error.what());
        }
    }
}

template <class T>
void require_index(std::string_view what, std::optional<std::uint32_t> index, const std::vector<T>& list) {
    if (index) require(*index < list.size(), "{} is {}, but there are {}", what, *index, list.size());
}

bool is_finite(float value) { return std::isfinite(value); }

/// A vector, a quaternion or a matrix.
template <class T>
bool is_finite(const T& value) {
    for (int i = 0; i < T::length(); ++i) {
        if (!is_finite(value[i])) return false;
    }
    return true;
}

template <class... T>
void require_finite(std::string_view what, const T&... values) {
    require((is_finite(values) && ...), "a number in {} is not finite", what);
}

/// A list that is empty, or has `count` finite entries.
template <class T>
void require_list(std::string_view what, const std::vector<T>& list, std::size_t count) {
    require(list.empty() || list.size() == count, "{} has {} entries in place of {}", what, list.size(), count);
    const auto bad = std::ranges::find_if_not(list, [](const T& value) { return is_finite(value); });
    require(bad == list.end(), "{}[{}] is not finite", what, bad - list.begin());
}

void check_placement(const glm::mat4& matrix) {
    require_finite("the matrix", matrix);
    require(scene::is_affine(matrix), "the matrix's last row is not 0, 0, 0, 1; a matrix is given column by column");
}

void check_image(const HostImage& image) {
    const ImageDesc& desc = image.desc();
    const bool whole = desc.levels == 1 || desc.levels == full_mip_count(desc.extent);
    if (desc.shape != Shape::d2 || !whole || format_info(desc.format).is_integer())
        fail(ErrorCode::invalid_argument, "{} must be 2D, not of integers, with one level or all", to_string(desc));
}

void check_map(const SceneData& scene, const MaterialMap& map) {
    require_index("the image", map.image, scene.images);
    require(map.uv_set < 2, "uv_set is {}, but must be 0 or 1", map.uv_set);
    require_finite("uv_transform", map.uv_transform);
    require(map.sampler.normalized && !map.sampler.read_element, "the sampler must be normalized, and read floats");
    validate(map.sampler, Geometry::d2);
}

void check_material(const SceneData& scene, const Material& material) {
    require_finite("its factors", material.base_color, material.metallic, material.roughness, material.emissive,
                   material.normal_scale, material.occlusion_strength, material.alpha_cutoff);
    for (const MapSlot& slot : map_slots) {
        try {
            check_map(scene, material.*slot.map);
        } catch (const Error& error) {
            fail(ErrorCode::invalid_argument, "{}: {}", slot.name, error.what());
        }
    }
}

void check_influences(const std::vector<Influence>& influences, std::size_t vertices) {
    require(influences.size() % vertices == 0, "{} influences cannot be shared evenly by {} vertices",
            influences.size(), vertices);
    const std::size_t each = influences.size() / vertices;
    for (std::size_t first = 0; first < influences.size(); first += each) {
        double sum = 0;
        for (const Influence& influence : std::span(influences).subspan(first, each)) sum += influence.weight;
        require(std::abs(sum - 1) < 0.01, "the weights of vertex {} add up to {}, not to 1", first / each, sum);
    }
}

void check_primitive(const SceneData& scene, const Primitive& primitive, std::size_t targets) {
    const std::size_t count = primitive.positions.size();
    require(!primitive.indices.empty() && primitive.indices.size() % 3 == 0,
            "there are {} indices, but it takes three for each of at least one triangle", primitive.indices.size());
    const std::uint32_t highest = std::ranges::max(primitive.indices);
    require(highest < count, "an index is {}, but there are {} positions", highest, count);
    require_list("positions", primitive.positions, count);
    require_list("normals", primitive.normals, count);
    require_list("tangents", primitive.tangents, count);
    require_list("uvs[0]", primitive.uvs[0], count);
    require_list("uvs[1]", primitive.uvs[1], count);
    require_list("colors", primitive.colors, count);
    require_index("the material", primitive.material, scene.materials);
    check_influences(primitive.influences, count);
    require(primitive.targets.empty() || primitive.targets.size() == targets,
            "it has {} morph targets, and another primitive {}", primitive.targets.size(), targets);
    check_each("targets", primitive.targets, [&](const MorphTarget& target) {
        require_list("positions", target.positions, count);
        require_list("normals", target.normals, count);
        require_list("tangents", target.tangents, count);
    });
}

/// What a model asks of the nodes that draw it.
struct Needs {
    std::size_t targets = 0;
    std::size_t joints = 0;
};

Needs check_model(const SceneData& scene, const Model& model) {
    Needs needs{.targets = model.target_count()};
    check_each("primitives", model.primitives, [&](const Primitive& primitive) {
        check_primitive(scene, primitive, needs.targets);
        for (const Influence& influence : primitive.influences)
            needs.joints = std::max(needs.joints, std::size_t{influence.joint} + 1);
    });
    return needs;
}

void check_skin(const SceneData& scene, const Skin& skin) {
    require(!skin.joints.empty(), "it has no joints");
    for (const std::uint32_t joint : skin.joints) require_index("a joint's node", joint, scene.nodes);
    require(!skin.inverse_binds.empty(), "it has no inverse_binds");
    require_list("inverse_binds", skin.inverse_binds, skin.joints.size());
}

void check_lens(const Lens& lens) {
    require_finite("it", lens.vertical_fov, lens.half_height, lens.near_plane, lens.far_plane);
    if (lens.orthographic) {
        require(lens.half_height > 0, "the half height is {}, but must be above 0", lens.half_height);
    } else {
        require(lens.vertical_fov > 0 && lens.vertical_fov < std::numbers::pi_v<float>,
                "the field of view is {}, but must lie between 0 and pi, in radians", lens.vertical_fov);
    }
    require(lens.near_plane >= 0 && (lens.far_plane == 0 || lens.far_plane > lens.near_plane),
            "the planes are at {} and {}, but the near one must be at 0 or more, and the far one beyond it",
            lens.near_plane, lens.far_plane);
}

void check_light(const Light& light) {
    require_finite("it", light.color, light.intensity, light.range, light.inner_cone, light.outer_cone);
    require(std::min({light.color.r, light.color.g, light.color.b, light.intensity, light.range}) >= 0,
            "its colour, intensity and range cannot be negative");
    if (light.kind != Light::Kind::spot) return;
    require(light.inner_cone >= 0 && light.inner_cone <= light.outer_cone && light.outer_cone < 1.571F,
            "the cones are {} and {}, but must rise from 0 to at most pi/2, in radians", light.inner_cone,
            light.outer_cone);
}

Needs needs_of(const Node& node, const std::vector<Needs>& models) {
    return node.model ? models[*node.model] : Needs{};
}

void check_node(const SceneData& scene, const Node& node, const std::vector<Needs>& models) {
    require_index("the parent", node.parent, scene.nodes);
    require_index("the model", node.model, scene.models);
    require_index("the skin", node.skin, scene.skins);
    require_index("the camera", node.camera, scene.cameras);
    require_index("the light", node.light, scene.lights);
    require_finite("the transform", node.transform.translation, node.transform.rotation, node.transform.scale);
    if (node.matrix) check_placement(*node.matrix);
    check_each("instances", node.instances, check_placement);
    const Needs needs = needs_of(node, models);
    require_list("weights", node.weights, needs.targets);
    if (!node.skin) return;
    const std::size_t joints = scene.skins[*node.skin].joints.size();
    require(needs.joints <= joints, "its vertices use joint {}, but its skin has {}", needs.joints - 1, joints);
}

/// Each node is climbed through once.
void check_trees(const std::vector<Node>& nodes) {
    constexpr std::uint32_t unknown = 0;
    constexpr std::uint32_t climbing = ~0U;
    std::vector<std::uint32_t> depths(nodes.size(), unknown);
    std::vector<std::uint32_t> path;
    for (std::uint32_t start = 0; start < nodes.size(); ++start) {
        std::optional<std::uint32_t> at = start;
        for (; at && depths[*at] == unknown; at = nodes[*at].parent) {
            depths[*at] = climbing;
            path.push_back(*at);
        }
        std::uint32_t depth = at ? depths[*at] : 0;
        require(depth != climbing, "nodes[{}]: it is its own ancestor, in a cycle", at.value_or(0));
        for (; !path.empty(); path.pop_back()) depths[path.back()] = ++depth;
        require(depth <= max_node_depth, "nodes[{}]: it lies {} deep in its tree, and the limit is {}", start, depth,
                max_node_depth);
    }
}

void check_track(const SceneData& scene, const Track& track, const std::vector<Needs>& models) {
    require_index("the node", track.node, scene.nodes);
    const Node& node = scene.nodes[track.node];
    std::size_t width = track.property == Track::Property::rotation ? 4 : 3;
    if (track.property == Track::Property::weights) {
        width = needs_of(node, models).targets;
        require(width > 0, "it sets the weights of node {}, which has no morph targets", track.node);
    } else {
        require(!node.matrix, "it moves node {}, which has a matrix in place of a transform", track.node);
    }
    require(!track.times.empty() && !track.values.empty(), "it has no times, or no values");
    require_list("times", track.times, track.times.size());
    require(std::ranges::is_sorted(track.times), "its times do not rise");
    const std::size_t parts = track.interpolation == Track::Interpolation::cubic ? 3 : 1;
    require_list("values", track.values, track.times.size() * parts * width);
}

}  // namespace

void validate(const SceneData& scene) {
    std::vector<Needs> models;
    check_each("images", scene.images, check_image);
    check_each("materials", scene.materials, [&](const Material& material) { check_material(scene, material); });
    check_each("models", scene.models, [&](const Model& model) { models.push_back(check_model(scene, model)); });
    check_each("skins", scene.skins, [&](const Skin& skin) { check_skin(scene, skin); });
    check_each("cameras", scene.cameras, check_lens);
    check_each("lights", scene.lights, check_light);
    check_each("nodes", scene.nodes, [&](const Node& node) { check_node(scene, node, models); });
    check_trees(scene.nodes);
    check_each("animations", scene.animations, [&](const Animation& animation) {
        check_each("tracks", animation.tracks, [&](const Track& track) { check_track(scene, track, models); });
    });
}

}  // namespace texelink
