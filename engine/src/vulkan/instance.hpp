#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "texelink/context.hpp"
#include "vulkan/functions.hpp"

namespace texelink::vulkan {

/// A physical device that has what the library needs.
struct Adapter {
    VkPhysicalDevice handle = VK_NULL_HANDLE;
    VkPhysicalDeviceProperties properties{};
    std::string name{};
    std::string driver{};
    std::array<std::uint8_t, VK_UUID_SIZE> uuid{};
    std::uint32_t queue_family = 0;
    std::vector<std::string> extensions{};

    [[nodiscard]] bool is_nvidia() const { return properties.vendorID == 0x10de; }
    [[nodiscard]] bool has(std::string_view extension) const;
    [[nodiscard]] bool can_render() const { return properties.apiVersion >= VK_API_VERSION_1_3; }
};

/// What a device can do counts for more than its speed: swapchains if it `presents`, and then the renderer's version.
void sort_best_first(std::vector<Adapter>& adapters, bool presents);

class Instance {
public:
    /// Creates one, unless there is one to adopt. `options` must outlive the instance, which logs through them.
    Instance(const ContextOptions& options, const ApplicationDevice* adopted);

    [[nodiscard]] VkInstance handle() const { return instance_.get(); }
    [[nodiscard]] const Functions& functions() const { return vk_; }
    [[nodiscard]] bool presents() const { return presents_; }

    /// Best first. Throws if there is none.
    [[nodiscard]] std::vector<Adapter> adapters() const;
    /// With the given queue family, or else the first that will do. Throws, with the cause, if it is of no use.
    [[nodiscard]] Adapter adapter(VkPhysicalDevice device, std::optional<std::uint32_t> family = {}) const;

    /// Set when work never ended, so that the instance is left to the process's exit.
    bool abandoned = false;

private:
    void load_functions(PFN_vkGetInstanceProcAddr load, VkInstance instance, bool debug_utils);

    Functions vk_;
    bool presents_ = false;
    Owned<VkInstance> instance_;
    Owned<VkDebugUtilsMessengerEXT> messenger_;
};

}  // namespace texelink::vulkan
