#pragma once

// A Vulkan loader, over any other, that makes calls fail and counts what is alive. There is one at a time.

#include <atomic>
#include <map>
#include <string>

#include "double/turns.hpp"
#include "texelink/context.hpp"

namespace texelink::test {

struct VulkanFaults {
    /// Picks which of the calls that can run out of memory does.
    Turns* turns = nullptr;
    /// One of those calls, such as "vkCreateEvent", that always does.
    std::string failing{};
    /// Submits succeed and never run, as on a device that has hung.
    std::atomic<bool> hung = false;
    /// Submits, waits and counters say that the device is lost.
    std::atomic<bool> lost = false;
    /// What listing the devices, or a device's extensions, gives in place of success.
    VkResult device_list = VK_SUCCESS;
    VkResult extension_list = VK_SUCCESS;
    /// What linear images cannot do, as on most GPUs.
    VkFormatFeatureFlags not_linear = 0;
    /// Objects that were created and not destroyed, by kind.
    std::map<std::string, int> alive{};

    [[nodiscard]] int total_alive() const;
};

/// Puts a fresh one over the options' loader.
VulkanFaults& use_vulkan_faults(ContextOptions& options);

}  // namespace texelink::test
