#pragma once

// Names in a command buffer, which RenderDoc and Nsight show. They do nothing without VK_EXT_debug_utils.

#include "vulkan/device.hpp"

namespace texelink::vulkan {

/// Names the commands that are recorded while it lives.
class Label {
public:
    Label(const Device& device, VkCommandBuffer commands, const char* name) : vk_(device.vk), commands_(commands) {
        const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
        if (vk_.CmdBeginDebugUtilsLabelEXT != nullptr) vk_.CmdBeginDebugUtilsLabelEXT(commands_, &label);
    }
    Label(const Label&) = delete;
    Label& operator=(const Label&) = delete;
    ~Label() {
        if (vk_.CmdEndDebugUtilsLabelEXT != nullptr) vk_.CmdEndDebugUtilsLabelEXT(commands_);
    }

private:
    const Functions& vk_;
    VkCommandBuffer commands_;
};

/// Names one place.
inline void insert_label(const Device& device, VkCommandBuffer commands, const char* name) {
    const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    if (device.vk.CmdInsertDebugUtilsLabelEXT != nullptr) device.vk.CmdInsertDebugUtilsLabelEXT(commands, &label);
}

}  // namespace texelink::vulkan
