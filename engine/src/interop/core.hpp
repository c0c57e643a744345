#pragma once

#include <memory>

#include "interop/caches.hpp"
#include "interop/devices.hpp"
#include "interop/in_queue/pools.hpp"
#include "interop/loss.hpp"
#include "interop/passes.hpp"
#include "interop/queue.hpp"
#include "interop/queue_rest.hpp"
#include "interop/recorder.hpp"
#include "interop/retirement.hpp"
#include "interop/timelines.hpp"
#include "interop/watchers.hpp"

namespace texelink::detail {

/// Whether work may have been left behind, so that trying something else is pointless.
inline bool is_sticky(const Error& error) {
    return error.code() == ErrorCode::kernel_fault || error.code() == ErrorCode::timeout;
}

/// What the objects of one context share: a part for each job.
class Core : public std::enable_shared_from_this<Core> {
public:
    /// `adopted` may be null.
    Core(ContextOptions given, const ApplicationDevice* adopted);
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core();

    // In the order of their dependence, so teardown frees resources, then the executor, then Vulkan.
    const ContextOptions options;
    Devices devices;
    Timelines timelines;
    QueueRest rest;
    const std::unique_ptr<Executor> executor;
    Loss loss;
    Passes passes;
    Retirement retired;
    Roster roster;
    Watchers watchers;
    Caches caches;
    QueuePools queue_pools{*this};
    PassObserver observer;
    std::unique_ptr<Recorder> recorder;

    [[nodiscard]] const ContextInfo& info() const { return info_; }
    /// As the context is made.
    void settle_in_queue(bool works, std::string reason) {
        info_.in_queue = works;
        info_.in_queue_reason = std::move(reason);
    }
    [[nodiscard]] const ExecutorTraits& traits() const { return traits_; }
    [[nodiscard]] Queue queue() { return Queue(*this); }
    /// Throws on `cpu`, with `what` and `remedy` in the message.
    DeviceLink& cuda(std::string_view what, std::string_view remedy = "use the cuda executor") const;

    /// Calls into the executor. A GPU may report an earlier pass's fault at any call, and that pass is then named.
    template <class Call>
    auto on_executor(Call call) {
        loss.require_alive();
        try {
            return call();
        } catch (const Error& error) {
            if (is_sticky(error) && traits_.faults_are_fatal) loss.declare(error);
            loss.require_alive();
            throw;
        }
    }

    /// Notes the passes that have ended, and frees what was retired, once the queue is past it. Throws if the context
    /// is lost.
    void collect();

private:
    void choose_wait_mode();

    ExecutorTraits traits_;
    ContextInfo info_;
    int frees_put_off_ = 0;
};

}  // namespace texelink::detail
