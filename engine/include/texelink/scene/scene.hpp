#pragma once

/// @file
/// A scene on the device, and the ways to move it.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "texelink/context.hpp"
#include "texelink/pose.cuh"
#include "texelink/scene/camera.hpp"
#include "texelink/scene/scene_data.hpp"

namespace texelink {

namespace detail {
class SceneState;
}

/// Options for Scene::create().
struct SceneOptions {
    /// The side of each light's shadow maps, in texels, or 0 for no shadows. With many lights they are made smaller.
    std::uint32_t shadow_size = 2048;
};

/// Geometry, materials and lights in buffers and images, for Views to draw. Changes show in the next render.
class Scene {
public:
    /// Throws unless `data` passes validate(). Textures go to the device only once an output needs them.
    static Scene create(Context& context, SceneData data, const SceneOptions& options = {});

    /// The nodes as they were given.
    [[nodiscard]] const std::vector<Node>& nodes() const;
    [[nodiscard]] const std::vector<Animation>& animations() const;

    /// Poses the nodes as an animation has them at a time. With none named, all play, except those that would move
    /// what an earlier one does. Nodes that the last call moved, and this one does not, go back to rest.
    void set_time(float seconds, std::optional<std::uint32_t> animation = {});
    /// The last time, in seconds, of what set_time() would play.
    [[nodiscard]] float duration(std::optional<std::uint32_t> animation = {}) const;
    /// Puts what set_time() has moved back to rest.
    void stop();
    /// Sets the affine matrix from a node's space to its parent's.
    void set_pose(std::uint32_t node, const glm::mat4& pose);
    /// Sets the weights of a node's morph targets.
    void set_weights(std::uint32_t node, std::span<const float> weights);
    /// A Pose for each node, which kernels may write. Once it has been asked for, every render looks at it anew.
    [[nodiscard]] const Buffer& poses();

    /// A box around all that is drawn, as it is posed now. Waits for the work submitted so far.
    [[nodiscard]] Box bounds();
    /// The scene's own cameras that nodes hold, as they are posed now. Waits likewise.
    [[nodiscard]] std::vector<Camera> cameras();

private:
    friend class Views;
    explicit Scene(std::shared_ptr<detail::SceneState> state) : state_(std::move(state)) {}
    [[nodiscard]] detail::SceneState& state() const;

    std::shared_ptr<detail::SceneState> state_;
};

}  // namespace texelink
