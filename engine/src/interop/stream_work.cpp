#include "interop/stream_work.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "interop/handoff.hpp"

namespace texelink {
namespace detail {

bool is_capturing(const Core& core) {
    const DeviceLink* link = core.executor->device_link();
    return link != nullptr && link->is_capturing(link->stream());
}

void refuse_under_capture(const Core& core, std::string_view what) {
    if (!is_capturing(core)) return;
    fail(ErrorCode::invalid_argument, "{} cannot be captured into a CUDA graph; do it before the capture begins", what);
}

void refuse_handoff_under_capture(const Core& core, std::string_view step) {
    if (!is_capturing(core)) return;
    fail(ErrorCode::invalid_argument,
         "{} is refused while the context's stream is capturing a CUDA graph, since Vulkan would wait for work that "
         "does not run; capture the graph inside a pass, and launch it in later ones",
         step);
}

void require_executor_pass(const Pass& pass, std::string_view what) {
    pass.expect(Pass::Stage::computing, what);
    pass.require_executor(what);
}

void StreamWork::finish(Core& core) {
    if (DeviceLink* link = core.executor->device_link()) {
        const auto end_capture = [&](CUstream_st* stream) {
            if (!link->is_capturing(stream)) return;
            link->discard_capture(stream);
            discarded_capture = true;
        };
        end_capture(link->stream());
        for (CUstream_st* other : forks) {
            end_capture(other);
            link->order_streams(other, link->stream());
        }
    }
    for (const std::shared_ptr<TimerState>& timer : timers) timer->end = core.executor->stamp();
    timers.clear();
}

void StreamWork::report_discarded_capture(const Pass& pass) const {
    if (!discarded_capture) return;
    fail(
        ErrorCode::invalid_argument,
        "{} ended while its stream was capturing a CUDA graph, so the capture was ended and thrown away; end it inside "
        "the pass",
        pass.describe());
}

TimerState::~TimerState() {
    core.executor->recycle(start);
    if (end) core.executor->recycle(*end);
}

void retire(Core& /*core*/, std::shared_ptr<TimerState> timer) noexcept { timer.reset(); }

}  // namespace detail

PassTimer ComputePass::timer() {
    detail::require_executor_pass(*pass_, "timer()");
    detail::Core& core = pass_->core;
    refuse_under_capture(core, "timer()");
    const Stamp start = core.on_executor([&] { return core.executor->stamp(); });
    auto state =
        std::allocate_shared<detail::TimerState>(std::pmr::polymorphic_allocator<>(core.passes.pool()), core, start);
    pass_->stream_work.timers.push_back(state);
    return detail::Access::make_unqueued<PassTimer>(core.shared_from_this(), std::move(state));
}

std::optional<double> PassTimer::milliseconds() const {
    detail::TimerState& timer = state();
    if (timer.end && !timer.milliseconds) {
        timer.milliseconds =
            timer.core.on_executor([&] { return timer.core.executor->milliseconds(timer.start, *timer.end); });
    }
    return timer.milliseconds;
}

// Under a capture, a fork draws the other stream into the graph, and CUDA itself demands the join.
void ComputePass::fork(CUstream_st* other) {
    detail::require_executor_pass(*pass_, "fork()");
    DeviceLink* link = pass_->core.executor->device_link();
    if (link == nullptr || other == link->stream()) return;
    if (pass_->recorder) pass_->recorder->note_outside_work("another stream");
    pass_->core.on_executor([&] {
        const bool captured = link->is_capturing(link->stream());
        if (!captured && link->is_capturing(other)) {
            fail(ErrorCode::invalid_argument,
                 "fork() cannot make a stream wait for {} while that stream is capturing a CUDA graph",
                 pass_->describe());
        }
        if (!captured) link->require_same_context(other);
        link->order_streams(link->stream(), other);
        std::pmr::vector<CUstream_st*>& forks = pass_->stream_work.forks;
        if (!captured && std::ranges::find(forks, other) == forks.end()) forks.push_back(other);
    });
}

void ComputePass::join(CUstream_st* other) {
    detail::require_executor_pass(*pass_, "join()");
    DeviceLink* link = pass_->core.executor->device_link();
    if (link == nullptr || other == link->stream()) return;
    pass_->core.on_executor([&] {
        const bool captured = link->is_capturing(link->stream());
        if (captured != link->is_capturing(other)) {
            fail(ErrorCode::invalid_argument,
                 "join() cannot make {} wait for another stream while only one of the two is capturing a CUDA graph",
                 pass_->describe());
        }
        if (!captured) link->require_same_context(other);
        link->order_streams(other, link->stream());
        if (!captured) std::erase(pass_->stream_work.forks, other);
    });
}

}  // namespace texelink
