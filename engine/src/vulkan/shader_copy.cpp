#include "vulkan/shader_copy.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/shapes.hpp"
#include "convert1.comp.spv.hpp"
#include "convert10.comp.spv.hpp"
#include "convert11.comp.spv.hpp"
#include "convert2.comp.spv.hpp"
#include "convert3.comp.spv.hpp"
#include "convert6.comp.spv.hpp"
#include "convert9.comp.spv.hpp"
#include "vulkan/resources.hpp"

namespace texelink::vulkan {
namespace {

constexpr unsigned multisampled = 4;
constexpr unsigned packs = 8;
constexpr Extent group_size{16, 8};

std::span<const std::uint32_t> code_of(unsigned variant) {
    switch (variant) {
    case 1: return convert1_comp_spv;
    case 3: return convert3_comp_spv;
    case 2 | multisampled: return convert6_comp_spv;
    case 1 | packs: return convert9_comp_spv;
    case 2 | packs: return convert10_comp_spv;
    case 3 | packs: return convert11_comp_spv;
    default: return convert2_comp_spv;
    }
}

/// SPIR-V's number for a format, or 0.
std::uint32_t shader_format(VkFormat format) {
    struct Row {
        VkFormat format;
        std::uint32_t number;
    };
    constexpr auto rows = std::to_array<Row>({
        {VK_FORMAT_R32G32B32A32_SFLOAT, 1},
        {VK_FORMAT_R16G16B16A16_SFLOAT, 2},
        {VK_FORMAT_R32_SFLOAT, 3},
        {VK_FORMAT_R8G8B8A8_UNORM, 4},
        {VK_FORMAT_R8G8B8A8_SNORM, 5},
        {VK_FORMAT_R32G32_SFLOAT, 6},
        {VK_FORMAT_R16G16_SFLOAT, 7},
        {VK_FORMAT_B10G11R11_UFLOAT_PACK32, 8},
        {VK_FORMAT_R16_SFLOAT, 9},
        {VK_FORMAT_R16G16B16A16_UNORM, 10},
        {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 11},
        {VK_FORMAT_R16G16_UNORM, 12},
        {VK_FORMAT_R8G8_UNORM, 13},
        {VK_FORMAT_R16_UNORM, 14},
        {VK_FORMAT_R8_UNORM, 15},
        {VK_FORMAT_R16G16B16A16_SNORM, 16},
        {VK_FORMAT_R16G16_SNORM, 17},
        {VK_FORMAT_R8G8_SNORM, 18},
        {VK_FORMAT_R16_SNORM, 19},
        {VK_FORMAT_R8_SNORM, 20},
    });
    const auto* found = std::ranges::find(rows, format, &Row::format);
    return found != rows.end() ? found->number : 0;
}

/// A storage image's format is a word of its type, which no specialization constant can reach. Leaving it unknown
/// would need a feature that an adopted device may lack.
void set_storage_format(std::span<std::uint32_t> code, std::uint32_t format) {
    constexpr std::size_t header_words = 5;
    constexpr std::uint32_t op_type_image = 25;
    constexpr std::size_t use_word = 7;
    constexpr std::size_t format_word = 8;
    constexpr std::uint32_t used_for_storage = 2;
    // An instruction's first word holds its length above its opcode.
    for (std::size_t at = header_words; at < code.size(); at += code[at] >> 16) {
        if ((code[at] & 0xffff) == op_type_image && code[at + use_word] == used_for_storage)
            code[at + format_word] = format;
    }
}

Owned<VkPipeline> create_pipeline(const Device& device, VkPipelineLayout layout, const CopyPipelines::Key& key) {
    const std::span<const std::uint32_t> built = code_of(key.variant);
    std::vector<std::uint32_t> code(built.begin(), built.end());
    if ((key.variant & packs) == 0) set_storage_format(code, shader_format(key.target));
    const VkShaderModuleCreateInfo source{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                          .codeSize = std::span(code).size_bytes(),
                                          .pCode = code.data()};
    const Owned<VkShaderModule> module =
        device.create(device.vk.CreateShaderModule, device.vk.DestroyShaderModule, source, "vkCreateShaderModule");

    std::vector<VkBool32> values;
    std::vector<VkSpecializationMapEntry> places;
    for (const bool value : {key.averages, key.encodes_srgb, key.swaps_red_and_blue, key.shares_exponent}) {
        const auto id = static_cast<std::uint32_t>(values.size());
        places.push_back({.constantID = id, .offset = id * std::uint32_t{sizeof(VkBool32)}, .size = sizeof(VkBool32)});
        values.push_back(value ? VK_TRUE : VK_FALSE);
    }
    const VkSpecializationInfo constants{.mapEntryCount = static_cast<std::uint32_t>(places.size()),
                                         .pMapEntries = places.data(),
                                         .dataSize = std::span(values).size_bytes(),
                                         .pData = values.data()};
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                     .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                     .module = module.get(),
                                                     .pName = "main",
                                                     .pSpecializationInfo = &constants},
                                           .layout = layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(device.vk.CreateComputePipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
          "vkCreateComputePipelines");
    return device.own(pipeline, device.vk.DestroyPipeline);
}

CopyPipelines::Key key_of(const CopyEnd& source, const CopyEnd& target, VkFormat stored_as) {
    unsigned variant = info_of(source.desc.shape).axes;
    if (source.samples != VK_SAMPLE_COUNT_1_BIT) variant |= multisampled;
    if (target.desc.format == VK_FORMAT_R32_UINT) variant |= packs;
    const FormatInfo& stored = seen_format(stored_as);
    return {.variant = variant,
            .target = target.desc.format,
            .averages = !is_depth(source.desc.format),
            .encodes_srgb = stored.type == ChannelType::srgb,
            .swaps_red_and_blue = stored.bgra,
            .shares_exponent = stored_as == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32};
}

/// One level, with its layers or faces as an array.
Owned<VkImageView> level_view(const Device& device, const CopyEnd& end, std::uint32_t level, VkImageUsageFlags usage) {
    const unsigned axes = info_of(end.desc.shape).axes;
    VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D_ARRAY;
    if (axes == 1) type = VK_IMAGE_VIEW_TYPE_1D_ARRAY;
    if (axes == 3) type = VK_IMAGE_VIEW_TYPE_3D;
    const VkImageViewUsageCreateInfo only{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, .usage = usage};
    const VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .pNext = &only,
                                     .image = end.image,
                                     .viewType = type,
                                     .format = end.desc.format,
                                     .subresourceRange = {.aspectMask = texel_aspect(end.desc.format),
                                                          .baseMipLevel = level,
                                                          .levelCount = 1,
                                                          .layerCount = end.desc.layer_count()}};
    return device.create(device.vk.CreateImageView, device.vk.DestroyImageView, info, "vkCreateImageView");
}

}  // namespace

