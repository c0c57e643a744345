#pragma once

#include <optional>

#include "vulkan/device.hpp"

namespace texelink::detail {

/// Two timestamps in a command buffer that someone else submits.
class QueueTimer {
public:
    /// Throws if the device has no timestamps.
    explicit QueueTimer(const vulkan::Device& device);

    void record_start(VkCommandBuffer commands) const;
    void record_stop(VkCommandBuffer commands) const;
    /// Empty until the commands have run.
    [[nodiscard]] std::optional<double> milliseconds() const;

private:
    const vulkan::Device& device_;
    vulkan::Owned<VkQueryPool> queries_;
    /// Queries may not be read before the commands have reset them, so this tells when they have.
    vulkan::Owned<VkEvent> stopped_;
};

}  // namespace texelink::detail
