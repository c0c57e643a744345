#include "texelink/render/camera.hpp"

#include <algorithm>
#include <cmath>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

namespace texelink {

void OrbitCamera::orbit(float by_yaw, float by_pitch) {
    constexpr float highest = 1.55F;
    yaw += by_yaw;
    pitch = std::clamp(pitch + by_pitch, -highest, highest);
}

glm::vec3 OrbitCamera::position() const {
    return target +
           distance * glm::vec3(std::cos(pitch) * std::sin(yaw), std::sin(pitch), std::cos(pitch) * std::cos(yaw));
}

glm::mat4 OrbitCamera::view() const { return glm::lookAtRH(position(), target, glm::vec3(0, 1, 0)); }

glm::mat4 OrbitCamera::projection(Extent viewport) const {
    glm::mat4 matrix = glm::perspectiveRH_ZO(
        vertical_fov, static_cast<float>(viewport.width) / static_cast<float>(viewport.height), near_plane, far_plane);
    matrix[1][1] = -matrix[1][1];
    return matrix;
}

}  // namespace texelink
