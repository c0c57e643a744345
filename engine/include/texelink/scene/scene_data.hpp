#pragma once

/// @file
/// A scene in ordinary memory, as read from a file or built in code. It follows glTF: space is right-handed with y up,
/// cameras and lights look along their -z, and parts refer to each other by their index.

#include <array>
#include <cstdint>
#include <glm/gtc/quaternion.hpp>
#include <glm/mat3x2.hpp>
#include <glm/mat4x4.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "texelink/host_image.hpp"
#include "texelink/sampler.hpp"

namespace texelink {

/// Where a material finds one of its textures.
struct MaterialMap {
    std::optional<std::uint32_t> image{};  ///< Into SceneData::images. Empty for no texture.
    Sampler sampler = linear_wrap;
    std::uint32_t uv_set = 0;     ///< 0 or 1.
    glm::mat3x2 uv_transform{1};  ///< Multiplies (u, v, 1).
};

/// What a material's alpha does.
enum class AlphaMode {
    opaque,  ///< Nothing.
    mask,    ///< There is no surface where it is below the cutoff.
    blend,   ///< What lies behind shows through.
};

/// glTF's metal-rough material. Each factor multiplies its texture, and colours are linear.
struct Material {
    glm::vec4 base_color{1};
    float metallic = 1;
    float roughness = 1;
    glm::vec3 emissive{0};
    float normal_scale = 1;
    float occlusion_strength = 1;
    AlphaMode alpha_mode = AlphaMode::opaque;
    float alpha_cutoff = 0.5F;
    bool double_sided = false;
    bool unlit = false;  ///< Shows its base colour as it is.
    MaterialMap base_color_map{};
    MaterialMap metal_rough_map{};  ///< Roughness in green, and metal in blue.
    MaterialMap normal_map{};
    MaterialMap occlusion_map{};  ///< In red.
    MaterialMap emissive_map{};
    std::string name{};
};

/// What a morph target adds to each vertex at a weight of 1. A list may be empty.
struct MorphTarget {
    std::vector<glm::vec3> positions{};
    std::vector<glm::vec3> normals{};
    std::vector<glm::vec3> tangents{};
};

/// How much one joint moves a vertex.
struct Influence {
    std::uint32_t joint = 0;  ///< Into Skin::joints.
    float weight = 0;
};

/// Triangles of one material, with counter-clockwise front faces. A list is empty, or has an entry for each position.
struct Primitive {
    std::vector<glm::vec3> positions{};
    std::vector<std::uint32_t> indices{};  ///< Three for each triangle.
    std::vector<glm::vec3> normals{};      ///< With none, faces are flat.
    std::vector<glm::vec4> tangents{};     ///< With none, they follow the normal map's coordinates.
    std::array<std::vector<glm::vec2>, 2> uvs{};
    std::vector<glm::vec4> colors{};          ///< They multiply the base colour.
    std::optional<std::uint32_t> material{};  ///< Empty for a default Material.
    std::vector<Influence> influences{};      ///< The same number for each vertex, whose weights add up to 1.
    std::vector<MorphTarget> targets{};       ///< As many in each primitive of a mesh, or none.
};

/// What a node draws. Many nodes may share one.
struct Model {
    std::vector<Primitive> primitives{};
    std::string name{};

    /// The number of its morph targets.
    [[nodiscard]] std::size_t target_count() const;
};

/// A node's place in its parent's space: scaled, then rotated, then translated.
struct Transform {
    glm::vec3 translation{0};
    glm::quat rotation{1, 0, 0, 0};
    glm::vec3 scale{1};

    [[nodiscard]] glm::mat4 matrix() const;
};

/// One node of the tree.
struct Node {
    std::optional<std::uint32_t> model{};
    Transform transform{};
    std::optional<std::uint32_t> parent{};
    std::optional<glm::mat4> matrix{};   ///< In place of `transform`.
    std::vector<glm::mat4> instances{};  ///< With any, the model is drawn at each, in the node's space.
    std::optional<std::uint32_t> skin{};
    std::vector<float> weights{};  ///< One for each morph target of its model. Empty for zeros.
    std::optional<std::uint32_t> camera{};
    std::optional<std::uint32_t> light{};
    std::string name{};
};

/// The nodes that move a model's vertices.
struct Skin {
    std::vector<std::uint32_t> joints{};
    std::vector<glm::mat4> inverse_binds{};  ///< For each joint, from the model's space to the joint's.
};

/// A camera of the scene's own, which a node places.
struct Lens {
    bool orthographic = false;
    float vertical_fov = 0.8F;  ///< In radians.
    float half_height = 1;      ///< Of an orthographic view.
    float near_plane = 0;
    float far_plane = 0;  ///< 0 for none.
};

/// A punctual light, which a node places.
struct Light {
    enum class Kind { directional, point, spot };

    Kind kind = Kind::point;
    glm::vec3 color{1};
    float intensity = 1;   ///< In lux if directional, and otherwise in candela.
    float range = 0;       ///< 0 for no limit.
    float inner_cone = 0;  ///< From a spot's axis, in radians.
    float outer_cone = 0.785398163F;
};

/// One property of one node, over time.
struct Track {
    enum class Property { translation, rotation, scale, weights };
    enum class Interpolation { linear, step, cubic };

    std::uint32_t node = 0;
    Property property = Property::translation;
    Interpolation interpolation = Interpolation::linear;
    std::vector<float> times{};  ///< In seconds, rising.
    /// A value for each time; a rotation's is x, y, z, w. A cubic track has a tangent before and after each value.
    std::vector<float> values{};

    /// Fills `value` with the property at a time. Before the first time and after the last, it stays as it is there.
    void sample(float seconds, std::span<float> value) const;
};

/// Tracks that play together.
struct Animation {
    std::vector<Track> tracks{};
    std::string name{};

    /// The last time of any track, in seconds.
    [[nodiscard]] float duration() const;
};

/// A whole scene. A node's id, in rendered images, is 1 + its index.
struct SceneData {
    std::vector<Node> nodes{};
    std::vector<Model> models{};
    std::vector<Material> materials{};
    /// 2D, with one level or with all. Base colour and emissive maps take an rgba8_unorm one as sRGB.
    std::vector<HostImage> images{};
    std::vector<Skin> skins{};
    std::vector<Lens> cameras{};
    std::vector<Light> lights{};
    std::vector<Animation> animations{};

    /// Moves another scene's parts in behind these, under a new root node. Returns that node's index.
    std::uint32_t append(SceneData other, const Transform& place = {});
};

/// How many nodes a chain of parents may have.
inline constexpr std::uint32_t max_node_depth = 10'000;

/// Throws, naming the part, unless every index is in range, the nodes form trees, the lists have their lengths and the
/// numbers are finite. A primitive has at least one triangle. A track moves no node that has a matrix.
void validate(const SceneData& scene);

}  // namespace texelink
