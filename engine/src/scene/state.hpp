#pragma once

#include "scene/lighting.hpp"
#include "scene/player.hpp"
#include "texelink/scene/environment.hpp"
#include "texelink/scene/scene.hpp"

namespace texelink::detail {

/// What a Scene and its Views share.
class SceneState {
public:
    SceneState(Context& owner, SceneData given, const SceneOptions& options);

    /// Updates the geometry in a frame of its own.
    void settle();

    // Each is made when an output first needs it.
    scene::Lighting& lighting();
    const Module& shading();
    const Environment& studio();

    Context context;
    SceneData data;  ///< Without its models, materials and images.
    scene::Geometry geometry;
    scene::Materials materials;
    scene::Rasteriser rasteriser;
    scene::Player player;
    Box first_bounds;  ///< They choose the planes that a camera leaves open.

private:
    SceneOptions options_;
    Renderer renderer_;
    std::optional<scene::Lighting> lighting_;
    Module shading_;
    std::optional<Environment> studio_;
};

/// The images of an Environment.
struct Sky {
    Image sky;
    Image glossy;
    Image matte;
    Image response;
};

}  // namespace texelink::detail
