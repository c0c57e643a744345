#include "vulkan/recipe.hpp"

#include "base/platform.hpp"
#include "vulkan/functions.hpp"

namespace texelink::vulkan {

ImageRecipe::ImageRecipe(const VkImageCreateInfo& given) : info(given) {
    info.pNext = nullptr;
    info.queueFamilyIndexCount = 0;
    info.pQueueFamilyIndices = nullptr;
    const auto* list =
        in_chain<VkImageFormatListCreateInfo>(given.pNext, VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO);
    if (list != nullptr) view_formats.assign(list->pViewFormats, list->pViewFormats + list->viewFormatCount);
}

bool has_known_chain(const VkImageCreateInfo& info) {
    const auto* external =
        in_chain<VkExternalMemoryImageCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO);
    if (external != nullptr && external->handleTypes != platform::memory_handle_type) return false;
    for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link != nullptr; link = link->pNext) {
        if (link->sType != VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO &&
            link->sType != VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO)
            return false;
    }
    return true;
}

bool is_made_for_export(const void* chain) {
    const auto* image =
        in_chain<VkExternalMemoryImageCreateInfo>(chain, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO);
    const auto* buffer =
        in_chain<VkExternalMemoryBufferCreateInfo>(chain, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO);
    VkExternalMemoryHandleTypeFlags types = 0;
    if (image != nullptr) types = image->handleTypes;
    if (buffer != nullptr) types = buffer->handleTypes;
    return (types & platform::memory_handle_type) != 0;
}

}  // namespace texelink::vulkan
