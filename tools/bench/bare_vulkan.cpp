#include "bench/bare_vulkan.hpp"

#include <fmt/format.h>

#include "support/process.hpp"
#include "texelink/error.hpp"

namespace texelink::cli {
namespace {

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageSubresourceLayers first_level{.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
constexpr VkExternalMemoryHandleTypeFlagBits memory_handle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr VkExternalSemaphoreHandleTypeFlagBits semaphore_handle = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr VkPipelineStageFlags all_commands = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

VkBufferImageCopy whole_image(Extent size) {
    return {.imageSubresource = first_level, .imageExtent = {size.width, size.height, 1}};
}

}  // namespace

void BareVulkan::check(VkResult result, std::string_view call) {
    if (result == VK_SUCCESS) return;
    throw Error(ErrorCode::device_lost, fmt::format("{} failed with Vulkan result {}", call, static_cast<int>(result)));
}

BareVulkan::BareVulkan(const Context& context, const ContextOptions& options) : handles_(context.vulkan()) {
    PFN_vkGetInstanceProcAddr load = options.vulkan_loader;
    if (load == nullptr) load = reinterpret_cast<PFN_vkGetInstanceProcAddr>(vulkan_symbol("vkGetInstanceProcAddr"));
    if (load == nullptr) throw Error(ErrorCode::device_missing, "no Vulkan loader");
    const auto load_for_device =
        reinterpret_cast<PFN_vkGetDeviceProcAddr>(load(handles_.instance, "vkGetDeviceProcAddr"));
    // The device's own entry points are the faster ones.
    const auto find = [&](const char* name) {
        const bool of_device = !std::string_view(name).starts_with("vkGetPhysicalDevice");
        return of_device ? load_for_device(handles_.device, name) : load(handles_.instance, name);
    };
#define TEXELINK_LOAD(name) vk_.name = reinterpret_cast<PFN_vk##name>(find("vk" #name));
    TEXELINK_BARE_VULKAN(TEXELINK_LOAD)
#undef TEXELINK_LOAD

    const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = handles_.queue_family};
    check(vk_.CreateCommandPool(handles_.device, &info, nullptr, &pool_), "vkCreateCommandPool");
    cleanup_.add([this] { vk_.DestroyCommandPool(handles_.device, pool_, nullptr); });
}

BareVulkan::Allocation BareVulkan::allocate(const VkMemoryRequirements& needs,
                                            std::initializer_list<VkMemoryPropertyFlags> choices, const void* chain) {
    VkPhysicalDeviceMemoryProperties offer{};
    vk_.GetPhysicalDeviceMemoryProperties(handles_.physical_device, &offer);
    for (const VkMemoryPropertyFlags wanted : choices) {
        for (std::uint32_t type = 0; type < offer.memoryTypeCount; ++type) {
            const bool allowed = (needs.memoryTypeBits >> type & 1U) != 0;
            if (!allowed || (offer.memoryTypes[type].propertyFlags & wanted) != wanted) continue;
            const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                            .pNext = chain,
                                            .allocationSize = needs.size,
                                            .memoryTypeIndex = type};
            VkDeviceMemory memory = VK_NULL_HANDLE;
            check(vk_.AllocateMemory(handles_.device, &info, nullptr, &memory), "vkAllocateMemory");
            cleanup_.add([this, memory] { vk_.FreeMemory(handles_.device, memory, nullptr); });
            return {memory, needs.size};
        }
    }
    throw Error(ErrorCode::unsupported, "the Vulkan device has no memory of the kind that the baseline needs");
}

BareVulkan::DeviceImage BareVulkan::create_image(Extent size, VkImageUsageFlags usage, bool exportable) {
    static constexpr VkExternalMemoryImageCreateInfo external{
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, .handleTypes = memory_handle};
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .pNext = exportable ? &external : nullptr,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = VK_FORMAT_R8G8B8A8_UNORM,
                                 .extent = {size.width, size.height, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = usage};
    VkImage image = VK_NULL_HANDLE;
    check(vk_.CreateImage(handles_.device, &info, nullptr, &image), "vkCreateImage");
    cleanup_.add([this, image] { vk_.DestroyImage(handles_.device, image, nullptr); });

    VkMemoryRequirements needs{};
    vk_.GetImageMemoryRequirements(handles_.device, image, &needs);
    const VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                              .handleTypes = memory_handle};
    const VkMemoryDedicatedAllocateInfo dedicated{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
                                                  .pNext = exportable ? &exported : nullptr,
                                                  .image = image};
    const Allocation allocation = allocate(needs, {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT}, &dedicated);
    check(vk_.BindImageMemory(handles_.device, image, allocation.memory, 0), "vkBindImageMemory");
    return {image, allocation, info};
}

VkPipeline BareVulkan::create_pipeline(const VkGraphicsPipelineCreateInfo& info) {
    VkPipeline made = VK_NULL_HANDLE;
    check(vk_.CreateGraphicsPipelines(device(), VK_NULL_HANDLE, 1, &info, nullptr, &made), "vkCreateGraphicsPipelines");
    cleanup_.add([this, made] { vk_.DestroyPipeline(device(), made, nullptr); });
    return made;
}

