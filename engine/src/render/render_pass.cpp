// What goes into a frame's command buffer: targets, bindings and draws.

#include "texelink/render/render_pass.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "render/state.hpp"
#include "texelink/render/mesh.hpp"

namespace texelink {
namespace {

using detail::Access;
using detail::Effect;
using detail::FrameState;
using detail::max_bindings;

constexpr std::uint32_t sets_per_pool = 64;

VkDescriptorSet allocate_set(FrameState& frame, VkDescriptorSetLayout layout) {
    const vulkan::Device& device = frame.queue.device();
    detail::FrameSlot& slot = frame.slot;
    if (slot.sets_in_pool == sets_per_pool) {
        ++slot.pool;
        slot.sets_in_pool = 0;
    }
    if (slot.pool == slot.pools.size()) {
        constexpr std::uint32_t count = sets_per_pool * max_bindings;
        constexpr std::array<VkDescriptorPoolSize, 3> sizes{{{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, count},
                                                             {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, count},
                                                             {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count}}};
        const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = sets_per_pool,
                                              .poolSizeCount = sizes.size(),
                                              .pPoolSizes = sizes.data()};
        slot.pools.push_back(device.create(device.vk.CreateDescriptorPool, device.vk.DestroyDescriptorPool, info,
                                           "vkCreateDescriptorPool"));
    }
    const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = slot.pools[slot.pool].get(),
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    vulkan::check(device.vk.AllocateDescriptorSets(device.handle(), &info, &set), "vkAllocateDescriptorSets");
    ++slot.sets_in_pool;
    return set;
}

void use_image(FrameState& frame, const Image& image, VkImageUsageFlags usage, std::string_view action) {
    if ((image.desc().usage & usage) == 0)
        fail(ErrorCode::invalid_argument, "{} cannot be {}: its usage or format does not allow that",
             detail::label_of(image), action);
    frame.use(image, usage == VK_IMAGE_USAGE_SAMPLED_BIT ? Effect::reads : Effect::writes, action);
}

/// Vulkan takes texel coordinates only on a view of one level of a plain 1D or 2D image.
VkImageView sampled_view(const Image& image, const Sampler& sampler) {
    if (sampler.normalized) return image.vk_view();
    if (image.desc().shape == Shape::d1 || image.desc().shape == Shape::d2) return image.vk_slice_view(0, 0);
    fail(ErrorCode::invalid_argument, "{} is {}, and shaders have texel coordinates on 1D and 2D images alone",
         detail::label_of(image), to_string(image.desc().shape));
}

void write_binding(FrameState& frame, VkDescriptorSet set, std::uint32_t index, const ShaderBinding& binding) {
    VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkDescriptorBufferInfo buffer{.range = VK_WHOLE_SIZE};
    if (binding.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER && binding.buffer != nullptr) {
        frame.use(*binding.buffer, Effect::writes, "bound");
        buffer.buffer = binding.buffer->vk_buffer();
    } else if (binding.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE && binding.image != nullptr) {
        use_image(frame, *binding.image, VK_IMAGE_USAGE_STORAGE_BIT, "bound as storage");
        image.imageView = binding.image->vk_view();
    } else if (binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && binding.image != nullptr) {
        use_image(frame, *binding.image, VK_IMAGE_USAGE_SAMPLED_BIT, "sampled");
        image.imageView = sampled_view(*binding.image, binding.sampler);
        image.sampler = frame.context.vk_sampler(binding.sampler, binding.image->desc().format);
    } else {
        fail(ErrorCode::invalid_argument, "binding {} was not made by sampled() or storage()", index);
    }
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = index,
                                     .descriptorCount = 1,
                                     .descriptorType = binding.type,
                                     .pImageInfo = &image,
                                     .pBufferInfo = &buffer};
    frame.queue.device().vk.UpdateDescriptorSets(frame.queue.device().handle(), 1, &write, 0, nullptr);
}

