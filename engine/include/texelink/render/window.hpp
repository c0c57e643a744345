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
    /// Throws ErrorCode::device_missing where there is no display.
    Window(const std::string& title, Extent size);

    /// For ContextOptions::instance_extensions.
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
