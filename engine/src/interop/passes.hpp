#pragma once

#include <atomic>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include "interop/loss.hpp"
#include "texelink/context.hpp"

namespace texelink::detail {

struct Pass;

/// The passes of a context that are under way, and every wait of the host's. Each wait is bounded by the time-out.
class Passes {
public:
    Passes(const ContextOptions& options, Executor& executor, Loss& loss)
        : options_(options), executor_(executor), loss_(loss), faults_are_fatal_(executor.traits().faults_are_fatal) {}

    /// For what each pass needs anew, so that steady frames reuse it.
    [[nodiscard]] std::pmr::memory_resource* pool() { return &pool_; }

    // A pass is open from its release to its acquire. It runs from the end of its compute() until the executor is done.
    void note_open(const Pass& pass) { open_.push_back(&pass); }
    void note_closed(const Pass& pass) { std::erase(open_, &pass); }
    void note_running(std::shared_ptr<Pass> pass) { running_.push_back(std::move(pass)); }
    [[nodiscard]] bool is_any_running() const { return !running_.empty(); }
    /// Whether the caller is inside a compute().
    [[nodiscard]] bool is_any_computing() const;
    /// "pass 'a' or pass 'b'". A GPU reports a fault for all the work that has not been seen to end.
    [[nodiscard]] std::string under_way() const;
    /// For a release that is submitted at once, which must not pass one that was recorded before it.
    void require_releases_submitted() const;

    /// Notes the passes that have ended, without blocking.
    void poll();
    /// Blocks until the executor has done a pass. Its fault, if any, is left in it.
    void wait_for(Pass& pass);
    void wait_for_all();
    /// Waits for the oldest pass while many are queued, since a full queue would block in the driver with no time-out.
    void make_room();
    /// Waits for Vulkan. It watches the executor meanwhile, since a fault there would leave Vulkan waiting for ever.
    void wait(const vulkan::Timeline& timeline, std::uint64_t value);

    /// From any thread.
    void interrupt();
    [[nodiscard]] std::uint64_t interrupts() const { return interrupts_; }

    /// Keeps the fault of a hand-off that was dropped, for throw_unheard_fault() or else for the log at teardown.
    void keep_unheard(const Error& fault);
    void throw_unheard_fault();
    void log_unheard_fault() const;

    /// For teardown, once both sides are idle.
    void clear();

private:
    /// Whether the oldest running pass has ended within that time.
    bool settle_oldest(std::chrono::duration<double> patience);
    [[nodiscard]] Error timed_out() const;

    const ContextOptions& options_;
    Executor& executor_;
    Loss& loss_;
    bool faults_are_fatal_;
    std::pmr::unsynchronized_pool_resource pool_{{.largest_required_pool_block = 1U << 16}};
    std::vector<const Pass*> open_;
    std::vector<std::shared_ptr<Pass>> running_;
    std::atomic<std::uint64_t> interrupts_ = 0;
    std::optional<Error> unheard_fault_;
};

}  // namespace texelink::detail
