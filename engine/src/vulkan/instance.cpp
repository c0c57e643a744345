#include "vulkan/instance.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "base/fail.hpp"
#include "base/nvidia_setup.hpp"
#include "base/platform.hpp"

namespace texelink::vulkan {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";

/// What to do on a machine where Vulkan has no device.
std::string install_hint() {
    constexpr std::string_view package =
        "It is in the package mesa-vulkan-drivers of Debian, Ubuntu and Fedora, and in conda-forge's mesa-lavapipe";
    if (!platform::survey_nvidia_files().has_gpu())
        return fmt::format("install your GPU's Vulkan driver, or Mesa's lavapipe for the CPU. {}", package);
    return fmt::format("this machine has an NVIDIA GPU, but {}. Mesa's lavapipe would draw on the CPU instead. {}",
                       fmt::join(platform::vulkan_problems(platform::survey_nvidia_graphics()), "; and "), package);
}

VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                          VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                          const VkDebugUtilsMessengerCallbackDataEXT* data, void* options) {
    const auto& chosen = *static_cast<const ContextOptions*>(options);
    // The layer cannot see CUDA's signals, and so takes a present that follows one to wait for ever.
    const std::string_view id = data->pMessageIdName != nullptr ? data->pMessageIdName : "";
    if (chosen.executor != ExecutorKind::cpu && id == "VUID-vkQueuePresentKHR-pWaitSemaphores-03268") return VK_FALSE;
    const bool error = severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    chosen.log(error ? LogLevel::error : LogLevel::warning, fmt::format("validation: {}", data->pMessage));
    return VK_FALSE;
}

PFN_vkGetInstanceProcAddr system_loader() {
    const platform::Library library(std::array<std::string, 1>{platform::vulkan_library});
    if (!library)
        fail(ErrorCode::device_missing, "no Vulkan loader ({}); install it, as the package libvulkan1 does",
             library.error());
    return reinterpret_cast<PFN_vkGetInstanceProcAddr>(library.symbol("vkGetInstanceProcAddr"));
}

bool offers(PFN_vkGetInstanceProcAddr load, std::string_view extension) {
    const auto list = reinterpret_cast<PFN_vkEnumerateInstanceExtensionProperties>(
        load(nullptr, "vkEnumerateInstanceExtensionProperties"));
    return std::ranges::any_of(
        enumerate<VkExtensionProperties>("vkEnumerateInstanceExtensionProperties", list, nullptr),
        [&](const VkExtensionProperties& one) { return one.extensionName == extension; });
}

}  // namespace

void check(VkResult result, std::string_view call) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS: fail(ErrorCode::out_of_memory, "Vulkan ran out of memory or objects in {}", call);
    case VK_ERROR_DEVICE_LOST: fail(ErrorCode::device_lost, "the Vulkan device was lost in {}", call);
    case VK_ERROR_INITIALIZATION_FAILED:
        fail(ErrorCode::device_lost, "{} failed with VK_ERROR_INITIALIZATION_FAILED", call);
    default:
        if (result < 0) fail(ErrorCode::device_lost, "{} failed with VkResult {}", call, static_cast<int>(result));
    }
}

bool Adapter::has(std::string_view extension) const {
    return std::ranges::find(extensions, extension) != extensions.end();
}

void sort_best_first(std::vector<Adapter>& adapters, bool presents) {
    std::ranges::stable_sort(adapters, std::greater{}, [&](const Adapter& adapter) {
        const VkPhysicalDeviceType type = adapter.properties.deviceType;
        return std::tuple(!presents || adapter.has(VK_KHR_SWAPCHAIN_EXTENSION_NAME), adapter.can_render(),
                          type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, type != VK_PHYSICAL_DEVICE_TYPE_CPU,
                          adapter.properties.apiVersion);
    });
}

void Instance::load_functions(PFN_vkGetInstanceProcAddr load, VkInstance instance, bool debug_utils) {
#define TEXELINK_LOAD(name) vk_.name = reinterpret_cast<PFN_vk##name>(load(instance, "vk" #name));
    TEXELINK_INSTANCE_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
    if (debug_utils) return;
    vk_.SetDebugUtilsObjectNameEXT = nullptr;
    vk_.CmdBeginDebugUtilsLabelEXT = nullptr;
    vk_.CmdEndDebugUtilsLabelEXT = nullptr;
    vk_.CmdInsertDebugUtilsLabelEXT = nullptr;
}

