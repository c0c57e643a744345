#include "vulkan/features.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/platform.hpp"

namespace texelink::vulkan {
namespace {

struct OptionalFeature {
    const char* name;
    bool Enabled::* flag;
    VkBool32 VkPhysicalDeviceFeatures::* basic = nullptr;  ///< Null for one of another structure.
};

constexpr auto optional = std::to_array<OptionalFeature>({
    {"imageCubeArray", &Enabled::cube_arrays, &VkPhysicalDeviceFeatures::imageCubeArray},
    {"dynamicRendering", &Enabled::dynamic_rendering},
    {"customBorderColors", &Enabled::custom_borders},
    {"nonSeamlessCubeMap", &Enabled::cube_seams},
    {"geometryShader", &Enabled::primitive_ids, &VkPhysicalDeviceFeatures::geometryShader},
    {"shaderOutputLayer", &Enabled::output_layer},
    {"multiDrawIndirect", &Enabled::multi_draw_indirect, &VkPhysicalDeviceFeatures::multiDrawIndirect},
    {"drawIndirectFirstInstance", &Enabled::indirect_first_instance,
     &VkPhysicalDeviceFeatures::drawIndirectFirstInstance},
    {"samplerAnisotropy", &Enabled::anisotropy, &VkPhysicalDeviceFeatures::samplerAnisotropy},
    {"independentBlend", &Enabled::independent_blend, &VkPhysicalDeviceFeatures::independentBlend},
    {"depthBiasClamp", &Enabled::depth_bias_clamp, &VkPhysicalDeviceFeatures::depthBiasClamp},
    {"vertexPipelineStoresAndAtomics", &Enabled::vertex_stores,
     &VkPhysicalDeviceFeatures::vertexPipelineStoresAndAtomics},
    {"fragmentStoresAndAtomics", &Enabled::fragment_stores, &VkPhysicalDeviceFeatures::fragmentStoresAndAtomics},
});

}  // namespace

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
    kernel_launch = on(nv::LaunchFeatures().sType, &nv::LaunchFeatures::cudaKernelLaunchFeatures);
    buffer_addresses = on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                          &VkPhysicalDeviceVulkan12Features::bufferDeviceAddress) ||
                       on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
                          &VkPhysicalDeviceBufferDeviceAddressFeatures::bufferDeviceAddress);
    output_layer =
        on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &VkPhysicalDeviceVulkan12Features::shaderOutputLayer);
    const auto* chained = in_chain<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    const VkPhysicalDeviceFeatures* basic = chained != nullptr ? &chained->features : info.pEnabledFeatures;
    for (const OptionalFeature& row : optional) {
        if (basic != nullptr && row.basic != nullptr) this->*row.flag = basic->*row.basic == VK_TRUE;
    }
}

bool Enabled::has(std::string_view extension) const {
    return std::ranges::find(extensions, extension) != extensions.end();
}

void Enabled::require(bool Enabled::* feature, std::string_view what) const {
    if (this->*feature) return;
    fail(ErrorCode::unsupported, "{} needs the feature {}, which the Vulkan device lacks or was created without", what,
         std::ranges::find(optional, feature, &OptionalFeature::flag)->name);
}

std::vector<const char*> Enabled::optional_features() const {
    std::vector<const char*> names;
    for (const OptionalFeature& row : optional) {
        if (this->*row.flag) names.push_back(row.name);
    }
    return names;
}

std::vector<const char*> Enabled::missing_for_kernels() const {
    std::vector<const char*> names(nv::extensions.begin(), nv::extensions.end());
    std::erase_if(names, [&](const char* name) { return has(name); });
    const auto [launch_feature, address_feature] = nv::features;
    if (!kernel_launch) names.push_back(launch_feature);
    if (!buffer_addresses) names.push_back(address_feature);
    return names;
}

DeviceRecipe::DeviceRecipe(const Instance& instance, const Adapter& adapter, bool for_kernels) {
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
    chain(version_1_2_);
    if (adapter.properties.apiVersion >= VK_API_VERSION_1_3) chain(rendering_);
    if (want(VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME)) chain(border_);
    if (want(VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME)) chain(seams_);
    const bool launches =
        for_kernels && std::ranges::all_of(nv::extensions, [&](const char* name) { return adapter.has(name); });
    if (launches) {
        extensions_.insert(extensions_.end(), nv::extensions.begin(), nv::extensions.end());
        chain(launch_);
    }
    instance.functions().GetPhysicalDeviceFeatures2(adapter.handle, &features_);
    version_1_2_ = {.sType = version_1_2_.sType,
                    .pNext = version_1_2_.pNext,
                    .timelineSemaphore = version_1_2_.timelineSemaphore,
                    .bufferDeviceAddress = launches ? version_1_2_.bufferDeviceAddress : VK_FALSE,
                    .shaderOutputLayer = version_1_2_.shaderOutputLayer};
    const VkPhysicalDeviceFeatures offered = features_.features;
    features_.features = {.textureCompressionBC = offered.textureCompressionBC,
                          .shaderImageGatherExtended = offered.shaderImageGatherExtended,
                          .shaderStorageImageExtendedFormats = offered.shaderStorageImageExtendedFormats,
                          .shaderStorageImageWriteWithoutFormat = offered.shaderStorageImageWriteWithoutFormat};
    for (const OptionalFeature& row : optional) {
        if (row.basic != nullptr) features_.features.*row.basic = offered.*row.basic;
    }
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
