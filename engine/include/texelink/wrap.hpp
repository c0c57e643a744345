#pragma once

/// @file
/// What Context::wrap() is told about an image or a buffer of the application's.

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <optional>
#include <string>

#include "texelink/image_desc.hpp"

namespace texelink {

/// Where a resource is bound. Give it only for memory that was allocated for export as an opaque descriptor: it lets
/// CUDA's stream use the resource in place. VMA's VmaAllocationInfo2 has all four.
struct ApplicationMemory {
    VkDeviceMemory handle = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;  ///< Of the resource.
    VkDeviceSize size = 0;    ///< Of the whole VkDeviceMemory, not of the resource.
    bool dedicated = false;   ///< Whether it was allocated with a VkMemoryDedicatedAllocateInfo.
};

/// A VkImage that stays the application's.
struct WrappedImage {
    VkImage image = VK_NULL_HANDLE;
    /// What vkCreateImage was given. It is read during wrap() alone.
    const VkImageCreateInfo* create_info = nullptr;
    /// The layout of all its levels and layers whenever a pass begins. The pass leaves it so.
    VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    ApplicationMemory memory{};
    /// By default it is a cube if it is cube-compatible, and an array if it has several layers or cubes.
    std::optional<Shape> shape{};
    /// Of an NV12 or P010 image: 0 for its luma, or 1 for its chroma.
    std::optional<std::uint32_t> plane{};
    Transport transport = Transport::automatic;  ///< Anything else is demanded; `shared` then forbids any copy.
    std::string name{};                          ///< Shown in errors.
};

/// A VkBuffer that stays the application's.
struct WrappedBuffer {
    VkBuffer buffer = VK_NULL_HANDLE;
    /// What vkCreateBuffer was given. It is read during wrap() alone.
    const VkBufferCreateInfo* create_info = nullptr;
    ApplicationMemory memory{};
    Transport transport = Transport::automatic;  ///< Anything else is demanded; `shared` then forbids any copy.
    std::string name{};                          ///< Shown in errors.
};

}  // namespace texelink