Instance::Instance(const ContextOptions& options, const ApplicationDevice* adopted) {
    const PFN_vkGetInstanceProcAddr load = options.vulkan_loader != nullptr ? options.vulkan_loader : system_loader();
    if (adopted != nullptr) {
        load_functions(load, adopted->vulkan.instance, adopted->debug_utils);
        if (vk_.GetPhysicalDeviceProperties2 == nullptr)
            fail(ErrorCode::invalid_argument, "the instance must be created for Vulkan 1.2 or later");
        instance_ = {adopted->vulkan.instance, [](VkInstance) {}};
        return;
    }
    std::vector<const char*> extensions;
    for (const std::string& name : options.instance_extensions) {
        extensions.push_back(name.c_str());
        presents_ |= name == VK_KHR_SURFACE_EXTENSION_NAME;
    }
    const VkDebugUtilsMessengerCreateInfoEXT messenger{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        // No performance advice: older layers object to the general layout, in which shared images stay by design.
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_message,
        .pUserData = const_cast<ContextOptions*>(&options)};
    const VkValidationFeatureEnableEXT synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT validation{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                             .pNext = &messenger,
                                             .enabledValidationFeatureCount = 1,
                                             .pEnabledValidationFeatures = &synchronization};
    const bool debug_utils = options.validation || offers(load, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    if (debug_utils) extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    if (options.validation) extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
    const VkApplicationInfo application{
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "texelink", .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pNext = options.validation ? &validation : nullptr,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = options.validation ? 1U : 0U,
                                    .ppEnabledLayerNames = &validation_layer,
                                    .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                    .ppEnabledExtensionNames = extensions.data()};
    VkInstance instance = VK_NULL_HANDLE;
    const VkResult result =
        reinterpret_cast<PFN_vkCreateInstance>(load(nullptr, "vkCreateInstance"))(&info, nullptr, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) fail(ErrorCode::device_missing, "no Vulkan driver; {}", install_hint());
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        fail(ErrorCode::device_missing, "validation was asked for, but {} does not load", validation_layer);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
        fail(ErrorCode::device_missing, "Vulkan lacks one of the instance extensions {}", join(extensions));
    check(result, "vkCreateInstance");

    load_functions(load, instance, debug_utils);
    instance_ = {instance, [this](VkInstance handle) {
                     if (!abandoned) vk_.DestroyInstance(handle, nullptr);
                 }};
    if (!options.validation) return;
    VkDebugUtilsMessengerEXT created = VK_NULL_HANDLE;
    check(vk_.CreateDebugUtilsMessengerEXT(instance, &messenger, nullptr, &created), "vkCreateDebugUtilsMessengerEXT");
    messenger_ = {created, [this](VkDebugUtilsMessengerEXT handle) {
                      vk_.DestroyDebugUtilsMessengerEXT(instance_.get(), handle, nullptr);
                  }};
}

Adapter Instance::adapter(VkPhysicalDevice device, std::optional<std::uint32_t> family) const {
    VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    vk_.GetPhysicalDeviceProperties2(device, &properties);
    if (properties.properties.apiVersion < VK_API_VERSION_1_2)
        fail(ErrorCode::device_missing, "{} lacks Vulkan 1.2", properties.properties.deviceName);
    VkPhysicalDeviceDriverProperties driver{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceIDProperties identity{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, .pNext = &driver};
    properties.pNext = &identity;
    vk_.GetPhysicalDeviceProperties2(device, &properties);

    const auto families = enumerate<VkQueueFamilyProperties>("vkGetPhysicalDeviceQueueFamilyProperties",
                                                             vk_.GetPhysicalDeviceQueueFamilyProperties, device);
    constexpr VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    const auto suits = [](const VkQueueFamilyProperties& candidate) {
        return (candidate.queueFlags & needed) == needed;
    };
    const auto chosen =
        family.value_or(static_cast<std::uint32_t>(std::ranges::find_if(families, suits) - families.begin()));
    if (chosen >= families.size() || !suits(families[chosen])) {
        fail(family ? ErrorCode::invalid_argument : ErrorCode::device_missing,
             "{} has no queue family{} with both graphics and compute", properties.properties.deviceName,
             family ? fmt::format(" {}", *family) : "");
    }

    Adapter adapter{device,
                    properties.properties,
                    properties.properties.deviceName,
                    fmt::format("{} {}", driver.driverName, driver.driverInfo),
                    std::to_array(identity.deviceUUID),
                    chosen};
    for (const auto& extension : enumerate<VkExtensionProperties>(
             "vkEnumerateDeviceExtensionProperties", vk_.EnumerateDeviceExtensionProperties, device, nullptr)) {
        adapter.extensions.emplace_back(extension.extensionName);
    }
    return adapter;
}

std::vector<Adapter> Instance::adapters() const {
    std::vector<VkPhysicalDevice> devices;
    try {
        devices = enumerate<VkPhysicalDevice>("vkEnumeratePhysicalDevices", vk_.EnumeratePhysicalDevices, handle());
    } catch (const Error& error) {
        if (error.code() == ErrorCode::out_of_memory) throw;
        fail(ErrorCode::device_missing, "no Vulkan driver starts: {}; {}", error.what(), install_hint());
    }
    std::vector<Adapter> found;
    std::string refusals;
    for (VkPhysicalDevice device : devices) {
        try {
            found.push_back(adapter(device));
        } catch (const Error& error) {
            // A device that lacks something is passed over, but a driver that fails is not.
            if (error.code() != ErrorCode::device_missing) throw;
            refusals += fmt::format("{}; ", error.what());
        }
    }
    if (found.empty())
        fail(ErrorCode::device_missing, "no device has Vulkan 1.2 and a graphics queue; {}{}", refusals,
             install_hint());
    sort_best_first(found, presents_);
    return found;
}

}  // namespace texelink::vulkan
