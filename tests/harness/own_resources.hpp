#pragma once

// Images and buffers as an application makes them, with no help from the library, on a context's device.

#include <deque>

#include "base/bits.hpp"
#include "harness/rig.hpp"
#include "interop/core.hpp"
#include "vulkan/resources.hpp"

namespace texelink::test {

enum class Bound { plain, dedicated, suballocated };

inline constexpr VkImageUsageFlags transfers = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

struct OwnDesc {
    VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    VkImageUsageFlags usage = transfers | VK_IMAGE_USAGE_SAMPLED_BIT;
    Bound binding = Bound::plain;  ///< The others are exportable, where the context can share.
    VkImageLayout layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    Extent extent{34, 10};
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
};

/// Owns all that it makes.
class OwnResources {
public:
    explicit OwnResources(Context& context)
        : context_(context),
          devices_(detail::Access::core(context)->devices),
          device(devices_.device),
          can_export(devices_.memory_obstacle().empty()) {}
    OwnResources(const OwnResources&) = delete;
    OwnResources& operator=(const OwnResources&) = delete;
    ~OwnResources() { CHECK_NOTHROW(context_.wait()); }

    WrappedImage image(const OwnDesc& desc) {
        const bool exported = can_export && desc.binding != Bound::plain;
        const VkImageCreateInfo& info =
            image_infos_.emplace_back(VkImageCreateInfo{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                                        .pNext = exported ? &external_image_ : nullptr,
                                                        .imageType = VK_IMAGE_TYPE_2D,
                                                        .format = desc.format,
                                                        .extent = {desc.extent.width, desc.extent.height, 1},
                                                        .mipLevels = 1,
                                                        .arrayLayers = 1,
                                                        .samples = desc.samples,
                                                        .usage = desc.usage});
        VkImage image =
            images_.emplace_back(device.create(device.vk.CreateImage, device.vk.DestroyImage, info, "image")).get();
        VkMemoryRequirements needs{};
        device.vk.GetImageMemoryRequirements(device.handle(), image, &needs);
        const ApplicationMemory memory = allocate(needs, desc.binding, image, VK_NULL_HANDLE);
        REQUIRE(device.vk.BindImageMemory(device.handle(), image, memory.handle, memory.offset) == VK_SUCCESS);
        submit([&](VkCommandBuffer commands) {
            vulkan::transition(device, commands, image, vulkan::whole_range({.format = desc.format}),
                               {.from = VK_IMAGE_LAYOUT_UNDEFINED, .to = desc.layout});
        });
        return {.image = image,
                .create_info = &info,
                .layout = desc.layout,
                .memory = exported ? memory : ApplicationMemory{},
                .name = "own"};
    }

    WrappedBuffer buffer(VkDeviceSize size, VkBufferUsageFlags usage, Bound binding) {
        const bool exported = can_export && binding != Bound::plain;
        const VkBufferCreateInfo& info =
            buffer_infos_.emplace_back(VkBufferCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                                          .pNext = exported ? &external_buffer_ : nullptr,
                                                          .size = size,
                                                          .usage = usage});
        VkBuffer buffer =
            buffers_.emplace_back(device.create(device.vk.CreateBuffer, device.vk.DestroyBuffer, info, "buffer")).get();
        VkMemoryRequirements needs{};
        device.vk.GetBufferMemoryRequirements(device.handle(), buffer, &needs);
        const ApplicationMemory memory = allocate(needs, binding, VK_NULL_HANDLE, buffer);
        REQUIRE(device.vk.BindBufferMemory(device.handle(), buffer, memory.handle, memory.offset) == VK_SUCCESS);
        return {
            .buffer = buffer, .create_info = &info, .memory = exported ? memory : ApplicationMemory{}, .name = "own"};
    }

    void submit(const std::function<void(VkCommandBuffer)>& record) {
        vulkan::Recording recording(devices_.submitter);
        device.barrier(recording.get());
        record(recording.get());
        device.barrier(recording.get());
        recording.submit();
    }

    /// For an image with the usage TRANSFER_DST.
    void clear(const WrappedImage& wrapped, const VkClearValue& value) {
        const VkImageSubresourceRange range = vulkan::whole_range({.format = wrapped.create_info->format});
        submit([&](VkCommandBuffer commands) {
            vulkan::transition(device, commands, wrapped.image, range, {.from = wrapped.layout});
            if (is_depth(wrapped.create_info->format)) {
                device.vk.CmdClearDepthStencilImage(commands, wrapped.image, VK_IMAGE_LAYOUT_GENERAL,
                                                    &value.depthStencil, 1, &range);
            } else {
                device.vk.CmdClearColorImage(commands, wrapped.image, VK_IMAGE_LAYOUT_GENERAL, &value.color, 1, &range);
            }
            vulkan::transition(device, commands, wrapped.image, range, {.to = wrapped.layout});
        });
    }

    /// Destroys all that it has made, whose work must have ended.
    void destroy_all() {
        images_.clear();
        buffers_.clear();
        memories_.clear();
    }

private:
    ApplicationMemory allocate(const VkMemoryRequirements& needs, Bound binding, VkImage image, VkBuffer buffer) {
        const VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                                  .handleTypes = platform::memory_handle_type};
        const void* chain = can_export && binding != Bound::plain ? &exported : nullptr;
        const VkMemoryDedicatedAllocateInfo dedicated{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
                                                      .pNext = chain,
                                                      .image = image,
                                                      .buffer = buffer};
        ApplicationMemory memory{.size = needs.size, .dedicated = binding == Bound::dedicated};
        if (binding == Bound::suballocated) {
            memory.offset = round_up<VkDeviceSize>(5000, std::max<VkDeviceSize>(needs.alignment, 512));
            memory.size += 2 * memory.offset;
        }
        VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .pNext = memory.dedicated ? &dedicated : chain,
                                  .allocationSize = memory.size};
        const auto suits = [&](std::uint32_t type) {
            return (needs.memoryTypeBits >> type & 1U) != 0 &&
                   (device.memory().memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
        };
        while (!suits(info.memoryTypeIndex)) ++info.memoryTypeIndex;
        memory.handle =
            memories_.emplace_back(device.create(device.vk.AllocateMemory, device.vk.FreeMemory, info, "memory")).get();
        return memory;
    }

    Context& context_;
    detail::Devices& devices_;

public:
    const vulkan::Device& device;
    const bool can_export;

private:
    VkExternalMemoryImageCreateInfo external_image_{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                                    .handleTypes = platform::memory_handle_type};
    VkExternalMemoryBufferCreateInfo external_buffer_{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                      .handleTypes = platform::memory_handle_type};
    std::deque<VkImageCreateInfo> image_infos_;
    std::deque<VkBufferCreateInfo> buffer_infos_;
    std::vector<vulkan::Owned<VkDeviceMemory>> memories_;
    std::vector<vulkan::Owned<VkImage>> images_;
    std::vector<vulkan::Owned<VkBuffer>> buffers_;
};

}  // namespace texelink::test
