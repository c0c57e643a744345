// The choice of a device to draw with.

#include "harness/rig.hpp"
#include "support/text.hpp"
#include "vulkan/instance.hpp"

namespace texelink::test {
namespace {

TEST_CASE("a device that can render, and present if that is needed, comes before a faster one that cannot") {
    const auto device = [](const char* name, VkPhysicalDeviceType type, std::uint32_t version, bool presents) {
        vulkan::Adapter adapter{.properties = {.apiVersion = version, .deviceType = type}, .name = name};
        if (presents) adapter.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME};
        return adapter;
    };
    std::vector adapters{device("old", VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_API_VERSION_1_2, true),
                         device("software", VK_PHYSICAL_DEVICE_TYPE_CPU, VK_API_VERSION_1_3, true),
                         device("integrated", VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, VK_API_VERSION_1_3, true),
                         device("headless", VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_API_VERSION_1_3, false)};
    vulkan::sort_best_first(adapters, false);
    CHECK(names_of(adapters) == std::vector<std::string>{"headless", "integrated", "software", "old"});
    vulkan::sort_best_first(adapters, true);
    CHECK(names_of(adapters) == std::vector<std::string>{"integrated", "software", "old", "headless"});
}

}  // namespace
}  // namespace texelink::test
