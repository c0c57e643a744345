#include "texelink/render/window.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <algorithm>

#include "base/fail.hpp"
#include "interop/queue.hpp"
#include "render/pace.hpp"

namespace texelink {
namespace {

[[noreturn]] void glfw_failed(std::string_view what) {
    const char* cause = nullptr;
    glfwGetError(&cause);
    fail(ErrorCode::device_missing, "{}: {}", what, cause != nullptr ? cause : "GLFW gives no reason");
}

/// Empty if Vulkan has none for this kind of display.
std::vector<std::string> display_extensions() {
    std::uint32_t count = 0;
    const char** names = glfwGetRequiredInstanceExtensions(&count);
    return {names, names + count};
}

bool can_present(const vulkan::Instance& instance, const vulkan::Adapter& adapter) {
    if (!adapter.has(VK_KHR_SWAPCHAIN_EXTENSION_NAME)) return false;
    return glfwGetPhysicalDevicePresentationSupport(instance.handle(), adapter.handle, adapter.queue_family) ==
           GLFW_TRUE;
}

/// The names of the devices that can draw on the display, best first, and of those that cannot.
struct Survey {
    explicit Survey(PFN_vkGetInstanceProcAddr loader) {
        const ContextOptions options{.instance_extensions = display_extensions(), .vulkan_loader = loader};
        if (options.instance_extensions.empty()) return;
        const vulkan::Instance instance(options, nullptr);
        for (const vulkan::Adapter& adapter : instance.adapters())
            (can_present(instance, adapter) ? able : unable).push_back(adapter.name);
    }

    std::vector<std::string> able;
    std::vector<std::string> unable;
};

/// Of all monitors, in hertz. 0 if none says.
int highest_refresh_rate() {
    int count = 0;
    GLFWmonitor** monitors = glfwGetMonitors(&count);
    int highest = 0;
    for (GLFWmonitor* monitor : std::span(monitors, static_cast<std::size_t>(count))) {
        if (const GLFWvidmode* mode = glfwGetVideoMode(monitor)) highest = std::max(highest, mode->refreshRate);
    }
    return highest;
}

// GLFW is not terminated at the end, since the application may be using it too.
void start_glfw() {
#ifdef GLFW_PLATFORM_WAYLAND
    const bool was_started = glfwGetPlatform() != 0;
#endif
    if (glfwInit() == GLFW_FALSE) glfw_failed("there is no display");
#ifdef GLFW_PLATFORM_WAYLAND
    // Some drivers are built for X11 alone, which most Wayland desktops also serve.
    if (was_started || glfwGetPlatform() != GLFW_PLATFORM_WAYLAND || !Survey(nullptr).able.empty()) return;
    glfwTerminate();
    glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
    const int started = glfwInit();
    glfwInitHint(GLFW_PLATFORM, GLFW_ANY_PLATFORM);
    if (started == GLFW_FALSE) glfw_failed("no Vulkan device can draw on Wayland, and there is no X11 display");
#endif
}

}  // namespace

Window::Window(const std::string& title, Extent size) : window_(nullptr, glfwDestroyWindow) {
    start_glfw();
    glfwDefaultWindowHints();
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    window_.reset(
        glfwCreateWindow(static_cast<int>(size.width), static_cast<int>(size.height), title.c_str(), nullptr, nullptr));
    if (!window_) glfw_failed("the window does not open");
}

Context Window::create_context(ContextOptions options) const {
    for (const std::string& name : vulkan_extensions()) {
        if (std::ranges::count(options.instance_extensions, name) == 0) options.instance_extensions.push_back(name);
    }
    if (!options.vulkan_device.empty()) return Context::create(options);

    const Survey devices(options.vulkan_loader);
    if (devices.able.empty())
        fail(ErrorCode::device_missing, "no Vulkan device can draw on this display; there are {}",
             join(devices.unable));
    if (devices.unable.empty()) return Context::create(options);
    options.vulkan_device = devices.able.front();
    Context context = Context::create(options);
    detail::Queue(context).log(LogLevel::info, fmt::format("{} cannot draw on this display, so Vulkan runs on {}",
                                                           join(devices.unable), devices.able.front()));
    return context;
}

std::vector<std::string> Window::vulkan_extensions() const {
    std::vector<std::string> names = window_ ? display_extensions() : std::vector<std::string>();
    if (names.empty()) glfw_failed("Vulkan cannot draw on this display");
    return names;
}

Swapchain Window::create_swapchain(Context& context) const {
    const detail::Queue queue(context);
    // A driver that does not know this kind of surface may crash when it is asked about one.
    if (queue.instance().presents() && !can_present(queue.instance(), queue.device().adapter)) {
        fail(ErrorCode::device_missing, "{} cannot draw on this display; Window::create_context() chooses one that can",
             queue.device().adapter.name);
    }
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    if (glfwCreateWindowSurface(queue.instance().handle(), glfw(), nullptr, &surface) != VK_SUCCESS)
        glfw_failed("Vulkan cannot draw on this window");
    Swapchain swapchain = Swapchain::create(context, surface, size());
    detail::set_refresh_rate(swapchain, highest_refresh_rate());
    return swapchain;
}

bool Window::poll(double seconds) const {
    seconds > 0 ? glfwWaitEventsTimeout(seconds) : glfwPollEvents();
    return glfwWindowShouldClose(glfw()) == GLFW_FALSE;
}

Extent Window::size() const {
    int width = 0;
    int height = 0;
    glfwGetFramebufferSize(glfw(), &width, &height);
    return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

}  // namespace texelink
