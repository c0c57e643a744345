#include "bench/cameras_by_hand.hpp"

#include <glm/ext/matrix_clip_space.hpp>

#include "cameras.frag.spv.hpp"
#include "cameras.vert.spv.hpp"

namespace texelink::cli {
namespace {

struct NodeConstants {
    glm::mat4 to_world;
    std::uint32_t id;
};

struct Draw {
    NodeConstants constants;
    std::uint32_t first_index;
    std::uint32_t index_count;
    std::int32_t first_vertex;
};

Image layers_of(Context& context, VkFormat format, Extent size, std::size_t count) {
    return context.create_image({format, size, Shape::d2_array, static_cast<std::uint32_t>(count), 1, Transport::none});
}

template <class T>
Buffer buffer_of(Context& context, const std::vector<T>& items) {
    Buffer made = context.create_buffer({.size = items.size() * sizeof(T), .transport = Transport::none});
    made.upload(std::as_bytes(std::span(items)));
    return made;
}

glm::mat4 world_to_clip(const Camera& camera, Extent size) {
    glm::mat4 projection =
        glm::perspectiveRH_ZO(std::get<Perspective>(camera.projection).vertical_fov,
                              static_cast<float>(size.width) / static_cast<float>(size.height), 0.1F, 10.0F);
    projection[1][1] *= -1;
    return projection * camera.world_to_camera;
}

}  // namespace

CamerasByHand::CamerasByHand(Context& context, const ContextOptions& options, const SceneData& scene,
                             const std::vector<Camera>& cameras, Extent size)
    : depth(layers_of(context, VK_FORMAT_R32_SFLOAT, size, cameras.size())),
      ids(layers_of(context, VK_FORMAT_R32_UINT, size, cameras.size())),
      depth_buffer_(layers_of(context, VK_FORMAT_D32_SFLOAT, size, cameras.size())),
      vulkan_(context, options),
      timeout_(options.timeout),
      done_{vulkan_.create_timeline(false)} {
    std::vector<glm::vec3> positions;
    std::vector<std::uint32_t> indices;
    std::vector<Draw> draws;
    for (std::uint32_t node = 0; node < scene.nodes.size(); ++node) {
        for (const Primitive& primitive : scene.models[scene.nodes[node].model.value()].primitives) {
            draws.push_back({{scene.nodes[node].transform.matrix(), node + 1},
                             static_cast<std::uint32_t>(indices.size()),
                             static_cast<std::uint32_t>(primitive.indices.size()),
                             static_cast<std::int32_t>(positions.size())});
            positions.insert(positions.end(), primitive.positions.begin(), primitive.positions.end());
            indices.insert(indices.end(), primitive.indices.begin(), primitive.indices.end());
        }
    }
    std::vector<glm::mat4> matrices;
    for (const Camera& camera : cameras) matrices.push_back(world_to_clip(camera, size));
    positions_ = buffer_of(context, positions);
    indices_ = buffer_of(context, indices);
    cameras_ = buffer_of(context, matrices);
    context.wait();

    const BareVulkan::Functions& vk = vulkan_.vk();
    VkDescriptorSet set = VK_NULL_HANDLE;
    VkDescriptorSetLayout set_layout = make_set(set);
    const VkPushConstantRange constants{.stageFlags = VK_SHADER_STAGE_VERTEX_BIT, .size = sizeof(NodeConstants)};
    VkPipelineLayout layout = vulkan_.create(vk.CreatePipelineLayout, vk.DestroyPipelineLayout,
                                             {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                              .setLayoutCount = 1,
                                              .pSetLayouts = &set_layout,
                                              .pushConstantRangeCount = 1,
                                              .pPushConstantRanges = &constants});
    VkPipeline pipeline = make_pipeline(layout);
    commands_ = vulkan_.record([&](VkCommandBuffer commands) {
        vulkan_.barrier(commands);
        begin_rendering(commands);
        vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0, nullptr);
        const VkDeviceSize start = 0;
        VkBuffer vertices = positions_.vk_buffer();
        vk.CmdBindVertexBuffers(commands, 0, 1, &vertices, &start);
        vk.CmdBindIndexBuffer(commands, indices_.vk_buffer(), 0, VK_INDEX_TYPE_UINT32);
        for (const Draw& draw : draws) {
            vk.CmdPushConstants(commands, layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof draw.constants,
                                &draw.constants);
            vk.CmdDrawIndexed(commands, draw.index_count, ids.desc().layers, draw.first_index, draw.first_vertex, 0);
        }
        vk.CmdEndRendering(commands);
        vulkan_.barrier(commands);
    });
}

