#pragma once

/// @file
/// Shaders, their fixed state and their bindings.

#include <cstdint>
#include <span>
#include <vector>

#include "texelink/context.hpp"

namespace texelink {

namespace detail {
class PipelineState;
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

/// What is added to the depth of each fragment, as in Vulkan. It keeps a surface from shadowing itself.
struct DepthBias {
    float constant = 0;  ///< In the smallest steps of the depth format.
    float slope = 0;     ///< Times the triangle's change of depth from one pixel to the next.
    float clamp = 0;     ///< The most that is added, or if negative taken away. 0 sets no limit.
};

/// SPIR-V for drawing or for compute. With a fragment shader alone, the vertex stage is one triangle over the whole
/// target, which gives the fragment shader `layout(location = 0) in vec2` from 0 to 1. A vertex shader alone draws
/// only depth.
struct PipelineDesc {
    std::span<const std::uint32_t> vertex{};
    std::span<const std::uint32_t> fragment{};
    std::span<const std::uint32_t> compute{};
    VertexLayout vertex_layout{};
    bool depth_test = false;  ///< Turns on `depth_compare` and `depth_write`.
    bool blend = false;       ///< Over, by the source's alpha. Integer targets are overwritten.
    bool cull_back = false;
    VkCompareOp depth_compare = VK_COMPARE_OP_LESS_OR_EQUAL;  ///< Of a fragment's depth with the stored one.
    bool depth_write = true;
    DepthBias depth_bias{};
    bool front_clockwise = false;  ///< Otherwise front faces are counter-clockwise.
    /// Inputs that change once an instance. Their locations follow those of `vertex_layout`.
    VertexLayout instance_layout{};
};

/// What a shader finds at one binding of set 0. Bindings count from 0 in the order given.
struct ShaderBinding {
    const Image* image = nullptr;
    const Buffer* buffer = nullptr;
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    Sampler sampler{};
    float anisotropy = 1;
    bool is_read_only = false;  ///< Of a storage buffer.
};

/// Binds an image as a `sampler2D`, or as the sampler type of its shape. An `anisotropy` above 1 keeps slanted surfaces
/// sharp, with up to that many samples, or as many as the device allows.
inline ShaderBinding sampled(const Image& image, const Sampler& sampler = {}, float anisotropy = 1) {
    return {.image = &image, .sampler = sampler, .anisotropy = anisotropy};
}
/// Binds an image as an `image2D`, or as the image type of its shape.
inline ShaderBinding storage(const Image& image) { return {.image = &image, .type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}; }
/// Binds a buffer as a `buffer` block.
inline ShaderBinding storage(const Buffer& buffer) {
    return {.buffer = &buffer, .type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
}
/// Binds a buffer as a `readonly buffer` block. Steps that only read a buffer need not wait for each other.
inline ShaderBinding read_only(const Buffer& buffer) {
    return {.buffer = &buffer, .type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .is_read_only = true};
}
/// Binds a buffer as a `uniform` block.
inline ShaderBinding uniform(const Buffer& buffer) {
    return {.buffer = &buffer, .type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER};
}

/// Shaders and fixed state. It is specialised, on first use, for each target and list of bindings.
class Pipeline : public detail::Owner<detail::PipelineState> {
public:
    /// Throws, with its name, if the shaders or the state need a feature that the device lacks.
    static Pipeline create(Context& context, const PipelineDesc& desc);
};

}  // namespace texelink
