#pragma once

#include <cstdint>
#include <memory_resource>
#include <unordered_map>

#include "vulkan/device.hpp"

namespace texelink::detail {

/// How a step of a frame touches an image or a buffer.
enum class Usage : std::uint8_t {
    color_target,
    depth_target,
    vertices,
    indices,
    indirect,
    draw_uniform,
    draw_read,
    draw_write,
    dispatch_uniform,
    dispatch_read,
    dispatch_write,
    copy_read,
    copy_write,
};

bool is_write(Usage usage);

/// Follows what the steps in one command buffer do with each resource, and puts a barrier before a step only where it
/// meets an earlier one and either of them writes. The barrier names just the stages and accesses that meet.
class Barriers {
public:
    /// Declares a use by the step that comes next. `resource` is its VkImage or VkBuffer.
    void use(const void* resource, Usage usage);
    /// Records what that step must wait for, if anything.
    void before_step(const vulkan::Device& device, VkCommandBuffer commands);
    /// Records a full barrier, for commands whose uses are not declared.
    void order_all(const vulkan::Device& device, VkCommandBuffer commands);
    /// The same, unless no step has come since the last one.
    void settle(const vulkan::Device& device, VkCommandBuffer commands);
    /// For when someone else records a full barrier.
    void forget();

private:
    /// Each member but `step` is a set of usages, with a bit for each.
    struct History {
        std::uint32_t written = 0;  ///< By the last step that wrote.
        std::uint32_t read = 0;     ///< By the steps since, which have all waited for that.
        std::uint32_t latest = 0;   ///< By `step`, and in neither of the above yet.
        std::uint64_t step = 0;
    };

    std::pmr::unsynchronized_pool_resource pool_;
    std::pmr::unordered_map<const void*, History> histories_{&pool_};
    std::uint64_t step_ = 0;
    // The sides of the barrier that the next step needs.
    std::uint32_t earlier_ = 0;
    std::uint32_t later_ = 0;
};

}  // namespace texelink::detail
