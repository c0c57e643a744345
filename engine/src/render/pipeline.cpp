#include "texelink/render/pipeline.hpp"

#include "base/fail.hpp"
#include "fullscreen.vert.spv.hpp"
#include "render/state.hpp"

namespace texelink {
namespace {

using detail::PipelineState;

vulkan::Owned<VkShaderModule> shader_module(const vulkan::Device& device, std::span<const std::uint32_t> code) {
    if (code.empty()) return {};
    constexpr std::uint32_t spirv_magic = 0x07230203;
    if (code[0] != spirv_magic) fail(ErrorCode::invalid_argument, "a pipeline's shader is not SPIR-V");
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

VkPipeline graphics_pipeline(const PipelineState& state, const detail::TargetKey& target, VkPipelineLayout layout) {
    const PipelineDesc& desc = state.desc;
    const std::array stages{stage(VK_SHADER_STAGE_VERTEX_BIT, state.vertex),
                            stage(VK_SHADER_STAGE_FRAGMENT_BIT, state.fragment)};
    const VkVertexInputBindingDescription buffer{
        .binding = 0, .stride = desc.vertex_layout.stride, .inputRate = VK_VERTEX_INPUT_RATE_VERTEX};
    std::vector<VkVertexInputAttributeDescription> attributes;
    for (const auto& [format, offset] : desc.vertex_layout.attributes)
        attributes.push_back({.location = static_cast<std::uint32_t>(attributes.size()),
                              .binding = 0,
                              .format = format,
                              .offset = offset});
    const VkPipelineVertexInputStateCreateInfo input{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = attributes.empty() ? 0U : 1U,
        .pVertexBindingDescriptions = &buffer,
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
        .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = target.samples};
    const VkPipelineDepthStencilStateCreateInfo depth{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = flag(desc.depth_test),
        .depthWriteEnable = flag(desc.depth_test),
        .depthCompareOp = VK_COMPARE_OP_LESS_OR_EQUAL};
    const VkPipelineColorBlendAttachmentState over{
        .blendEnable = flag(desc.blend),
        .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
        .dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .colorBlendOp = VK_BLEND_OP_ADD,
        .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
        .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .alphaBlendOp = VK_BLEND_OP_ADD,
        .colorWriteMask =
            VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT};
    const std::uint32_t colors = target.color != VK_FORMAT_UNDEFINED ? 1 : 0;
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = colors,
                                                    .pAttachments = &over};
    constexpr std::array changing{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                   .dynamicStateCount = changing.size(),
                                                   .pDynamicStates = changing.data()};
    const VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = colors,
                                                  .pColorAttachmentFormats = &target.color,
                                                  .depthAttachmentFormat = target.depth};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .pNext = &rendering,
                                            .stageCount = state.fragment ? 2U : 1U,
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
    const vulkan::Device& device = state.queue.device();
    vulkan::check(device.vk.CreateGraphicsPipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
                  "vkCreateGraphicsPipelines");
    return pipeline;
}

detail::VariantKey key_of(const detail::TargetKey* target, ListRef<ShaderBinding> bindings) {
    detail::VariantKey key;
    if (target != nullptr) key = {.color = target->color, .depth = target->depth, .samples = target->samples};
    key.binding_count = bindings.size();
    for (std::size_t i = 0; i < bindings.size(); ++i) key.binding_types.at(i) = bindings[i].type;
    return key;
}

VkPipeline compute_pipeline(const PipelineState& state, VkPipelineLayout layout) {
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, state.compute),
                                           .layout = layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    const vulkan::Device& device = state.queue.device();
    vulkan::check(device.vk.CreateComputePipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
                  "vkCreateComputePipelines");
    return pipeline;
}

}  // namespace

const PipelineState::Variant& PipelineState::variant(const TargetKey* target, ListRef<ShaderBinding> bindings) {
    if ((target == nullptr) != static_cast<bool>(compute))
        fail(ErrorCode::invalid_argument, "dispatch() takes a compute pipeline, and a render pass a graphics one");
    if (desc.depth_test && target != nullptr && target->depth == VK_FORMAT_UNDEFINED)
        fail(ErrorCode::invalid_argument, "the pipeline tests depth, but the target has none");
    const VariantKey key = key_of(target, bindings);
    if (const auto found = variants.find(key); found != variants.end()) return found->second;

    std::vector<VkDescriptorSetLayoutBinding> entries;
    for (const ShaderBinding& binding : bindings)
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
    VkPipeline pipeline = target != nullptr ? graphics_pipeline(*this, *target, made.layout.get())
                                            : compute_pipeline(*this, made.layout.get());
    made.pipeline = device.own(pipeline, device.vk.DestroyPipeline);
    return variants.emplace(key, std::move(made)).first->second;
}

Pipeline Pipeline::create(Context& context, const PipelineDesc& desc) {
    if (desc.compute.empty() == (desc.vertex.empty() && desc.fragment.empty())) {
        fail(ErrorCode::invalid_argument, "a pipeline has either a compute shader, or a vertex or fragment shader");
    }
    const detail::Queue queue(context);
    auto state = std::make_shared<PipelineState>(PipelineState{queue, desc});
    state->desc.vertex = state->desc.fragment = state->desc.compute = {};
    state->vertex =
        shader_module(queue.device(), desc.vertex.empty() && desc.compute.empty() ? fullscreen_vert_spv : desc.vertex);
    state->fragment = shader_module(queue.device(), desc.fragment);
    state->compute = shader_module(queue.device(), desc.compute);
    return detail::Access::make<Pipeline>(detail::Access::core(context), std::move(state));
}

}  // namespace texelink
