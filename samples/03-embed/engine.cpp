#include "engine.hpp"

#include <vk_mem_alloc.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "scene.hpp"

// A function of the instance or its device, from the engine's loader.
#define VK(name) reinterpret_cast<PFN_vk##name>(internals_->loader(instance, "vk" #name))

namespace {

constexpr VkImageUsageFlags transfers = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
constexpr VkPipelineStageFlags all_commands = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
constexpr VkImageAspectFlags depth_and_stencil = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
constexpr VkBufferImageCopy whole_screen{.imageSubresource = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1},
                                         .imageExtent = {screen_width, screen_height, 1}};

void check(VkResult result) {
    if (result != VK_SUCCESS) throw std::runtime_error("Vulkan gave " + std::to_string(result));
}

VkImageAspectFlags aspects_of(const Texture& texture) {
    if ((texture.info.usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0) return depth_and_stencil;
    return VK_IMAGE_ASPECT_COLOR_BIT;
}

/// Blocks of BC7's mode 6, whose two end points are the same: 7 bits a channel, and a shared last bit of 1.
std::vector<std::uint64_t> encode_mist() {
    std::vector<std::uint64_t> words;
    for (std::uint32_t y = 0; y < screen_height / 4; ++y) {
        for (std::uint32_t x = 0; x < screen_width / 4; ++x) {
            const auto [red, green, blue] = mist_at(x, y);
            std::uint64_t low = 1U << 6 | 1ULL << 63;
            int place = 7;
            for (const std::uint64_t code : {red, red, green, green, blue, blue, 255U, 255U}) {
                low |= code >> 1 << place;
                place += 7;
            }
            words.insert(words.end(), {low, 1});
        }
    }
    return words;
}

}  // namespace

struct Engine::Internals {
    PFN_vkGetInstanceProcAddr loader = nullptr;
    std::vector<std::function<void()>> cleanup{};  ///< Run from the last to the first.

    // What device_info points to.
    float priority = 1;
    VkDeviceQueueCreateInfo queue_info{};
    VkPhysicalDeviceFeatures features{.textureCompressionBC = VK_TRUE};
    VkPhysicalDeviceVulkan12Features features_12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                 .timelineSemaphore = VK_TRUE,
                                                 .bufferDeviceAddress = VK_TRUE};
    std::vector<const char*> extensions{};

    bool exports = false;
    VkExternalMemoryImageCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                             .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                        .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    VmaAllocator allocator = VK_NULL_HANDLE;
    VkCommandPool commands = VK_NULL_HANDLE;
    VkRenderPass render_pass = VK_NULL_HANDLE;
    VkFramebuffer framebuffer = VK_NULL_HANDLE;
    VkBuffer staging = VK_NULL_HANDLE;
    void* staging_bytes = nullptr;

    /// With `exportable`, from a pool whose blocks can be exported.
    Texture create_texture(VkFormat format, VkImageUsageFlags usage, VkImageLayout layout, bool exportable) {
        Texture texture{.info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .pNext = exportable ? &external : nullptr,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = format,
                                 .extent = {screen_width, screen_height, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = usage},
                        .layout = layout};
        VmaAllocationCreateInfo wanted{.requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
        if (exportable) {
            VmaPoolCreateInfo pool{.blockSize = 4U << 20, .pMemoryAllocateNext = &exported};
            check(vmaFindMemoryTypeIndexForImageInfo(allocator, &texture.info, &wanted, &pool.memoryTypeIndex));
            check(vmaCreatePool(allocator, &pool, &wanted.pool));
            cleanup.emplace_back([this, made = wanted.pool] { vmaDestroyPool(allocator, made); });
        }
        VmaAllocation allocation = VK_NULL_HANDLE;
        check(vmaCreateImage(allocator, &texture.info, &wanted, &texture.image, &allocation, nullptr));
        cleanup.emplace_back(
            [this, image = texture.image, allocation] { vmaDestroyImage(allocator, image, allocation); });
        if (!exportable) return texture;

        VmaAllocationInfo2 place{};
        vmaGetAllocationInfo2(allocator, allocation, &place);
        texture.memory = place.allocationInfo.deviceMemory;
        texture.offset = place.allocationInfo.offset;
        texture.memory_size = place.blockSize;
        texture.dedicated = place.dedicatedMemory == VK_TRUE;
        return texture;
    }

    void create_staging() {
        const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .size = sizeof(Pixel) * screen_width * screen_height,
                                      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
        const VmaAllocationCreateInfo wanted{
            .flags = VMA_ALLOCATION_CREATE_MAPPED_BIT,
            .requiredFlags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT};
        VmaAllocation allocation = VK_NULL_HANDLE;
        VmaAllocationInfo place{};
        check(vmaCreateBuffer(allocator, &info, &wanted, &staging, &allocation, &place));
        cleanup.emplace_back([this, allocation] { vmaDestroyBuffer(allocator, staging, allocation); });
        staging_bytes = place.pMappedData;
    }
};

