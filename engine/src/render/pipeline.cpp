#include "texelink/render/pipeline.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/image_format.hpp"
#include "fullscreen.vert.spv.hpp"
#include "render/pipeline_state.hpp"
#include "render/spirv.hpp"

namespace texelink {
namespace detail {
namespace {

vulkan::Owned<VkShaderModule> shader_module(const vulkan::Device& device, std::span<const std::uint32_t> code) {
    if (code.empty()) return {};
    require_runnable(code, device.enabled);
    const VkShaderModuleCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size_bytes(), .pCode = code.data()};
    return device.create(device.vk.CreateShaderModule, device.vk.DestroyShaderModule, info, "vkCreateShaderModule");
}

VkBool32 flag(bool value) { return value ? VK_TRUE : VK_FALSE; }

VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, const vulkan::Owned<VkShaderModule>& module) {
    return {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
            .stage = kind,
            .module = module.get(),
            .pName = "main"};
}

void check_layout(const vulkan::Device& device, const VertexLayout& layout, std::string_view name) {
    const VkPhysicalDeviceLimits& limits = device.adapter.properties.limits;
    if (layout.stride > limits.maxVertexInputBindingStride) {
        fail(ErrorCode::unsupported, "{} has the stride {}, and the Vulkan device allows {}", name, layout.stride,
             limits.maxVertexInputBindingStride);
    }
    for (std::size_t i = 0; i < layout.attributes.size(); ++i) {
        const auto& [format, offset] = layout.attributes[i];
        VkFormatProperties properties{};
        device.vk.GetPhysicalDeviceFormatProperties(device.adapter.handle, format, &properties);
        if ((properties.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT) == 0 ||
            offset > limits.maxVertexInputAttributeOffset) {
            fail(ErrorCode::unsupported,
                 "the Vulkan device cannot read attribute {} of {}, with VkFormat {} at offset {}", i, name,
                 static_cast<int>(format), offset);
        }
    }
}

void check_desc(const vulkan::Device& device, const PipelineDesc& desc) {
    if (desc.compute.empty() == (desc.vertex.empty() && desc.fragment.empty()))
        fail(ErrorCode::invalid_argument, "a pipeline has either a compute shader, or a vertex or fragment shader");
    const auto [constant, slope, clamp] = desc.depth_bias;
    if (!std::isfinite(constant) || !std::isfinite(slope) || !std::isfinite(clamp))
        fail(ErrorCode::invalid_argument, "a depth bias is finite, not {}, {} and {}", constant, slope, clamp);
    if (clamp != 0) device.enabled.require(&vulkan::Enabled::depth_bias_clamp, "the clamp of a depth bias");
    check_layout(device, desc.vertex_layout, "vertex_layout");
    check_layout(device, desc.instance_layout, "instance_layout");
    const std::size_t attributes = desc.vertex_layout.attributes.size() + desc.instance_layout.attributes.size();
    if (const std::uint32_t most = device.adapter.properties.limits.maxVertexInputAttributes; attributes > most)
        fail(ErrorCode::unsupported, "the pipeline has {} attributes, and the Vulkan device allows {}", attributes,
             most);
}

}  // namespace

PipelineState::PipelineState(Queue owner, const PipelineDesc& given) : queue(owner), desc(given) {
    const vulkan::Device& device = queue.device();
    check_desc(device, given);
    desc.vertex = desc.fragment = desc.compute = {};
    vertex_ = shader_module(device, given.vertex.empty() && given.compute.empty() ? fullscreen_vert_spv : given.vertex);
    fragment_ = shader_module(device, given.fragment);
    compute_ = shader_module(device, given.compute);
    if (fragment_) outputs_ = output_locations(given.fragment);
}

// Vulkan would write undefined values to a target that the shader has no output for, so that one is masked.
std::vector<VkPipelineColorBlendAttachmentState> PipelineState::blending(const TargetFormats& target) const {
    constexpr VkColorComponentFlags all_channels =
        VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT;
    const vulkan::Device& device = queue.device();
    std::vector<VkPipelineColorBlendAttachmentState> states;
    for (std::uint32_t i = 0; i < target.color_count; ++i) {
        const VkFormat format = target.colors.at(i);
        const bool is_written = (outputs_ >> i & 1) != 0;
        const bool blends = desc.blend && is_written && !seen_format(format).is_integer();
        const VkFormatFeatureFlags features = vulkan::format_features(device, format, vulkan::Placement::device);
        if (blends && (features & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT) == 0)
            fail(ErrorCode::unsupported, "the Vulkan device cannot blend into the format of colour target {}", i);
        states.push_back({.blendEnable = flag(blends),
                          .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
                          .dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                          .colorBlendOp = VK_BLEND_OP_ADD,
                          .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
                          .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                          .alphaBlendOp = VK_BLEND_OP_ADD,
                          .colorWriteMask = is_written ? all_channels : 0});
        if (states[i].blendEnable != states[0].blendEnable || states[i].colorWriteMask != states[0].colorWriteMask)
            device.enabled.require(&vulkan::Enabled::independent_blend,
                                   "blending or drawing into only some colour targets");
    }
    return states;
}

