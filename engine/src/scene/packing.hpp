#pragma once

// A scene's geometry as the tables of cuda/scene/layout.cuh.

#include "scene/device.hpp"
#include "texelink/scene/scene_data.hpp"

namespace texelink::scene {

/// Batches that follow each other and are drawn in the same way.
struct Group {
    AlphaMode alpha_mode = AlphaMode::opaque;
    bool double_sided = false;
    unsigned material = none;  ///< None if it is opaque, since it may then have many.
    unsigned first = 0;
    unsigned count = 0;
};

/// The material of a primitive that names none is the one behind the scene's own.
struct Packing {
    explicit Packing(const SceneData& data);

    std::vector<Corner> corners;
    std::vector<Extra> extras;
    std::vector<unsigned> indices;
    std::vector<Batch> batches;
    std::vector<Reach> reaches;  ///< For each batch, and then for the scene.
    std::vector<Group> groups;
    std::vector<Instance> instances;

    unsigned first_deformed = 0;  ///< The corners from here on are written by a kernel.
    std::vector<Chunk> chunks;
    std::vector<Delta> deltas;
    std::vector<Pull> pulls;
    std::vector<Joint> joints;
    std::vector<float> weights;
    std::vector<unsigned> first_weights;  ///< For each node, and then the end.

    std::vector<Link> links;
    /// Where in `links` each launch of place_nodes ends. No thread then walks far up a deep tree.
    std::vector<unsigned> link_ends;
};

/// The float of an int of a Reach.
float from_order(int ordered);

}  // namespace texelink::scene
