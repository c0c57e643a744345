#pragma once

/// @file
/// The cameras that a scene is drawn with.

#include <glm/mat4x4.hpp>
#include <glm/vec3.hpp>
#include <variant>

#include "texelink/image_desc.hpp"

namespace texelink {

/// A pinhole with square pixels, whose axis goes through the middle of the image.
struct Perspective {
    float vertical_fov = 0.8F;  ///< In radians.
};

/// Parallel rays, with square pixels.
struct Orthographic {
    float half_height = 1;  ///< In the scene's units.
};

/// A pinhole, in pixels from the top left corner of the image. OpenCV counts from the centre of that pixel, so add 0.5
/// to its cx and cy.
struct Intrinsics {
    float fx = 1;
    float fy = 1;
    float cx = 0;
    float cy = 0;
};

/// It looks along its -z, with +y up in the image.
struct Camera {
    glm::mat4 world_to_camera{1};  ///< A rotation and a translation.
    std::variant<Perspective, Orthographic, Intrinsics> projection{};
    float near_plane = 0;  ///< 0: as near as the scene's size allows.
    float far_plane = 0;   ///< 0: behind the whole scene.
};

/// For Camera::world_to_camera. Looking along `up` is allowed: -z, or else +y, is then at the top.
glm::mat4 look_at(glm::vec3 eye, glm::vec3 target, glm::vec3 up = {0, 1, 0});

/// The room between two corners.
struct Box {
    glm::vec3 low{0};
    glm::vec3 high{0};

    [[nodiscard]] glm::vec3 centre() const { return 0.5F * (low + high); }
    /// From the centre to a corner.
    [[nodiscard]] float radius() const;
};

}  // namespace texelink