bool has_shader_format(VkFormat format) { return shader_format(format) != 0; }

const CopyPipelines::Entry& CopyPipelines::get(const Device& device, const Key& key) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = entries_.find(key); known != entries_.end()) return known->second;
    constexpr std::array bindings{VkDescriptorSetLayoutBinding{.binding = 0,
                                                               .descriptorType = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                                               .descriptorCount = 1,
                                                               .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT},
                                  VkDescriptorSetLayoutBinding{.binding = 1,
                                                               .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                                               .descriptorCount = 1,
                                                               .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT}};
    const VkDescriptorSetLayoutCreateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              .bindingCount = bindings.size(),
                                              .pBindings = bindings.data()};
    Entry entry;
    entry.set_layout = device.create(device.vk.CreateDescriptorSetLayout, device.vk.DestroyDescriptorSetLayout, set,
                                     "vkCreateDescriptorSetLayout");
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = entry.set_layout.address()};
    entry.layout = device.create(device.vk.CreatePipelineLayout, device.vk.DestroyPipelineLayout, layout,
                                 "vkCreatePipelineLayout");
    entry.pipeline = create_pipeline(device, entry.layout.get(), key);
    return entries_.emplace(key, std::move(entry)).first->second;
}

ShaderCopy::ShaderCopy(const Device& device, CopyPipelines& pipelines, const CopyEnd& source, const CopyEnd& target,
                       VkFormat stored_as)
    : device_(device), pipeline_(pipelines.get(device, key_of(source, target, stored_as))) {
    const ImageDesc& desc = source.desc;
    const std::array sizes{VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, desc.levels},
                           VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, desc.levels}};
    const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = desc.levels,
                                          .poolSizeCount = sizes.size(),
                                          .pPoolSizes = sizes.data()};
    pool_ =
        device.create(device.vk.CreateDescriptorPool, device.vk.DestroyDescriptorPool, pool, "vkCreateDescriptorPool");

    for (std::uint32_t index = 0; index < desc.levels; ++index) {
        Level level{.source = level_view(device, source, index, VK_IMAGE_USAGE_SAMPLED_BIT),
                    .target = level_view(device, target, index, VK_IMAGE_USAGE_STORAGE_BIT)};
        const Extent size = desc.level_extent(index);
        level.threads = {size.width, size.height, desc.slice_count(index)};
        if (info_of(desc.shape).axes == 1) level.threads = {size.width, desc.layers};

        const VkDescriptorSetAllocateInfo wanted{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                 .descriptorPool = pool_.get(),
                                                 .descriptorSetCount = 1,
                                                 .pSetLayouts = pipeline_.set_layout.address()};
        check(device.vk.AllocateDescriptorSets(device.handle(), &wanted, &level.set), "vkAllocateDescriptorSets");
        const auto bind = [&](std::uint32_t binding, VkDescriptorType type, VkImageView view) {
            const VkDescriptorImageInfo image{.imageView = view, .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
            const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                             .dstSet = level.set,
                                             .dstBinding = binding,
                                             .descriptorCount = 1,
                                             .descriptorType = type,
                                             .pImageInfo = &image};
            device.vk.UpdateDescriptorSets(device.handle(), 1, &write, 0, nullptr);
        };
        bind(0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, level.source.get());
        bind(1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, level.target.get());
        levels_.push_back(std::move(level));
    }
}

void ShaderCopy::record(VkCommandBuffer commands) const {
    constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    device_.vk.CmdBindPipeline(commands, compute, pipeline_.pipeline.get());
    for (const Level& level : levels_) {
        device_.vk.CmdBindDescriptorSets(commands, compute, pipeline_.layout.get(), 0, 1, &level.set, 0, nullptr);
        device_.vk.CmdDispatch(commands, divide_up(level.threads.width, group_size.width),
                               divide_up(level.threads.height, group_size.height), level.threads.depth);
    }
}

}  // namespace texelink::vulkan
