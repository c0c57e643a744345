#pragma once

// The least that a Vulkan engine has: a device, a queue, command buffers and an image. It knows nothing of texelink.

#include <vulkan/vulkan.h>

#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

inline void check(VkResult result) {
    if (result != VK_SUCCESS) throw std::runtime_error("Vulkan gave " + std::to_string(result));
}

struct Point {
    VkSemaphore timeline = VK_NULL_HANDLE;
    std::uint64_t value = 0;
};

class Engine {
public:
    static constexpr VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    static constexpr std::uint32_t side = 64;

    Engine() {
        const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                            .apiVersion = VK_API_VERSION_1_2};
        const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
        check(vkCreateInstance(&info, nullptr, &instance));
    }
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine() {
        if (device != VK_NULL_HANDLE) {
            vkDeviceWaitIdle(device);
            vkDestroyImage(device, image, nullptr);
            vkFreeMemory(device, memory_, nullptr);
            vkDestroyCommandPool(device, pool_, nullptr);
            vkDestroyDevice(device, nullptr);
        }
        vkDestroyInstance(instance, nullptr);
    }

    VkInstance instance = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    std::mutex queue_mutex;
    VkImage image = VK_NULL_HANDLE;

    [[nodiscard]] std::vector<VkPhysicalDevice> physical_devices() const {
        std::uint32_t count = 0;
        check(vkEnumeratePhysicalDevices(instance, &count, nullptr));
        std::vector<VkPhysicalDevice> devices(count);
        check(vkEnumeratePhysicalDevices(instance, &count, devices.data()));
        return devices;
    }

    /// On the first queue family, which has graphics and compute on every common driver.
    void start(VkPhysicalDevice physical, const VkDeviceCreateInfo& info) {
        check(vkCreateDevice(physical, &info, nullptr, &device));
        vkGetDeviceQueue(device, 0, 0, &queue);
        const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
        check(vkCreateCommandPool(device, &pool, nullptr, &pool_));
        const VkImageCreateInfo target{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                       .imageType = VK_IMAGE_TYPE_2D,
                                       .format = format,
                                       .extent = {side, side, 1},
                                       .mipLevels = 1,
                                       .arrayLayers = 1,
                                       .samples = VK_SAMPLE_COUNT_1_BIT,
                                       .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
        check(vkCreateImage(device, &target, nullptr, &image));
        VkMemoryRequirements needs{};
        vkGetImageMemoryRequirements(device, image, &needs);
        VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
        while ((needs.memoryTypeBits >> memory.memoryTypeIndex & 1) == 0) ++memory.memoryTypeIndex;
        check(vkAllocateMemory(device, &memory, nullptr, &memory_));
        check(vkBindImageMemory(device, image, memory_, 0));
    }

    [[nodiscard]] VkCommandBuffer begin() const {
        const VkCommandBufferAllocateInfo info{
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
        VkCommandBuffer commands = VK_NULL_HANDLE;
        check(vkAllocateCommandBuffers(device, &info, &commands));
        const VkCommandBufferBeginInfo once{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        check(vkBeginCommandBuffer(commands, &once));
        return commands;
    }

    /// Leaves the image in VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL.
    void draw(VkCommandBuffer commands, const VkClearColorValue& color) const {
        const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                           .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                           .newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                                           .image = image,
                                           .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                             nullptr, 0, nullptr, 1, &barrier);
        vkCmdClearColorImage(commands, image, barrier.newLayout, &color, 1, &barrier.subresourceRange);
    }

    void submit(VkCommandBuffer commands, Point wait, Point signal) {
        const std::uint32_t waits = wait.timeline != VK_NULL_HANDLE ? 1 : 0;
        const std::uint32_t signals = signal.timeline != VK_NULL_HANDLE ? 1 : 0;
        const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        const VkTimelineSemaphoreSubmitInfo values{
            VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, waits, &wait.value, signals, &signal.value};
        const VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                &values,
                                waits,
                                &wait.timeline,
                                &stage,
                                1,
                                &commands,
                                signals,
                                &signal.timeline};
        check(vkEndCommandBuffer(commands));
        const std::scoped_lock lock(queue_mutex);
        check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
    }

private:
    VkCommandPool pool_ = VK_NULL_HANDLE;
    VkDeviceMemory memory_ = VK_NULL_HANDLE;
};
