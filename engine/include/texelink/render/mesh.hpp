#pragma once

/// @file
/// Triangle meshes, and some simple shapes.

#include <cstdint>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <vector>

#include "texelink/render/pipeline.hpp"

namespace texelink {

/// A vertex of a Mesh. Its members are at locations 0, 1 and 2 of a vertex shader.
struct Vertex {
    glm::vec3 position;
    glm::vec3 normal;
    glm::vec2 uv;

    /// For PipelineDesc::vertex_layout.
    static VertexLayout layout();
};

/// Indexed triangles.
struct MeshData {
    std::vector<Vertex> vertices;
    std::vector<std::uint32_t> indices;
};

/// A sphere about the origin. Like the other shapes, it has y up and counter-clockwise front faces.
MeshData make_sphere(float radius, std::uint32_t segments = 48);
/// A ring about the y axis.
MeshData make_torus(float radius, float thickness, std::uint32_t segments = 64);
/// A box about the origin.
MeshData make_box(glm::vec3 half_size);
/// A flat disc about the origin, which faces up.
MeshData make_disc(float radius, std::uint32_t segments = 64);

/// Triangles in buffers, for RenderPass::draw().
struct Mesh {
    /// Uploads the vertices and indices.
    static Mesh create(Context& context, const MeshData& data);

    Buffer vertices;
    Buffer indices;
};

}  // namespace texelink
