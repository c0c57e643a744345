// Skins, and the animations that move nodes.

#include <cmath>

#include "scene/gltf/reader.hpp"

namespace texelink::gltf {
namespace {

struct PropertyName {
    std::string_view key;
    Track::Property property;
    std::string_view type;
};

constexpr auto property_names = std::to_array<PropertyName>({
    {"translation", Track::Property::translation, "VEC3"},
    {"rotation", Track::Property::rotation, "VEC4"},
    {"scale", Track::Property::scale, "VEC3"},
    {"weights", Track::Property::weights, "SCALAR"},
});

struct InterpolationName {
    std::string_view key;
    Track::Interpolation interpolation;
    std::size_t parts = 1;  ///< Of a key.
};

constexpr auto interpolation_names = std::to_array<InterpolationName>({
    {"LINEAR", Track::Interpolation::linear},
    {"STEP", Track::Interpolation::step},
    {"CUBICSPLINE", Track::Interpolation::cubic, 3},
});

void read_skin(Document& document, Value value, Skin& skin) {
    for (const Value joint : value.required("joints").items()) skin.joints.push_back(*document.index("nodes", joint));
    const auto count = static_cast<std::uint32_t>(skin.joints.size());
    const Value reference = value["inverseBindMatrices"];
    const Accessor* matrices = document.accessor(reference, {"MAT4"});
    if (matrices == nullptr) {
        skin.inverse_binds.assign(count, glm::mat4(1));
        return;
    }
    if (matrices->count() < count) reference.reject("there are {}, for {} joints", matrices->count(), count);
    const auto fill = [matrices, count, &skin] { skin.inverse_binds = matrices->read<glm::mat4>({.count = count}); };
    document.work.add({value, 1.0 * sizeof(glm::mat4) * count, fill});
}

/// Empty if the matrix shears, or flattens what it turns.
std::optional<Transform> decomposed(const glm::mat4& matrix) {
    Transform transform{.translation = matrix[3]};
    glm::mat3 axes(1);
    for (int i = 0; i < 3; ++i) {
        transform.scale[i] = glm::length(glm::vec3(matrix[i]));
        if (transform.scale[i] > 0) axes[i] = glm::vec3(matrix[i]) / transform.scale[i];
    }
    if (glm::determinant(axes) < 0) {
        transform.scale.x = -transform.scale.x;
        axes[0] = -axes[0];
    }
    transform.rotation = glm::normalize(glm::quat_cast(axes));
    const glm::mat4 again = transform.matrix();
    for (int i = 0; i < 4; ++i) {
        if (!(glm::distance(again[i], matrix[i]) <= 1e-3F * glm::length(matrix[i]))) return std::nullopt;
    }
    return transform;
}

/// glTF does not let an animated node have a matrix, but exporters write one.
void make_movable(Node& node, Value reference) {
    if (!node.matrix) return;
    const std::optional<Transform> transform = decomposed(*node.matrix);
    if (!transform)
        reference.reject("its matrix is not a translation, a rotation and a scale, so it cannot be animated");
    node.transform = *transform;
    node.matrix.reset();
}

void read_channel(Reading& reading, Value channel, Value samplers, std::vector<Track>& tracks) {
    Document& document = reading.document;
    const Value target = channel.required("target");
    const Value path = target.required("path");
    // Then an extension says what it moves.
    if (!target["node"] || path.text() == "pointer") return;
    const std::uint32_t index = *document.index("nodes", target["node"]);
    Node& node = reading.scene.nodes[index];
    const PropertyName& property = path.one_of(property_names, path.text());
    std::size_t elements = 1;  // Of a value.
    if (property.property == Track::Property::weights) {
        elements = node.model ? reading.target_counts[*node.model] : 0;
        if (elements == 0) return;
    } else {
        make_movable(node, target["node"]);
    }

    const std::uint32_t number = channel.required("sampler").index(samplers.size(), "samplers");
    const Value sampler = samplers.at(number);
    const Value name = sampler["interpolation"];
    const InterpolationName& interpolation = name.one_of(interpolation_names, name.text("LINEAR"));
    const Accessor* times = document.accessor(sampler.required("input"), {"SCALAR"});
    const Accessor* values = document.accessor(sampler.required("output"), {property.type});
    const std::size_t expected = times->count() * interpolation.parts * elements;
    if (values->count() != expected)
        sampler["output"].reject("has {} elements, but {} times need {}", values->count(), times->count(), expected);
    if (expected == 0) return;

    Track& track = tracks.emplace_back(Track{index, property.property, interpolation.interpolation});
    const auto fill = [sampler, times, values, &track] {
        track.times = times->read_flat();
        const auto fall = std::ranges::is_sorted_until(track.times);
        if (fall != track.times.end()) sampler["input"].reject("times must rise, but {} follows {}", fall[0], fall[-1]);
        track.values = values->read_flat();
    };
    const std::size_t numbers = times->count() + expected * values->width();
    document.work.add({channel, static_cast<double>(numbers * sizeof(float)), fill});
}

}  // namespace

void read_skins(Reading& reading) {
    const std::vector<Value> skins = reading.document.root()["skins"].items();
    reading.scene.skins.resize(skins.size());
    for (std::size_t i = 0; i < skins.size(); ++i) read_skin(reading.document, skins[i], reading.scene.skins[i]);
}

void read_animations(Reading& reading) {
    const std::vector<Value> animations = reading.document.root()["animations"].items();
    reading.scene.animations.resize(animations.size());
    for (std::size_t i = 0; i < animations.size(); ++i) {
        Animation& animation = reading.scene.animations[i];
        const std::vector<Value> channels = animations[i]["channels"].items();
        animation.name = animations[i].name();
        animation.tracks.reserve(channels.size());
        for (const Value channel : channels)
            read_channel(reading, channel, animations[i]["samplers"], animation.tracks);
    }
}

}  // namespace texelink::gltf