/// Its contents are discarded.
VkImageView temporary_attachment(FrameState& frame, VkFormat format, const detail::TargetKey& key) {
    const vulkan::Device& device = frame.queue.device();
    const ImageDesc desc{.format = format, .extent = key.extent};
    std::vector<detail::Attachment>& attachments = frame.renderer->attachments;
    auto found = std::ranges::find_if(attachments, [&](const auto& one) {
        return one.format == format && one.samples == key.samples && one.extent == key.extent;
    });
    if (found == attachments.end()) {
        const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = format,
                                     .extent = {key.extent.width, key.extent.height, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = key.samples,
                                     .usage = is_depth(format) ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                                                               : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
        detail::Attachment made{format, key.samples, key.extent,
                                vulkan::create_image(device, info, vulkan::Placement::device)};
        made.view = vulkan::create_view(device, desc, made.image.handle.get());
        found = attachments.insert(attachments.end(), std::move(made));
    }
    found->last_frame = frame.renderer->frames;
    vulkan::transition(device, frame.commands(), found->image.handle.get(), vulkan::whole_range(desc),
                       {.from = VK_IMAGE_LAYOUT_UNDEFINED});
    return found->view.get();
}

detail::TargetKey key_of(FrameState& frame, const RenderTarget& target) {
    const Image* sized = target.color != nullptr ? target.color : target.depth;
    if (sized == nullptr) fail(ErrorCode::invalid_argument, "a render target needs a colour or a depth image");
    if (target.samples != 1 && (target.samples != 4 || target.depth != nullptr || !target.clear)) {
        fail(ErrorCode::invalid_argument,
             "a render target has 1 sample, or 4 with a clear colour and no depth image to keep");
    }
    detail::TargetKey key{.depth = target.depth_buffer ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_UNDEFINED,
                          .samples = static_cast<VkSampleCountFlagBits>(target.samples),
                          .extent = sized->desc().level_extent(target.level)};
    key.extent.depth = 1;
    if (target.color != nullptr) {
        use_image(frame, *target.color, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, "rendered into");
        key.color = target.color->desc().format;
    }
    if (target.depth != nullptr) {
        use_image(frame, *target.depth, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, "a depth buffer");
        key.depth = target.depth->desc().format;
        const Extent size = target.depth->extent();
        if (size.width < key.extent.width || size.height < key.extent.height)
            fail(ErrorCode::invalid_argument, "the depth image is smaller than the colour image");
    }
    return key;
}

VkClearValue clear_value(VkFormat format, const std::array<float, 4>& color) {
    VkClearValue value{};
    for (std::size_t c = 0; c < 4; ++c) {
        value.color.uint32[c] = format_info(format).is_integer()
                                    ? static_cast<std::uint32_t>(static_cast<std::int64_t>(color[c]))
                                    : std::bit_cast<std::uint32_t>(color[c]);
    }
    return value;
}

void begin_rendering(FrameState& frame, const RenderTarget& target, const detail::TargetKey& key) {
    VkRenderingAttachmentInfo color{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                    .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                    .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    VkRenderingAttachmentInfo depth = color;
    depth.clearValue.depthStencil = {1, 0};
    if (target.color != nullptr) {
        color.imageView = target.color->vk_slice_view(target.level, target.slice);
        color.clearValue = clear_value(key.color, target.clear.value_or(std::array<float, 4>{}));
        if (!target.clear) color.loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
    }
    if (target.samples > 1) {
        color.resolveMode =
            format_info(key.color).is_integer() ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT;
        color.resolveImageView = color.imageView;
        color.imageView = temporary_attachment(frame, key.color, key);
        color.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
        color.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    }
    if (target.depth != nullptr) {
        depth.imageView = target.color != nullptr ? target.depth->vk_slice_view(0, 0)
                                                  : target.depth->vk_slice_view(target.level, target.slice);
        if (!target.clear) depth.loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
    } else if (target.depth_buffer) {
        depth.imageView = temporary_attachment(frame, key.depth, key);
        depth.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    }
    const VkRect2D area{{}, {key.extent.width, key.extent.height}};
    const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = area,
                               .layerCount = 1,
                               .colorAttachmentCount = target.color != nullptr ? 1U : 0U,
                               .pColorAttachments = &color,
                               .pDepthAttachment = depth.imageView != VK_NULL_HANDLE ? &depth : nullptr};
    const VkViewport viewport{0, 0, static_cast<float>(area.extent.width), static_cast<float>(area.extent.height),
                              0, 1};
    const vulkan::Functions& vk = frame.queue.device().vk;
    vk.CmdBeginRendering(frame.commands(), &info);
    vk.CmdSetViewport(frame.commands(), 0, 1, &viewport);
    vk.CmdSetScissor(frame.commands(), 0, 1, &area);
}

}  // namespace

VkPipelineLayout FrameState::bind(const Pipeline& pipeline, const TargetKey* target, ListRef<ShaderBinding> bindings) {
    PipelineState& state = *Access::state(pipeline);
    if (state.queue != queue) fail(ErrorCode::invalid_argument, "the pipeline belongs to another context");
    if (bindings.size() > max_bindings)
        fail(ErrorCode::invalid_argument, "{} bindings are more than the {} that a pipeline may have", bindings.size(),
             max_bindings);
    const PipelineState::Variant& variant = state.variant(target, bindings);
    const VkPipelineBindPoint point =
        target != nullptr ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
    if (!bindings.empty()) {
        VkDescriptorSet set = allocate_set(*this, variant.set_layout.get());
        for (std::uint32_t i = 0; i < bindings.size(); ++i) write_binding(*this, set, i, bindings[i]);
        queue.device().vk.CmdBindDescriptorSets(commands(), point, variant.layout.get(), 0, 1, &set, 0, nullptr);
    }
    queue.device().vk.CmdBindPipeline(commands(), point, variant.pipeline.get());
    return variant.layout.get();
}

