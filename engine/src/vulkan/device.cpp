#include "vulkan/device.hpp"

#include <algorithm>

namespace texelink::vulkan {
namespace {

constexpr std::uint64_t being_recorded = ~0ULL;

}  // namespace

Device::Device(const Instance& instance, Adapter chosen) : vk(instance.functions()), adapter(std::move(chosen)) {
    std::vector<const char*> extensions;
    const auto want = [&](const char* name) {
        if (adapter.has(name)) extensions.push_back(name);
        return adapter.has(name);
    };
    want(platform::external_memory_extension);
    want(platform::external_semaphore_extension);
    if (instance.presents()) want(VK_KHR_SWAPCHAIN_EXTENSION_NAME);

    // The structures for extensions are enabled with all that they report.
    VkPhysicalDeviceFeatures2 features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    const auto chain = [&](auto& structure) { structure.pNext = std::exchange(features.pNext, &structure); };
    VkPhysicalDeviceTimelineSemaphoreFeatures timeline{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES};
    VkPhysicalDeviceDynamicRenderingFeatures rendering{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES};
    VkPhysicalDeviceCustomBorderColorFeaturesEXT border{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT};
    VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT seams{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NON_SEAMLESS_CUBE_MAP_FEATURES_EXT};
    chain(timeline);
    if (adapter.properties.apiVersion >= VK_API_VERSION_1_3) chain(rendering);
    if (want(VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME)) chain(border);
    if (want(VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME)) chain(seams);
    vk.GetPhysicalDeviceFeatures2(adapter.handle, &features);
    const VkPhysicalDeviceFeatures offered = features.features;
    features.features = {.imageCubeArray = offered.imageCubeArray,
                         .shaderImageGatherExtended = offered.shaderImageGatherExtended,
                         .shaderStorageImageExtendedFormats = offered.shaderStorageImageExtendedFormats,
                         .shaderStorageImageWriteWithoutFormat = offered.shaderStorageImageWriteWithoutFormat};
    cube_arrays_ = offered.imageCubeArray == VK_TRUE;
    custom_borders_ = border.customBorderColors == VK_TRUE;

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = adapter.queue_family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data()};
    VkDevice device = VK_NULL_HANDLE;
    check(vk.CreateDevice(adapter.handle, &info, nullptr, &device), "vkCreateDevice");
#define TEXELINK_LOAD(name) vk.name = reinterpret_cast<PFN_vk##name>(vk.GetDeviceProcAddr(device, "vk" #name));
    TEXELINK_DEVICE_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
    device_ = {device, [this](VkDevice held) { vk.DestroyDevice(held, nullptr); }};
    vk.GetDeviceQueue(device, adapter.queue_family, 0, &queue_);
    vk.GetPhysicalDeviceMemoryProperties(adapter.handle, &memory_);
}

bool Device::exports() const {
    if (!adapter.has(platform::external_memory_extension) || !adapter.has(platform::external_semaphore_extension))
        return false;
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkPhysicalDeviceExternalSemaphoreInfo info{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO, &type,
                                                     platform::semaphore_handle_type};
    VkExternalSemaphoreProperties properties{.sType = VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES};
    vk.GetPhysicalDeviceExternalSemaphoreProperties(adapter.handle, &info, &properties);
    return (properties.externalSemaphoreFeatures & VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT) != 0;
}

void Device::barrier(VkCommandBuffer commands) const {
    const VkMemoryBarrier all{
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
        VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT};
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr, 0,
                          nullptr);
}

Timeline::Timeline(const Device& device, bool exportable) : device_(device) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, &type,
                                               platform::semaphore_handle_type};
    const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                     .pNext = exportable ? static_cast<const void*>(&exported) : &type};
    semaphore_ = device.create(device.vk.CreateSemaphore, device.vk.DestroySemaphore, info, "vkCreateSemaphore");
}

