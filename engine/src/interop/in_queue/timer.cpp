#include "interop/in_queue/timer.hpp"

#include "base/fail.hpp"

namespace texelink::detail {

QueueTimer::QueueTimer(const vulkan::Device& device) : device_(device) {
    if (device.adapter.properties.limits.timestampComputeAndGraphics == VK_FALSE)
        fail(ErrorCode::unsupported, "a pass cannot be timed: {} has no timestamps", device.adapter.name);
    const VkQueryPoolCreateInfo queries{
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    queries_ = device.create(device.vk.CreateQueryPool, device.vk.DestroyQueryPool, queries, "vkCreateQueryPool");
    const VkEventCreateInfo event{.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    stopped_ = device.create(device.vk.CreateEvent, device.vk.DestroyEvent, event, "vkCreateEvent");
}

// Each is written once all the commands before it have ended.
void QueueTimer::record_start(VkCommandBuffer commands) const {
    device_.vk.CmdResetQueryPool(commands, queries_.get(), 0, 2);
    device_.vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_.get(), 0);
}

void QueueTimer::record_stop(VkCommandBuffer commands) const {
    device_.vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_.get(), 1);
    device_.vk.CmdSetEvent(commands, stopped_.get(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

std::optional<double> QueueTimer::milliseconds() const {
    const VkResult status = device_.vk.GetEventStatus(device_.handle(), stopped_.get());
    vulkan::check(status, "vkGetEventStatus");
    if (status != VK_EVENT_SET) return std::nullopt;
    std::array<std::uint64_t, 2> ticks{};
    const VkResult result = device_.vk.GetQueryPoolResults(device_.handle(), queries_.get(), 0, 2, sizeof ticks,
                                                           ticks.data(), sizeof ticks[0], VK_QUERY_RESULT_64_BIT);
    vulkan::check(result, "vkGetQueryPoolResults");
    if (result != VK_SUCCESS) return std::nullopt;
    const double nanoseconds_a_tick = device_.adapter.properties.limits.timestampPeriod;
    return static_cast<double>(ticks[1] - ticks[0]) * nanoseconds_a_tick / 1e6;
}

}  // namespace texelink::detail
