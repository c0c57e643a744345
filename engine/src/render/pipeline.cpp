#include "texelink/render/pipeline.hpp"

#include "base/fail.hpp"
#include "fullscreen.vert.spv.hpp"
#include "render/state.hpp"

namespace texelink {
namespace {

using detail::PipelineState;

vulkan::Owned<VkShaderModule> shader_module(const vulkan::Device& device, std::span<const std::uint32_t> code) {
    if (code.empty()) return {};
    if (code[0] != 0x07230203) fail(ErrorCode::invalid_argument, "a pipeline's shader is not SPIR-V");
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
    const VkVertexInputBindingDescription buffer{0, desc.vertex_layout.stride, VK_VERTEX_INPUT_RATE_VERTEX};
    std::vector<VkVertexInputAttributeDescription> attributes;
    for (const auto& [format, offset] : desc.vertex_layout.attributes)
        attributes.push_back({static_cast<std::uint32_t>(attributes.size()), 0, format, offset});
    const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                     nullptr,
                                                     0,
                                                     attributes.empty() ? 0U : 1U,
                                                     &buffer,
                                                     static_cast<std::uint32_t>(attributes.size()),
                                                     attributes.data()};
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
    const VkPipelineColorBlendAttachmentState over{flag(desc.blend),
                                                   VK_BLEND_FACTOR_SRC_ALPHA,
                                                   VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                   VK_BLEND_OP_ADD,
                                                   VK_BLEND_FACTOR_ONE,
                                                   VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                   VK_BLEND_OP_ADD,
                                                   0xf};
    const std::uint32_t colors = target.color != VK_FORMAT_UNDEFINED ? 1 : 0;
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = colors,
                                                    .pAttachments = &over};
    constexpr std::array changing{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                   changing.size(), changing.data()};
    const VkPipelineRenderingCreateInfo rendering{
        VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, colors, &target.color, target.depth};
    const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            &rendering,
                                            0,
                                            state.fragment ? 2U : 1U,
                                            stages.data(),
                                            &input,
                                            &assembly,
                                            nullptr,
                                            &viewport,
                                            &raster,
                                            &samples,
                                            &depth,
                                            &blend,
                                            &dynamic,
                                            layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    const vulkan::Device& device = state.queue.device();
    vulkan::check(device.vk.CreateGraphicsPipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
                  "vkCreateGraphicsPipelines");
    return pipeline;
}

VkPipeline compute_pipeline(const PipelineState& state, VkPipelineLayout layout) {
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0,
                                           stage(VK_SHADER_STAGE_COMPUTE_BIT, state.compute), layout};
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
    decltype(variants)::key_type key{};
    if (target != nullptr) key = {target->color, target->depth, target->samples};
    for (std::size_t i = 0; i < bindings.size(); ++i) key.at(3 + i) = bindings[i].type;
    if (const auto found = variants.find(key); found != variants.end()) return found->second;

    std::vector<VkDescriptorSetLayoutBinding> entries;
    for (const ShaderBinding& binding : bindings)
        entries.push_back({static_cast<std::uint32_t>(entries.size()), binding.type, 1, VK_SHADER_STAGE_ALL, nullptr});
    const vulkan::Device& device = queue.device();
    Variant made;
    const VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                              static_cast<std::uint32_t>(entries.size()), entries.data()};
    made.set_layout = device.create(device.vk.CreateDescriptorSetLayout, device.vk.DestroyDescriptorSetLayout, set,
                                    "vkCreateDescriptorSetLayout");
    const VkPushConstantRange constants{VK_SHADER_STAGE_ALL, 0, max_push_bytes};
    const VkPipelineLayoutCreateInfo layout{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, made.set_layout.address(), 1, &constants};
    made.layout = device.create(device.vk.CreatePipelineLayout, device.vk.DestroyPipelineLayout, layout,
                                "vkCreatePipelineLayout");
    made.pipeline = device.own(target != nullptr ? graphics_pipeline(*this, *target, made.layout.get())
                                                 : compute_pipeline(*this, made.layout.get()),
                               device.vk.DestroyPipeline);
    return variants[key] = std::move(made);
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
