#include "vulkan/resources.hpp"

#include <algorithm>
#include <cmath>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"

namespace texelink::vulkan {
namespace {

constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

std::uint32_t memory_type(const Device& device, std::uint32_t allowed, Placement placement) {
    // Reading uncached host memory is hundreds of times slower, so cached memory comes first.
    constexpr VkMemoryPropertyFlags coherent =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    std::vector<VkMemoryPropertyFlags> choices{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
    if (placement == Placement::mapped) choices = {coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, coherent};
    for (const VkMemoryPropertyFlags wanted : choices) {
        for (std::uint32_t type = 0; type < device.memory().memoryTypeCount; ++type) {
            if ((allowed >> type & 1) != 0 && (device.memory().memoryTypes[type].propertyFlags & wanted) == wanted)
                return type;
        }
    }
    fail(ErrorCode::unsupported, "the Vulkan device has no {} memory for it",
         placement == Placement::mapped ? "host-visible" : "device-local");
}

Memory allocate(const Device& device, const VkMemoryRequirements& needs, Placement placement, VkImage image,
                VkBuffer buffer, bool addressed = false) {
    const VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                              .handleTypes = platform::memory_handle_type};
    const VkMemoryDedicatedAllocateInfo dedicated{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
                                                  .pNext = placement == Placement::exported ? &exported : nullptr,
                                                  .image = image,
                                                  .buffer = buffer};
    const bool is_dedicated = image != VK_NULL_HANDLE || buffer != VK_NULL_HANDLE;
    const VkMemoryAllocateFlagsInfo with_address{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                 .pNext = is_dedicated ? &dedicated : dedicated.pNext,
                                                 .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = addressed ? &with_address : with_address.pNext,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = memory_type(device, needs.memoryTypeBits, placement)};
    const VkDeviceSize heap =
        device.memory().memoryHeaps[device.memory().memoryTypes[info.memoryTypeIndex].heapIndex].size;
    if (needs.size > heap)
        fail(ErrorCode::out_of_memory, "it takes {} bytes, and the Vulkan device has {}", needs.size, heap);
    Memory memory{device.create(device.vk.AllocateMemory, device.vk.FreeMemory, info, "vkAllocateMemory"), needs.size};
    memory.dedicated = is_dedicated;
    if (placement == Placement::mapped) {
        void* mapped = nullptr;
        check(device.vk.MapMemory(device.handle(), memory.handle.get(), 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
        memory.mapped = static_cast<std::byte*>(mapped);
    }
    return memory;
}

/// Exported memory is always dedicated: CUDA's view of an image depends on that, and an import takes a whole
/// allocation.
Memory place(const Device& device, const VkMemoryRequirements& needs, Placement placement, VkImage image,
             VkBuffer buffer, bool addressed = false) {
    if (placement == Placement::exported || needs.size > MemoryPools::largest_part)
        return allocate(device, needs, placement, image, buffer, addressed);
    // As cuMemAlloc aligns, which kernels may count on.
    constexpr std::size_t least_alignment = 256;
    const MemoryPools::Kind kind{.type = memory_type(device, needs.memoryTypeBits, placement),
                                 .alignment = std::max<std::size_t>(needs.alignment, least_alignment),
                                 .is_mapped = placement == Placement::mapped,
                                 .is_tiled = image != VK_NULL_HANDLE && placement != Placement::mapped,
                                 .is_addressed = addressed};
    return device.pools().take(kind, needs.size, [&](std::size_t size) {
        return allocate(device, {.size = size, .memoryTypeBits = 1U << kind.type}, placement, VK_NULL_HANDLE,
                        VK_NULL_HANDLE, addressed);
    });
}

void require_exportable(const VkExternalMemoryProperties& properties) {
    if ((properties.externalMemoryFeatures & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT) == 0) {
        fail(ErrorCode::unsupported, "the Vulkan device cannot export it");
    }
}

void require_support(const Device& device, const VkImageCreateInfo& image, Placement placement) {
    const bool exported = placement == Placement::exported;
    const VkPhysicalDeviceExternalImageFormatInfo external{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO,
        .handleType = platform::memory_handle_type};
    const VkPhysicalDeviceImageFormatInfo2 info{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
                                                .pNext = exported ? &external : nullptr,
                                                .format = image.format,
                                                .type = image.imageType,
                                                .tiling = image.tiling,
                                                .usage = image.usage,
                                                .flags = image.flags};
    VkExternalImageFormatProperties external_properties{.sType = VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES};
    VkImageFormatProperties2 properties{.sType = VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2,
                                        .pNext = exported ? &external_properties : nullptr};
    const std::string_view kind = placement == Placement::mapped ? " in linear memory" : "";
    if (device.vk.GetPhysicalDeviceImageFormatProperties2(device.adapter.handle, &info, &properties) != VK_SUCCESS) {
        fail(ErrorCode::unsupported, "the Vulkan device has no such format, shape and usage{}",
             exported ? " for export" : kind);
    }
    const VkImageFormatProperties& most = properties.imageFormatProperties;
    if (image.extent.width > most.maxExtent.width || image.extent.height > most.maxExtent.height ||
        image.extent.depth > most.maxExtent.depth || image.mipLevels > most.maxMipLevels ||
        image.arrayLayers > most.maxArrayLayers) {
        fail(ErrorCode::unsupported, "the Vulkan device allows {}x{}x{}, {} layers and {} levels at most{}",
             most.maxExtent.width, most.maxExtent.height, most.maxExtent.depth, most.maxArrayLayers, most.maxMipLevels,
             kind);
    }
    if ((most.sampleCounts & image.samples) == 0)
        fail(ErrorCode::unsupported, "the Vulkan device cannot give this format {} samples",
             static_cast<int>(image.samples));
    if (exported) require_exportable(external_properties.externalMemoryProperties);
}

Owned<VkImageView> make_view(const Device& device, const ImageDesc& desc, VkImage image, VkImageViewType type,
                             VkImageSubresourceRange range) {
    if (type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY) require_cube_arrays(device);
    // An image may have storage usage for the sake of views in another format.
    const bool stores =
        (format_features(device, desc.format, Placement::device) & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0;
    const VkImageViewUsageCreateInfo narrower{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO,
                                              .usage = desc.usage & ~VkImageUsageFlags{VK_IMAGE_USAGE_STORAGE_BIT}};
    const VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .pNext = !stores && narrower.usage != desc.usage ? &narrower : nullptr,
                                     .image = image,
                                     .viewType = type,
                                     .format = desc.format,
                                     .subresourceRange = range};
    return device.create(device.vk.CreateImageView, device.vk.DestroyImageView, info, "vkCreateImageView");
}

/// What each usage rests on, and what else a program that has the usage may count on.
struct UsageFeatures {
    VkImageUsageFlags usage;
    VkFormatFeatureFlags needed;
    VkFormatFeatureFlags expected;
    std::string_view use;
};

constexpr auto usage_features = std::to_array<UsageFeatures>({
    {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT,
     "sample and filter"},
    {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, 0, "store to"},
    {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT,
     VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT, "render and blend into"},
    {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT, 0, "keep depth in"},
    {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_BLIT_SRC_BIT, "present"},
});

VkSamplerAddressMode address_mode(AddressMode mode) {
    switch (mode) {
    case AddressMode::wrap: return VK_SAMPLER_ADDRESS_MODE_REPEAT;
    case AddressMode::mirror: return VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
    case AddressMode::border: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    default: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    }
}

}  // namespace

platform::ExternalHandle Memory::export_handle(const Device& device) const {
    const VkMemoryGetFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
                                    .memory = handle.get(),
                                    .handleType = platform::memory_handle_type};
    int fd = -1;
    check(device.vk.GetMemoryFdKHR(device.handle(), &info, &fd), "vkGetMemoryFdKHR");
    return platform::ExternalHandle(fd);
}

DeviceBuffer create_buffer(const Device& device, std::size_t size, VkBufferUsageFlags usage, Placement placement) {
    usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    if (placement == Placement::exported) {
        const VkPhysicalDeviceExternalBufferInfo query{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
                                                       .usage = usage,
                                                       .handleType = platform::memory_handle_type};
        VkExternalBufferProperties properties{.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
        device.vk.GetPhysicalDeviceExternalBufferProperties(device.adapter.handle, &query, &properties);
        require_exportable(properties.externalMemoryProperties);
    }
    const VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                    .handleTypes = platform::memory_handle_type};
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .pNext = placement == Placement::exported ? &external : nullptr,
                                  .size = round_up<std::size_t>(size, 4),
                                  .usage = usage};
    DeviceBuffer buffer{.handle =
                            device.create(device.vk.CreateBuffer, device.vk.DestroyBuffer, info, "vkCreateBuffer")};
    VkMemoryRequirements needs{};
    device.vk.GetBufferMemoryRequirements(device.handle(), buffer.handle.get(), &needs);
    const bool addressed = (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0;
    buffer.memory = place(device, needs, placement, VK_NULL_HANDLE, buffer.handle.get(), addressed);
    check(device.vk.BindBufferMemory(device.handle(), buffer.handle.get(), buffer.memory.handle.get(),
                                     buffer.memory.offset),
          "vkBindBufferMemory");
    return buffer;
}

void require_cube_arrays(const Device& device) {
    if (!device.enabled.cube_arrays) fail(ErrorCode::unsupported, "the Vulkan device lacks the feature imageCubeArray");
}

ImageRecipe recipe_for(const Device& device, const ImageDesc& desc) {
    if (desc.shape == Shape::cube_array) require_cube_arrays(device);
    VkImageCreateFlags flags = info_of(desc.shape).cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0;
    if (desc.shape == Shape::d3 && (desc.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) != 0)
        flags = VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT;
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .flags = flags,
                                 .imageType = static_cast<VkImageType>(info_of(desc.shape).axes - 1),
                                 .format = desc.format,
                                 .extent = {desc.extent.width, desc.extent.height, desc.extent.depth},
                                 .mipLevels = desc.levels,
                                 .arrayLayers = desc.layer_count(),
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .tiling = VK_IMAGE_TILING_OPTIMAL,
                                 .usage = desc.usage,
                                 .initialLayout = VK_IMAGE_LAYOUT_UNDEFINED};
    return ImageRecipe(info);
}

DeviceImage create_image(const Device& device, const ImageDesc& desc, Placement placement) {
    ImageRecipe recipe = recipe_for(device, desc);
    if (placement == Placement::exported) return create_exported_like(device, recipe, {});
    if (placement == Placement::mapped) recipe.info.tiling = VK_IMAGE_TILING_LINEAR;
    return create_image(device, recipe.info, placement);
}

DeviceImage create_exported_like(const Device& device, const ImageRecipe& recipe, const Memory& memory) {
    const VkImageFormatListCreateInfo views{.sType = VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO,
                                            .viewFormatCount = static_cast<std::uint32_t>(recipe.view_formats.size()),
                                            .pViewFormats = recipe.view_formats.data()};
    const VkExternalMemoryImageCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                                   .pNext = recipe.view_formats.empty() ? nullptr : &views,
                                                   .handleTypes = platform::memory_handle_type};
    VkImageCreateInfo info = recipe.info;
    info.pNext = &external;
    if (memory.dedicated) return create_image(device, info, Placement::exported);

