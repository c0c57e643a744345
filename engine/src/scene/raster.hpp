#pragma once

// Vulkan's part of drawing a scene: which triangle each pixel of each camera sees.

#include <map>
#include <optional>

#include "scene/geometry.hpp"
#include "scene/materials.hpp"
#include "scene/sieve.hpp"

namespace texelink::scene {

/// The indirect draws of a scene for some number of cameras. A kernel writes them, since kernels may mirror nodes.
class DrawList {
public:
    DrawList(Context& context, const Geometry& geometry, unsigned camera_count);

    /// After Geometry::update(), and once `eyes` has the cameras.
    void update(Frame& frame, const Geometry& geometry);
    /// Draws the instances of a group that have one hand, or all of them.
    void draw(RenderPass& pass, const Geometry& geometry, const Group& group, unsigned hand) const;

    const unsigned cameras;
    const Buffer eyes;
    const Buffer draws;
    /// If there is one, its draws and indices take the place of the scene's, and every sweep must be of its size.
    std::optional<Sieve> sieve;

private:
    const Kernel list_draws_;
    std::uint64_t version_ = 0;
};

/// One pass over the scene. Any of its targets may be null, but not all.
struct Sweep {
    enum class Surfaces : std::uint8_t {
        all,
        solid,    ///< All but the blended ones.
        casters,  ///< The same, from both sides.
        peeled,   ///< The blended ones that lie before `solid_depth`, and behind `last_depth` if there is one.
    };

    Surfaces surfaces = Surfaces::all;
    const Image* depth = nullptr;
    const Image* ids = nullptr;
    const Image* triangles = nullptr;
    const Image* solid_depth = nullptr;
    const Image* last_depth = nullptr;
};

class Rasteriser {
public:
    /// Throws if the device lacks a feature.
    Rasteriser(Context& context, const Geometry& geometry, Materials& materials);

    void draw(Frame& frame, const DrawList& list, const Sweep& sweep);

private:
    const Pipeline& pipeline(unsigned variant, unsigned hand);
    void draw_group(RenderPass& pass, const DrawList& list, const Sweep& sweep, std::size_t index);

    Context& context_;
    const Geometry& geometry_;
    Materials& materials_;
    std::vector<const Image*> cutters_;  ///< For each group that is not opaque, the texture that has its alpha.
    std::map<std::pair<unsigned, unsigned>, Pipeline> pipelines_;
};

}  // namespace texelink::scene
