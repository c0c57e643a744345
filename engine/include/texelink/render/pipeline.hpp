#pragma once

/// @file
/// Shaders, their fixed state and their bindings.

#include <cstdint>
#include <span>
#include <vector>

#include "texelink/context.hpp"

namespace texelink {

namespace detail {
struct PipelineState;
}

/// Where a vertex shader finds its inputs in a vertex. Attribute k is at `location = k`. With none, the vertex shader
/// makes its own vertices.
struct VertexLayout {
    struct Attribute {
        VkFormat format = VK_FORMAT_UNDEFINED;
        std::uint32_t offset = 0;
    };

    std::uint32_t stride = 0;  ///< The bytes from one vertex to the next.
    std::vector<Attribute> attributes{};
};

/// SPIR-V for drawing or for compute. With a fragment shader alone, the vertex stage is one triangle over the whole
/// target, which gives the fragment shader `layout(location = 0) in vec2` from 0 to 1.
struct PipelineDesc {
    std::span<const std::uint32_t> vertex{};
    std::span<const std::uint32_t> fragment{};
    std::span<const std::uint32_t> compute{};
    VertexLayout vertex_layout{};
    bool depth_test = false;  ///< Less or equal, and writes depth.
    bool blend = false;       ///< Over, by the source's alpha.
    bool cull_back = false;   ///< Front faces are counter-clockwise.
};

/// What a shader finds at one binding of set 0. Bindings count from 0 in the order given.
struct ShaderBinding {
    const Image* image = nullptr;
    const Buffer* buffer = nullptr;
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    Sampler sampler{};
};

/// Binds an image as a `sampler2D`, or as the sampler type of its shape.
inline ShaderBinding sampled(const Image& image, const Sampler& sampler = {}) {
    return {.image = &image, .sampler = sampler};
}
/// Binds an image as an `image2D`, or as the image type of its shape.
inline ShaderBinding storage(const Image& image) { return {.image = &image, .type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}; }
/// Binds a buffer as a `buffer` block.
inline ShaderBinding storage(const Buffer& buffer) {
    return {.buffer = &buffer, .type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
}

/// Shaders and fixed state. It is specialised, on first use, for each target and list of bindings.
class Pipeline : public detail::Owner<detail::PipelineState> {
public:
    static Pipeline create(Context& context, const PipelineDesc& desc);
};

}  // namespace texelink