    require_support(device, info, Placement::exported);
    DeviceImage image{.handle = device.create(device.vk.CreateImage, device.vk.DestroyImage, info, "vkCreateImage")};
    VkMemoryRequirements needs{};
    device.vk.GetImageMemoryRequirements(device.handle(), image.handle.get(), &needs);
    // The same place in a page of the largest size, and in the first page only if that is where the other is.
    const std::size_t page = std::max<std::size_t>(needs.alignment, 2U << 20);
    const std::size_t offset = memory.offset < page ? memory.offset : page + memory.offset % page;
    needs.size += offset;
    image.memory = allocate(device, needs, Placement::exported, VK_NULL_HANDLE, VK_NULL_HANDLE);
    image.memory.offset = offset;
    check(device.vk.BindImageMemory(device.handle(), image.handle.get(), image.memory.handle.get(), offset),
          "vkBindImageMemory");
    return image;
}

DeviceImage create_image(const Device& device, const VkImageCreateInfo& info, Placement placement) {
    require_support(device, info, placement);
    DeviceImage image{.handle = device.create(device.vk.CreateImage, device.vk.DestroyImage, info, "vkCreateImage")};
    VkMemoryRequirements needs{};
    device.vk.GetImageMemoryRequirements(device.handle(), image.handle.get(), &needs);
    image.memory = place(device, needs, placement, image.handle.get(), VK_NULL_HANDLE);
    check(
        device.vk.BindImageMemory(device.handle(), image.handle.get(), image.memory.handle.get(), image.memory.offset),
        "vkBindImageMemory");
    return image;
}

