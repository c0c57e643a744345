#pragma once

// Vulkan as an application would call it, on a context's device.

#include <chrono>
#include <functional>
#include <vector>

#include "texelink/context.hpp"

// clang-format off
#define TEXELINK_BARE_VULKAN(X)                                                                                       \
    X(GetPhysicalDeviceMemoryProperties) X(AllocateMemory) X(FreeMemory) X(MapMemory) X(GetMemoryFdKHR)               \
    X(CreateImage) X(DestroyImage) X(GetImageMemoryRequirements) X(BindImageMemory) X(CreateBuffer) X(DestroyBuffer)  \
    X(GetBufferMemoryRequirements) X(BindBufferMemory) X(CreateSemaphore) X(DestroySemaphore) X(GetSemaphoreFdKHR)    \
    X(WaitSemaphores) X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) X(BeginCommandBuffer)      \
    X(EndCommandBuffer) X(CmdPipelineBarrier) X(CmdCopyImage) X(CmdCopyImageToBuffer) X(CmdCopyBufferToImage)         \
    X(QueueSubmit) X(CreateShaderModule) X(DestroyShaderModule) X(CreateDescriptorSetLayout)                          \
    X(DestroyDescriptorSetLayout) X(CreateDescriptorPool) X(DestroyDescriptorPool) X(AllocateDescriptorSets)          \
    X(UpdateDescriptorSets) X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateGraphicsPipelines)               \
    X(DestroyPipeline) X(CmdBeginRendering) X(CmdEndRendering) X(CmdBindPipeline) X(CmdBindDescriptorSets)            \
    X(CmdBindVertexBuffers) X(CmdBindIndexBuffer) X(CmdPushConstants) X(CmdDrawIndexed)
// clang-format on

namespace texelink::cli {

/// Runs the steps that it was given when it is destroyed, last first.
class Cleanup {
public:
    Cleanup() = default;
    Cleanup(const Cleanup&) = delete;
    Cleanup& operator=(const Cleanup&) = delete;
    ~Cleanup() {
        for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
    }

    void add(std::function<void()> step) { steps_.push_back(std::move(step)); }
    /// For objects that work which never ended may still use.
    void abandon() { steps_.clear(); }

private:
    std::vector<std::function<void()>> steps_;
};

/// Owns all that it makes. Images are 2D and rgba8_unorm, and rest in the general layout.
class BareVulkan {
public:
    struct Functions {
#define TEXELINK_DECLARE(name) PFN_vk##name name = nullptr;  // NOLINT(bugprone-macro-parentheses): it declares a name.
        TEXELINK_BARE_VULKAN(TEXELINK_DECLARE)
#undef TEXELINK_DECLARE
    };
    struct Allocation {
        VkDeviceMemory memory = VK_NULL_HANDLE;
        VkDeviceSize size = 0;
    };
    struct DeviceImage {
        VkImage handle = VK_NULL_HANDLE;
        Allocation allocation{};
        VkImageCreateInfo info{};
    };
    struct MappedBuffer {
        VkBuffer handle = VK_NULL_HANDLE;
        void* bytes = nullptr;
    };

    /// `context` was made with `options`.
    BareVulkan(const Context& context, const ContextOptions& options);

    [[nodiscard]] std::uint32_t queue_family() const { return handles_.queue_family; }
    [[nodiscard]] VkDevice device() const { return handles_.device; }
    [[nodiscard]] const Functions& vk() const { return vk_; }
    void abandon() { cleanup_.abandon(); }

    /// Any object that has a create and a destroy function of the usual form.
    template <class Info, class Handle>
    Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                  void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
        Handle made = VK_NULL_HANDLE;
        check(make(device(), &info, nullptr, &made), "creating an object");
        cleanup_.add([this, destroy, made] { destroy(device(), made, nullptr); });
        return made;
    }
    VkPipeline create_pipeline(const VkGraphicsPipelineCreateInfo& info);
    static void check(VkResult result, std::string_view call);

    DeviceImage create_image(Extent size, VkImageUsageFlags usage, bool exportable);
    MappedBuffer create_buffer(VkDeviceSize size);
    VkSemaphore create_timeline(bool exportable);
    // The caller owns these file descriptors.
    [[nodiscard]] int export_memory(VkDeviceMemory memory) const;
    [[nodiscard]] int export_timeline(VkSemaphore timeline) const;

    /// A command buffer that may be in the queue several times at once.
    VkCommandBuffer record(const std::function<void(VkCommandBuffer)>& add);
    void barrier(VkCommandBuffer commands) const;
    void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, std::uint32_t from_family,
                    std::uint32_t to_family) const;
    void copy(VkCommandBuffer commands, VkImage from, VkImage to, Extent size) const;
    void copy(VkCommandBuffer commands, VkImage from, VkBuffer to, Extent size) const;
    void copy(VkCommandBuffer commands, VkBuffer from, VkImage to, Extent size) const;

    /// A point of the value 0 is left out.
    void submit(VkCommandBuffer commands, TimelinePoint wait = {}, TimelinePoint signal = {}) const;
    void wait(TimelinePoint point, std::chrono::duration<double> timeout) const;

private:
    /// Of the first type that has the first of `choices` that any has.
    Allocation allocate(const VkMemoryRequirements& needs, std::initializer_list<VkMemoryPropertyFlags> choices,
                        const void* chain);

    VulkanHandles handles_;
    Functions vk_;
    VkCommandPool pool_ = VK_NULL_HANDLE;
    Cleanup cleanup_;
};

}  // namespace texelink::cli
