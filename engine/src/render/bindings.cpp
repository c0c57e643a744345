#include "render/bindings.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace texelink::detail {
namespace {

/// The usages of one kind of step's shaders.
struct ShaderUsages {
    Usage uniform;
    Usage read;
    Usage write;
};

/// Vulkan takes texel coordinates only on a view of one level of a plain 1D or 2D image.
VkImageView sampled_view(const Image& image, const Sampler& sampler) {
    if (sampler.normalized) return whole_view(image);
    if (image.desc().shape == Shape::d1 || image.desc().shape == Shape::d2) return slice_view(image, 0, 0, 1);
    fail(ErrorCode::invalid_argument, "{} is {}, and shaders have texel coordinates on 1D and 2D images alone",
         label_of(image), to_string(image.desc().shape));
}

VkDescriptorImageInfo describe_image(FrameState& frame, const ShaderBinding& binding, const ShaderUsages& usages) {
    const Image& image = *binding.image;
    if (binding.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
        require_usage(image, VK_IMAGE_USAGE_STORAGE_BIT, "bound as storage");
        frame.use(image, usages.write, "bound as storage");
        return {VK_NULL_HANDLE, whole_view(image), VK_IMAGE_LAYOUT_GENERAL};
    }
    require_usage(image, VK_IMAGE_USAGE_SAMPLED_BIT, "sampled");
    frame.use(image, usages.read, "sampled");
    VkImageView view = sampled_view(image, binding.sampler);
    return {frame.queue.sampler(binding.sampler, image.desc().format, binding.anisotropy), view,
            VK_IMAGE_LAYOUT_GENERAL};
}

VkDescriptorBufferInfo describe_buffer(FrameState& frame, const ShaderBinding& binding, const ShaderUsages& usages) {
    const Buffer& buffer = *binding.buffer;
    const VkPhysicalDeviceLimits& limits = frame.queue.device().adapter.properties.limits;
    const bool is_uniform = binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    const std::string_view action = is_uniform ? "bound as a uniform block" : "bound as a buffer block";
    require_usage(buffer, is_uniform ? VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT : VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, action);
    const std::uint32_t most = is_uniform ? limits.maxUniformBufferRange : limits.maxStorageBufferRange;
    if (buffer.size() > most) {
        fail(ErrorCode::unsupported, "{} cannot be {}: it has {} bytes, and the Vulkan device allows {}",
             label_of(buffer), action, buffer.size(), most);
    }
    const Usage as_storage = binding.is_read_only ? usages.read : usages.write;
    frame.use(buffer, is_uniform ? usages.uniform : as_storage, "bound");
    return {raw(buffer), 0, VK_WHOLE_SIZE};
}

Descriptor describe(FrameState& frame, const ShaderBinding& binding, std::size_t index, const ShaderUsages& usages) {
    const VkDescriptorType type = binding.type;
    const bool takes_image =
        type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER || type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    const bool takes_buffer = type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    if (takes_image && binding.image != nullptr) return {.type = type, .image = describe_image(frame, binding, usages)};
    if (takes_buffer && binding.buffer != nullptr)
        return {.type = type, .buffer = describe_buffer(frame, binding, usages)};
    fail(ErrorCode::invalid_argument, "binding {} was not made by sampled(), storage(), read_only() or uniform()",
         index);
}

}  // namespace

void BindCommand::operator()(const vulkan::Functions& vk, VkCommandBuffer commands) const {
    if (set != VK_NULL_HANDLE) vk.CmdBindDescriptorSets(commands, point, layout, 0, 1, &set, 0, nullptr);
    vk.CmdBindPipeline(commands, point, pipeline);
}

BindCommand prepare(FrameState& frame, const Pipeline& pipeline, const TargetFormats* target,
                    ListRef<ShaderBinding> bindings) {
    constexpr ShaderUsages drawing{Usage::draw_uniform, Usage::draw_read, Usage::draw_write};
    constexpr ShaderUsages dispatching{Usage::dispatch_uniform, Usage::dispatch_read, Usage::dispatch_write};
    PipelineState& state = *Access::state(pipeline);
    if (state.queue != frame.queue) fail(ErrorCode::invalid_argument, "the pipeline belongs to another context");
    if (bindings.size() > max_bindings)
        fail(ErrorCode::invalid_argument, "{} bindings are more than the {} that a pipeline may have", bindings.size(),
             max_bindings);
    std::array<Descriptor, max_bindings> descriptors{};
    for (std::size_t i = 0; i < bindings.size(); ++i)
        descriptors.at(i) = describe(frame, bindings[i], i, target != nullptr ? drawing : dispatching);
    return prepare(frame, state, target, std::span(descriptors).first(bindings.size()));
}

BindCommand prepare(FrameState& frame, PipelineState& pipeline, const TargetFormats* target,
                    std::span<const Descriptor> descriptors) {
    const PipelineState::Variant& variant = pipeline.variant(target, descriptors);
    BindCommand bind{.point = target != nullptr ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE,
                     .pipeline = variant.pipeline.get(),
                     .layout = variant.layout.get(),
                     .set = VK_NULL_HANDLE};
    if (descriptors.empty()) return bind;

    const vulkan::Device& device = frame.queue.device();
    const auto count = static_cast<std::uint32_t>(descriptors.size());
    bind.set = frame.slot.sets.allocate(device, variant.set_layout.get());
    std::array<VkWriteDescriptorSet, max_bindings> writes{};
    for (std::uint32_t i = 0; i < count; ++i) {
        writes.at(i) = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                        .dstSet = bind.set,
                        .dstBinding = i,
                        .descriptorCount = 1,
                        .descriptorType = descriptors[i].type,
                        .pImageInfo = &descriptors[i].image,
                        .pBufferInfo = &descriptors[i].buffer};
    }
    device.vk.UpdateDescriptorSets(device.handle(), count, writes.data(), 0, nullptr);
    return bind;
}

void dispatch(FrameState& frame, const BindCommand& bind, std::span<const std::byte> constants, Dim3 groups) {
    const vulkan::Device& device = frame.queue.device();
    const auto& most = device.adapter.properties.limits.maxComputeWorkGroupCount;
    if (groups.x > most[0] || groups.y > most[1] || groups.z > most[2]) {
        fail(ErrorCode::unsupported, "a dispatch has {}x{}x{} groups, and the Vulkan device allows {}x{}x{}", groups.x,
             groups.y, groups.z, most[0], most[1], most[2]);
    }
    const PushCommand push(bind.layout, constants);
    frame.begin_step();
    bind(device.vk, frame.commands());
    push(device.vk, frame.commands());
    device.vk.CmdDispatch(frame.commands(), groups.x, groups.y, groups.z);
    frame.end_step();
}

PushCommand::PushCommand(VkPipelineLayout layout, std::span<const std::byte> constants)
    : layout_(layout), size_(static_cast<std::uint32_t>(constants.size())) {
    if (constants.size() > max_push_bytes || constants.size() % 4 != 0) {
        fail(ErrorCode::invalid_argument, "push constants are a multiple of 4 bytes, up to {}, not {}", max_push_bytes,
             constants.size());
    }
    std::ranges::copy(constants, bytes_.begin());
}

void PushCommand::operator()(const vulkan::Functions& vk, VkCommandBuffer commands) const {
    if (size_ != 0) vk.CmdPushConstants(commands, layout_, VK_SHADER_STAGE_ALL, 0, size_, bytes_.data());
}

}  // namespace texelink::detail
