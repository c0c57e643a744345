#pragma once

/// @file
/// A window to show frames in.

#include <memory>
#include <string>
#include <vector>

#include "texelink/render/swapchain.hpp"

struct GLFWwindow;

namespace texelink {

/// A GLFW window. Make it first, since the context needs its extensions, and let it outlive the context.
class Window {
public:
    /// Throws ErrorCode::device_missing where there is no display. On a Wayland desktop that no Vulkan device can draw
    /// on, it opens through X11, unless the application has started GLFW itself.
    Window(const std::string& title, Extent size);

    /// Context::create(), with this window's extensions. Unless `options` name a device, it takes the best one that can
    /// draw on this display, which on a remote desktop may not be the GPU.
    [[nodiscard]] Context create_context(ContextOptions options = {}) const;
    /// For ContextOptions::instance_extensions, or for an instance of your own.
    [[nodiscard]] std::vector<std::string> vulkan_extensions() const;
    /// What Frame::present() needs to show images in this window.
    [[nodiscard]] Swapchain create_swapchain(Context& context) const;

    /// Handles events, waiting up to `seconds` for the first. Returns false once the window has been closed.
    [[nodiscard]] bool poll(double seconds = 0) const;
    /// The present size, in pixels.
    [[nodiscard]] Extent size() const;
    /// For your own calls to GLFW, such as for keys and the mouse.
    [[nodiscard]] GLFWwindow* glfw() const { return window_.get(); }

private:
    std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
};

}  // namespace texelink
