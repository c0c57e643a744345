#include "interop/pairing.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace texelink {
namespace {

using vulkan::Adapter;

std::vector<Adapter> candidates(const vulkan::Instance& instance, const ContextOptions& options,
                                const ApplicationDevice* adopted) {
    if (adopted != nullptr) {
        Adapter adapter = instance.adapter(adopted->vulkan.physical_device, adopted->vulkan.queue_family);
        adapter.properties.apiVersion = std::min(adapter.properties.apiVersion, adopted->api_version);
        return {adapter};
    }
    const std::vector<Adapter> all = instance.adapters();
    std::vector<Adapter> named = all;
    std::erase_if(
        named, [&](const Adapter& adapter) { return adapter.name.find(options.vulkan_device) == std::string::npos; });
    if (named.empty()) {
        fail(ErrorCode::device_missing, "no Vulkan device is named like '{}'; there are {}", options.vulkan_device,
             join(all, [](const Adapter& adapter) { return adapter.name; }));
    }
    return named;
}

std::vector<const char*> needed_extensions(const detail::Pairing& pairing, const ContextOptions& options) {
    if (!pairing.one_gpu() || options.transport == Transport::host) return {};
    std::vector names{platform::external_memory_extension};
    if (options.wait != WaitMode::host) names.push_back(platform::external_semaphore_extension);
    std::erase_if(names, [&](const char* name) { return !pairing.adapter.has(name); });
    return names;
}

}  // namespace

namespace detail {

// Devices are paired by UUID, since the two APIs number them differently.
Pairing::Pairing(const std::vector<Adapter>& adapters, const ContextOptions& options) : adapter(adapters.front()) {
    if (options.executor == ExecutorKind::cpu || options.checked) return;
    try {
        std::vector<driver::Gpu> gpus = api.emplace(options.cuda_loader).gpus();
        if (options.cuda_stream != nullptr) gpus = {api->gpu_of(options.cuda_stream)};
        const auto twin = std::ranges::find_first_of(adapters, gpus, {}, &Adapter::uuid, &driver::Gpu::uuid);
        if (twin != adapters.end()) adapter = *twin;
        gpu = twin != adapters.end() ? *std::ranges::find(gpus, twin->uuid, &driver::Gpu::uuid) : gpus.front();
        if (options.executor == ExecutorKind::automatic) reason = "an NVIDIA GPU is present";
    } catch (const Error& error) {
        if (error.code() == ErrorCode::invalid_argument) throw;
        do_without_cuda(error, options);
    }
}

void Pairing::do_without_cuda(const Error& cause, const ContextOptions& options) {
    if (options.executor == ExecutorKind::cuda || options.cuda_stream != nullptr)
        fail(ErrorCode::device_missing, "the cuda executor cannot run: {}; the cpu executor needs no GPU",
             cause.what());
    api.reset();
    reason = cause.what();
}

Pairing::Pairing(const vulkan::Instance& instance, const ContextOptions& options, const ApplicationDevice* adopted)
    : Pairing(candidates(instance, options, adopted), options) {
    try {
        // A GPU may be listed and yet be full, or kept for another process.
        if (api && gpu.context == nullptr) gpu.context = primary.emplace(*api, gpu.device).get();
    } catch (const Error& error) {
        do_without_cuda(error, options);
        options.log(LogLevel::warning, "kernels run on the cpu executor: " + reason);
    }
    if (adopted == nullptr) return;

    const vulkan::Enabled enabled(*adopted->create_info);
    std::vector<const char*> missing = needed_extensions(*this, options);
    std::erase_if(missing, [&](const char* name) { return enabled.has(name); });
    if (!enabled.timelines) missing.push_back("the feature timelineSemaphore");
    if (!missing.empty()) {
        fail(ErrorCode::invalid_argument,
             "the device was created without {}; Context::requirements() lists what it needs", join(missing));
    }
    const std::span queues(adopted->create_info->pQueueCreateInfos, adopted->create_info->queueCreateInfoCount);
    if (std::ranges::count(queues, adapter.queue_family, &VkDeviceQueueCreateInfo::queueFamilyIndex) == 0)
        fail(ErrorCode::invalid_argument, "the device was created with no queue of family {}", adapter.queue_family);
}

ContextInfo Pairing::describe(const vulkan::Instance& instance) const {
    ContextInfo info{.executor = api ? ExecutorKind::cuda : ExecutorKind::cpu,
                     .executor_reason = reason,
                     .vulkan_device = adapter.name,
                     .vulkan_driver = adapter.driver};
    for (const Adapter& other : instance.adapters()) {
        if (other.handle != adapter.handle) info.other_vulkan_devices.push_back(other.name);
    }
    return info;
}

std::string Pairing::memory_obstacle(const vulkan::Device& device) const {
    if (!api) return "the cpu executor has no device copies";
    if (!one_gpu()) {
        return fmt::format(
            "Vulkan runs on {} and CUDA on {} (a container needs NVIDIA's graphics capability to have both)",
            adapter.name, gpu.name);
    }
    if (device.enabled.has(platform::external_memory_extension)) return "";
    return fmt::format("the Vulkan device lacks {}", platform::external_memory_extension);
}

std::string Pairing::semaphore_obstacle(const vulkan::Device& device, const ContextOptions& options) const {
    if (options.wait == WaitMode::host) return "it was asked for";
    if (!api) return "the cpu executor has no stream";
    if (!memory_obstacle(device).empty()) return memory_obstacle(device);
    if (!gpu.timeline_interop) return "the CUDA driver cannot import timeline semaphores";
    return device.exports_timelines() ? "" : "the Vulkan device cannot export timeline semaphores";
}

}  // namespace detail

DeviceRequirements Context::requirements(VkInstance instance, VkPhysicalDevice physical_device,
                                         const ContextOptions& options) {
    if (instance == VK_NULL_HANDLE || physical_device == VK_NULL_HANDLE)
        fail(ErrorCode::invalid_argument, "requirements() needs an instance and a physical device");
    const ApplicationDevice application{.vulkan = {.instance = instance}};
    const vulkan::Instance view(options, &application);
    const detail::Pairing pairing({view.adapter(physical_device)}, options);
    const vulkan::DeviceRecipe offer(view, pairing.adapter);
    DeviceRequirements needs{.extensions = needed_extensions(pairing, options),
                             .features = {"timelineSemaphore"},
                             .optional_features = vulkan::Enabled(offer.info()).optional_features(),
                             .runs_cuda = pairing.one_gpu()};
    for (const char* name : {VK_KHR_SWAPCHAIN_EXTENSION_NAME, VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME,
                             VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME}) {
        if (pairing.adapter.has(name)) needs.optional_extensions.push_back(name);
    }
    return needs;
}

}  // namespace texelink