BareVulkan::MappedBuffer BareVulkan::create_buffer(VkDeviceSize size) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = size,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    MappedBuffer buffer;
    check(vk_.CreateBuffer(handles_.device, &info, nullptr, &buffer.handle), "vkCreateBuffer");
    cleanup_.add([this, buffer] { vk_.DestroyBuffer(handles_.device, buffer.handle, nullptr); });

    VkMemoryRequirements needs{};
    vk_.GetBufferMemoryRequirements(handles_.device, buffer.handle, &needs);
    constexpr VkMemoryPropertyFlags mappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const Allocation allocation = allocate(needs, {mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable}, nullptr);
    check(vk_.BindBufferMemory(handles_.device, buffer.handle, allocation.memory, 0), "vkBindBufferMemory");
    check(vk_.MapMemory(handles_.device, allocation.memory, 0, VK_WHOLE_SIZE, 0, &buffer.bytes), "vkMapMemory");
    return buffer;
}

VkSemaphore BareVulkan::create_timeline(bool exportable) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkExportSemaphoreCreateInfo exported{
        .sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, .pNext = &type, .handleTypes = semaphore_handle};
    VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    if (exportable) info.pNext = &exported;
    VkSemaphore timeline = VK_NULL_HANDLE;
    check(vk_.CreateSemaphore(handles_.device, &info, nullptr, &timeline), "vkCreateSemaphore");
    cleanup_.add([this, timeline] { vk_.DestroySemaphore(handles_.device, timeline, nullptr); });
    return timeline;
}

int BareVulkan::export_memory(VkDeviceMemory memory) const {
    const VkMemoryGetFdInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, .memory = memory, .handleType = memory_handle};
    int descriptor = -1;
    check(vk_.GetMemoryFdKHR(handles_.device, &info, &descriptor), "vkGetMemoryFdKHR");
    return descriptor;
}

int BareVulkan::export_timeline(VkSemaphore timeline) const {
    const VkSemaphoreGetFdInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, .semaphore = timeline, .handleType = semaphore_handle};
    int descriptor = -1;
    check(vk_.GetSemaphoreFdKHR(handles_.device, &info, &descriptor), "vkGetSemaphoreFdKHR");
    return descriptor;
}

VkCommandBuffer BareVulkan::record(const std::function<void(VkCommandBuffer)>& add) {
    const VkCommandBufferAllocateInfo wanted{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(vk_.AllocateCommandBuffers(handles_.device, &wanted, &commands), "vkAllocateCommandBuffers");
    check(vk_.BeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
    add(commands);
    check(vk_.EndCommandBuffer(commands), "vkEndCommandBuffer");
    return commands;
}

void BareVulkan::barrier(VkCommandBuffer commands) const {
    const VkMemoryBarrier all{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                              .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .dstAccessMask = any_access | VK_ACCESS_HOST_READ_BIT};
    vk_.CmdPipelineBarrier(commands, all_commands, all_commands | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr, 0,
                           nullptr);
}

void BareVulkan::transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, std::uint32_t from_family,
                            std::uint32_t to_family) const {
    const VkImageMemoryBarrier change{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = any_access,
        .oldLayout = from,
        .newLayout = general,
        .srcQueueFamilyIndex = from_family,
        .dstQueueFamilyIndex = to_family,
        .image = image,
        .subresourceRange = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .levelCount = 1, .layerCount = 1}};
    vk_.CmdPipelineBarrier(commands, all_commands, all_commands, 0, 0, nullptr, 0, nullptr, 1, &change);
}

void BareVulkan::copy(VkCommandBuffer commands, VkImage from, VkImage to, Extent size) const {
    const VkImageCopy region{
        .srcSubresource = first_level, .dstSubresource = first_level, .extent = {size.width, size.height, 1}};
    vk_.CmdCopyImage(commands, from, general, to, general, 1, &region);
}

void BareVulkan::copy(VkCommandBuffer commands, VkImage from, VkBuffer to, Extent size) const {
    const VkBufferImageCopy region = whole_image(size);
    vk_.CmdCopyImageToBuffer(commands, from, general, to, 1, &region);
}

void BareVulkan::copy(VkCommandBuffer commands, VkBuffer from, VkImage to, Extent size) const {
    const VkBufferImageCopy region = whole_image(size);
    vk_.CmdCopyBufferToImage(commands, from, to, general, 1, &region);
}

void BareVulkan::submit(VkCommandBuffer commands, TimelinePoint wait, TimelinePoint signal) const {
    const std::uint32_t waits = wait.value != 0 ? 1 : 0;
    const std::uint32_t signals = signal.value != 0 ? 1 : 0;
    const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .waitSemaphoreValueCount = waits,
                                               .pWaitSemaphoreValues = &wait.value,
                                               .signalSemaphoreValueCount = signals,
                                               .pSignalSemaphoreValues = &signal.value};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &values,
                            .waitSemaphoreCount = waits,
                            .pWaitSemaphores = &wait.semaphore,
                            .pWaitDstStageMask = &all_commands,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands,
                            .signalSemaphoreCount = signals,
                            .pSignalSemaphores = &signal.semaphore};
    check(vk_.QueueSubmit(handles_.queue, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
}

void BareVulkan::wait(TimelinePoint point, std::chrono::duration<double> timeout) const {
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = &point.semaphore,
                                   .pValues = &point.value};
    const auto nanoseconds = std::chrono::duration_cast<std::chrono::duration<std::uint64_t, std::nano>>(timeout);
    const VkResult result = vk_.WaitSemaphores(handles_.device, &info, nanoseconds.count());
    if (result == VK_TIMEOUT) throw Error(ErrorCode::timeout, "a frame did not end");
    check(result, "vkWaitSemaphores");
}

}  // namespace texelink::cli
