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
    [[nodiscard]] bool needs_end() const { return count_ != 0 && !ended_; }
    void end(const vulkan::Device& device, VkCommandBuffer commands);
    /// Once the frame has run.
    [[nodiscard]] std::vector<MarkedTime> read(const vulkan::Device& device) const;

private:
    void stamp(const vulkan::Device& device, VkCommandBuffer commands) const;

    vulkan::Owned<VkQueryPool> pool_;
    std::vector<std::string> names_;  ///< The first `count_` are this frame's. The rest keep their memory.
    std::uint32_t count_ = 0;
    bool ended_ = false;
};

}  // namespace texelink::detail
