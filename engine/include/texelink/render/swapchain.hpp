#pragma once

/// @file
/// Showing images on a Vulkan surface.

#include "texelink/context.hpp"

namespace texelink {

namespace detail {
struct SwapchainState;
}

/// What Frame::present() shows images on. The context needs the window system's instance extensions.
class Swapchain : public detail::Owner<detail::SwapchainState> {
public:
    /// Takes ownership of `surface`.
    static Swapchain create(Context& context, VkSurfaceKHR surface, Extent size);

    /// Says that the window's size has changed. Takes effect at the next present. While a side is 0, presenting does
    /// nothing.
    void resize(Extent size);
};

}  // namespace texelink
