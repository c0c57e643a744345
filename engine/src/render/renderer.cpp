#include "texelink/render/renderer.hpp"

#include "base/fail.hpp"
#include "render/bindings.hpp"

namespace texelink {

using detail::Access;
using detail::FrameState;

FrameState::FrameState(std::shared_ptr<RendererState> state)
    : context(state->queue.context()),
      queue(state->queue),
      renderer(std::move(state)),
      slot(renderer->slots[renderer->frames % 2]) {}

VkCommandBuffer FrameState::commands() {
    if (!recording) {
        recording.emplace(queue.submitter(), this);
        queue.device().barrier(recording->get());
    }
    return recording->get();
}

void FrameState::flush(std::span<const TimelinePoint> signals) {
    // The application may submit commands of its own next.
    renderer->barriers.settle(queue.device(), commands());
    const auto forget = [&] {
        recording.reset();
        lent = false;
        renderer->waits.clear();
    };
    try {
        slot.busy_until = recording->submit(renderer->waits, signals);
    } catch (...) {
        forget();
        throw;
    }
    forget();
}

void FrameState::finish() {
    if (slot.marks.needs_end()) slot.marks.end(queue.device(), commands());
    if (recording) flush();
}

std::string_view FrameState::submit_early() {
    if (rendering) return "it is inside render()";
    if (lent) return "you have its command buffer, from commands()";
    flush();
    return {};
}

void FrameState::use(const Image& image, Usage usage, std::string_view action) {
    queue.use(image, commands(), is_write(usage) ? Effect::writes : Effect::reads, action);
    renderer->barriers.use(raw(image), usage);
}

void FrameState::use(const Buffer& buffer, Usage usage, std::string_view action) {
    queue.use(buffer, commands(), is_write(usage) ? Effect::writes : Effect::reads, action);
    renderer->barriers.use(raw(buffer), usage);
}

detail::Temporaries::Handles FrameState::use(const Temporaries::Kind& kind, Usage usage) {
    const Temporaries::Handles handles = renderer->temporaries.get(queue.device(), commands(), kind);
    renderer->barriers.use(handles.image, usage);
    return handles;
}

// While the application has the command buffer, it may record anything between two steps.
void FrameState::begin_step() {
    if (lent) {
        renderer->barriers.order_all(queue.device(), commands());
    } else {
        renderer->barriers.before_step(queue.device(), commands());
    }
}

void FrameState::end_step() {
    if (lent) renderer->barriers.order_all(queue.device(), commands());
}

void detail::require_usage(const Image& image, VkImageUsageFlags usage, std::string_view action) {
    if ((image.desc().usage & usage) == 0)
        fail(ErrorCode::invalid_argument, "{} cannot be {}: its usage or format does not allow that", label_of(image),
             action);
}

void detail::require_usage(const Buffer& buffer, VkBufferUsageFlags usage, std::string_view action) {
    if ((buffer.desc().usage & usage) == 0)
        fail(ErrorCode::invalid_argument, "{} cannot be {}: its usage does not allow that", label_of(buffer), action);
}

detail::RendererState::~RendererState() {
    try {
        const std::uint64_t last = std::max(slots[0].busy_until, slots[1].busy_until);
        if (!queue.device().abandoned && queue.submitter().progress().value() < last) queue.wait(last);
    } catch (const std::exception& error) {
        queue.log(LogLevel::info, error.what());
    }
}

Renderer Renderer::create(Context& context) {
    const detail::Queue queue(context);
    if (queue.device().adapter.properties.apiVersion < VK_API_VERSION_1_3) {
        fail(ErrorCode::device_missing, "the renderer needs Vulkan 1.3, which {} or its instance lacks",
             queue.device().adapter.name);
    }
    if (!queue.device().enabled.dynamic_rendering)
        fail(ErrorCode::invalid_argument,
             "the renderer needs a device that was created with the feature dynamicRendering");
    return Access::make<Renderer>(Access::core(context), std::make_shared<detail::RendererState>(queue));
}

Frame Renderer::begin_frame() {
    detail::RendererState& self = state();
    if (self.open) fail(ErrorCode::invalid_argument, "the last frame is still open; submit or present it first");
    const vulkan::Device& device = self.queue.device();
    detail::FrameSlot& slot = self.slots[(self.frames + 1) % 2];
    self.queue.make_room_for_frame(slot.busy_until);
    ++self.frames;

    slot.sets.reset(device);
    slot.copies.reset();
    slot.marks.forget();
    self.temporaries.age();
    return Frame(self.open.emplace(Access::state(*this)));
}

std::vector<MarkedTime> Renderer::times() {
    detail::RendererState& self = state();
    if (self.open)
        fail(ErrorCode::invalid_argument, "times() is for a frame that has ended; submit or present it first");
    const detail::FrameSlot& slot = self.slots[self.frames % 2];
    self.queue.wait(slot.busy_until);
    return slot.marks.read(self.queue.device());
}

Frame::Frame(Frame&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}

// What has been recorded may hold an acquire, without which its images would not come back to Vulkan.
Frame::~Frame() {
    if (state_ == nullptr) return;
    try {
        state_->finish();
    } catch (const std::exception& error) {
        state_->queue.log(LogLevel::error, error.what());
    }
    const Context context = std::move(state_->context);
    const std::shared_ptr<detail::RendererState> renderer = std::move(state_->renderer);
    renderer->open.reset();
}

FrameState& Frame::state() const {
    if (state_ == nullptr) fail(ErrorCode::invalid_argument, "this frame has been submitted");
    if (state_->rendering) fail(ErrorCode::invalid_argument, "a frame's next step cannot begin inside render()");
    return *state_;
}

void Frame::render(const Image& color, const FunctionRef<void(RenderPass&)>& draw) {
    render({.color = &color, .depth_buffer = true}, draw);
}

void Frame::dispatch(const Pipeline& pipeline, ListRef<ShaderBinding> bindings, Dim3 groups,
                     std::span<const std::byte> constants) {
    FrameState& frame = state();
    detail::dispatch(frame, prepare(frame, pipeline, nullptr, bindings), constants, groups);
}

void Frame::upload(const Buffer& buffer, std::span<const std::byte> bytes, std::size_t offset) {
    FrameState& frame = state();
    detail::require_upload_fits(buffer, bytes.size(), offset);
    if (bytes.empty()) return;
    frame.use(buffer, detail::Usage::copy_write, "uploaded to");
    const vulkan::Device& device = frame.queue.device();
    const auto source = frame.slot.copies.add(device, bytes);
    const VkBufferCopy region{source.offset, offset, bytes.size()};
    frame.begin_step();
    device.vk.CmdCopyBuffer(frame.commands(), source.buffer, detail::raw(buffer), 1, &region);
    frame.end_step();
}

// The copy has full barriers of its own.
void Frame::copy_depth(const Image& depth, const Image& target) {
    state().context.copy_depth(state_->commands(), depth, target);
    state_->renderer->barriers.forget();
}

Handoff Frame::start_compute(ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& record, std::string_view name) {
    state().queue.require_releases_submitted();
    Handoff handoff = state_->context.release(state_->commands(), uses, name);
    // A release has a full barrier of its own.
    state_->renderer->barriers.forget();
    state_->flush(std::array{handoff.release_signal()});
    handoff.submitted();
    handoff.compute(record);
    return handoff;
}

void Frame::finish_compute(Handoff handoff) {
    // What was recorded meanwhile need not wait for the pass.
    if (state().recording) state_->flush();
    state_->renderer->waits.push_back(handoff.acquire(state_->commands()));
}

void Frame::compute(ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& record, std::string_view name) {
    if (!state().queue.is_handed_over_in_place(uses)) {
        finish_compute(start_compute(uses, record, name));
        return;
    }
    // With no acquire for the frame to record, the context can leave out the submits that would order nothing.
    state_->queue.require_releases_submitted();
    if (state_->recording) state_->flush();
    state_->context.compute(uses, record, name);
}

void Frame::present(Swapchain& swapchain, const Image& image) {
    detail::present(state(), *Access::state(swapchain), image);
    submit();
}

void Frame::mark(std::string_view name) { state().slot.marks.add(state_->queue.device(), state_->commands(), name); }

void Frame::submit() {
    state().finish();
    const Frame ended(std::move(*this));
}

VkCommandBuffer Frame::commands() {
    state().lent = true;
    state_->renderer->barriers.settle(state_->queue.device(), state_->commands());
    return state_->commands();
}

}  // namespace texelink
