#include "texelink/scene/camera.hpp"

#include <cmath>
#include <glm/ext/matrix_transform.hpp>
#include <glm/matrix.hpp>

#include "base/fail.hpp"
#include "scene/affine.hpp"
#include "scene/device.hpp"

namespace texelink {

glm::mat4 look_at(glm::vec3 eye, glm::vec3 target, glm::vec3 up) {
    const glm::dvec3 way = glm::dvec3(target) - glm::dvec3(eye);
    if (!(glm::length(way) > 0) || !std::isfinite(glm::length(way)))
        fail(ErrorCode::invalid_argument, "a camera's eye and target must be finite, and apart");
    glm::dvec3 top = up;
    for (const glm::dvec3 next : {glm::dvec3(0, 0, -1), glm::dvec3(0, 1, 0)}) {
        if (!(glm::length(glm::cross(way, top)) > 1e-7 * glm::length(way) * glm::length(top))) top = next;
    }
    return glm::mat4(glm::lookAtRH(glm::dvec3(eye), glm::dvec3(target), top));
}

float Box::radius() const { return static_cast<float>(glm::distance(glm::dvec3(low), glm::dvec3(high)) / 2); }

namespace scene {
namespace {

/// Empty if the matrix only turns and moves.
std::string_view flaw_of(const glm::mat4& matrix) {
    constexpr float tolerance = 2e-3F;
    const glm::mat3 turn(matrix);
    const glm::mat3 excess = glm::transpose(turn) * turn - glm::mat3(1);
    if (const std::string_view flaw = flaw_of_pose(matrix); !flaw.empty()) return flaw;
    if (glm::length(excess[0]) + glm::length(excess[1]) + glm::length(excess[2]) > tolerance) return "scales or shears";
    return glm::determinant(turn) < 0 ? "mirrors" : "";
}

bool is_positive(float value) { return value > 0 && std::isfinite(value); }

Intrinsics intrinsics_of(const Camera& camera, std::size_t index, glm::vec2 size) {
    const auto require = [&](bool holds, std::string_view rule) {
        if (!holds) fail(ErrorCode::invalid_argument, "camera {}: {}", index, rule);
    };
    const auto centred = [&](float half_height) {
        return Intrinsics{size.y / 2 / half_height, size.y / 2 / half_height, size.x / 2, size.y / 2};
    };
    if (const auto* pinhole = std::get_if<Perspective>(&camera.projection)) {
        require(pinhole->vertical_fov > 0 && pinhole->vertical_fov < pi,
                "vertical_fov is in radians, between 0 and pi");
        return centred(std::tan(pinhole->vertical_fov / 2));
    }
    if (const auto* parallel = std::get_if<Orthographic>(&camera.projection)) {
        require(is_positive(parallel->half_height), "half_height must be above 0");
        return centred(parallel->half_height);
    }
    const auto given = std::get<Intrinsics>(camera.projection);
    require(is_positive(given.fx) && is_positive(given.fy) && std::isfinite(given.cx + given.cy),
            "fx and fy must be above 0, and cx and cy finite");
    return given;
}

}  // namespace

Eye eye_of(const Camera& camera, std::size_t index, Extent size, const Box& scene) {
    if (const std::string_view flaw = flaw_of(camera.world_to_camera); !flaw.empty())
        fail(ErrorCode::invalid_argument, "camera {}: world_to_camera must only turn and move, but it {}", index, flaw);
    const glm::vec2 pixels(size.width, size.height);
    const Intrinsics lens = intrinsics_of(camera, index, pixels);
    const bool parallel = std::holds_alternative<Orthographic>(camera.projection);
    Eye eye{.to_camera = on_device(camera.world_to_camera),
            .scale = on_device(2.0F * glm::vec2(lens.fx, -lens.fy) / pixels),
            .shift = on_device(2.0F * glm::vec2(lens.cx, lens.cy) / pixels - 1.0F),
            .orthographic = parallel ? 1U : 0U};

    float near_plane = camera.near_plane;
    float far_plane = std::isinf(camera.far_plane) ? std::min(camera.far_plane, 0.0F) : camera.far_plane;
    if (!(near_plane >= 0) || !std::isfinite(near_plane) || !(far_plane == 0 || far_plane > near_plane)) {
        fail(ErrorCode::invalid_argument, "camera {}: the near plane, {}, must lie from 0 to before the far one, {}",
             index, near_plane, far_plane);
    }
    const float radius = scene.radius() > 0 ? scene.radius() : 1;
    if (!parallel && near_plane == 0) near_plane = 1e-7F * (far_plane > 0 ? std::min(far_plane, radius) : radius);
    // Parallel rays have an even precision, which a plane that is very far would use up.
    const float distance = glm::length(glm::vec3(camera.world_to_camera * glm::vec4(scene.centre(), 1)));
    const float far_enough = near_plane + 64 * (distance + radius);
    if (parallel) far_plane = far_plane > 0 ? std::min(far_plane, far_enough) : far_enough;
    eye.set_planes(near_plane, far_plane);
    return eye;
}

}  // namespace scene
}  // namespace texelink
