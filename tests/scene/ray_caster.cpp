#include "scene/ray_caster.hpp"

#include <algorithm>
#include <glm/ext/matrix_transform.hpp>
#include <glm/matrix.hpp>

namespace texelink::test {
namespace {

glm::dmat4 world_of(const SceneData& scene, std::uint32_t index) {
    glm::dmat4 world(1);
    for (std::optional at = index; at; at = scene.nodes[*at].parent) {
        const Node& node = scene.nodes[*at];
        const glm::dmat4 parts = glm::translate(glm::dmat4(1), glm::dvec3(node.transform.translation)) *
                                 glm::mat4_cast(glm::dquat(node.transform.rotation)) *
                                 glm::scale(glm::dmat4(1), glm::dvec3(node.transform.scale));
        world = (node.matrix ? glm::dmat4(*node.matrix) : parts) * world;
    }
    return world;
}

/// The focal lengths and the centre, in pixels.
glm::dvec4 lens_of(const Camera& camera, Extent size) {
    if (const auto* given = std::get_if<Intrinsics>(&camera.projection))
        return {given->fx, given->fy, given->cx, given->cy};
    const auto* parallel = std::get_if<Orthographic>(&camera.projection);
    const double half = parallel != nullptr ? parallel->half_height
                                            : std::tan(std::get<Perspective>(camera.projection).vertical_fov / 2.0);
    return {size.height / (2 * half), size.height / (2 * half), size.width / 2.0, size.height / 2.0};
}

/// Möller and Trumbore's: the shares of the second and third corners, and the distance in units of `way`.
std::optional<glm::dvec3> meet(const glm::dmat3& corners, glm::dvec3 origin, glm::dvec3 way) {
    const glm::dvec3 first = corners[1] - corners[0];
    const glm::dvec3 second = corners[2] - corners[0];
    const glm::dvec3 p = glm::cross(way, second);
    const double determinant = glm::dot(first, p);
    const double u = glm::dot(origin - corners[0], p) / determinant;
    if (!(u >= 0 && u <= 1)) return {};
    const glm::dvec3 q = glm::cross(origin - corners[0], first);
    const double v = glm::dot(way, q) / determinant;
    if (v < 0 || u + v > 1) return {};
    return glm::dvec3(u, v, glm::dot(second, q) / determinant);
}

}  // namespace

RayCaster::RayCaster(const SceneData& scene) : materials_(scene.materials) {
    materials_.emplace_back();
    for (std::uint32_t index = 0; index < scene.nodes.size(); ++index) {
        const Node& node = scene.nodes[index];
        if (!node.model) continue;
        for (const Primitive& primitive : scene.models[*node.model].primitives) {
            if (node.instances.empty()) add(scene, index, primitive, glm::dmat4(1));
            for (const glm::mat4& instance : node.instances) add(scene, index, primitive, instance);
        }
    }
}

void RayCaster::add(const SceneData& scene, std::uint32_t node, const Primitive& primitive,
                    const glm::dmat4& instance) {
    const Node& holder = scene.nodes[node];
    const glm::dmat4 rigid = world_of(scene, node) * instance;
    const auto matrix_of = [&](std::size_t vertex) {
        if (!holder.skin) return rigid;
        const Skin& skin = scene.skins[*holder.skin];
        const std::size_t each = primitive.influences.size() / primitive.positions.size();
        glm::dmat4 sum(0);
        for (const auto& [joint, weight] : std::span(primitive.influences).subspan(vertex * each, each))
            sum += static_cast<double>(weight) * world_of(scene, skin.joints[joint]) *
                   glm::dmat4(skin.inverse_binds[joint]);
        return sum;
    };
    for (std::size_t first = 0; first < primitive.indices.size(); first += 3) {
        Triangle made{.id = node + 1, .material = &materials_[primitive.material.value_or(materials_.size() - 1)]};
        double hand = 1;
        for (int k = 0; k < 3; ++k) {
            const std::size_t vertex = primitive.indices[first + static_cast<std::size_t>(k)];
            glm::dvec3 position = primitive.positions[vertex];
            glm::dvec3 normal = primitive.normals.empty() ? glm::vec3(0) : primitive.normals[vertex];
            for (std::size_t target = 0; target < holder.weights.size(); ++target) {
                position += holder.weights[target] * primitive.targets[target].positions[vertex];
                normal += holder.weights[target] * primitive.targets[target].normals[vertex];
            }
            const glm::dmat4 matrix = matrix_of(vertex);
            hand = glm::determinant(matrix) < 0 ? -1 : 1;
            made.corners[k] = matrix * glm::dvec4(position, 1);
            made.normals[k] = glm::transpose(glm::inverse(glm::dmat3(matrix))) * normal;
            if (holder.skin || !holder.weights.empty()) made.normals[k] = glm::normalize(made.normals[k]);
            made.alphas[k] = made.material->base_color.w * (primitive.colors.empty() ? 1 : primitive.colors[vertex].w);
        }
        made.front =
            hand * glm::normalize(glm::cross(made.corners[1] - made.corners[0], made.corners[2] - made.corners[0]));
        if (primitive.normals.empty()) made.normals = {made.front, made.front, made.front};
        triangles_.push_back(made);
    }
}

RayHit RayCaster::look(const Camera& camera, Extent size, glm::dvec2 place) const {
    const glm::dvec4 lens = lens_of(camera, size);
    const glm::dvec2 across((place.x - lens.z) / lens.x, (lens.w - place.y) / lens.y);
    const bool parallel = std::holds_alternative<Orthographic>(camera.projection);
    const glm::dmat4 to_world = glm::inverse(glm::dmat4(camera.world_to_camera));
    const glm::dvec3 origin = to_world * glm::dvec4(parallel ? across : glm::dvec2(0), 0, 1);
    const glm::dvec3 way = to_world * glm::dvec4(parallel ? glm::dvec2(0) : across, -1, 0);

    RayHit nearest;
    double limit = camera.far_plane > 0 ? camera.far_plane : INFINITY;
    for (std::size_t index = 0; index < triangles_.size(); ++index) {
        const Triangle& triangle = triangles_[index];
        const std::optional met = meet(triangle.corners, origin, way);
        if (!met || met->z <= camera.near_plane || met->z >= limit) continue;
        const glm::dvec3 shares(1 - met->x - met->y, met->x, met->y);
        const bool behind = glm::dot(triangle.front, way) > 0;
        const Material& material = *triangle.material;
        if (behind && !material.double_sided) continue;
        if (material.alpha_mode == AlphaMode::mask && glm::dot(triangle.alphas, shares) < material.alpha_cutoff)
            continue;
        limit = met->z;
        nearest = {limit,
                   triangle.id,
                   (behind ? -1.0 : 1.0) * glm::normalize(triangle.normals * shares),
                   triangle.corners * shares,
                   -glm::normalize(way),
                   index,
                   shares};
    }
    return nearest;
}

bool RayCaster::blocked(glm::dvec3 from, glm::dvec3 to) const {
    return std::ranges::any_of(triangles_, [&](const Triangle& triangle) {
        const std::optional met = meet(triangle.corners, from, to - from);
        return met && met->z > 1e-6 && met->z < 1;
    });
}

glm::dvec3 RayCaster::point_of(const RayHit& hit) const { return triangles_[hit.triangle].corners * hit.shares; }

glm::dvec2 RayCaster::place_of(const Camera& camera, Extent size, glm::dvec3 point) {
    const glm::dvec4 lens = lens_of(camera, size);
    const glm::dvec4 seen = glm::dmat4(camera.world_to_camera) * glm::dvec4(point, 1);
    const double depth = std::holds_alternative<Orthographic>(camera.projection) ? 1 : -seen.z;
    return {lens.z + lens.x * seen.x / depth, lens.w - lens.y * seen.y / depth};
}

}  // namespace texelink::test
