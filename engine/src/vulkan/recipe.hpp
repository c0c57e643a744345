#pragma once

#include <vulkan/vulkan_core.h>

#include <vector>

namespace texelink::vulkan {

/// How an image was created, kept so that another can be made like it.
struct ImageRecipe {
    explicit ImageRecipe(const VkImageCreateInfo& given);

    VkImageCreateInfo info;  ///< With nothing that it points to.
    std::vector<VkFormat> view_formats;
};

/// Whether a recipe keeps all that the image's chain says.
bool has_known_chain(const VkImageCreateInfo& info);
/// Whether the chain of an image's or a buffer's create info allows memory of the type that CUDA imports.
bool is_made_for_export(const void* chain);

}  // namespace texelink::vulkan
