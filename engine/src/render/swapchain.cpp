#include "texelink/render/swapchain.hpp"

#include <algorithm>
#include <thread>

#include "base/fail.hpp"
#include "render/pace.hpp"
#include "render/state.hpp"

namespace texelink {
namespace detail {
namespace {

vulkan::Owned<VkSemaphore> binary_semaphore(const vulkan::Device& device) {
    const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    return device.create(device.vk.CreateSemaphore, device.vk.DestroySemaphore, info, "vkCreateSemaphore");
}

/// A window can fail by itself, and leave the context whole.
void check_window(const vulkan::Device& device, VkResult result, std::string_view call) {
    if (result == VK_ERROR_DEVICE_LOST) device.check_progress(result, call);
    vulkan::check(result, call);
}

}  // namespace

struct SwapchainState {
    explicit SwapchainState(Queue owner) : queue(owner) {}
    SwapchainState(const SwapchainState&) = delete;
    SwapchainState& operator=(const SwapchainState&) = delete;
    // Vulkan has no other way to learn that a present is done with its semaphore.
    ~SwapchainState() {
        try {
            queue.wait_for_presents();
        } catch (const std::exception& error) {
            queue.log(LogLevel::info, error.what());
        }
    }

    Queue queue;
    vulkan::Owned<VkSurfaceKHR> surface;
    vulkan::Owned<VkSwapchainKHR> swapchain;
    std::vector<VkImage> images;
    std::vector<vulkan::Owned<VkSemaphore>> drawn;  ///< One an image.
    Extent wanted;
    VkExtent2D extent{};
    bool srgb = false;
    bool stale = true;
    VkPresentModeKHR mode = VK_PRESENT_MODE_FIFO_KHR;
    std::chrono::nanoseconds period = std::chrono::nanoseconds(std::chrono::seconds(1)) / 240;
    std::chrono::steady_clock::time_point next_present;

