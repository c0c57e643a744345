#pragma once

#include <array>
#include <optional>
#include <vector>

#include "interop/queue.hpp"
#include "render/barriers.hpp"
#include "render/command_list.hpp"
#include "render/frame_memory.hpp"
#include "render/marks.hpp"
#include "render/pipeline_state.hpp"
#include "texelink/render/renderer.hpp"
#include "vulkan/resources.hpp"

namespace texelink::detail {

/// What one frame in flight has to itself.
struct FrameSlot {
    std::uint64_t busy_until = 0;
    DescriptorSets sets;
    HostCopies copies;
    vulkan::Owned<VkSemaphore> image_acquired;
    Marks marks;
};

/// The open frame. It lies in its renderer, which it keeps alive.
struct FrameState final : vulkan::OpenRecording {
    explicit FrameState(std::shared_ptr<RendererState> state);

    Context context;
    Queue queue;
    std::shared_ptr<RendererState> renderer;
    FrameSlot& slot;
    std::optional<vulkan::Recording> recording;
    bool rendering = false;
    bool lent = false;  ///< Whether the application has been given the open command buffer.

    /// Begins a command buffer if none is open.
    VkCommandBuffer commands();
    void flush(std::span<const TimelinePoint> signals = {});
    /// Submits what is left.
    void finish();
    std::string_view submit_early() override;

    // A step declares its uses, and then records its commands between begin_step() and end_step().
    /// `action` goes into messages, as in "sampled". See Queue::use().
    void use(const Image& image, Usage usage, std::string_view action);
    void use(const Buffer& buffer, Usage usage, std::string_view action);
    /// Declares a use of the temporary image of that kind.
    Temporaries::Handles use(const Temporaries::Kind& kind, Usage usage);
    void begin_step();
    void end_step();
};

struct RendererState {
    explicit RendererState(Queue owner) : queue(owner) {}
    RendererState(const RendererState&) = delete;
    RendererState& operator=(const RendererState&) = delete;
    /// A frame may outlive its renderer's owner, so this waits for the frames in flight.
    ~RendererState();

    Queue queue;
    std::array<FrameSlot, 2> slots{};
    Temporaries temporaries{};
    Barriers barriers{};
    CommandList draws{};                                      ///< Of the open render pass.
    std::array<std::optional<PipelineState>, 3> shrinkers{};  ///< For mips, by the count of axes.
    std::uint64_t frames = 0;
    std::vector<TimelinePoint> waits{};  ///< For the commands being recorded.
    std::optional<FrameState> open{};
};

/// Throws unless the image, or the buffer, has that usage. `action` goes into the message, as in "sampled".
void require_usage(const Image& image, VkImageUsageFlags usage, std::string_view action);
void require_usage(const Buffer& buffer, VkBufferUsageFlags usage, std::string_view action);

/// Records the copy to the screen, submits the frame's commands, and presents.
void present(FrameState& frame, SwapchainState& swapchain, const Image& image);

}  // namespace texelink::detail