Engine::Engine(PFN_vkGetInstanceProcAddr loader)
    : internals_(std::make_unique<Internals>(Internals{.loader = loader})) {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    check(VK(CreateInstance)(&info, nullptr, &instance));

    std::uint32_t count = 0;
    check(VK(EnumeratePhysicalDevices)(instance, &count, nullptr));
    std::vector<VkPhysicalDevice> all(count);
    check(VK(EnumeratePhysicalDevices)(instance, &count, all.data()));
    const auto discrete = std::ranges::find_if(all, [&](VkPhysicalDevice one) {
        VkPhysicalDeviceProperties properties{};
        VK(GetPhysicalDeviceProperties)(one, &properties);
        return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    });
    gpu = discrete != all.end() ? *discrete : all.at(0);
}

Engine::~Engine() {
    if (device != VK_NULL_HANDLE) VK(QueueWaitIdle)(queue);
    for (auto& steps = internals_->cleanup; !steps.empty(); steps.pop_back()) steps.back()();
    VK(DestroyInstance)(instance, nullptr);
}

void Engine::start(const std::vector<const char*>& more_extensions, const void* more_features) {
    create_device(more_extensions, more_features);
    Internals& own = *internals_;
    VkFormatProperties d24{};
    VK(GetPhysicalDeviceFormatProperties)(gpu, VK_FORMAT_D24_UNORM_S8_UINT, &d24);
    const bool has_d24 = (d24.optimalTilingFeatures & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0;
    constexpr VkImageLayout for_shaders = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    constexpr VkImageUsageFlags sampled = VK_IMAGE_USAGE_SAMPLED_BIT;
    color = own.create_texture(VK_FORMAT_B10G11R11_UFLOAT_PACK32, sampled | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                               for_shaders, false);
    depth = own.create_texture(has_d24 ? VK_FORMAT_D24_UNORM_S8_UINT : VK_FORMAT_D32_SFLOAT_S8_UINT,
                               sampled | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
                               VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL, false);
    mist = own.create_texture(VK_FORMAT_BC7_UNORM_BLOCK, sampled | transfers, for_shaders, false);
    output = own.create_texture(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_STORAGE_BIT | transfers,
                                VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, own.exports);
    own.create_staging();
    create_render_pass();

    const std::vector<std::uint64_t> blocks = encode_mist();
    std::memcpy(own.staging_bytes, blocks.data(), blocks.size() * sizeof(std::uint64_t));
    VkCommandBuffer commands = begin();
    change_layout(commands, mist, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    VK(CmdCopyBufferToImage)(commands, own.staging, mist.image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &whole_screen);
    change_layout(commands, mist, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, mist.layout);
    change_layout(commands, output, VK_IMAGE_LAYOUT_UNDEFINED, output.layout);
    submit(commands);
}

// The first queue family has graphics and compute on every common driver.
void Engine::create_device(const std::vector<const char*>& more_extensions, const void* more_features) {
    Internals& own = *internals_;
    own.extensions = more_extensions;
    own.exports = std::ranges::count(own.extensions, std::string_view(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME)) > 0;
    own.features_12.pNext = const_cast<void*>(more_features);
    own.queue_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &own.priority};
    device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                   .pNext = &own.features_12,
                   .queueCreateInfoCount = 1,
                   .pQueueCreateInfos = &own.queue_info,
                   .enabledExtensionCount = static_cast<std::uint32_t>(own.extensions.size()),
                   .ppEnabledExtensionNames = own.extensions.data(),
                   .pEnabledFeatures = &own.features};
    // A driver may list a vendor's extension and yet fail with it, as NVIDIA's does in some containers.
    if (VK(CreateDevice)(gpu, &device_info, nullptr, &device) != VK_SUCCESS) {
        std::erase_if(own.extensions, [](std::string_view name) { return !name.starts_with("VK_KHR_"); });
        device_info.enabledExtensionCount = static_cast<std::uint32_t>(own.extensions.size());
        own.features_12.pNext = nullptr;
        check(VK(CreateDevice)(gpu, &device_info, nullptr, &device));
    }
    own.cleanup.emplace_back([this] { VK(DestroyDevice)(device, nullptr); });
    VK(GetDeviceQueue)(device, 0, 0, &queue);

    const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = own.loader,
                                       .vkGetDeviceProcAddr = VK(GetDeviceProcAddr)};
    const VmaAllocatorCreateInfo allocator{.physicalDevice = gpu,
                                           .device = device,
                                           .pVulkanFunctions = &functions,
                                           .instance = instance,
                                           .vulkanApiVersion = VK_API_VERSION_1_2};
    check(vmaCreateAllocator(&allocator, &own.allocator));
    own.cleanup.emplace_back([&own] { vmaDestroyAllocator(own.allocator); });
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    check(VK(CreateCommandPool)(device, &pool, nullptr, &own.commands));
    own.cleanup.emplace_back([this] { VK(DestroyCommandPool)(device, internals_->commands, nullptr); });
}

