#include "render/barriers.hpp"

#include <array>

namespace texelink::detail {
namespace {

struct Scope {
    Usage usage;
    VkPipelineStageFlags stages;
    VkAccessFlags reads;
    VkAccessFlags writes = 0;
};

constexpr VkPipelineStageFlags draw_shaders =
    VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT;
constexpr VkPipelineStageFlags depth_tests =
    VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT;

constexpr auto scopes = std::to_array<Scope>({
    {Usage::color_target, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, VK_ACCESS_COLOR_ATTACHMENT_READ_BIT,
     VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT},
    {Usage::depth_target, depth_tests, VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT,
     VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT},
    {Usage::vertices, VK_PIPELINE_STAGE_VERTEX_INPUT_BIT, VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT},
    {Usage::indices, VK_PIPELINE_STAGE_VERTEX_INPUT_BIT, VK_ACCESS_INDEX_READ_BIT},
    {Usage::indirect, VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, VK_ACCESS_INDIRECT_COMMAND_READ_BIT},
    {Usage::draw_uniform, draw_shaders, VK_ACCESS_UNIFORM_READ_BIT},
    {Usage::draw_read, draw_shaders, VK_ACCESS_SHADER_READ_BIT},
    {Usage::draw_write, draw_shaders, VK_ACCESS_SHADER_READ_BIT, VK_ACCESS_SHADER_WRITE_BIT},
    {Usage::dispatch_uniform, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_UNIFORM_READ_BIT},
    {Usage::dispatch_read, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT},
    {Usage::dispatch_write, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT,
     VK_ACCESS_SHADER_WRITE_BIT},
    {Usage::copy_read, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT},
    {Usage::copy_write, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, VK_ACCESS_TRANSFER_WRITE_BIT},
});

constexpr std::uint32_t bit_of(Usage usage) { return 1U << static_cast<unsigned>(usage); }

constexpr std::uint32_t writing = [] {
    std::uint32_t usages = 0;
    for (const Scope& scope : scopes) usages |= scope.writes != 0 ? bit_of(scope.usage) : 0;
    return usages;
}();

}  // namespace

bool is_write(Usage usage) { return (bit_of(usage) & writing) != 0; }

void Barriers::use(const void* resource, Usage usage) {
    History& history = histories_[resource];
    if (history.step != step_) {
        if ((history.latest & writing) != 0) {
            history = {.written = history.latest, .step = step_};
        } else {
            history = {.written = history.written, .read = history.read | history.latest, .step = step_};
        }
    }
    const std::uint32_t bit = bit_of(usage);
    history.latest |= bit;
    if ((history.read & bit) != 0) return;
    const std::uint32_t met = is_write(usage) ? history.written | history.read : history.written;
    if (met == 0) return;
    earlier_ |= met;
    later_ |= bit;
}

void Barriers::before_step(const vulkan::Device& device, VkCommandBuffer commands) {
    ++step_;
    if (later_ == 0) return;
    VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER};
    VkPipelineStageFlags from = 0;
    VkPipelineStageFlags to = 0;
    for (const Scope& scope : scopes) {
        if ((earlier_ & bit_of(scope.usage)) != 0) {
            from |= scope.stages;
            barrier.srcAccessMask |= scope.writes;
        }
        if ((later_ & bit_of(scope.usage)) != 0) {
            to |= scope.stages;
            barrier.dstAccessMask |= scope.reads | scope.writes;
        }
    }
    device.vk.CmdPipelineBarrier(commands, from, to, 0, 1, &barrier, 0, nullptr, 0, nullptr);
    earlier_ = later_ = 0;
}

void Barriers::order_all(const vulkan::Device& device, VkCommandBuffer commands) {
    device.barrier(commands);
    forget();
}

void Barriers::settle(const vulkan::Device& device, VkCommandBuffer commands) {
    if (!histories_.empty()) order_all(device, commands);
}

void Barriers::forget() {
    if (!histories_.empty()) histories_.clear();
    earlier_ = later_ = 0;
}

}  // namespace texelink::detail
