#pragma once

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
    [[nodiscard]] Swapchain create_swapchain(Context& context) const;

    /// Handles events, waiting up to `seconds` for the first. Returns false once the window has been closed.
    [[nodiscard]] bool poll(double seconds = 0) const;
    /// In pixels.
    [[nodiscard]] Extent size() const;
    [[nodiscard]] GLFWwindow* glfw() const { return window_.get(); }

private:
    std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
};

}  // namespace texelink