platform::ExternalHandle Timeline::export_handle() const {
    const VkSemaphoreGetFdInfoKHR info{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, handle(),
                                       platform::semaphore_handle_type};
    int fd = -1;
    check(device_.vk.GetSemaphoreFdKHR(device_.handle(), &info, &fd), "vkGetSemaphoreFdKHR");
    return platform::ExternalHandle(fd);
}

std::uint64_t Timeline::value() const {
    std::uint64_t reached = 0;
    check(device_.vk.GetSemaphoreCounterValue(device_.handle(), handle(), &reached), "vkGetSemaphoreCounterValue");
    return reached;
}

bool Timeline::wait(std::uint64_t wanted, std::chrono::nanoseconds time) const {
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = semaphore_.address(),
                                   .pValues = &wanted};
    const VkResult result =
        device_.vk.WaitSemaphores(device_.handle(), &info, static_cast<std::uint64_t>(time.count()));
    check(result, "vkWaitSemaphores");
    return result == VK_SUCCESS;
}

void Timeline::signal(std::uint64_t wanted) const {
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, handle(), wanted};
    if (value() < wanted) check(device_.vk.SignalSemaphore(device_.handle(), &info), "vkSignalSemaphore");
}

Submitter::Submitter(const Device& device) : device_(device), progress_(device) {
    const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, device.adapter.queue_family};
    pool_ = device.create(device.vk.CreateCommandPool, device.vk.DestroyCommandPool, info, "vkCreateCommandPool");
}

VkCommandBuffer Submitter::begin() {
    const std::uint64_t done = progress_.value();
    auto entry = std::ranges::find_if(entries_, [&](const Entry& candidate) { return candidate.busy_until <= done; });
    if (entry == entries_.end()) {
        const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_.get(),
                                               VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        VkCommandBuffer commands = VK_NULL_HANDLE;
        check(device_.vk.AllocateCommandBuffers(device_.handle(), &info, &commands), "vkAllocateCommandBuffers");
        entry = entries_.insert(entries_.end(), {commands, 0});
    }
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(device_.vk.BeginCommandBuffer(entry->commands, &info), "vkBeginCommandBuffer");
    entry->busy_until = being_recorded;
    return entry->commands;
}

void Submitter::discard(VkCommandBuffer commands) noexcept {
    if (commands == VK_NULL_HANDLE) return;
    device_.vk.ResetCommandBuffer(commands, 0);
    std::ranges::find(entries_, commands, &Entry::commands)->busy_until = 0;
}

std::uint64_t Submitter::submit(VkCommandBuffer commands, std::span<const TimelinePoint> waits,
                                std::span<const TimelinePoint> signals) {
    struct Points {
        std::array<VkSemaphore, 4> semaphores{};
        std::array<std::uint64_t, 4> values{};
        std::uint32_t count = 0;

        void add(TimelinePoint point) {
            semaphores.at(count) = point.semaphore;
            values.at(count++) = point.value;
        }
    };
    Points before;
    Points after;
    for (const TimelinePoint& point : waits) before.add(point);
    for (const TimelinePoint& point : signals) after.add(point);
    after.add({progress_.handle(), submitted_ + 1});
    std::array<VkPipelineStageFlags, 4> stages{};
    stages.fill(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);

    if (commands != VK_NULL_HANDLE) check(device_.vk.EndCommandBuffer(commands), "vkEndCommandBuffer");
    const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               nullptr,
                                               before.count,
                                               before.values.data(),
                                               after.count,
                                               after.values.data()};
    const VkSubmitInfo info{
        VK_STRUCTURE_TYPE_SUBMIT_INFO,        &values,   before.count, before.semaphores.data(), stages.data(),
        commands != VK_NULL_HANDLE ? 1U : 0U, &commands, after.count,  after.semaphores.data()};
    check(device_.vk.QueueSubmit(device_.queue(), 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
    ++submitted_;
    if (commands != VK_NULL_HANDLE) std::ranges::find(entries_, commands, &Entry::commands)->busy_until = submitted_;
    return submitted_;
}

bool Submitter::recording() const {
    return std::ranges::find(entries_, being_recorded, &Entry::busy_until) != entries_.end();
}

}  // namespace texelink::vulkan
