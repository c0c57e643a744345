#pragma once

/// @file
/// Targets, and drawing into them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "texelink/render/pipeline.hpp"

namespace texelink {

struct Mesh;

namespace detail {
struct FrameState;
struct TargetKey;
}  // namespace detail

/// What Frame::render() draws into. It needs a colour image, a depth image or both.
struct RenderTarget {
    const Image* color = nullptr;
    const Image* depth = nullptr;  ///< A depth image to keep. Without one, `depth_buffer` asks for a temporary one.
    bool depth_buffer = false;
    std::uint32_t level = 0;
    std::uint32_t slice = 0;    ///< Of `color`, or of `depth` if it is alone: z, the layer, or 6 * cube + face.
    std::uint32_t samples = 1;  ///< 1, or 4 with a temporary depth buffer and a clear colour.
    /// With a colour, depth is cleared to 1. Empty keeps what is in both images; a temporary depth buffer starts at 1.
    std::optional<std::array<float, 4>> clear = std::array<float, 4>{};
};

/// A struct as the bytes of push constants, of which there may be 128.
template <class T>
std::span<const std::byte> bytes_of(const T& value) {
    return std::as_bytes(std::span(&value, 1));
}

/// Draws into one target, during Frame::render().
class RenderPass {
public:
    /// Chooses the pipeline, and what its shaders read, for the draws that follow.
    void bind(const Pipeline& pipeline, ListRef<ShaderBinding> bindings = {});
    /// Sets the push constants, after bind(). See bytes_of().
    void push(std::span<const std::byte> constants);
    /// Limits the draws that follow to a rectangle of the target.
    void scissor(VkRect2D area);

    /// Draws a mesh. The pipeline needs Vertex::layout().
    void draw(const Mesh& mesh);
    /// Draws with no vertex buffer. The default is the triangle over the whole target.
    void draw(std::uint32_t vertex_count = 3);
    /// Geometry that lasts one frame, such as a user interface, for draw_indexed().
    void set_geometry(std::span<const std::byte> vertices, std::span<const std::uint16_t> indices);
    /// Draws `count` indices of what set_geometry() was last given.
    void draw_indexed(std::uint32_t count, std::uint32_t first_index = 0, std::int32_t first_vertex = 0);

    /// The target's size.
    [[nodiscard]] Extent extent() const;
    /// For commands of your own.
    [[nodiscard]] VkCommandBuffer commands() const;

private:
    friend class Frame;
    RenderPass(detail::FrameState& frame, const detail::TargetKey& target) : frame_(&frame), target_(&target) {}
    void require_pipeline() const;

    detail::FrameState* frame_;
    const detail::TargetKey* target_;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
};

}  // namespace texelink
