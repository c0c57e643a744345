#include "texelink/render/mesh.hpp"

#include <cmath>
#include <cstddef>
#include <glm/geometric.hpp>
#include <numbers>

#include "base/fail.hpp"

namespace texelink {
namespace {

constexpr float pi = std::numbers::pi_v<float>;

/// Adds a grid over u and v from 0 to 1. Seen from outside, u runs to the right and v down.
template <class Surface>
void add_grid(MeshData& mesh, std::uint32_t columns, std::uint32_t rows, Surface surface) {
    if (columns == 0 || rows == 0 || columns > 4096)
        fail(ErrorCode::invalid_argument, "a shape has from 2 to 4096 segments, not {}", columns);
    const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
    for (std::uint32_t row = 0; row <= rows; ++row) {
        for (std::uint32_t column = 0; column <= columns; ++column) {
            mesh.vertices.push_back(surface(glm::vec2(column, row) / glm::vec2(columns, rows)));
            if (row == rows || column == columns) continue;
            const std::uint32_t here = first + row * (columns + 1) + column;
            const std::uint32_t below = here + columns + 1;
            mesh.indices.insert(mesh.indices.end(), {here, below, here + 1, here + 1, below, below + 1});
        }
    }
}

glm::vec3 around(float turns) { return {std::sin(2 * pi * turns), 0, std::cos(2 * pi * turns)}; }

/// The direction at `angle` down from straight up.
glm::vec3 tilted(float turns, float angle) {
    return std::sin(angle) * around(turns) + glm::vec3(0, std::cos(angle), 0);
}

}  // namespace

VertexLayout Vertex::layout() {
    return {sizeof(Vertex),
            {{VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, position)},
             {VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, normal)},
             {VK_FORMAT_R32G32_SFLOAT, offsetof(Vertex, uv)}}};
}

MeshData make_sphere(float radius, std::uint32_t segments) {
    MeshData mesh;
    add_grid(mesh, segments, segments / 2,
             [&](glm::vec2 uv) { return Vertex{radius * tilted(uv.x, pi * uv.y), tilted(uv.x, pi * uv.y), uv}; });
    return mesh;
}

MeshData make_torus(float radius, float thickness, std::uint32_t segments) {
    MeshData mesh;
    add_grid(mesh, segments, segments / 2, [&](glm::vec2 uv) {
        const glm::vec3 normal = tilted(uv.x, 2 * pi * uv.y);
        return Vertex{radius * around(uv.x) + thickness * normal, normal, uv};
    });
    return mesh;
}

MeshData make_box(glm::vec3 half_size) {
    MeshData mesh;
    for (int face = 0; face < 6; ++face) {
        glm::vec3 normal(0);
        normal[face / 2] = face % 2 == 0 ? 1 : -1;
        const glm::vec3 down = face / 2 == 1 ? glm::vec3(0, 0, normal.y) : glm::vec3(0, -1, 0);
        const glm::vec3 right = glm::cross(normal, down);
        add_grid(mesh, 1, 1, [&](glm::vec2 uv) {
            return Vertex{half_size * (normal + (2 * uv.x - 1) * right + (2 * uv.y - 1) * down), normal, uv};
        });
    }
    return mesh;
}

MeshData make_disc(float radius, std::uint32_t segments) {
    MeshData mesh;
    add_grid(mesh, segments, 1, [&](glm::vec2 uv) {
        const glm::vec3 offset = uv.y * around(uv.x);
        return Vertex{radius * offset, {0, 1, 0}, 0.5F + 0.5F * glm::vec2(offset.x, offset.z)};
    });
    return mesh;
}

Mesh Mesh::create(Context& context, const MeshData& data) {
    for (const std::uint32_t index : data.indices) {
        if (index >= data.vertices.size())
            fail(ErrorCode::invalid_argument, "a mesh of {} vertices has the index {}", data.vertices.size(), index);
    }
    const auto upload = [&](std::span<const std::byte> bytes, const char* name) {
        Buffer buffer = context.create_buffer({.size = bytes.size(), .transport = Transport::none, .name = name});
        buffer.upload(bytes);
        return buffer;
    };
    return {upload(std::as_bytes(std::span(data.vertices)), "mesh vertices"),
            upload(std::as_bytes(std::span(data.indices)), "mesh indices")};
}

}  // namespace texelink