VkDescriptorSetLayout CamerasByHand::make_set(VkDescriptorSet& set) {
    const BareVulkan::Functions& vk = vulkan_.vk();
    constexpr VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding binding{0, type, 1, VK_SHADER_STAGE_VERTEX_BIT};
    VkDescriptorSetLayout layout = vulkan_.create(
        vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout,
        {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &binding});
    const VkDescriptorPoolSize room{type, 1};
    VkDescriptorPool pool = vulkan_.create(vk.CreateDescriptorPool, vk.DestroyDescriptorPool,
                                           {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                            .maxSets = 1,
                                            .poolSizeCount = 1,
                                            .pPoolSizes = &room});
    const VkDescriptorSetAllocateInfo wanted{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                             .descriptorPool = pool,
                                             .descriptorSetCount = 1,
                                             .pSetLayouts = &layout};
    BareVulkan::check(vk.AllocateDescriptorSets(vulkan_.device(), &wanted, &set), "vkAllocateDescriptorSets");
    const VkDescriptorBufferInfo buffer{cameras_.vk_buffer(), 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .descriptorCount = 1,
                                     .descriptorType = type,
                                     .pBufferInfo = &buffer};
    vk.UpdateDescriptorSets(vulkan_.device(), 1, &write, 0, nullptr);
    return layout;
}

VkPipeline CamerasByHand::make_pipeline(VkPipelineLayout layout) {
    const auto stage = [&](VkShaderStageFlagBits kind, std::span<const std::uint32_t> code) {
        const VkShaderModuleCreateInfo module{
            .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size_bytes(), .pCode = code.data()};
        return VkPipelineShaderStageCreateInfo{
            .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
            .stage = kind,
            .module = vulkan_.create(vulkan_.vk().CreateShaderModule, vulkan_.vk().DestroyShaderModule, module),
            .pName = "main"};
    };
    const std::array stages{stage(VK_SHADER_STAGE_VERTEX_BIT, cameras_vert_spv),
                            stage(VK_SHADER_STAGE_FRAGMENT_BIT, cameras_frag_spv)};
    const VkVertexInputBindingDescription buffer{.stride = sizeof(glm::vec3)};
    const VkVertexInputAttributeDescription position{.format = VK_FORMAT_R32G32B32_SFLOAT};
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 1, &buffer, 1, &position};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const Extent size = ids.extent();
    const VkViewport whole{0, 0, static_cast<float>(size.width), static_cast<float>(size.height), 0, 1};
    const VkRect2D scissor{{}, {size.width, size.height}};
    const VkPipelineViewportStateCreateInfo viewport{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &whole, 1, &scissor};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineDepthStencilStateCreateInfo test{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = VK_TRUE,
        .depthWriteEnable = VK_TRUE,
        .depthCompareOp = VK_COMPARE_OP_LESS_OR_EQUAL};
    const VkPipelineColorBlendAttachmentState red{.colorWriteMask = VK_COLOR_COMPONENT_R_BIT};
    const std::array writes{red, red};
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = writes.size(),
                                                    .pAttachments = writes.data()};
    const std::array formats{depth.desc().format, ids.desc().format};
    const VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = formats.size(),
                                                  .pColorAttachmentFormats = formats.data(),
                                                  .depthAttachmentFormat = depth_buffer_.desc().format};
    return vulkan_.create_pipeline({.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                    .pNext = &rendering,
                                    .stageCount = stages.size(),
                                    .pStages = stages.data(),
                                    .pVertexInputState = &input,
                                    .pInputAssemblyState = &assembly,
                                    .pViewportState = &viewport,
                                    .pRasterizationState = &raster,
                                    .pMultisampleState = &samples,
                                    .pDepthStencilState = &test,
                                    .pColorBlendState = &blend,
                                    .layout = layout});
}

void CamerasByHand::begin_rendering(VkCommandBuffer commands) const {
    const auto attachment = [](const Image& image) {
        return VkRenderingAttachmentInfo{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                         .imageView = image.vk_view(),
                                         .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    };
    const std::array colors{attachment(depth), attachment(ids)};
    VkRenderingAttachmentInfo nearest = attachment(depth_buffer_);
    nearest.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    nearest.clearValue.depthStencil.depth = 1;
    const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = {{}, {ids.extent().width, ids.extent().height}},
                               .layerCount = ids.desc().layers,
                               .colorAttachmentCount = colors.size(),
                               .pColorAttachments = colors.data(),
                               .pDepthAttachment = &nearest};
    vulkan_.vk().CmdBeginRendering(commands, &info);
}

void CamerasByHand::frame() {
    ++done_.value;
    vulkan_.submit(commands_, {}, done_);
    vulkan_.wait(done_, timeout_);
}

}  // namespace texelink::cli
