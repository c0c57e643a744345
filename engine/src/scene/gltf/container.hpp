#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace texelink::gltf {

using Bytes = std::span<const std::byte>;

/// What a .gltf or .glb file holds.
struct Container {
    std::string_view json;
    std::optional<Bytes> binary{};  ///< A GLB's own buffer.
};

/// `name` is the file's, for errors.
Container open_container(Bytes file, std::string_view name);

}  // namespace texelink::gltf