VkFormatFeatureFlags format_features(const Device& device, VkFormat format, Placement placement) {
    VkFormatProperties properties{};
    device.vk.GetPhysicalDeviceFormatProperties(device.adapter.handle, format, &properties);
    return placement == Placement::mapped ? properties.linearTilingFeatures : properties.optimalTilingFeatures;
}

VkImageUsageFlags image_usage(const Device& device, const ImageDesc& desc, Placement placement) {
    constexpr VkImageUsageFlags transfers = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if (desc.usage != 0) return desc.usage | transfers;
    const VkFormatFeatureFlags features = format_features(device, desc.format, placement);
    VkImageUsageFlags usage = transfers;
    for (const UsageFeatures& row : usage_features) {
        if ((features & row.needed) != 0) usage |= row.usage;
    }
    if (is_depth(desc.format)) usage &= ~VkImageUsageFlags{VK_IMAGE_USAGE_STORAGE_BIT};
    // Rendering into a volume takes a create flag that may change its layout, so that is only done on request.
    if (desc.shape == Shape::d3) usage &= ~VkImageUsageFlags{VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    return usage;
}

void require_linear_loses_nothing(const Device& device, const ImageDesc& desc) {
    const VkImageUsageFlags usage = image_usage(device, desc, Placement::device);
    const VkFormatFeatureFlags lost = format_features(device, desc.format, Placement::device) &
                                      ~format_features(device, desc.format, Placement::mapped);
    for (const UsageFeatures& row : usage_features) {
        if ((usage & row.usage) != 0 && (lost & (row.needed | row.expected)) != 0)
            fail(ErrorCode::unsupported, "the Vulkan device cannot {} such an image in linear memory", row.use);
    }
}

std::vector<LevelLayout> linear_layouts(const Device& device, const ImageDesc& desc, VkImage image) {
    std::vector<LevelLayout> layouts;
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const VkImageSubresource first{VK_IMAGE_ASPECT_COLOR_BIT, level, 0};
        VkSubresourceLayout layout{};
        device.vk.GetImageSubresourceLayout(device.handle(), image, &first, &layout);
        const VkDeviceSize pitch = desc.shape == Shape::d3 ? layout.depthPitch : layout.arrayPitch;
        layouts.push_back({layout.offset, layout.rowPitch, desc.slice_count(level) > 1 ? pitch : 0});
    }
    return layouts;
}

