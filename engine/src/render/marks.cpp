#include "render/marks.hpp"

#include "base/fail.hpp"
#include "base/profiler.hpp"
#include "vulkan/labels.hpp"

namespace texelink::detail {
namespace {

constexpr std::uint32_t most_marks = 255;

}  // namespace

void Marks::forget() {
    count_ = 0;
    ended_ = false;
}

void Marks::add(const vulkan::Device& device, VkCommandBuffer commands, std::string_view name) {
    if (count_ == most_marks) fail(ErrorCode::invalid_argument, "a frame has {} marks at most", most_marks);
    std::array<char, 128> text{};
    name.copy(text.data(), text.size() - 1);
    vulkan::insert_label(device, commands, text.data());
    profiler_mark(text.data());
    // A device with no clock has no times.
    if (device.adapter.properties.limits.timestampComputeAndGraphics == VK_FALSE) return;
    if (!pool_) {
        const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                         .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                         .queryCount = most_marks + 1};
        pool_ = device.create(device.vk.CreateQueryPool, device.vk.DestroyQueryPool, info, "vkCreateQueryPool");
    }
    if (count_ == 0) device.vk.CmdResetQueryPool(commands, pool_.get(), 0, most_marks + 1);
    stamp(device, commands);
    if (count_ == names_.size()) names_.emplace_back();
    names_[count_] = name;
    ++count_;
}

void Marks::end(const vulkan::Device& device, VkCommandBuffer commands) {
    stamp(device, commands);
    ended_ = true;
}

void Marks::stamp(const vulkan::Device& device, VkCommandBuffer commands) const {
    device.vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool_.get(), count_);
}

std::vector<MarkedTime> Marks::read(const vulkan::Device& device) const {
    if (!ended_) return {};
    std::vector<std::uint64_t> ticks(count_ + 1);
    const VkResult result = device.vk.GetQueryPoolResults(
        device.handle(), pool_.get(), 0, static_cast<std::uint32_t>(ticks.size()), std::span(ticks).size_bytes(),
        ticks.data(), sizeof(std::uint64_t), VK_QUERY_RESULT_64_BIT);
    vulkan::check(result, "vkGetQueryPoolResults");
    if (result == VK_NOT_READY) return {};
    const double milliseconds_a_tick = device.adapter.properties.limits.timestampPeriod / 1e6;
    std::vector<MarkedTime> times;
    for (std::size_t i = 0; i < count_; ++i) {
        const std::uint64_t taken = ticks[i + 1] > ticks[i] ? ticks[i + 1] - ticks[i] : 0;
        times.push_back({names_[i], static_cast<double>(taken) * milliseconds_a_tick});
    }
    return times;
}

}  // namespace texelink::detail