void Engine::create_render_pass() {
    Internals& own = *internals_;
    std::vector<VkAttachmentDescription> attachments;
    std::vector<VkImageView> views;
    for (const Texture* target : {&color, &depth}) {
        attachments.push_back({.format = target->info.format,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                               .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                               .finalLayout = VK_IMAGE_LAYOUT_GENERAL});
        const VkImageViewCreateInfo view{
            .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
            .image = target->image,
            .viewType = VK_IMAGE_VIEW_TYPE_2D,
            .format = target->info.format,
            .subresourceRange = {.aspectMask = aspects_of(*target), .levelCount = 1, .layerCount = 1}};
        check(VK(CreateImageView)(device, &view, nullptr, &views.emplace_back()));
        own.cleanup.emplace_back([this, made = views.back()] { VK(DestroyImageView)(device, made, nullptr); });
    }
    const VkAttachmentReference first{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkAttachmentReference second{1, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};
    const VkSubpassDescription subpass{
        .colorAttachmentCount = 1, .pColorAttachments = &first, .pDepthStencilAttachment = &second};
    const VkRenderPassCreateInfo pass{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                      .attachmentCount = 2,
                                      .pAttachments = attachments.data(),
                                      .subpassCount = 1,
                                      .pSubpasses = &subpass};
    check(VK(CreateRenderPass)(device, &pass, nullptr, &own.render_pass));
    own.cleanup.emplace_back([this] { VK(DestroyRenderPass)(device, internals_->render_pass, nullptr); });
    const VkFramebufferCreateInfo framebuffer{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                              .renderPass = own.render_pass,
                                              .attachmentCount = 2,
                                              .pAttachments = views.data(),
                                              .width = screen_width,
                                              .height = screen_height,
                                              .layers = 1};
    check(VK(CreateFramebuffer)(device, &framebuffer, nullptr, &own.framebuffer));
    own.cleanup.emplace_back([this] { VK(DestroyFramebuffer)(device, internals_->framebuffer, nullptr); });
}

void Engine::change_layout(VkCommandBuffer commands, const Texture& texture, VkImageLayout from,
                           VkImageLayout to) const {
    const VkImageMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = any_access,
        .oldLayout = from,
        .newLayout = to,
        .image = texture.image,
        .subresourceRange = {.aspectMask = aspects_of(texture), .levelCount = 1, .layerCount = 1}};
    VK(CmdPipelineBarrier)(commands, all_commands, all_commands, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

VkCommandBuffer Engine::begin() const {
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = internals_->commands,
                                           .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(VK(AllocateCommandBuffers)(device, &info, &commands));
    const VkCommandBufferBeginInfo plain{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(VK(BeginCommandBuffer)(commands, &plain));
    return commands;
}

// Cleared rectangles stand for an engine's draws, which saves this one its shaders and pipelines.
void Engine::draw_scene(VkCommandBuffer commands) const {
    const VkRenderPassBeginInfo pass{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     .renderPass = internals_->render_pass,
                                     .framebuffer = internals_->framebuffer,
                                     .renderArea = {.extent = {screen_width, screen_height}}};
    VK(CmdBeginRenderPass)(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    for (const Card& card : cards) {
        const auto [red, green, blue] = card.light;
        const std::array values{
            VkClearAttachment{.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT,
                              .clearValue = {.color = {{red, green, blue, 1}}}},
            VkClearAttachment{.aspectMask = depth_and_stencil, .clearValue = {.depthStencil = {card.depth, 0xff}}}};
        const VkExtent2D size{static_cast<std::uint32_t>(card.right - card.left),
                              static_cast<std::uint32_t>(card.bottom - card.top)};
        const VkClearRect area{.rect = {{card.left, card.top}, size}, .layerCount = 1};
        VK(CmdClearAttachments)(commands, values.size(), values.data(), 1, &area);
    }
    VK(CmdEndRenderPass)(commands);
    for (const Texture* target : {&color, &depth})
        change_layout(commands, *target, VK_IMAGE_LAYOUT_GENERAL, target->layout);
}

void Engine::submit(VkCommandBuffer commands, Point wait, Point signal) const {
    const std::uint32_t waits = wait.timeline != VK_NULL_HANDLE ? 1 : 0;
    const std::uint32_t signals = signal.timeline != VK_NULL_HANDLE ? 1 : 0;
    const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .waitSemaphoreValueCount = waits,
                                               .pWaitSemaphoreValues = &wait.value,
                                               .signalSemaphoreValueCount = signals,
                                               .pSignalSemaphoreValues = &signal.value};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &values,
                            .waitSemaphoreCount = waits,
                            .pWaitSemaphores = &wait.timeline,
                            .pWaitDstStageMask = &all_commands,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands,
                            .signalSemaphoreCount = signals,
                            .pSignalSemaphores = &signal.timeline};
    check(VK(EndCommandBuffer)(commands));
    check(VK(QueueSubmit)(queue, 1, &info, VK_NULL_HANDLE));
}

std::vector<Pixel> Engine::present(VkCommandBuffer commands, Point wait) const {
    VK(CmdCopyImageToBuffer)(commands, output.image, output.layout, internals_->staging, 1, &whole_screen);
    const VkMemoryBarrier to_host{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    VK(CmdPipelineBarrier)(commands, all_commands, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0, nullptr);
    submit(commands, wait);
    check(VK(QueueWaitIdle)(queue));
    std::vector<Pixel> pixels(std::size_t{screen_width} * screen_height);
    std::memcpy(pixels.data(), internals_->staging_bytes, pixels.size() * sizeof(Pixel));
    return pixels;
}
