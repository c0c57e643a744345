#pragma once

#include <vector>

#include "vulkan/device.hpp"

namespace texelink::detail {

struct ImageState;

/// The barriers around a pass in the queue, which take its images from their resting layouts and back. No pipeline
/// stage is specified for a kernel, so they order all commands.
class QueueLayouts {
public:
    /// An image stays in a layout that shaders can sample, unless it is a surface. Otherwise it goes to the general
    /// one.
    void add(const ImageState& image, bool as_surface);

    void record_entry(const vulkan::Device& device, VkCommandBuffer commands) const;
    void record_exit(const vulkan::Device& device, VkCommandBuffer commands) const;

private:
    std::vector<VkImageMemoryBarrier> entry_;
    std::vector<VkImageMemoryBarrier> exit_;
};

}  // namespace texelink::detail
