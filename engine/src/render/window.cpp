#include "texelink/render/window.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include "base/fail.hpp"

namespace texelink {
namespace {

[[noreturn]] void glfw_failed(std::string_view what) {
    const char* cause = nullptr;
    glfwGetError(&cause);
    fail(ErrorCode::device_missing, "{}: {}", what, cause != nullptr ? cause : "GLFW gives no reason");
}

}  // namespace

// GLFW is never terminated, since the application may be using it too.
Window::Window(const std::string& title, Extent size) : window_(nullptr, glfwDestroyWindow) {
    if (glfwInit() == GLFW_FALSE) glfw_failed("there is no display");
    glfwDefaultWindowHints();
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    window_.reset(
        glfwCreateWindow(static_cast<int>(size.width), static_cast<int>(size.height), title.c_str(), nullptr, nullptr));
    if (!window_) glfw_failed("the window does not open");
}

std::vector<std::string> Window::vulkan_extensions() const {
    std::uint32_t count = 0;
    const char** names = window_ ? glfwGetRequiredInstanceExtensions(&count) : nullptr;
    if (names == nullptr) glfw_failed("Vulkan cannot draw on this display");
    return {names, names + count};
}

Swapchain Window::create_swapchain(Context& context) const {
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    if (glfwCreateWindowSurface(context.vulkan().instance, glfw(), nullptr, &surface) != VK_SUCCESS)
        glfw_failed("Vulkan cannot draw on this window");
    return Swapchain::create(context, surface, size());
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
