#include "double/faults.hpp"

#include <array>
#include <memory>
#include <mutex>

#include "base/platform.hpp"
#include "double/exports.hpp"

namespace texelink::test {
namespace {

VulkanFaults faults;
PFN_vkGetInstanceProcAddr next_loader = nullptr;
PFN_vkGetDeviceProcAddr next_device_loader = nullptr;

enum class Role : std::uint8_t { creates, destroys, allocates, submits, waits };

/// Stands in for one function. `Tag` keeps those of the same type apart.
template <class Tag, class Function>
struct Hook;

template <class Tag, class Result, class... Arguments>
struct Hook<Tag, Result (*)(Arguments...)> {
    static inline Result (*next)(Arguments...) = nullptr;
    static inline Role role{};
    static inline std::string name;
    static inline std::string kind;

    static Result call(Arguments... arguments) {
        if constexpr (std::is_void_v<Result>) {
            next(arguments...);
            const std::scoped_lock lock(double_mutex());
            --faults.alive[kind];
        } else {
            std::unique_lock lock(double_mutex());
            if (faults.lost && role >= Role::submits) return VK_ERROR_DEVICE_LOST;
            if (faults.hung && role == Role::submits) return VK_SUCCESS;
            if (role != Role::waits && faults.turns != nullptr && faults.turns->fails(name))
                return VK_ERROR_OUT_OF_HOST_MEMORY;
            if (name == faults.failing) return VK_ERROR_OUT_OF_HOST_MEMORY;
            lock.unlock();
            const VkResult result = next(arguments...);
            lock.lock();
            if (role == Role::creates && result == VK_SUCCESS) ++faults.alive[kind];
            return result;
        }
    }

    static PFN_vkVoidFunction over(PFN_vkVoidFunction function, Role given, const char* called, const char* object) {
        next = reinterpret_cast<decltype(next)>(function);
        role = given;
        name = called;
        kind = object;
        return reinterpret_cast<PFN_vkVoidFunction>(call);
    }
};

PFN_vkEnumeratePhysicalDevices next_devices = nullptr;
PFN_vkEnumerateDeviceExtensionProperties next_extensions = nullptr;
PFN_vkGetPhysicalDeviceFormatProperties next_format = nullptr;

VkResult list_devices(VkInstance instance, std::uint32_t* count, VkPhysicalDevice* out) {
    return faults.device_list != VK_SUCCESS ? faults.device_list : next_devices(instance, count, out);
}

VkResult list_extensions(VkPhysicalDevice device, const char* layer, std::uint32_t* count, VkExtensionProperties* out) {
    return faults.extension_list != VK_SUCCESS ? faults.extension_list : next_extensions(device, layer, count, out);
}

void describe_format(VkPhysicalDevice device, VkFormat format, VkFormatProperties* out) {
    next_format(device, format, out);
    out->linearTilingFeatures &= ~faults.not_linear;
}

template <class Function>
PFN_vkVoidFunction in_place_of(PFN_vkVoidFunction function, Function& next, Function own) {
    next = reinterpret_cast<Function>(function);
    return reinterpret_cast<PFN_vkVoidFunction>(own);
}

PFN_vkVoidFunction hooked(std::string_view name, PFN_vkVoidFunction function) {
    if (function == nullptr) return nullptr;
    if (name == "vkEnumeratePhysicalDevices") return in_place_of(function, next_devices, list_devices);
    if (name == "vkEnumerateDeviceExtensionProperties") return in_place_of(function, next_extensions, list_extensions);
    if (name == "vkGetPhysicalDeviceFormatProperties") return in_place_of(function, next_format, describe_format);
    if (name == "vkGetDeviceProcAddr") {
        next_device_loader = reinterpret_cast<PFN_vkGetDeviceProcAddr>(function);
        const PFN_vkGetDeviceProcAddr own = [](VkDevice device, const char* wanted) {
            return hooked(wanted, next_device_loader(device, wanted));
        };
        return reinterpret_cast<PFN_vkVoidFunction>(own);
    }
    // clang-format off
#define HOOK(role, call, kind) if (name == #call) return Hook<struct call##_tag, PFN_##call>::over(function, Role::role, #call, #kind);
#define OBJECT(kind) HOOK(creates, vkCreate##kind, kind) HOOK(destroys, vkDestroy##kind, kind)
    OBJECT(Instance) OBJECT(Device) OBJECT(Buffer) OBJECT(Image) OBJECT(ImageView) OBJECT(Sampler) OBJECT(Semaphore)
    OBJECT(Event) OBJECT(CommandPool) OBJECT(ShaderModule) OBJECT(DescriptorSetLayout) OBJECT(PipelineLayout)
    OBJECT(DescriptorPool)
    HOOK(creates, vkAllocateMemory, Memory) HOOK(destroys, vkFreeMemory, Memory)
    HOOK(creates, vkCreateGraphicsPipelines, Pipeline) HOOK(creates, vkCreateComputePipelines, Pipeline)
    HOOK(destroys, vkDestroyPipeline, Pipeline) HOOK(creates, vkAllocateCommandBuffers, CommandBuffer)
    HOOK(allocates, vkMapMemory, ) HOOK(allocates, vkBindBufferMemory, ) HOOK(allocates, vkBindImageMemory, )
    HOOK(allocates, vkGetMemoryFdKHR, ) HOOK(allocates, vkGetSemaphoreFdKHR, ) HOOK(allocates, vkAllocateDescriptorSets, )
    HOOK(allocates, vkBeginCommandBuffer, ) HOOK(allocates, vkEndCommandBuffer, ) HOOK(submits, vkQueueSubmit, )
    HOOK(waits, vkWaitSemaphores, ) HOOK(waits, vkGetSemaphoreCounterValue, )
#undef OBJECT
#undef HOOK
    return function;
    // clang-format on
}

}  // namespace

// Command buffers go with their pool.
int VulkanFaults::total_alive() const {
    int total = 0;
    for (const auto& [kind, count] : alive) total += kind != "CommandBuffer" || alive.at("CommandPool") > 0 ? count : 0;
    return total;
}

VulkanFaults& use_vulkan_faults(ContextOptions& options) {
    const platform::Library library(std::array<std::string, 1>{platform::vulkan_library});
    next_loader = options.vulkan_loader != nullptr
                      ? options.vulkan_loader
                      : reinterpret_cast<PFN_vkGetInstanceProcAddr>(library.symbol("vkGetInstanceProcAddr"));
    options.vulkan_loader = [](VkInstance instance, const char* name) {
        return hooked(name, next_loader(instance, name));
    };
    std::destroy_at(&faults);
    return *std::construct_at(&faults);
}

}  // namespace texelink::test
