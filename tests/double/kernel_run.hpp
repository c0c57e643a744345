#pragma once

// What the double of kernels in the queue knows of a device, and how it runs a launch there.

#include <map>
#include <memory>
#include <optional>

#include "cpu/run/loaded_module.hpp"
#include "cpu/run/machine.hpp"
#include "double/kernel_launch.hpp"
#include "vulkan/device.hpp"

namespace texelink::test::queue {

/// Notes a violation unless the rule holds, and returns whether it does.
bool expect(bool holds, const std::string& rule);

struct ImageRecord {
    VkImageCreateInfo info;                            ///< As the application gave it.
    VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;  ///< By the barriers submitted so far.
};

struct ViewRecord {
    VkImageViewCreateInfo info;
    VkImageUsageFlags usage;
};

struct HandleRecord {
    VkImageView view;
    VkSampler sampler;  ///< Null for a surface.
};

struct BufferRecord {
    VkDeviceSize size;
    VkBufferUsageFlags usage;
    std::uint64_t address;
};

// Handles and addresses are counted from values that no other argument is likely to have, and never reused.
inline constexpr std::uint32_t first_handle = 0x5a5a0000;
inline constexpr std::uint64_t first_address = 0x5b5b'0000'0000'0000;
inline constexpr std::uint64_t address_spacing = 1ULL << 33;

/// The objects that are alive, on any device.
struct Objects {
    std::map<VkImage, ImageRecord> images;
    std::map<VkImageView, ViewRecord> views;
    std::map<VkSampler, Sampler> samplers;
    std::map<VkBuffer, BufferRecord> buffers;
    std::map<std::uint64_t, HandleRecord> handles;
    std::uint32_t next_handle = first_handle;
    std::uint64_t next_address = first_address;
};

/// The double's own use of a device, through the loader under it.
struct Host {
    Host(PFN_vkGetInstanceProcAddr loader, const ApplicationDevice& application);

    /// Submits what `record` records, and waits for it and for all before it.
    void run(const std::function<void(VkCommandBuffer)>& record);

    ContextOptions options;
    vulkan::Instance instance;
    vulkan::Device device;
    vulkan::Submitter submitter;
    cpu::Machine machine{1};
};

/// Runs a launch on copies of all that its arguments lead to, and copies back what it wrote. Throws its fault.
void run_launch(Host& host, const Objects& objects, cpu::LoadedModule& module, cpu::Launch launch);

}  // namespace texelink::test::queue
