#pragma once

#include <cstdint>
#include <vector>

#include "vulkan/device.hpp"

namespace texelink::vulkan {

/// Tells whether the queue has reached a place in a command buffer that someone else submits. The events behind this
/// are reused, and last as long as the device, since the application may submit its commands more than once.
class Markers {
public:
    struct Marker {
        std::size_t slot = 0;
        std::uint64_t turn = 0;  ///< 0 marks nothing, and counts as reached.
    };

    explicit Markers(const Device& device) : device_(device) {}

    /// Outside any render pass.
    Marker place(VkCommandBuffer commands);
    // The same in two steps, of which only the first can fail.
    [[nodiscard]] Marker reserve();
    void place(VkCommandBuffer commands, Marker reserved) const noexcept;
    [[nodiscard]] bool is_reached(Marker marker) const;

private:
    struct Slot {
        Owned<VkEvent> event;
        std::uint64_t turn = 0;
    };

    [[nodiscard]] bool is_set(const Slot& slot) const;

    const Device& device_;
    std::vector<Slot> slots_;
};

}  // namespace texelink::vulkan
