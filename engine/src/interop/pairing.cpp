#include "interop/pairing.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.hpp"
#include "base/nvidia_setup.hpp"

namespace texelink {
namespace {

using driver::Gpu;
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

/// The GPUs that the options leave, in CUDA's order. Throws if there is none.
std::vector<Gpu> allowed_gpus(const driver::Api& api, std::vector<Gpu> gpus, const ContextOptions& options) {
    if (gpus.empty()) fail(ErrorCode::device_missing, "the NVIDIA driver lists no GPU");
    if (options.cuda_device) {
        const auto asked = std::ranges::find(gpus, *options.cuda_device, &Gpu::ordinal);
        if (asked == gpus.end()) {
            fail(ErrorCode::invalid_argument, "there is no CUDA device {}; there is {}", *options.cuda_device,
                 join(gpus, [](const Gpu& gpu) { return fmt::format("{} ({})", gpu.ordinal, gpu.name); }));
        }
        gpus = {Gpu(*asked)};
    }
    if (const std::optional<Gpu> own = options.cuda_stream ? api.gpu_of(options.cuda_stream.get()) : std::nullopt) {
        // Each GPU has a default stream, so that one yields to an ordinal.
        if (!options.cuda_device || own->ordinal == *options.cuda_device) {
            gpus = {*own};
        } else if (!driver::is_default_stream(options.cuda_stream.get())) {
            fail(ErrorCode::invalid_argument, "cuda_device is {}, but cuda_stream is on {}", *options.cuda_device,
                 own->describe());
        }
    }
    const Gpu first = gpus.front();
    std::erase_if(gpus, [](const Gpu& gpu) { return !gpu.is_new_enough(); });
    if (gpus.empty()) {
        fail(ErrorCode::device_missing, "{} has compute capability {}.{}, and kernels need 7.5", first.describe(),
             first.capability / 10, first.capability % 10);
    }
    return gpus;
}

/// Puts last the NVIDIA GPUs that CUDA_VISIBLE_DEVICES hides, which may well be someone else's.
void shun_hidden(std::vector<Adapter>& adapters, const std::vector<Gpu>& visible) {
    if (!platform::survey_nvidia_files().visible_devices) return;
    std::ranges::stable_partition(adapters, [&](const Adapter& adapter) {
        return !adapter.is_nvidia() || std::ranges::find(visible, adapter.uuid, &Gpu::uuid) != visible.end();
    });
}

bool demands_cuda(const ContextOptions& options) {
    return options.executor == ExecutorKind::cuda || options.cuda_device ||
           !driver::is_default_stream(options.cuda_stream.get());
}

}  // namespace

namespace detail {

std::pair<std::size_t, std::size_t> pair_by_uuid(const std::vector<Gpu>& gpus, const std::vector<Adapter>& adapters) {
    for (std::size_t i = 0; i < gpus.size(); ++i) {
        const auto twin = std::ranges::find(adapters, gpus[i].uuid, &Adapter::uuid);
        if (twin != adapters.end()) return {i, twin - adapters.begin()};
    }
    return {0, 0};
}

Pairing::Pairing(std::vector<Adapter> adapters, const ContextOptions& options)
    : adapter(adapters.front()), has_nvidia_adapter_(std::ranges::any_of(adapters, &Adapter::is_nvidia)) {
    if (options.executor == ExecutorKind::cpu || options.checked) return;
    std::vector<Gpu> allowed;
    try {
        const driver::Loader loader = options.cuda_loader ? options.cuda_loader : driver::system_loader();
        has_cuda_library_ = true;
        gpus_ = api.emplace(loader).gpus();
        allowed = allowed_gpus(*api, gpus_, options);
    } catch (const Error& error) {
        if (error.code() == ErrorCode::invalid_argument) throw;
        do_without_cuda(error, options);
    }
    shun_hidden(adapters, gpus_);
    const auto [chosen_gpu, chosen_adapter] = pair_by_uuid(allowed, adapters);
    adapter = adapters[chosen_adapter];
    if (!api) return;

    gpu = allowed[chosen_gpu];
    // By name, since a null stream means another one to code that is built with per-thread default streams.
    if (options.cuda_stream)
        gpu.stream =
            driver::is_default_stream(options.cuda_stream.get()) ? CU_STREAM_LEGACY : options.cuda_stream.get();
    if (!demands_cuda(options)) reason_ = "an NVIDIA GPU is present";
}

void Pairing::do_without_cuda(const Error& cause, const ContextOptions& options) {
    const platform::NvidiaSetup setup = platform::survey_nvidia_files();
    const bool driver_started = api.has_value();
    api.reset();
    reason_ = setup.hides_all_gpus() ? "CUDA_VISIBLE_DEVICES hides every GPU" : cause.what();

    const bool expected_gpu = has_cuda_library_ || has_nvidia_adapter_ || setup.has_gpu() || setup.wsl;
    if (expected_gpu && !setup.hides_all_gpus()) {
        if (!driver_started || gpus_.empty()) problems_ = platform::cuda_problems(setup, has_cuda_library_);
        if (problems_.empty() && !has_cuda_library_)
            problems_.emplace_back("install NVIDIA's driver, 535 or later, with its libcuda.so.1");
        problems_.insert(problems_.begin(), reason_);
    }
    if (demands_cuda(options)) {
        fail(ErrorCode::device_missing, "the cuda executor cannot run: {}; the cpu executor needs no GPU",
             problems_.empty() ? reason_ : fmt::format("{}", fmt::join(problems_, "; ")));
    }
}

void Pairing::diagnose_two_devices(const std::vector<Adapter>& all) {
    const auto twin = std::ranges::find(all, gpu.uuid, &Adapter::uuid);
    if (twin != all.end()) {
        problems_ = {fmt::format("Vulkan was told to use another device than CUDA's; give it {}", twin->name)};
    } else if (gpu.name.find("MIG") != std::string::npos) {
        problems_ = {"a MIG instance has no Vulkan; use a whole GPU to share images"};
    } else if (std::ranges::any_of(all, &Adapter::is_nvidia)) {
        problems_ = {
            fmt::format("Vulkan has an NVIDIA GPU, but not {}; choose another by its ordinal", gpu.describe())};
    } else {
        problems_ = platform::vulkan_problems(platform::survey_nvidia_graphics());
    }
}

Pairing::Pairing(const vulkan::Instance& instance, const ContextOptions& options, const ApplicationDevice* adopted)
    : Pairing(candidates(instance, options, adopted), options) {
    try {
        // A GPU may be listed and yet be full, or kept for another process.
        if (api && gpu.context == nullptr) gpu.context = primary.emplace(*api, gpu.device).get();
    } catch (const Error& error) {
        do_without_cuda(error, options);
    }
    if (!api && !problems_.empty()) {
        options.log(LogLevel::warning,
                    fmt::format("kernels run on the cpu executor, not on a GPU: {}", fmt::join(problems_, "; ")));
    }
    if (api && !one_gpu()) diagnose_two_devices(instance.adapters());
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
                     .executor_reason = reason_,
                     .vulkan_device = adapter.name,
                     .vulkan_driver = adapter.driver,
                     .problems = problems_};
    for (const Adapter& other : instance.adapters()) {
        if (other.handle != adapter.handle) info.other_vulkan_devices.push_back(other.name);
    }
    for (const Gpu& other : gpus_) {
        if (!api || other.ordinal != gpu.ordinal) info.other_cuda_devices.push_back(other.describe());
    }
    return info;
}

std::string Pairing::memory_obstacle(const vulkan::Device& device) const {
    if (!api) return "the cpu executor has no device copies";
    if (!one_gpu())
        return fmt::format("Vulkan runs on {} and CUDA on {}: {}", adapter.name, gpu.name, fmt::join(problems_, "; "));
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
    if (options.in_queue && vulkan::DeviceRecipe(view, pairing.adapter, true).launches_kernels()) {
        needs.extensions.insert(needs.extensions.end(), vulkan::nv::extensions.begin(), vulkan::nv::extensions.end());
        needs.features.insert(needs.features.end(), vulkan::nv::features.begin(), vulkan::nv::features.end());
        static constexpr vulkan::nv::LaunchFeatures launches{.cudaKernelLaunchFeatures = VK_TRUE};
        needs.feature_chain = &launches;
    }
    return needs;
}

}  // namespace texelink
