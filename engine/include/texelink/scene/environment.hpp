#pragma once

/// @file
/// The light that surrounds a scene.

#include <glm/vec3.hpp>
#include <memory>
#include <vector>

#include "texelink/context.hpp"

namespace texelink {

namespace detail {
struct Sky;
}

/// A cube of light, prefiltered by kernels. It is the backdrop, and lights every surface. Copies share their images.
class Environment {
public:
    /// From a cube, a cross or strip of faces, or an equirectangular panorama. Any _unorm format is taken as sRGB.
    static Environment create(Context& context, const HostImage& light);
    /// The same light from every direction.
    static Environment uniform(Context& context, glm::vec3 light);
    /// A neutral grey room with soft lights.
    static Environment studio(Context& context);

    /// Those that kernels sample, for looking at.
    [[nodiscard]] std::vector<const Image*> images() const;

private:
    friend class Views;
    explicit Environment(std::shared_ptr<const detail::Sky> sky) : sky_(std::move(sky)) {}
    [[nodiscard]] const detail::Sky& sky() const;

    std::shared_ptr<const detail::Sky> sky_;
};

}  // namespace texelink
