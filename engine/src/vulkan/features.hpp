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
    bool primitive_ids = false;  ///< geometryShader, which gl_PrimitiveID needs in a fragment shader.
    bool output_layer = false;
    bool multi_draw_indirect = false;
    bool indirect_first_instance = false;
    bool anisotropy = false;
    bool independent_blend = false;
    bool depth_bias_clamp = false;
    bool vertex_stores = false;
    bool fragment_stores = false;

    [[nodiscard]] bool has(std::string_view extension) const;
    /// Throws ErrorCode::unsupported, with Vulkan's name for it, unless a feature is on. `what` needs it.
    void require(bool Enabled::* feature, std::string_view what) const;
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
    VkPhysicalDeviceVulkan12Features version_1_2_{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceDynamicRenderingFeatures rendering_{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES};
    VkPhysicalDeviceCustomBorderColorFeaturesEXT border_{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT};
    VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT seams_{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NON_SEAMLESS_CUBE_MAP_FEATURES_EXT};
    nv::LaunchFeatures launch_{};
    float priority_ = 1;
    VkDeviceQueueCreateInfo queue_{};
    VkDeviceCreateInfo info_{};
};

}  // namespace texelink::vulkan
