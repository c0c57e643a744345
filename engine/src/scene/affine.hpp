#pragma once

// What every matrix that places a node or a camera must be.

#include <cmath>
#include <glm/geometric.hpp>
#include <glm/mat4x4.hpp>
#include <string_view>

namespace texelink::scene {

/// Whether the last row is 0 0 0 1, but for rounding.
inline bool is_affine(const glm::mat4& matrix) {
    const glm::vec4 last_row(matrix[0].w, matrix[1].w, matrix[2].w, matrix[3].w);
    return glm::distance(last_row, glm::vec4(0, 0, 0, 1)) < 1e-3F;
}

/// Empty if the matrix is finite and affine.
inline std::string_view flaw_of_pose(const glm::mat4& matrix) {
    for (int k = 0; k < 4; ++k) {
        if (!std::isfinite(glm::dot(matrix[k], glm::vec4(1)))) return "is not finite";
    }
    return is_affine(matrix) ? "" : "has a last row other than 0 0 0 1; is it transposed?";
}

}  // namespace texelink::scene
