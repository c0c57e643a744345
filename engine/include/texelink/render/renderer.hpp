#pragma once

/// @file
/// Frames, for programs that have no engine of their own.

#include <memory>
#include <string>
#include <vector>

#include "texelink/render/render_pass.hpp"
#include "texelink/render/swapchain.hpp"

namespace texelink {

namespace detail {
struct FrameState;
struct RendererState;
}  // namespace detail

/// How long the device took from a Frame::mark() to the next, or to the frame's end. Passes of kernels count too.
struct MarkedTime {
    std::string name;
    double milliseconds = 0;
};

/// One frame's steps, each of which sees the results of those before it. Destroying it submits it.
class Frame {
public:
    Frame(const Frame&) = delete;
    Frame(Frame&&) noexcept;
    Frame& operator=(const Frame&) = delete;
    Frame& operator=(Frame&&) = delete;
    ~Frame();

    /// Begins drawing into a target, calls `draw` at once, and ends.
    void render(const RenderTarget& target, const FunctionRef<void(RenderPass&)>& draw);
    /// The same for an image that is cleared to zero, with a temporary depth buffer.
    void render(const Image& color, const FunctionRef<void(RenderPass&)>& draw);
    /// Runs a Vulkan compute shader. `constants` are its push constants.
    void dispatch(const Pipeline& pipeline, ListRef<ShaderBinding> bindings, Dim3 groups,
                  std::span<const std::byte> constants = {});
    /// Copies bytes from the host to `offset` bytes into a buffer, for the steps that follow. Earlier steps see what it
    /// held before. `bytes` need not outlive the call.
    void upload(const Buffer& buffer, std::span<const std::byte> bytes, std::size_t offset = 0);
    /// Fills each level after the first with the averages of the one before it, in linear light. The image holds
    /// neither integers, depth nor compressed blocks.
    void generate_mips(const Image& image);
    /// See Context::copy_depth().
    void copy_depth(const Image& depth, const Image& target);

    /// Hands the resources to the executor, calls `record`, and takes them back.
    void compute(ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& record, std::string_view name = {});
    /// The first half of compute(). The second may come in a later frame, once the hand-off is ready().
    [[nodiscard]] Handoff start_compute(ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& record,
                                        std::string_view name = {});
    /// The second half of compute(), which takes the resources back. It blocks as Handoff::acquire() does.
    void finish_compute(Handoff handoff);

    /// Names the steps that follow, for Renderer::times(). It waits for nothing. A frame may have 255 marks.
    void mark(std::string_view name);

    /// Submits the frame and shows the image's stored values, stretched to the window.
    void present(Swapchain& swapchain, const Image& image);
    /// Ends a frame that is not presented.
    void submit();

    /// For commands of your own. It changes at each compute(). Until then, an upload or a download that has to follow
    /// the frame's steps throws, since the frame cannot submit them early.
    [[nodiscard]] VkCommandBuffer commands();

private:
    friend class Renderer;
    explicit Frame(detail::FrameState& state) : state_(&state) {}
    [[nodiscard]] detail::FrameState& state() const;

    detail::FrameState* state_;
};

/// Makes frames. Keeps two frames in flight. It needs Vulkan 1.3.
class Renderer : public detail::Owner<detail::RendererState> {
public:
    static Renderer create(Context& context);

    /// Opens the next frame. Waits for the frame before last, and for nothing else. One frame is open at a time.
    [[nodiscard]] Frame begin_frame();
    /// Waits for the frame that ended last, and gives the time of each of its marks.
    [[nodiscard]] std::vector<MarkedTime> times();
};

}  // namespace texelink
