#pragma once

// A small Vulkan engine with the things that real ones have: VMA, an HDR target, a depth-stencil buffer and a
// compressed texture. It knows nothing of texelink.

#include <vulkan/vulkan.h>

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

/// An image, with what the engine knows of it.
struct Texture {
    VkImage image = VK_NULL_HANDLE;
    VkImageCreateInfo info{};
    VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;  ///< Once the scene has been drawn.
    // Where it is bound, if that memory can be exported.
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;
    VkDeviceSize memory_size = 0;
    bool dedicated = false;
};

/// A value of a timeline semaphore, or nothing.
struct Point {
    VkSemaphore timeline = VK_NULL_HANDLE;
    std::uint64_t value = 0;
};

using Pixel = std::array<std::uint8_t, 4>;

class Engine {
public:
    /// Makes an instance, and chooses a GPU. Every Vulkan function comes from `loader`.
    explicit Engine(PFN_vkGetInstanceProcAddr loader);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    /// Makes the device and the images. Middleware may ask for more extensions, and a chain of more features.
    void start(const std::vector<const char*>& more_extensions, const void* more_features);

    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice gpu = VK_NULL_HANDLE;
    VkDeviceCreateInfo device_info{};
    VkDevice device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;  ///< Of the family 0.

    Texture color;   ///< B10G11R11.
    Texture depth;   ///< D24S8, where the GPU has that.
    Texture mist;    ///< BC7.
    Texture output;  ///< RGBA8, for the screen.

    [[nodiscard]] VkCommandBuffer begin() const;
    void draw_scene(VkCommandBuffer commands) const;
    void submit(VkCommandBuffer commands, Point wait = {}, Point signal = {}) const;
    /// Ends the frame, waits for it, and returns what the screen would show.
    [[nodiscard]] std::vector<Pixel> present(VkCommandBuffer commands, Point wait = {}) const;

private:
    struct Internals;

    void create_device(const std::vector<const char*>& more_extensions, const void* more_features);
    void create_render_pass();
    void change_layout(VkCommandBuffer commands, const Texture& texture, VkImageLayout from, VkImageLayout to) const;

    std::unique_ptr<Internals> internals_;
};
