#pragma once

#include <string>
#include <vector>

#include "texelink/render/renderer.hpp"
#include "vulkan/device.hpp"

namespace texelink::detail {

/// The timestamps of one frame: one at each mark, and one at its end.
class Marks {
public:
    void forget();
    void add(const vulkan::Device& device, VkCommandBuffer commands, std::string_view name);
    [[nodiscard]] bool needs_end() const { return !names_.empty() && !ended_; }
    void end(const vulkan::Device& device, VkCommandBuffer commands);
    /// Once the frame has run.
    [[nodiscard]] std::vector<MarkedTime> read(const vulkan::Device& device) const;

private:
    void stamp(const vulkan::Device& device, VkCommandBuffer commands) const;

    vulkan::Owned<VkQueryPool> pool_;
    std::vector<std::string> names_;
    bool ended_ = false;
};

}  // namespace texelink::detail
