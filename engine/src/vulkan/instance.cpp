#include "vulkan/instance.hpp"

#include <algorithm>
#include <optional>

#include "base/fail.hpp"
#include "base/platform.hpp"

namespace texelink::vulkan {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";
constexpr std::string_view install_hint = "install your GPU's Vulkan driver, or Mesa's lavapipe for the CPU";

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
    if (!library) fail(ErrorCode::device_missing, "no Vulkan loader ({}); {}", library.error(), install_hint);
    return reinterpret_cast<PFN_vkGetInstanceProcAddr>(library.symbol("vkGetInstanceProcAddr"));
}

std::optional<Adapter> describe(const Functions& vk, VkPhysicalDevice handle) {
    VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    vk.GetPhysicalDeviceProperties2(handle, &properties);
    if (properties.properties.apiVersion < VK_API_VERSION_1_2) return std::nullopt;
    VkPhysicalDeviceDriverProperties driver{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceIDProperties identity{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, .pNext = &driver};
    properties.pNext = &identity;
    vk.GetPhysicalDeviceProperties2(handle, &properties);

    const auto families = enumerate<VkQueueFamilyProperties>(vk.GetPhysicalDeviceQueueFamilyProperties, handle);
    constexpr VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    const auto family =
        std::ranges::find_if(families, [](const auto& candidate) { return (candidate.queueFlags & needed) == needed; });
    if (family == families.end()) return std::nullopt;

    Adapter adapter{handle,
                    properties.properties,
                    properties.properties.deviceName,
                    fmt::format("{} {}", driver.driverName, driver.driverInfo),
                    std::to_array(identity.deviceUUID),
                    static_cast<std::uint32_t>(family - families.begin())};
    for (const auto& extension :
         enumerate<VkExtensionProperties>(vk.EnumerateDeviceExtensionProperties, handle, nullptr)) {
        adapter.extensions.emplace_back(extension.extensionName);
    }
    return adapter;
}

}  // namespace

void check(VkResult result, std::string_view call) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS: fail(ErrorCode::out_of_memory, "Vulkan ran out of memory or objects in {}", call);
    case VK_ERROR_DEVICE_LOST: fail(ErrorCode::device_lost, "the Vulkan device was lost in {}", call);
    default:
        if (result < 0) fail(ErrorCode::device_lost, "{} failed with VkResult {}", call, static_cast<int>(result));
    }
}

bool Adapter::has(std::string_view extension) const {
    return std::ranges::find(extensions, extension) != extensions.end();
}

Instance::Instance(const ContextOptions& options) {
    const PFN_vkGetInstanceProcAddr load = options.vulkan_loader != nullptr ? options.vulkan_loader : system_loader();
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
    if (options.validation)
        extensions.insert(extensions.end(),
                          {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME});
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
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) fail(ErrorCode::device_missing, "no Vulkan driver; {}", install_hint);
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        fail(ErrorCode::device_missing, "validation was asked for, but {} does not load", validation_layer);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
        fail(ErrorCode::device_missing, "Vulkan lacks one of the instance extensions {}", join(extensions));
    check(result, "vkCreateInstance");

#define TEXELINK_LOAD(name) vk_.name = reinterpret_cast<PFN_vk##name>(load(instance, "vk" #name));
    TEXELINK_INSTANCE_FUNCTIONS(TEXELINK_LOAD)
#undef TEXELINK_LOAD
    instance_ = {instance, [this](VkInstance handle) { vk_.DestroyInstance(handle, nullptr); }};
    if (!options.validation) return;
    VkDebugUtilsMessengerEXT created = VK_NULL_HANDLE;
    check(vk_.CreateDebugUtilsMessengerEXT(instance, &messenger, nullptr, &created), "vkCreateDebugUtilsMessengerEXT");
    messenger_ = {created, [this](VkDebugUtilsMessengerEXT handle) {
                      vk_.DestroyDebugUtilsMessengerEXT(instance_.get(), handle, nullptr);
                  }};
}

std::vector<Adapter> Instance::adapters() const {
    std::vector<Adapter> found;
    for (VkPhysicalDevice device : enumerate<VkPhysicalDevice>(vk_.EnumeratePhysicalDevices, handle())) {
        if (std::optional<Adapter> adapter = describe(vk_, device)) found.push_back(std::move(*adapter));
    }
    if (found.empty())
        fail(ErrorCode::device_missing, "no device has Vulkan 1.2 and a graphics queue; {}", install_hint);
    std::ranges::stable_sort(found, std::greater{}, [](const Adapter& adapter) {
        const VkPhysicalDeviceType type = adapter.properties.deviceType;
        return std::tuple(type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, type != VK_PHYSICAL_DEVICE_TYPE_CPU,
                          adapter.properties.apiVersion);
    });
    return found;
}

}  // namespace texelink::vulkan
