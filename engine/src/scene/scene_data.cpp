#include "texelink/scene/scene_data.hpp"

#include <algorithm>
#include <iterator>

#include "scene/maps.hpp"

namespace texelink {
namespace {

template <class T>
std::uint32_t count_of(const std::vector<T>& list) {
    return static_cast<std::uint32_t>(list.size());
}

/// Makes an index point to the same part once its list stands behind `before`.
template <class T>
void shift(std::optional<std::uint32_t>& index, const std::vector<T>& before) {
    if (index) *index += count_of(before);
}

template <class T>
void move_behind(std::vector<T>& list, std::vector<T>& more) {
    list.insert(list.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace

glm::mat4 Transform::matrix() const {
    glm::mat4 result = glm::mat4_cast(glm::normalize(rotation));
    for (int axis = 0; axis < 3; ++axis) result[axis] *= scale[axis];
    result[3] = glm::vec4(translation, 1);
    return result;
}

std::size_t Model::target_count() const {
    std::size_t count = 0;
    for (const Primitive& primitive : primitives) count = std::max(count, primitive.targets.size());
    return count;
}

std::uint32_t SceneData::append(SceneData other, const Transform& place) {
    // The root comes last, so that a scene keeps its ids when it is added to an empty one.
    const std::uint32_t root = count_of(nodes) + count_of(other.nodes);
    for (Node& node : other.nodes) {
        shift(node.parent, nodes);
        shift(node.model, models);
        shift(node.skin, skins);
        shift(node.camera, cameras);
        shift(node.light, lights);
        if (!node.parent) node.parent = root;
    }
    for (Model& model : other.models) {
        for (Primitive& primitive : model.primitives) shift(primitive.material, materials);
    }
    for (Material& material : other.materials) {
        for (const MapSlot& slot : map_slots) shift((material.*slot.map).image, images);
    }
    for (Skin& skin : other.skins) {
        for (std::uint32_t& joint : skin.joints) joint += count_of(nodes);
    }
    for (Animation& animation : other.animations) {
        for (Track& track : animation.tracks) track.node += count_of(nodes);
    }

    move_behind(nodes, other.nodes);
    move_behind(models, other.models);
    move_behind(materials, other.materials);
    move_behind(images, other.images);
    move_behind(skins, other.skins);
    move_behind(cameras, other.cameras);
    move_behind(lights, other.lights);
    move_behind(animations, other.animations);
    nodes.push_back({.transform = place});
    return root;
}

}  // namespace texelink
