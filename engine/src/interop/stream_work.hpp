#pragma once

// What a pass has on its executor's stream beside launches: timers, other streams, and CUDA graphs.

#include <memory>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <vector>

#include "base/executor.hpp"

namespace texelink::detail {

class Core;
struct Pass;

/// What stands behind a PassTimer.
struct TimerState {
    TimerState(Core& owner, Stamp first) : core(owner), start(first) {}
    TimerState(const TimerState&) = delete;
    TimerState& operator=(const TimerState&) = delete;
    ~TimerState();

    Core& core;
    Stamp start;
    std::optional<Stamp> end;
    std::optional<double> milliseconds;
};

/// What the function of a pass has begun, and the end of the pass must finish.
struct StreamWork {
    explicit StreamWork(std::pmr::memory_resource* pool) : forks(pool), timers(pool) {}

    std::pmr::vector<CUstream_st*> forks;  ///< Those that have not been joined.
    std::pmr::vector<std::shared_ptr<TimerState>> timers;
    bool is_in_host_step = false;
    bool discarded_capture = false;

    /// Joins the forks and stops the timers. First it ends any capture that was left open, since the signal that Vulkan
    /// waits for would go into the graph.
    void finish(Core& core);
    /// Throws if finish() had to end one.
    void report_discarded_capture(const Pass& pass) const;
};

/// Whether the context's stream is capturing a CUDA graph.
bool is_capturing(const Core& core);
/// Throws, naming `what`, if it is.
void refuse_under_capture(const Core& core, std::string_view what);
/// The same for a step of a hand-off.
void refuse_handoff_under_capture(const Core& core, std::string_view step);

/// Throws, naming `what`, unless the pass is taking work for the executor's own queue.
void require_executor_pass(const Pass& pass, std::string_view what);

}  // namespace texelink::detail
