// The draws of a render pass, and their checks.

#include "texelink/render/render_pass.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "render/bindings.hpp"
#include "render/target.hpp"
#include "texelink/render/mesh.hpp"

namespace texelink {
namespace detail {

/// The open render pass. Its commands wait in a list until it ends, or until the application records one of its own.
struct DrawState {
    FrameState& frame;
    const Attachments target;
    bool is_lent = false;  ///< Whether the application can record into it, and so may have bound anything.
    const PipelineDesc* pipeline = nullptr;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    // What is bound.
    std::optional<std::size_t> vertex_bytes{};
    std::optional<std::size_t> instance_bytes{};
    std::optional<std::size_t> index_count{};

    template <class Command>
    void record(const Command& command) {
        if (is_lent) {
            command(frame.queue.device().vk, frame.commands());
        } else {
            frame.renderer->draws.add(command);
        }
    }

    void record_waiting() {
        target.begin(frame.queue.device().vk, frame.commands());
        frame.renderer->draws.record(frame.queue.device().vk, frame.commands());
    }

    void lend() {
        if (is_lent) return;
        frame.renderer->barriers.order_all(frame.queue.device(), frame.commands());
        record_waiting();
        is_lent = true;
    }

    void end() {
        frame.rendering = false;
        if (!is_lent) {
            frame.begin_step();
            record_waiting();
        }
        frame.queue.device().vk.CmdEndRendering(frame.commands());
        if (is_lent) frame.renderer->barriers.order_all(frame.queue.device(), frame.commands());
        target.finish(frame);
    }
};

}  // namespace detail

namespace {

using detail::DrawState;
using detail::Usage;
using vulkan::Functions;

/// The vertices, instances or indices that a draw takes. The count is 0 where only the device knows it.
struct Range {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
};

void require_pipeline(const DrawState& state) {
    if (state.pipeline == nullptr)
        fail(ErrorCode::invalid_argument, "bind a pipeline before pushing constants or drawing");
}

void require_within(Range range, std::size_t bound, std::string_view what) {
    if (range.count == 0 || std::size_t{range.first} + range.count <= bound) return;
    fail(ErrorCode::invalid_argument, "a draw takes {} {} from number {}, and {} are bound", range.count, what,
         range.first, bound);
}

void require_inputs(const VertexLayout& layout, std::optional<std::size_t> bytes, Range range, std::string_view what) {
    if (layout.attributes.empty()) return;
    if (!bytes) fail(ErrorCode::invalid_argument, "the pipeline reads {0}, so call bind_{0}() before drawing", what);
    if (layout.stride == 0) return;
    // The last element need not have the padding that follows its last attribute.
    const std::size_t last_offset = std::ranges::max(layout.attributes, {}, &VertexLayout::Attribute::offset).offset;
    require_within(range, *bytes > last_offset ? (*bytes - last_offset - 1) / layout.stride + 1 : 0, what);
}

void check_draw(const DrawState& state, Range vertices, Range instances, std::optional<Range> indices = {}) {
    require_pipeline(state);
    if (state.is_lent) return;
    require_inputs(state.pipeline->vertex_layout, state.vertex_bytes, vertices, "vertices");
    require_inputs(state.pipeline->instance_layout, state.instance_bytes, instances, "instances");
    if (!indices) return;
    if (!state.index_count)
        fail(ErrorCode::invalid_argument, "call bind_indices() or set_geometry() before an indexed draw");
    require_within(*indices, *state.index_count, "indices");
}

void record_vertex_buffer(DrawState& state, std::uint32_t binding, VkBuffer buffer, VkDeviceSize offset) {
    state.record(
        [=](const Functions& vk, VkCommandBuffer to) { vk.CmdBindVertexBuffers(to, binding, 1, &buffer, &offset); });
}

void record_index_buffer(DrawState& state, VkBuffer buffer, VkDeviceSize offset, VkIndexType type) {
    state.record([=](const Functions& vk, VkCommandBuffer to) { vk.CmdBindIndexBuffer(to, buffer, offset, type); });
}

void bind_inputs(DrawState& state, std::uint32_t binding, const Buffer& buffer) {
    detail::require_usage(buffer, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, "bound as vertices or instances");
    state.frame.use(buffer, Usage::vertices, "drawn");
    record_vertex_buffer(state, binding, detail::raw(buffer), 0);
}

/// In as many parts as the device's limit demands.
void record_indirect(DrawState& state, PFN_vkCmdDrawIndirect draw, const Buffer& commands, Range range,
                     std::uint32_t stride) {
    detail::require_usage(commands, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT, "read for indirect draws");
    if (std::size_t{range.first} + range.count > commands.size() / stride) {
        fail(ErrorCode::invalid_argument, "{} holds {} commands of {} bytes, too few for {} from number {}",
             detail::label_of(commands), commands.size() / stride, stride, range.count, range.first);
    }
    state.frame.use(commands, Usage::indirect, "drawn");
    const vulkan::Device& device = state.frame.queue.device();
    const std::uint32_t most =
        device.enabled.multi_draw_indirect ? device.adapter.properties.limits.maxDrawIndirectCount : 1;
    state.record([=, buffer = detail::raw(commands)](const Functions&, VkCommandBuffer to) {
        for (std::uint32_t done = 0; done < range.count;) {
            const std::uint32_t part = std::min(range.count - done, most);
            draw(to, buffer, VkDeviceSize{range.first + done} * stride, part, stride);
            done += part;
        }
    });
}

}  // namespace

void Frame::render(const RenderTarget& target, const FunctionRef<void(RenderPass&)>& draw) {
    detail::FrameState& frame = state();
    DrawState open{frame, detail::Attachments(frame, target)};
    if (frame.lent) open.lend();
    frame.rendering = true;
    try {
        RenderPass pass(open);
        draw(pass);
    } catch (...) {
        open.end();
        throw;
    }
    open.end();
}

void RenderPass::bind(const Pipeline& pipeline, ListRef<ShaderBinding> bindings) {
    const detail::BindCommand command = prepare(state_->frame, pipeline, &state_->target.formats, bindings);
    state_->record(command);
    state_->pipeline = &detail::Access::state(pipeline)->desc;
    state_->layout = command.layout;
}

void RenderPass::push(std::span<const std::byte> constants) {
    require_pipeline(*state_);
    state_->record(detail::PushCommand(state_->layout, constants));
}

void RenderPass::scissor(VkRect2D area) {
    state_->record([=](const Functions& vk, VkCommandBuffer to) { vk.CmdSetScissor(to, 0, 1, &area); });
}

void RenderPass::bind_vertices(const Buffer& vertices) {
    bind_inputs(*state_, detail::vertex_binding, vertices);
    state_->vertex_bytes = vertices.size();
}

void RenderPass::bind_instances(const Buffer& instances) {
    bind_inputs(*state_, detail::instance_binding, instances);
    state_->instance_bytes = instances.size();
}

void RenderPass::bind_indices(const Buffer& indices, VkIndexType type) {
    if (type != VK_INDEX_TYPE_UINT16 && type != VK_INDEX_TYPE_UINT32)
        fail(ErrorCode::invalid_argument, "indices have 16 or 32 bits, not VkIndexType {}", static_cast<int>(type));
    detail::require_usage(indices, VK_BUFFER_USAGE_INDEX_BUFFER_BIT, "bound as indices");
    state_->frame.use(indices, Usage::indices, "drawn");
    record_index_buffer(*state_, detail::raw(indices), 0, type);
    state_->index_count = indices.size() / (type == VK_INDEX_TYPE_UINT16 ? 2 : 4);
}

void RenderPass::set_geometry(std::span<const std::byte> vertices, std::span<const std::uint16_t> indices) {
    const vulkan::Device& device = state_->frame.queue.device();
    const auto vertex_copy = state_->frame.slot.copies.add(device, vertices);
    const auto index_copy = state_->frame.slot.copies.add(device, std::as_bytes(indices));
    record_vertex_buffer(*state_, detail::vertex_binding, vertex_copy.buffer, vertex_copy.offset);
    record_index_buffer(*state_, index_copy.buffer, index_copy.offset, VK_INDEX_TYPE_UINT16);
    state_->vertex_bytes = vertices.size();
    state_->index_count = indices.size();
}

void RenderPass::draw(const Mesh& mesh, std::uint32_t instances, std::uint32_t first_instance) {
    bind_vertices(mesh.vertices);
    bind_indices(mesh.indices);
    draw_indexed(static_cast<std::uint32_t>(mesh.indices.size() / 4), 0, 0, instances, first_instance);
}

void RenderPass::draw(std::uint32_t vertex_count, std::uint32_t instances, std::uint32_t first_vertex,
                      std::uint32_t first_instance) {
    check_draw(*state_, {first_vertex, vertex_count}, {first_instance, instances});
    state_->record([=](const Functions& vk, VkCommandBuffer to) {
        vk.CmdDraw(to, vertex_count, instances, first_vertex, first_instance);
    });
}

void RenderPass::draw_indexed(std::uint32_t count, std::uint32_t first_index, std::int32_t first_vertex,
                              std::uint32_t instances, std::uint32_t first_instance) {
    check_draw(*state_, {}, {first_instance, instances}, Range{first_index, count});
    state_->record([=](const Functions& vk, VkCommandBuffer to) {
        vk.CmdDrawIndexed(to, count, instances, first_index, first_vertex, first_instance);
    });
}

void RenderPass::draw_indirect(const Buffer& commands, std::uint32_t count, std::uint32_t first) {
    check_draw(*state_, {}, {});
    record_indirect(*state_, state_->frame.queue.device().vk.CmdDrawIndirect, commands, {first, count},
                    sizeof(VkDrawIndirectCommand));
}

void RenderPass::draw_indexed_indirect(const Buffer& commands, std::uint32_t count, std::uint32_t first) {
    check_draw(*state_, {}, {}, Range{});
    record_indirect(*state_, state_->frame.queue.device().vk.CmdDrawIndexedIndirect, commands, {first, count},
                    sizeof(VkDrawIndexedIndirectCommand));
}

Extent RenderPass::extent() const { return state_->target.extent; }

VkCommandBuffer RenderPass::commands() const {
    state_->lend();
    return state_->frame.commands();
}

}  // namespace texelink
