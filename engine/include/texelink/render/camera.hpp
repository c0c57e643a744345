#pragma once

/// @file
/// A camera that circles a point.

#include <glm/mat4x4.hpp>
#include <glm/vec3.hpp>

#include "texelink/image_desc.hpp"

namespace texelink {

/// Looks at `target` from a point on a sphere around it. y is up, and angles are in radians.
struct OrbitCamera {
    glm::vec3 target{0};
    float distance = 5;
    float yaw = 0;  ///< At 0 the camera is on the +z side.
    float pitch = 0;
    float vertical_fov = 0.8F;
    float near_plane = 0.1F;
    float far_plane = 100;

    /// Turns the camera about its target. Stops just short of the poles.
    void orbit(float by_yaw, float by_pitch);

    [[nodiscard]] glm::vec3 position() const;
    /// From the world, which is right-handed, to the camera's space.
    [[nodiscard]] glm::mat4 view() const;
    /// For Vulkan's clip space: y down, and depth from 0 to 1.
    [[nodiscard]] glm::mat4 projection(Extent viewport) const;
};

}  // namespace texelink
