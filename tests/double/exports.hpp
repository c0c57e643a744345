#pragma once

// What the Vulkan side of the double tells the CUDA side.

#include <vulkan/vulkan_core.h>

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/level_layout.hpp"

namespace texelink::test {

inline constexpr std::array<std::uint8_t, 16> double_uuid{0xd0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

struct Export {
    struct Point {
        std::shared_ptr<Export> timeline;
        std::uint64_t value = 0;
    };

    // Memory.
    std::byte* data = nullptr;
    std::size_t size = 0;
    bool dedicated = false;
    std::optional<VkImageCreateInfo> image{};
    std::vector<LevelLayout> layouts{};
    std::size_t offset = 0;                      ///< Of a resource in memory that is not dedicated.
    std::vector<std::weak_ptr<Export>> bound{};  ///< The resources in such memory.
    bool released = false;
    std::vector<Point> signals{};  ///< Those of the submit that released it.

    // A timeline semaphore, of which all are tracked.
    VkDevice device = VK_NULL_HANDLE;
    VkSemaphore semaphore = VK_NULL_HANDLE;
    bool exportable = true;
    std::uint64_t issued = 0;   ///< The highest signal that has been queued, by any side.
    std::uint64_t awaited = 0;  ///< The highest that CUDA's stream was told to wait for.

    int imports = 0;  ///< CUDA objects that stand on it.
};

/// Guards the exports and the CUDA side's objects.
std::recursive_mutex& double_mutex();
void violation(const std::string& rule);

PFN_vkGetInstanceProcAddr exporting_loader();
/// Null for a descriptor that is not a fresh export.
std::shared_ptr<Export> export_of(int fd);
/// Whether the value was reached within that time.
bool wait_briefly(const Export& timeline, std::uint64_t value, std::uint64_t nanoseconds = 5'000'000);
void signal(const Export& timeline, std::uint64_t value);

}  // namespace texelink::test
