#pragma once

// What a camera sees, by casting rays at every triangle in doubles. It takes nothing from the renderer but the types
// that describe a scene, and works from glTF's specification.

#include <glm/mat4x4.hpp>
#include <optional>
#include <vector>

#include "texelink/scene/camera.hpp"
#include "texelink/scene/scene_data.hpp"

namespace texelink::test {

struct RayHit {
    double depth = 0;
    std::uint32_t id = 0;
    glm::dvec3 normal{0};  ///< With no normal map.
    glm::dvec3 point{0};
    glm::dvec3 to_eye{0};
    std::size_t triangle = 0;
    glm::dvec3 shares{0};
};

class RayCaster {
public:
    explicit RayCaster(const SceneData& scene);

    /// Through a place in the image, in pixels from its top left corner. All zeros if nothing is hit.
    [[nodiscard]] RayHit look(const Camera& camera, Extent size, glm::dvec2 place) const;
    /// Whether any triangle lies on a segment, from either side.
    [[nodiscard]] bool blocked(glm::dvec3 from, glm::dvec3 to) const;
    /// Where the point of a hit in another pose of the same scene is in this one.
    [[nodiscard]] glm::dvec3 point_of(const RayHit& hit) const;
    static glm::dvec2 place_of(const Camera& camera, Extent size, glm::dvec3 point);

private:
    struct Triangle {
        glm::dmat3 corners;
        glm::dmat3 normals;
        glm::dvec3 front;
        glm::dvec3 alphas;
        std::uint32_t id;
        Material const* material;
    };
    void add(const SceneData& scene, std::uint32_t node, const Primitive& primitive, const glm::dmat4& instance);

    std::vector<Material> materials_;
    std::vector<Triangle> triangles_;
};

}  // namespace texelink::test
