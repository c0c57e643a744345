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
struct DrawState;
}

/// What Frame::render() draws into. It needs a colour image, a depth image or both.
struct RenderTarget {
    const Image* color = nullptr;
    const Image* depth = nullptr;  ///< A depth image to keep. Without one, `depth_buffer` asks for a temporary one.
    bool depth_buffer = false;
    std::uint32_t level = 0;
    /// z, the layer, or 6 * cube + face. Beside a colour image with another count of slices, `depth` begins at its
    /// first.
    std::uint32_t slice = 0;
    /// 1, or 4 if all images are cleared. Colours are then averaged; integers and depth are those of the first sample.
    std::uint32_t samples = 1;
    /// For all colour images; depth is cleared with them. Empty keeps what is in the colour and depth images.
    std::optional<std::array<float, 4>> clear = std::array<float, 4>{};
    /// For the outputs at locations 1 and up, as far as the first null. They have the size of `color`.
    std::array<const Image*, 7> more_colors{};
    std::uint32_t layers = 1;  ///< How many slices are drawn, from `slice`. The vertex shader's gl_Layer chooses one.
    float clear_depth = 1;     ///< What depth is cleared to. A temporary depth buffer is always cleared.
    bool keep_depth = false;   ///< Keeps what is in `depth` while the colours are cleared, as after a depth pre-pass.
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

    /// The buffer that PipelineDesc::vertex_layout describes, for the draws that follow.
    void bind_vertices(const Buffer& vertices);
    /// The same for PipelineDesc::instance_layout.
    void bind_instances(const Buffer& instances);
    /// The indices, of 32 or 16 bits, for the indexed draws that follow.
    void bind_indices(const Buffer& indices, VkIndexType type = VK_INDEX_TYPE_UINT32);
    /// Binds a copy of geometry that lasts one frame, such as a user interface, for draw_indexed().
    void set_geometry(std::span<const std::byte> vertices, std::span<const std::uint16_t> indices);

    /// Binds a mesh's buffers, and draws it. The pipeline needs Vertex::layout().
    void draw(const Mesh& mesh, std::uint32_t instances = 1, std::uint32_t first_instance = 0);
    /// Draws with no indices. The default is the triangle over the whole target.
    void draw(std::uint32_t vertex_count = 3, std::uint32_t instances = 1, std::uint32_t first_vertex = 0,
              std::uint32_t first_instance = 0);
    /// Draws `count` of the bound indices. `first_vertex` is added to each.
    void draw_indexed(std::uint32_t count, std::uint32_t first_index = 0, std::int32_t first_vertex = 0,
                      std::uint32_t instances = 1, std::uint32_t first_instance = 0);
    /// Makes `count` draws, from number `first` of a buffer of tightly packed VkDrawIndirectCommand.
    void draw_indirect(const Buffer& commands, std::uint32_t count, std::uint32_t first = 0);
    /// The same with the bound indices, and VkDrawIndexedIndirectCommand.
    void draw_indexed_indirect(const Buffer& commands, std::uint32_t count, std::uint32_t first = 0);

    /// The target's size.
    [[nodiscard]] Extent extent() const;
    /// For commands of your own. The pass then waits for all steps before it, and all later ones wait for it.
    [[nodiscard]] VkCommandBuffer commands() const;

private:
    friend class Frame;
    explicit RenderPass(detail::DrawState& state) : state_(&state) {}

    detail::DrawState* state_;
};

}  // namespace texelink
