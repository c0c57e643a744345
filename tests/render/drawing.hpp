#pragma once

// What the renderer's tests share.

#include "harness/rig.hpp"
#include "interop/core.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {

/// The constants of band.vert.
struct Band {
    std::array<float, 4> color{};
    float left = -1;
    float right = 1;
    float depth = 0.5;
    float slope = 0;
};

inline void draw_band(RenderPass& pass, const Pipeline& pipeline, const Band& band, std::uint32_t instances = 1) {
    pass.bind(pipeline);
    pass.push(bytes_of(band));
    pass.draw(6, instances);
}

/// For a test that takes a feature away, or listens to Vulkan's calls.
inline vulkan::Device& vulkan_device(Rig& rig) { return detail::Access::core(rig.context())->devices.device; }

/// For a test that lowers one.
inline VkPhysicalDeviceLimits& limits_of(Rig& rig) { return vulkan_device(rig).adapter.properties.limits; }

/// The first channel of the top row of a slice.
inline std::vector<double> row_of(const Image& image, std::uint32_t slice = 0) {
    const HostImage texels = image.download();
    std::vector<double> row;
    for (std::uint32_t x = 0; x < image.extent().width; ++x) row.push_back(texels.get({x, 0, slice})[0]);
    return row;
}

inline Image row_image(Rig& rig, VkFormat format, std::uint32_t width, std::uint32_t layers = 1) {
    return rig.context().create_image(
        {.format = format, .extent = {width, 1}, .shape = layers > 1 ? Shape::d2_array : Shape::d2, .layers = layers});
}

using Row = std::vector<double>;

}  // namespace texelink::test