VkImageAspectFlags texel_aspect(VkFormat format) {
    return is_depth(format) ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

VkImageSubresourceRange whole_range(const ImageDesc& desc) {
    VkImageAspectFlags aspects = texel_aspect(desc.format);
    const EngineFormat* format = find_engine_format(desc.format);
    if (format != nullptr && format->has_stencil) aspects |= VK_IMAGE_ASPECT_STENCIL_BIT;
    return {.aspectMask = aspects, .levelCount = desc.levels, .layerCount = VK_REMAINING_ARRAY_LAYERS};
}

std::vector<VkBufferImageCopy> packed_regions(const ImageDesc& desc) {
    std::vector<VkBufferImageCopy> regions;
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const Extent size = desc.level_extent(level);
        regions.push_back({.bufferOffset = desc.level_offset(level),
                           .imageSubresource = {texel_aspect(desc.format), level, 0, desc.layer_count()},
                           .imageExtent = {size.width, size.height, size.depth}});
    }
    return regions;
}

VkImageViewType view_type(Shape shape) {
    switch (shape) {
    case Shape::d1: return VK_IMAGE_VIEW_TYPE_1D;
    case Shape::d3: return VK_IMAGE_VIEW_TYPE_3D;
    case Shape::d1_array: return VK_IMAGE_VIEW_TYPE_1D_ARRAY;
    case Shape::d2_array: return VK_IMAGE_VIEW_TYPE_2D_ARRAY;
    case Shape::cube: return VK_IMAGE_VIEW_TYPE_CUBE;
    case Shape::cube_array: return VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    default: return VK_IMAGE_VIEW_TYPE_2D;
    }
}

