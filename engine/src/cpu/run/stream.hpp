#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory_resource>
#include <mutex>
#include <thread>

namespace texelink::cpu {

/// Runs tasks in order, one at a time. It has a thread for that, but spares the wake-ups where its caller can as well
/// do the work. Tasks must not throw.
class Stream {
public:
    Stream();
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    /// Runs what is queued first.
    ~Stream();

    /// Returns the task's number, counting from 1. One that `is_brief` runs at once, if no other is before it.
    std::uint64_t push(std::function<void()> task, bool is_brief = false);
    /// Whether that task ended within the time. Any thread may call it.
    bool wait(std::uint64_t number, std::chrono::duration<double> time);
    /// The same, but the caller runs the tasks that have not been started, in place of sleeping. It starts none after
    /// the time, but the last may take it past that.
    bool work_until(std::uint64_t number, std::chrono::duration<double> time);
    [[nodiscard]] std::uint64_t last() const { return pushed_; }

private:
    static constexpr std::uint64_t none = ~std::uint64_t{0};

    void serve();
    void run_next(std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable queued_;
    std::condition_variable ended_;
    std::pmr::unsynchronized_pool_resource pool_;
    std::pmr::list<std::function<void()>> tasks_{&pool_};
    std::uint64_t pushed_ = 0;
    std::uint64_t done_ = 0;
    std::uint64_t awaited_ = none;  ///< The first task for whose end a thread sleeps.
    bool is_running_ = false;       ///< Whether either thread is in a task.
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace texelink::cpu
