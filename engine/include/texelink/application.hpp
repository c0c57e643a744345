#pragma once

/// @file
/// What an application tells the library about a Vulkan device, and images, of its own.

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "texelink/image_desc.hpp"

namespace texelink {

/// A Vulkan device, and the one queue that a context submits to.
struct VulkanHandles {
    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    std::uint32_t queue_family = 0;
};

/// What a device must be created with, to be adopted. Features have the names of their members in Vulkan's structures.
/// The strings last for ever.
struct DeviceRequirements {
    std::uint32_t api_version = VK_API_VERSION_1_2;  ///< Of the instance.
    VkQueueFlags queue_flags = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    std::vector<const char*> extensions{};
    std::vector<const char*> features{};
    /// Those that this device offers and some calls need. Such a call names the one that it lacks.
    std::vector<const char*> optional_extensions{};
    std::vector<const char*> optional_features{};
    /// Whether kernels would run on this very GPU. Prefer a device where they do.
    bool runs_cuda = false;
    /// Null, or the structure for `cudaKernelLaunchFeatures`, which Vulkan's headers may lack. Put it last in the
    /// device's chain. It lasts for ever.
    const void* feature_chain = nullptr;
};

/// A device for Context::adopt(). It must outlive the context and all that is made from it.
struct ApplicationDevice {
    VulkanHandles vulkan{};
    /// What vkCreateDevice was given, since Vulkan cannot be asked. It is read during adopt() alone.
    const VkDeviceCreateInfo* create_info = nullptr;
    std::uint32_t api_version = VK_API_VERSION_1_2;  ///< What the instance was created with.
    bool debug_utils = false;  ///< Whether the instance has VK_EXT_debug_utils, by which objects get their names.
    /// Both or neither; called around each use of the queue. Never call the library with this lock held.
    std::function<void()> lock_queue{};
    std::function<void()> unlock_queue{};
};

/// An ordinary image of the application's, for Context::copy(). It has one sample a texel, and the transfer usage that
/// the copy needs.
struct ApplicationImage {
    VkImage image = VK_NULL_HANDLE;
    ImageDesc desc{};  ///< Its format and size, and as many of its first layers and levels as are to be copied.
    VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;          ///< When the copy begins.
    VkImageLayout final_layout = VK_IMAGE_LAYOUT_UNDEFINED;  ///< To leave it in. Undefined stands for `layout`.
};

}  // namespace texelink