VkPipeline PipelineState::graphics_pipeline(const TargetFormats& target, VkPipelineLayout layout) const {
    const std::array stages{stage(VK_SHADER_STAGE_VERTEX_BIT, vertex_), stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment_)};
    std::vector<VkVertexInputBindingDescription> buffers;
    std::vector<VkVertexInputAttributeDescription> attributes;
    const auto add_buffer = [&](std::uint32_t binding, const VertexLayout& inputs, VkVertexInputRate rate) {
        if (!inputs.attributes.empty()) buffers.push_back({binding, inputs.stride, rate});
        for (const auto& [format, offset] : inputs.attributes)
            attributes.push_back({static_cast<std::uint32_t>(attributes.size()), binding, format, offset});
    };
    add_buffer(vertex_binding, desc.vertex_layout, VK_VERTEX_INPUT_RATE_VERTEX);
    add_buffer(instance_binding, desc.instance_layout, VK_VERTEX_INPUT_RATE_INSTANCE);
    const VkPipelineVertexInputStateCreateInfo input{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = static_cast<std::uint32_t>(buffers.size()),
        .pVertexBindingDescriptions = buffers.data(),
        .vertexAttributeDescriptionCount = static_cast<std::uint32_t>(attributes.size()),
        .pVertexAttributeDescriptions = attributes.data()};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineViewportStateCreateInfo viewport{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .cullMode = desc.cull_back ? VK_CULL_MODE_BACK_BIT : VK_CULL_MODE_NONE,
        .frontFace = desc.front_clockwise ? VK_FRONT_FACE_CLOCKWISE : VK_FRONT_FACE_COUNTER_CLOCKWISE,
        .depthBiasEnable = flag(desc.depth_bias.constant != 0 || desc.depth_bias.slope != 0),
        .depthBiasConstantFactor = desc.depth_bias.constant,
        .depthBiasClamp = desc.depth_bias.clamp,
        .depthBiasSlopeFactor = desc.depth_bias.slope,
        .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = target.samples};
    const VkPipelineDepthStencilStateCreateInfo depth{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = flag(desc.depth_test),
        .depthWriteEnable = flag(desc.depth_test && desc.depth_write),
        .depthCompareOp = desc.depth_compare};
    const std::vector<VkPipelineColorBlendAttachmentState> colors = blending(target);
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = target.color_count,
                                                    .pAttachments = colors.data()};
    constexpr std::array changing{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                   .dynamicStateCount = changing.size(),
                                                   .pDynamicStates = changing.data()};
    const VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = target.color_count,
                                                  .pColorAttachmentFormats = target.colors.data(),
                                                  .depthAttachmentFormat = target.depth};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .pNext = &rendering,
                                            .stageCount = fragment_ ? 2U : 1U,
                                            .pStages = stages.data(),
                                            .pVertexInputState = &input,
                                            .pInputAssemblyState = &assembly,
                                            .pViewportState = &viewport,
                                            .pRasterizationState = &raster,
                                            .pMultisampleState = &samples,
                                            .pDepthStencilState = &depth,
                                            .pColorBlendState = &blend,
                                            .pDynamicState = &dynamic,
                                            .layout = layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    const vulkan::Device& device = queue.device();
    vulkan::check(device.vk.CreateGraphicsPipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
                  "vkCreateGraphicsPipelines");
    return pipeline;
}

VkPipeline PipelineState::compute_pipeline(VkPipelineLayout layout) const {
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, compute_),
                                           .layout = layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    const vulkan::Device& device = queue.device();
    vulkan::check(device.vk.CreateComputePipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
                  "vkCreateComputePipelines");
    return pipeline;
}

const PipelineState::Variant& PipelineState::variant(const TargetFormats* target,
                                                     std::span<const Descriptor> bindings) {
    if ((target == nullptr) != static_cast<bool>(compute_))
        fail(ErrorCode::invalid_argument, "dispatch() takes a compute pipeline, and a render pass a graphics one");
    if (desc.depth_test && target != nullptr && target->depth == VK_FORMAT_UNDEFINED)
        fail(ErrorCode::invalid_argument, "the pipeline tests depth, but the target has none");
    Key key{.target = target != nullptr ? *target : TargetFormats{}, .binding_count = bindings.size()};
    std::ranges::transform(bindings, key.binding_types.begin(), &Descriptor::type);
    if (const auto found = variants_.find(key); found != variants_.end()) return found->second;

    std::vector<VkDescriptorSetLayoutBinding> entries;
    for (const Descriptor& binding : bindings)
        entries.push_back({.binding = static_cast<std::uint32_t>(entries.size()),
                           .descriptorType = binding.type,
                           .descriptorCount = 1,
                           .stageFlags = VK_SHADER_STAGE_ALL});
    const vulkan::Device& device = queue.device();
    Variant made;
    const VkDescriptorSetLayoutCreateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              .bindingCount = static_cast<std::uint32_t>(entries.size()),
                                              .pBindings = entries.data()};
    made.set_layout = device.create(device.vk.CreateDescriptorSetLayout, device.vk.DestroyDescriptorSetLayout, set,
                                    "vkCreateDescriptorSetLayout");
    const VkPushConstantRange constants{.stageFlags = VK_SHADER_STAGE_ALL, .size = max_push_bytes};
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = made.set_layout.address(),
                                            .pushConstantRangeCount = 1,
                                            .pPushConstantRanges = &constants};
    made.layout = device.create(device.vk.CreatePipelineLayout, device.vk.DestroyPipelineLayout, layout,
                                "vkCreatePipelineLayout");
    VkPipeline pipeline =
        target != nullptr ? graphics_pipeline(*target, made.layout.get()) : compute_pipeline(made.layout.get());
    made.pipeline = device.own(pipeline, device.vk.DestroyPipeline);
    return variants_.emplace(key, std::move(made)).first->second;
}

}  // namespace detail

Pipeline Pipeline::create(Context& context, const PipelineDesc& desc) {
    auto state = std::make_shared<detail::PipelineState>(detail::Queue(context), desc);
    return detail::Access::make<Pipeline>(detail::Access::core(context), std::move(state));
}

}  // namespace texelink
