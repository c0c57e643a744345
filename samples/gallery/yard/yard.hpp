#pragma once

// A plain sunlit scene that is quick to draw, for the samples that need something from Vulkan.

#include "gallery/gallery.hpp"
#include "texelink/render/camera.hpp"
#include "texelink/render/mesh.hpp"

namespace texelink::gallery {

/// As in yard.glsl.
struct YardObject {
    enum class Finish : std::uint16_t { paint, bricks, photo };

    glm::mat4 transform{};  ///< From world to clip space.
    glm::vec3 centre{};
    float turn = 0;
    glm::vec3 size{1};
    Finish finish = Finish::paint;
    std::uint16_t sun_in_alpha = 0;
    glm::vec3 color{1};
    float roughness = 0;
    glm::vec3 eye{};
    float probe = 0;
};

struct YardOptions {
    float moved = 0;            ///< Slides one ball and turns one box.
    bool hollow = false;        ///< Three empty plinths stand in the middle.
    bool sun_in_alpha = false;  ///< Alpha is the sun's share of the light, and not 1.
};

class Yard {
public:
    /// Towards the sun.
    static constexpr glm::vec3 sun{-0.66F, 0.6F, 0.452F};

    explicit Yard(Stage& stage);

    /// The target needs a depth buffer.
    void draw(RenderPass& pass, const glm::mat4& transform, YardOptions options) const;
    void draw_depth(RenderPass& pass, const glm::mat4& transform) const;
    /// Draws balls with yard.vert and a fragment shader of your own.
    [[nodiscard]] const Pipeline& pipeline(std::span<const std::uint32_t> fragment) const;
    [[nodiscard]] const Mesh& ball() const { return meshes_[0]; }

private:
    void draw_objects(RenderPass& pass, const glm::mat4& transform, YardOptions options) const;

    Stage& stage_;
    const std::array<Mesh, 3>& meshes_;
    std::vector<ShaderBinding> textures_;
};

/// From the parameters yaw and pitch.
OrbitCamera orbit_camera(const Settings& settings, glm::vec3 target, float distance);

}  // namespace texelink::gallery