void FrameState::push(VkPipelineLayout layout, std::span<const std::byte> constants) {
    if (constants.size() > max_push_bytes || constants.size() % 4 != 0) {
        fail(ErrorCode::invalid_argument, "push constants are a multiple of 4 bytes, up to {}, not {}", max_push_bytes,
             constants.size());
    }
    if (constants.empty()) return;
    queue.device().vk.CmdPushConstants(commands(), layout, VK_SHADER_STAGE_ALL, 0,
                                       static_cast<std::uint32_t>(constants.size()), constants.data());
}

void Frame::render(const RenderTarget& target, const FunctionRef<void(RenderPass&)>& draw) {
    FrameState& frame = state();
    const detail::TargetKey key = key_of(frame, target);
    begin_rendering(frame, target, key);
    frame.rendering = true;
    const auto end = [&] {
        frame.rendering = false;
        frame.queue.device().vk.CmdEndRendering(frame.commands());
        frame.queue.device().barrier(frame.commands());
    };
    try {
        RenderPass pass(frame, key);
        draw(pass);
    } catch (...) {
        end();
        throw;
    }
    end();
}

void RenderPass::require_pipeline() const {
    if (layout_ == VK_NULL_HANDLE)
        fail(ErrorCode::invalid_argument, "bind a pipeline before pushing constants or drawing");
}

void RenderPass::bind(const Pipeline& pipeline, ListRef<ShaderBinding> bindings) {
    layout_ = frame_->bind(pipeline, target_, bindings);
}

void RenderPass::push(std::span<const std::byte> constants) {
    require_pipeline();
    frame_->push(layout_, constants);
}

void RenderPass::scissor(VkRect2D area) { frame_->queue.device().vk.CmdSetScissor(commands(), 0, 1, &area); }

void RenderPass::draw(const Mesh& mesh) {
    for (const Buffer* buffer : {&mesh.vertices, &mesh.indices}) frame_->use(*buffer, Effect::reads, "drawn");
    const VkDeviceSize start = 0;
    VkBuffer vertices = mesh.vertices.vk_buffer();
    frame_->queue.device().vk.CmdBindVertexBuffers(commands(), 0, 1, &vertices, &start);
    frame_->queue.device().vk.CmdBindIndexBuffer(commands(), mesh.indices.vk_buffer(), 0, VK_INDEX_TYPE_UINT32);
    draw_indexed(static_cast<std::uint32_t>(mesh.indices.size() / 4));
}

void RenderPass::draw(std::uint32_t vertex_count) {
    require_pipeline();
    frame_->queue.device().vk.CmdDraw(commands(), vertex_count, 1, 0, 0);
}

void RenderPass::set_geometry(std::span<const std::byte> vertices, std::span<const std::uint16_t> indices) {
    detail::FrameSlot& slot = frame_->slot;
    const auto vertex_bytes = round_up<std::size_t>(vertices.size(), 16);
    const auto size = vertex_bytes + round_up<std::size_t>(indices.size_bytes() + 1, 16);
    if (slot.geometry_used + size > slot.geometry_size) {
        const auto grown = std::max<std::size_t>(2 * (slot.geometry_size + size), 1U << 16);
        slot.geometry.push_back(vulkan::create_buffer(
            frame_->queue.device(), grown, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT,
            vulkan::Placement::mapped));
        slot.geometry_size = grown;
        slot.geometry_used = 0;
    }
    const vulkan::DeviceBuffer& buffer = slot.geometry.back();
    const VkDeviceSize start = slot.geometry_used;
    slot.geometry_used += size;
    std::ranges::copy(vertices, buffer.memory.mapped + start);
    std::ranges::copy(std::as_bytes(indices), buffer.memory.mapped + start + vertex_bytes);
    frame_->queue.device().vk.CmdBindVertexBuffers(commands(), 0, 1, buffer.handle.address(), &start);
    frame_->queue.device().vk.CmdBindIndexBuffer(commands(), buffer.handle.get(), start + vertex_bytes,
                                                 VK_INDEX_TYPE_UINT16);
}

void RenderPass::draw_indexed(std::uint32_t count, std::uint32_t first_index, std::int32_t first_vertex) {
    require_pipeline();
    frame_->queue.device().vk.CmdDrawIndexed(commands(), count, 1, first_index, first_vertex, 0);
}

Extent RenderPass::extent() const { return target_->extent; }
VkCommandBuffer RenderPass::commands() const { return frame_->commands(); }

}  // namespace texelink
