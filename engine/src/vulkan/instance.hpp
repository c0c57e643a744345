#pragma once

#include <array>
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

    [[nodiscard]] bool has(std::string_view extension) const;
};

class Instance {
public:
    /// `options` must outlive the instance, which logs through them.
    explicit Instance(const ContextOptions& options);

    [[nodiscard]] VkInstance handle() const { return instance_.get(); }
    [[nodiscard]] const Functions& functions() const { return vk_; }
    [[nodiscard]] bool presents() const { return presents_; }

    /// Best first. Throws if there is none.
    [[nodiscard]] std::vector<Adapter> adapters() const;

private:
    Functions vk_;
    bool presents_ = false;
    Owned<VkInstance> instance_;
    Owned<VkDebugUtilsMessengerEXT> messenger_;
};

}  // namespace texelink::vulkan