    /// Returns false while there is nothing to draw on.
    bool recreate();
    [[nodiscard]] VkSurfaceFormatKHR choose_format() const;
    [[nodiscard]] VkPresentModeKHR choose_mode(const VkSurfaceCapabilitiesKHR& can) const;
    /// In place of the wait for the display, which only FIFO has.
    void keep_pace();
};

// Wayland is the system whose surfaces have no size of their own. Its compositors take no frames from a hidden window,
// and a FIFO present then blocks until the window is shown again.
VkPresentModeKHR SwapchainState::choose_mode(const VkSurfaceCapabilitiesKHR& can) const {
    if (can.currentExtent.width != ~0U) return VK_PRESENT_MODE_FIFO_KHR;
    const vulkan::Device& device = queue.device();
    const auto offers = vulkan::enumerate<VkPresentModeKHR>("vkGetPhysicalDeviceSurfacePresentModesKHR",
                                                            device.vk.GetPhysicalDeviceSurfacePresentModesKHR,
                                                            device.adapter.handle, surface.get());
    const bool has_mailbox = std::ranges::count(offers, VK_PRESENT_MODE_MAILBOX_KHR) > 0;
    return has_mailbox ? VK_PRESENT_MODE_MAILBOX_KHR : VK_PRESENT_MODE_FIFO_KHR;
}

void SwapchainState::keep_pace() {
    if (mode == VK_PRESENT_MODE_FIFO_KHR) return;
    next_present = std::max(next_present, std::chrono::steady_clock::now());
    std::this_thread::sleep_until(next_present);
    next_present += period;
}

void set_refresh_rate(Swapchain& swapchain, int hertz) {
    if (hertz > 0) Access::state(swapchain)->period = std::chrono::nanoseconds(std::chrono::seconds(1)) / hertz;
}

// A blit converts values, so it keeps an image's codes only if both sides, or neither, are sRGB.
VkSurfaceFormatKHR SwapchainState::choose_format() const {
    const vulkan::Device& device = queue.device();
    for (const auto& offer : vulkan::enumerate<VkSurfaceFormatKHR>("vkGetPhysicalDeviceSurfaceFormatsKHR",
                                                                   device.vk.GetPhysicalDeviceSurfaceFormatsKHR,
                                                                   device.adapter.handle, surface.get())) {
        const bool plain = offer.format == VK_FORMAT_B8G8R8A8_UNORM || offer.format == VK_FORMAT_R8G8B8A8_UNORM;
        const bool curved = offer.format == VK_FORMAT_B8G8R8A8_SRGB || offer.format == VK_FORMAT_R8G8B8A8_SRGB;
        if ((srgb ? curved : plain) && offer.colorSpace == VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) return offer;
    }
    fail(ErrorCode::device_missing, "the window has no 8-bit {} format", srgb ? "sRGB" : "unorm");
}

bool SwapchainState::recreate() {
    const vulkan::Device& device = queue.device();
    VkSurfaceCapabilitiesKHR can{};
    vulkan::check(device.vk.GetPhysicalDeviceSurfaceCapabilitiesKHR(device.adapter.handle, surface.get(), &can),
                  "vkGetPhysicalDeviceSurfaceCapabilitiesKHR");
    extent = {std::clamp(wanted.width, can.minImageExtent.width, can.maxImageExtent.width),
              std::clamp(wanted.height, can.minImageExtent.height, can.maxImageExtent.height)};
    if (std::min({wanted.width, wanted.height, extent.width, extent.height}) == 0) return false;
    if (swapchain) queue.wait_for_presents();
    const VkSurfaceFormatKHR format = choose_format();
    mode = choose_mode(can);
    // It is retired even if no new one can be made.
    const vulkan::Owned<VkSwapchainKHR> old = std::move(swapchain);

    const VkSwapchainCreateInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = surface.get(),
        .minImageCount = std::min(can.minImageCount + 1, can.maxImageCount != 0 ? can.maxImageCount : ~0U),
        .imageFormat = format.format,
        .imageColorSpace = format.colorSpace,
        .imageExtent = extent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .preTransform = can.currentTransform,
        .compositeAlpha = static_cast<VkCompositeAlphaFlagBitsKHR>(1U << std::countr_zero(can.supportedCompositeAlpha)),
        .presentMode = mode,
        .clipped = VK_TRUE,
        .oldSwapchain = old.get()};
    swapchain =
        device.create(device.vk.CreateSwapchainKHR, device.vk.DestroySwapchainKHR, info, "vkCreateSwapchainKHR");
    images = vulkan::enumerate<VkImage>("vkGetSwapchainImagesKHR", device.vk.GetSwapchainImagesKHR, device.handle(),
                                        swapchain.get());
    while (drawn.size() < images.size()) drawn.push_back(binary_semaphore(device));
    stale = false;
    return true;
}

void present(FrameState& frame, SwapchainState& swapchain, const Image& image) {
    const vulkan::Device& device = frame.queue.device();
    frame.use(image, Usage::copy_read, "presented");
    if (swapchain.queue != frame.queue) fail(ErrorCode::invalid_argument, "the swapchain belongs to another context");
    const FormatInfo& format = format_info(image.desc().format);
    if (format.is_integer() || image.desc().shape != Shape::d2)
        fail(ErrorCode::invalid_argument, "{} cannot be presented: it must be 2D, and not of integers",
             label_of(image));
    const bool srgb = format.type == ChannelType::srgb;
    swapchain.stale |= swapchain.srgb != srgb;
    swapchain.srgb = srgb;
    if (!frame.slot.image_acquired) frame.slot.image_acquired = binary_semaphore(device);

    std::uint32_t index = 0;
    VkResult result = VK_ERROR_OUT_OF_DATE_KHR;
    for (int attempt = 0; attempt < 2 && result == VK_ERROR_OUT_OF_DATE_KHR; ++attempt) {
        if (swapchain.stale && !swapchain.recreate()) return;
        constexpr std::uint64_t one_second = 1'000'000'000;
        result = device.vk.AcquireNextImageKHR(device.handle(), swapchain.swapchain.get(), one_second,
                                               frame.slot.image_acquired.get(), VK_NULL_HANDLE, &index);
        swapchain.stale = result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR;
    }
    // A hidden window, or one that is being resized, misses a frame.
    if (result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_TIMEOUT || result == VK_NOT_READY) return;
    check_window(device, result, "vkAcquireNextImageKHR");

    const auto corner = [](std::uint32_t width, std::uint32_t height) {
        return VkOffset3D{static_cast<std::int32_t>(width), static_cast<std::int32_t>(height), 1};
    };
    const VkImageSubresourceLayers first{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageBlit blit{first,
                           {{}, corner(image.desc().extent.width, image.desc().extent.height)},
                           first,
                           {{}, corner(swapchain.extent.width, swapchain.extent.height)}};
    const VkImageSubresourceRange whole = vulkan::whole_range({});
    VkImage target = swapchain.images[index];
    device.barrier(frame.commands());
    vulkan::transition(device, frame.commands(), target, whole, {.from = VK_IMAGE_LAYOUT_UNDEFINED});
    device.vk.CmdBlitImage(frame.commands(), image.vk_image(), VK_IMAGE_LAYOUT_GENERAL, target, VK_IMAGE_LAYOUT_GENERAL,
                           1, &blit, VK_FILTER_NEAREST);
    vulkan::transition(device, frame.commands(), target, whole, {.to = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR});
    frame.renderer->waits.push_back({frame.slot.image_acquired.get()});
    frame.flush(std::array{TimelinePoint{swapchain.drawn[index].get()}});

    swapchain.keep_pace();
    const VkPresentInfoKHR info{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                .waitSemaphoreCount = 1,
                                .pWaitSemaphores = swapchain.drawn[index].address(),
                                .swapchainCount = 1,
                                .pSwapchains = swapchain.swapchain.address(),
                                .pImageIndices = &index};
    result = device.with_queue([&](VkQueue queue) { return device.vk.QueuePresentKHR(queue, &info); });
    swapchain.stale |= result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR;
    if (result != VK_ERROR_OUT_OF_DATE_KHR) check_window(device, result, "vkQueuePresentKHR");
}

}  // namespace detail

Swapchain Swapchain::create(Context& context, VkSurfaceKHR surface, Extent size) {
    const detail::Queue queue(context);
    const vulkan::Device& device = queue.device();
    if (!device.enabled.has(VK_KHR_SWAPCHAIN_EXTENSION_NAME) && !queue.instance().presents()) {
        fail(ErrorCode::invalid_argument,
             "a swapchain needs the window's extensions in ContextOptions::instance_extensions, or an adopted device "
             "with VK_KHR_swapchain");
    }
    auto state = std::make_shared<detail::SwapchainState>(queue);
    state->surface = {surface, [&device, instance = queue.instance().handle()](VkSurfaceKHR held) {
                          if (!device.abandoned) device.vk.DestroySurfaceKHR(instance, held, nullptr);
                      }};
    state->wanted = size;
    VkBool32 supported = VK_FALSE;
    device.vk.GetPhysicalDeviceSurfaceSupportKHR(device.adapter.handle, device.adapter.queue_family, surface,
                                                 &supported);
    if (supported == VK_FALSE || !device.adapter.has(VK_KHR_SWAPCHAIN_EXTENSION_NAME))
        fail(ErrorCode::device_missing, "{} cannot present to this window", device.adapter.name);
    return detail::Access::make<Swapchain>(detail::Access::core(context), std::move(state));
}

void Swapchain::resize(Extent size) {
    state().stale |= state().wanted != size;
    state().wanted = size;
}

}  // namespace texelink
