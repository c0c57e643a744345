#pragma once

/// @file
/// Reading glTF 2.0 files.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string_view>

#include "texelink/scene/scene_data.hpp"

namespace texelink {

/// Options for read_gltf().
struct GltfOptions {
    /// Lets the file's URIs name files outside its own folder.
    bool allow_outside = false;
    /// Told of each kind of thing that the file has and the scene will lack, such as lines. By default, stderr is.
    std::function<void(std::string_view)> warn{};
    /// Told how far the reading has come, from 0 to 1. What it throws ends the reading.
    std::function<void(double)> progress{};
    /// The bytes that geometry may take beyond 32 times the size of the scene's files, and images beyond 256 times.
    std::size_t allowance = std::size_t{1} << 30;
    /// Told of each file that was read, the scene's own too.
    std::function<void(const std::filesystem::path&)> opened{};
};

/// Reads a .gltf or .glb file, known by its content. Nodes keep their indices, and those outside the file's default
/// scene hold nothing. The result passes validate().
SceneData read_gltf(const std::filesystem::path& path, const GltfOptions& options = {});

}  // namespace texelink
