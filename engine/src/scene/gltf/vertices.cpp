#include "scene/gltf/vertices.hpp"

#include <cmath>
#include <numeric>

namespace texelink::gltf {
namespace {

std::vector<std::uint32_t> read_corners(const PrimitiveSource& source) {
    const std::uint32_t vertices = source.shape.positions->count();
    if (source.indices == nullptr) {
        std::vector<std::uint32_t> corners(vertices);
        std::iota(corners.begin(), corners.end(), 0);
        return corners;
    }
    std::vector<std::uint32_t> corners = source.indices->read_indices();
    const std::uint32_t highest = std::ranges::max(corners);
    if (highest >= vertices) source.value["indices"].reject("one is {}, but there are {} vertices", highest, vertices);
    return corners;
}

/// Many primitives may each draw a small part of one long accessor. So no more vertices are read than there are
/// corners, which are changed to count among those.
Selection select_vertices(std::vector<std::uint32_t>& corners, std::uint32_t vertices) {
    if (vertices <= corners.size()) return {.count = vertices};
    const auto range = std::ranges::minmax(corners);
    if (range.max - range.min < corners.size()) {
        for (std::uint32_t& corner : corners) corner -= range.min;
        return {.first = range.min, .count = range.max - range.min + 1};
    }
    std::vector<std::uint32_t> used = corners;
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    for (std::uint32_t& corner : corners)
        corner = static_cast<std::uint32_t>(std::ranges::lower_bound(used, corner) - used.begin());
    const auto count = static_cast<std::uint32_t>(used.size());
    return {.count = count, .listed = std::move(used)};
}

std::vector<std::uint32_t> triangles_of(std::vector<std::uint32_t> corners, Mode mode) {
    if (mode == Mode::triangles) {
        corners.resize(corners.size() / 3 * 3);
        return corners;
    }
    std::vector<std::uint32_t> indices;
    indices.reserve(3 * (corners.size() - 2));
    for (std::size_t i = 0; i + 2 < corners.size(); ++i) {
        if (mode == Mode::fan) {
            indices.insert(indices.end(), {corners[i + 1], corners[i + 2], corners[0]});
        } else {
            indices.insert(indices.end(), {corners[i], corners[i + 1 + i % 2], corners[i + 2 - i % 2]});
        }
    }
    return indices;
}

/// The weights come out as shares of 1. A vertex that has none follows joint 0.
void normalize_weights(std::span<Influence> influences) {
    double sum = 0;
    for (const Influence& influence : influences) sum += influence.weight;
    if (sum == 0) {
        influences[0].weight = 1;
        return;
    }
    for (Influence& influence : influences) influence.weight = static_cast<float>(influence.weight / sum);
}

Influence influence_of(float joint, float weight, Value primitive) {
    constexpr float rounding = 1e-3F;
    constexpr float max_joint = 1 << 24;
    if (weight < -rounding) primitive["attributes"].reject("a joint's weight is {}, but cannot be negative", weight);
    // A slot that is not used may name any joint.
    if (weight <= 0) return {};
    if (joint < 0 || joint > max_joint || joint != std::floor(joint))
        primitive["attributes"].reject("{} is not the index of a joint", joint);
    return {static_cast<std::uint32_t>(joint), weight};
}

std::vector<Influence> read_influences(const PrimitiveSource& source, const Selection& vertices) {
    const std::size_t each = 4 * source.influences.size();
    std::vector<Influence> influences(vertices.count * each);
    for (std::size_t set = 0; set < source.influences.size(); ++set) {
        const auto joints = source.influences[set].joints->read<glm::vec4>(vertices, Integers::whole);
        const auto weights = source.influences[set].weights->read<glm::vec4>(vertices, Integers::normalized);
        for (std::size_t vertex = 0; vertex < vertices.count; ++vertex) {
            Influence* slots = &influences[vertex * each + 4 * set];
            for (int i = 0; i < 4; ++i) slots[i] = influence_of(joints[vertex][i], weights[vertex][i], source.value);
        }
    }
    for (std::size_t first = 0; first < influences.size(); first += each)
        normalize_weights(std::span(influences).subspan(first, each));
    return influences;
}

/// An alpha or a handedness that the elements lack is 1.
template <class T>
std::vector<T> read_list(const Accessor* accessor, const Selection& vertices, Integers integers) {
    return accessor != nullptr ? accessor->read<T>(vertices, integers, T(1)) : std::vector<T>();
}

template <class T>
double bytes_if(const Accessor* accessor) {
    return accessor != nullptr ? double{sizeof(T)} : 0;
}

}  // namespace

std::uint32_t PrimitiveSource::corner_count() const {
    return (indices != nullptr ? indices : shape.positions)->count();
}

double PrimitiveSource::bytes() const {
    double vertex = bytes_if<glm::vec3>(shape.positions) + bytes_if<glm::vec3>(shape.normals) +
                    bytes_if<glm::vec4>(shape.tangents) + bytes_if<glm::vec2>(uvs[0]) + bytes_if<glm::vec2>(uvs[1]) +
                    bytes_if<glm::vec4>(colors) + static_cast<double>(influences.size() * 4 * sizeof(Influence));
    for (const Shape& target : targets) {
        for (const Accessor* list : {target.positions, target.normals, target.tangents})
            vertex += bytes_if<glm::vec3>(list);
    }
    const double corner = (mode == Mode::triangles ? 1.0 : 3.0) * sizeof(std::uint32_t);
    return corner * corner_count() + vertex * std::min(corner_count(), shape.positions->count());
}

void PrimitiveSource::fill(Primitive& primitive) const {
    std::vector<std::uint32_t> corners = read_corners(*this);
    const Selection vertices = select_vertices(corners, shape.positions->count());
    primitive.indices = triangles_of(std::move(corners), mode);
    // Colours and directions are fractions, even where an exporter forgot to say so.
    primitive.positions = read_list<glm::vec3>(shape.positions, vertices, Integers::as_flagged);
    primitive.normals = read_list<glm::vec3>(shape.normals, vertices, Integers::normalized);
    primitive.tangents = read_list<glm::vec4>(shape.tangents, vertices, Integers::normalized);
    primitive.colors = read_list<glm::vec4>(colors, vertices, Integers::normalized);
    for (std::size_t set = 0; set < uvs.size(); ++set)
        primitive.uvs[set] = read_list<glm::vec2>(uvs[set], vertices, Integers::as_flagged);
    primitive.influences = read_influences(*this, vertices);
    for (const Shape& target : targets) {
        primitive.targets.push_back({read_list<glm::vec3>(target.positions, vertices, Integers::as_flagged),
                                     read_list<glm::vec3>(target.normals, vertices, Integers::normalized),
                                     read_list<glm::vec3>(target.tangents, vertices, Integers::normalized)});
    }
}

}  // namespace texelink::gltf
