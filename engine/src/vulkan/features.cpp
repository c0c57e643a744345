#include "vulkan/features.hpp"

#include <algorithm>

#include "base/platform.hpp"

namespace texelink::vulkan {
Enabled::Enabled(const VkDeviceCreateInfo& info)
    : extensions(info.ppEnabledExtensionNames, info.ppEnabledExtensionNames + info.enabledExtensionCount) {
    const auto on = [&]<class T>(VkStructureType type, VkBool32 T::* feature) {
        const T* structure = in_chain<T>(info.pNext, type);
        return structure != nullptr && structure->*feature == VK_TRUE;
    };
    timelines = on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                   &VkPhysicalDeviceVulkan12Features::timelineSemaphore) ||
                on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
                   &VkPhysicalDeviceTimelineSemaphoreFeatures::timelineSemaphore);
    dynamic_rendering = on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                           &VkPhysicalDeviceVulkan13Features::dynamicRendering) ||
                        on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES,
                           &VkPhysicalDeviceDynamicRenderingFeatures::dynamicRendering);
    custom_borders = has(VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME) &&
                     on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT,
                        &VkPhysicalDeviceCustomBorderColorFeaturesEXT::customBorderColors);
    cube_seams = has(VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME) &&
                 on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NON_SEAMLESS_CUBE_MAP_FEATURES_EXT,
                    &VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT::nonSeamlessCubeMap);
    const auto* chained = in_chain<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    const VkPhysicalDeviceFeatures* basic = chained != nullptr ? &chained->features : info.pEnabledFeatures;
    cube_arrays = basic != nullptr && basic->imageCubeArray == VK_TRUE;
}

bool Enabled::has(std::string_view extension) const {
    return std::ranges::find(extensions, extension) != extensions.end();
}

std::vector<const char*> Enabled::optional_features() const {
    std::vector<const char*> names;
    if (cube_arrays) names.push_back("imageCubeArray");
    if (dynamic_rendering) names.push_back("dynamicRendering");
    if (custom_borders) names.push_back("customBorderColors");
    if (cube_seams) names.push_back("nonSeamlessCubeMap");
    return names;
}

DeviceRecipe::DeviceRecipe(const Instance& instance, const Adapter& adapter) {
    const auto want = [&](const char* name) {
        if (adapter.has(name)) extensions_.push_back(name);
        return adapter.has(name);
    };
    want(platform::external_memory_extension);
    want(platform::external_semaphore_extension);
    if (instance.presents()) want(VK_KHR_SWAPCHAIN_EXTENSION_NAME);

    // The structures for extensions are enabled with all that they report.
    const auto chain = [&](auto& structure) {
        structure.pNext = features_.pNext;
        features_.pNext = &structure;
    };
    chain(timeline_);
    if (adapter.properties.apiVersion >= VK_API_VERSION_1_3) chain(rendering_);
    if (want(VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME)) chain(border_);
    if (want(VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME)) chain(seams_);
    instance.functions().GetPhysicalDeviceFeatures2(adapter.handle, &features_);
    const VkPhysicalDeviceFeatures offered = features_.features;
    features_.features = {.imageCubeArray = offered.imageCubeArray,
                          .textureCompressionBC = offered.textureCompressionBC,
                          .shaderImageGatherExtended = offered.shaderImageGatherExtended,
                          .shaderStorageImageExtendedFormats = offered.shaderStorageImageExtendedFormats,
                          .shaderStorageImageWriteWithoutFormat = offered.shaderStorageImageWriteWithoutFormat};
    queue_ = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
              .queueFamilyIndex = adapter.queue_family,
              .queueCount = 1,
              .pQueuePriorities = &priority_};
    info_ = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
             .pNext = &features_,
             .queueCreateInfoCount = 1,
             .pQueueCreateInfos = &queue_,
             .enabledExtensionCount = static_cast<std::uint32_t>(extensions_.size()),
             .ppEnabledExtensionNames = extensions_.data()};
}

}  // namespace texelink::vulkan