Owned<VkImageView> create_view(const Device& device, const ImageDesc& desc, VkImage image) {
    VkImageSubresourceRange range = whole_range(desc);
    range.aspectMask = texel_aspect(desc.format);
    return make_view(device, desc, image, view_type(desc.shape), range);
}

Owned<VkImageView> create_view(const Device& device, const ImageDesc& desc, VkImage image, const ViewRange& range) {
    return make_view(device, desc, image, range.type,
                     {texel_aspect(desc.format), range.level, 1, range.slice, range.count});
}

Owned<VkSampler> create_sampler(const Device& device, const Sampler& sampler, VkFormat format, unsigned anisotropy) {
    const auto mode = [&](std::size_t axis) { return address_mode(sampler.address[axis]); };
    const bool integer = seen_format(format).is_integer();
    const VkFilter filter = sampler.filter == Filter::linear && !integer ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    const bool blends_levels = sampler.mip_filter == Filter::linear && !integer && sampler.normalized;
    VkSamplerCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = filter,
        .minFilter = filter,
        .mipmapMode = blends_levels ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
        .addressModeU = mode(0),
        .addressModeV = mode(1),
        .addressModeW = mode(2),
        .mipLodBias = sampler.bias,
        .anisotropyEnable = anisotropy > 1 && !integer ? VK_TRUE : VK_FALSE,
        .maxAnisotropy = static_cast<float>(anisotropy),
        .minLod = sampler.normalized ? sampler.min_lod : 0,
        .maxLod = sampler.normalized ? sampler.max_lod : 0,
        .borderColor = integer ? VK_BORDER_COLOR_INT_TRANSPARENT_BLACK : VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
        .unnormalizedCoordinates = sampler.normalized ? VK_FALSE : VK_TRUE};
    if (const float most = device.adapter.properties.limits.maxSamplerLodBias; std::fabs(sampler.bias) > most)
        fail(ErrorCode::unsupported, "this Vulkan device allows a level bias of {} at most, not {}", most,
             sampler.bias);
    if (!sampler.seamless) {
        if (!device.enabled.cube_seams)
            fail(ErrorCode::unsupported,
                 "this Vulkan device's cubes are always seamless: it lacks the feature nonSeamlessCubeMap of "
                 "VK_EXT_non_seamless_cube_map");
        info.flags = VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT;
    }
    VkSamplerCustomBorderColorCreateInfoEXT border{
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT, .format = format};
    if (sampler.border != std::array<float, 4>{}) {
        if (!device.enabled.custom_borders)
            fail(ErrorCode::unsupported,
                 "this Vulkan device has no custom border colours: it lacks the feature customBorderColors of "
                 "VK_EXT_custom_border_color");
        for (std::size_t c = 0; c < 4; ++c) {
            border.customBorderColor.uint32[c] = integer ? static_cast<std::uint32_t>(static_cast<std::int64_t>(
                                                               std::clamp(sampler.border[c], -0x1p31F, 0x1.fffffep31F)))
                                                         : std::bit_cast<std::uint32_t>(sampler.border[c]);
        }
        info.pNext = &border;
        info.borderColor = integer ? VK_BORDER_COLOR_INT_CUSTOM_EXT : VK_BORDER_COLOR_FLOAT_CUSTOM_EXT;
    }
    return device.create(device.vk.CreateSampler, device.vk.DestroySampler, info, "vkCreateSampler");
}

void transition(const Device& device, VkCommandBuffer commands, VkImage image, const VkImageSubresourceRange& range,
                const Transition& change) {
    const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                       .dstAccessMask = any_access,
                                       .oldLayout = change.from,
                                       .newLayout = change.to,
                                       .srcQueueFamilyIndex = change.from_family,
                                       .dstQueueFamilyIndex = change.to_family,
                                       .image = image,
                                       .subresourceRange = range};
    device.vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                                 nullptr, 0, nullptr, 1, &barrier);
}

void transition(const Device& device, VkCommandBuffer commands, VkBuffer buffer, const Transition& change) {
    const VkBufferMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                        .dstAccessMask = any_access,
                                        .srcQueueFamilyIndex = change.from_family,
                                        .dstQueueFamilyIndex = change.to_family,
                                        .buffer = buffer,
                                        .size = VK_WHOLE_SIZE};
    device.vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                                 nullptr, 1, &barrier, 0, nullptr);
}

}  // namespace texelink::vulkan
