#pragma once

// Vulkan's entry points, from whichever loader the context was given.

#include <vulkan/vulkan_core.h>

#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// clang-format off
#define TEXELINK_INSTANCE_FUNCTIONS(X)                                                                                \
    X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) X(CreateDevice)              \
    X(GetDeviceProcAddr) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2)                                \
    X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceMemoryProperties)                                    \
    X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceImageFormatProperties2)                                   \
    X(GetPhysicalDeviceExternalBufferProperties) X(GetPhysicalDeviceExternalSemaphoreProperties)                      \
    X(CreateDebugUtilsMessengerEXT) X(DestroyDebugUtilsMessengerEXT) X(DestroySurfaceKHR)                             \
    X(GetPhysicalDeviceSurfaceSupportKHR) X(GetPhysicalDeviceSurfaceCapabilitiesKHR)                                  \
    X(GetPhysicalDeviceSurfaceFormatsKHR) X(GetPhysicalDeviceSurfacePresentModesKHR) X(SetDebugUtilsObjectNameEXT)    \
    X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) X(CmdInsertDebugUtilsLabelEXT)

#define TEXELINK_DEVICE_FUNCTIONS(X)                                                                                  \
    X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit) X(QueueWaitIdle) X(AllocateMemory) X(FreeMemory) X(MapMemory)   \
    X(GetMemoryFdKHR) X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory)             \
    X(CreateImage) X(DestroyImage) X(GetImageMemoryRequirements) X(BindImageMemory) X(GetImageSubresourceLayout)      \
    X(CreateImageView) X(DestroyImageView) X(CreateSampler) X(DestroySampler) X(CreateSemaphore) X(DestroySemaphore)  \
    X(GetSemaphoreFdKHR) X(GetSemaphoreCounterValue) X(WaitSemaphores) X(SignalSemaphore) X(CreateCommandPool)        \
    X(DestroyCommandPool) X(AllocateCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) X(ResetCommandBuffer)   \
    X(CmdPipelineBarrier) X(CmdCopyBuffer) X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) X(CmdFillBuffer)           \
    X(CmdClearColorImage) X(CmdClearDepthStencilImage) X(CmdBlitImage) X(CreateShaderModule) X(DestroyShaderModule)   \
    X(CmdResolveImage)                                                                                                \
    X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(CreatePipelineLayout) X(DestroyPipelineLayout)       \
    X(CreateGraphicsPipelines) X(CreateComputePipelines) X(DestroyPipeline) X(CreateDescriptorPool)                   \
    X(DestroyDescriptorPool) X(ResetDescriptorPool) X(AllocateDescriptorSets) X(UpdateDescriptorSets)                 \
    X(CmdBeginRendering) X(CmdEndRendering) X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants)           \
    X(CmdSetViewport) X(CmdSetScissor) X(CmdBindVertexBuffers) X(CmdBindIndexBuffer) X(CmdDraw) X(CmdDrawIndexed)     \
    X(CmdDispatch) X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(GetSwapchainImagesKHR) X(AcquireNextImageKHR)       \
    X(QueuePresentKHR) X(CmdCopyImage) X(CreateEvent) X(DestroyEvent) X(GetEventStatus) X(CmdSetEvent)           \
    X(ResetEvent) X(CreateQueryPool) X(DestroyQueryPool) X(CmdResetQueryPool) X(CmdWriteTimestamp)                    \
    X(GetQueryPoolResults) X(CmdDrawIndirect) X(CmdDrawIndexedIndirect)
// clang-format on

namespace texelink::vulkan {

/// Those of extensions that are not enabled are null.
struct Functions {
#define TEXELINK_DECLARE(name) PFN_vk##name name = nullptr;
    TEXELINK_INSTANCE_FUNCTIONS(TEXELINK_DECLARE)
    TEXELINK_DEVICE_FUNCTIONS(TEXELINK_DECLARE)
#undef TEXELINK_DECLARE
};

/// Throws for an error code, with `call` in the message.
void check(VkResult result, std::string_view call);

/// The result of one of Vulkan's count-then-fill queries. Throws if it fails, with `call` in the message.
template <class T, class Query, class... Arguments>
std::vector<T> enumerate(std::string_view call, Query query, Arguments... arguments) {
    std::uint32_t count = 0;
    const auto ask = [&](T* items) {
        VkResult result = VK_SUCCESS;
        if constexpr (std::is_void_v<decltype(query(arguments..., &count, items))>) {
            query(arguments..., &count, items);
        } else {
            result = query(arguments..., &count, items);
        }
        check(result, call);
        return result;
    };
    // The list may grow between the two calls.
    while (true) {
        ask(nullptr);
        std::vector<T> items(count);
        if (ask(items.data()) == VK_INCOMPLETE) continue;
        items.resize(count);
        return items;
    }
}

/// Null if the chain has no structure of that type.
template <class T>
const T* in_chain(const void* chain, VkStructureType type) {
    for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link != nullptr; link = link->pNext) {
        if (link->sType == type) return reinterpret_cast<const T*>(link);
    }
    return nullptr;
}

/// Owns a handle.
template <class T>
class Owned {
public:
    Owned() = default;
    Owned(T handle, std::function<void(T)> destroy) : handle_(handle), destroy_(std::move(destroy)) {}
    Owned(const Owned&) = delete;
    Owned(Owned&& other) noexcept { *this = std::move(other); }
    Owned& operator=(const Owned&) = delete;
    Owned& operator=(Owned&& other) noexcept {
        std::swap(handle_, other.handle_);
        destroy_.swap(other.destroy_);
        return *this;
    }
    ~Owned() {
        if (handle_ != VK_NULL_HANDLE) destroy_(handle_);
    }

    [[nodiscard]] T get() const { return handle_; }
    [[nodiscard]] const T* address() const { return &handle_; }
    explicit operator bool() const { return handle_ != VK_NULL_HANDLE; }

private:
    T handle_ = VK_NULL_HANDLE;
    std::function<void(T)> destroy_;
};

}  // namespace texelink::vulkan
