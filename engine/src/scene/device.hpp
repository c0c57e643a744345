#pragma once

// Passing between the host's types and those of cuda/scene.

#include <glm/mat4x4.hpp>
#include <string>
#include <vector>

#include "scene/layout.cuh"
#include "texelink/context.hpp"
#include "texelink/scene/camera.hpp"

namespace texelink::scene {

inline Vec3 on_device(glm::vec3 value) { return {value.x, value.y, value.z}; }
inline Vec2 on_device(glm::vec2 value) { return {value.x, value.y}; }

inline Pose on_device(const glm::mat4& matrix) {
    Pose pose{};
    for (int i = 0; i < 12; ++i) pose.rows[i / 4][i % 4] = matrix[i % 4][i / 4];
    return pose;
}

template <class Range>
unsigned count_of(const Range& items) {
    return static_cast<unsigned>(items.size());
}

/// Of zeros. It has room for one item at least, since a buffer cannot be empty.
template <class T>
Buffer table_for(Context& context, std::size_t count, std::string name) {
    return context.create_buffer({.size = std::max<std::size_t>(count, 1) * sizeof(T), .name = std::move(name)});
}

template <class T>
Buffer table_of(Context& context, const std::vector<T>& items, std::string name) {
    Buffer made = table_for<T>(context, items.size(), std::move(name));
    if (!items.empty()) made.upload(std::as_bytes(std::span(items)));
    return made;
}

template <class T>
Table<const T> table_in(const Buffer& buffer) {
    return {buffer.pointer().address()};
}

/// A thread for each of `count` items, and a block at least.
inline LaunchConfig for_each(unsigned count) {
    return {.grid = {std::max((count + Chunk::size - 1) / Chunk::size, 1U)}, .block = {Chunk::size}};
}

/// Throws, naming the camera by `index`, unless it is one that can be drawn.
Eye eye_of(const Camera& camera, std::size_t index, Extent size, const Box& scene);

}  // namespace texelink::scene
