#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <vector>

#include "texelink/render/pipeline.hpp"

namespace texelink {

struct Vertex {
    glm::vec3 position;
    glm::vec3 normal;
    glm::vec2 uv;

    static VertexLayout layout();
};

/// Indexed triangles.
struct MeshData {
    std::vector<Vertex> vertices;
    std::vector<std::uint32_t> indices;
};

// Shapes about the origin, with y up.
MeshData make_sphere(float radius, std::uint32_t segments = 48);
MeshData make_torus(float radius, float thickness, std::uint32_t segments = 64);
MeshData make_box(glm::vec3 half_size);
MeshData make_disc(float radius, std::uint32_t segments = 64);

struct Mesh {
    static Mesh create(Context& context, const MeshData& data);

    Buffer vertices;
    Buffer indices;
};

}  // namespace texelink
