#pragma once

#include <array>
#include <vector>

#include "scene/gltf/accessor.hpp"
#include "texelink/scene/scene_data.hpp"

namespace texelink::gltf {

/// By glTF's numbers.
enum class Mode : std::uint32_t { triangles = 4, strip = 5, fan = 6 };

/// Where a primitive's lists come from. An accessor is null if there is no such list, and all but the indices have as
/// many elements as the positions.
struct PrimitiveSource {
    /// A JOINTS_n and its WEIGHTS_n.
    struct InfluenceSet {
        const Accessor* joints = nullptr;
        const Accessor* weights = nullptr;
    };
    /// What a morph target can add to.
    struct Shape {
        const Accessor* positions = nullptr;
        const Accessor* normals = nullptr;
        const Accessor* tangents = nullptr;
    };

    Value value;
    Mode mode = Mode::triangles;
    const Accessor* indices = nullptr;
    Shape shape{};
    std::array<const Accessor*, 2> uvs{};
    const Accessor* colors = nullptr;
    std::vector<InfluenceSet> influences{};
    std::vector<Shape> targets{};

    /// The indices that the file has, or the vertices if it has none.
    [[nodiscard]] std::uint32_t corner_count() const;
    /// The most that fill() allocates.
    [[nodiscard]] double bytes() const;
    /// Reads all the lists. It takes at least three corners.
    void fill(Primitive& primitive) const;
};

}  // namespace texelink::gltf
