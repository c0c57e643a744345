#pragma once

#include <array>
#include <map>

#include "scene/gltf/document.hpp"

namespace texelink::gltf {

/// read_gltf() for the contents of a file.
SceneData read_scene(Bytes file, const std::string& name, Files& files, const GltfOptions& options, unsigned threads);

/// The images that materials use.
class Images {
public:
    /// The index that the image will have in the scene.
    std::uint32_t use(Document& document, Value reference);
    /// Once the document's work has run.
    std::vector<HostImage> take();

private:
    std::map<std::uint32_t, std::uint32_t> by_index_;
    std::map<std::pair<const std::byte*, std::size_t>, std::uint32_t> by_bytes_;
    std::size_t encoded_bytes_ = 0;
    std::deque<std::optional<HostImage>> images_;
};

/// For each of a primitive's two sets of coordinates, the n of the TEXCOORD_n that a material needs there, if any.
using UvSources = std::array<std::optional<std::uint32_t>, 2>;

/// What the steps below share. They run in this order, and leave long lists to the document's work. Its jobs point
/// into the scene, so a list is not resized after its step.
struct Reading {
    Document& document;
    SceneData scene{};
    Images images{};
    std::vector<UvSources> uv_sources{};       ///< For each material.
    std::vector<std::size_t> target_counts{};  ///< For each model.
};

void read_materials(Reading& reading);
/// With their cameras and lights.
void read_nodes(Reading& reading);
/// Those that nodes draw, and those nodes' morph weights.
void read_meshes(Reading& reading);
void read_skins(Reading& reading);
void read_animations(Reading& reading);

}  // namespace texelink::gltf
