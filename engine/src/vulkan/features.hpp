#pragma once

#include <string>
#include <vector>

#include "vulkan/instance.hpp"
#include "vulkan/kernel_launch.hpp"

namespace texelink::vulkan {

/// What a logical device was created with, as far as the library cares.
struct Enabled {
    explicit Enabled(const VkDeviceCreateInfo& info);

    std::vector<std::string> extensions;
    bool timelines = false;
    bool dynamic_rendering = false;
    bool cube_arrays = false;
    bool custom_borders = false;
    bool cube_seams = false;
    bool kernel_launch = false;
    bool buffer_addresses = false;

    [[nodiscard]] bool has(std::string_view extension) const;
    /// Vulkan's names for the features that are on, other than timelines.
    [[nodiscard]] std::vector<const char*> optional_features() const;
    /// The extensions and features that kernels in the queue need, and that are not on.
    [[nodiscard]] std::vector<const char*> missing_for_kernels() const;
};

/// The create info of a device with all that an adapter offers and the library can use.
class DeviceRecipe {
public:
    /// What kernels in the queue need is in it only on request, since it has broken other users of the GPU.
    DeviceRecipe(const Instance& instance, const Adapter& adapter, bool for_kernels = false);
    DeviceRecipe(const DeviceRecipe&) = delete;
    DeviceRecipe& operator=(const DeviceRecipe&) = delete;
    ~DeviceRecipe() = default;

    [[nodiscard]] const VkDeviceCreateInfo& info() const { return info_; }
    [[nodiscard]] bool launches_kernels() const { return Enabled(info_).missing_for_kernels().empty(); }

private:
    std::vector<const char*> extensions_;
    VkPhysicalDeviceFeatures2 features_{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceTimelineSemaphoreFeatures timeline_{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES};
    VkPhysicalDeviceDynamicRenderingFeatures rendering_{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES};
    VkPhysicalDeviceCustomBorderColorFeaturesEXT border_{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT};
    VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT seams_{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NON_SEAMLESS_CUBE_MAP_FEATURES_EXT};
    nv::LaunchFeatures launch_{};
    VkPhysicalDeviceBufferDeviceAddressFeatures addresses_{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES};
    float priority_ = 1;
    VkDeviceQueueCreateInfo queue_{};
    VkDeviceCreateInfo info_{};
};

}  // namespace texelink::vulkan
