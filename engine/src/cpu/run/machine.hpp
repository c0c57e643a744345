#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <memory_resource>
#include <mutex>
#include <thread>

#include "cpu/run/scheduler.hpp"

namespace texelink::cpu {

/// Spreads the blocks of a launch over the caller's core and those of its own threads. A checked launch stays on the
/// caller's, so that its blocks run in order.
class Machine {
public:
    /// 0 for one thread a core.
    explicit Machine(unsigned threads);
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;
    ~Machine();

    [[nodiscard]] std::size_t thread_count() const { return schedulers_.size(); }

    /// Returns when the launch is done. Of several faults, throws the one in the lowest block.
    void run(Launch& launch);
    /// Ends, with a time-out, each launch that holds the count from before. Any thread may call it.
    void interrupt() { ++interrupts_; }
    [[nodiscard]] std::uint64_t interrupts() const { return interrupts_; }
    /// The share of the last launch's blocks that have been started. Any thread may call it.
    [[nodiscard]] double progress() const {
        return std::min(1.0,
                        static_cast<double>(next_block_) / static_cast<double>(std::max<std::uint64_t>(end_block_, 1)));
    }

private:
    void help(Scheduler& scheduler);
    void work(Scheduler& scheduler);
    void keep_printed(Scheduler& scheduler, std::uint64_t block);
    void flush_printed(const Launch& launch);

    std::vector<Scheduler> schedulers_;
    std::mutex mutex_;
    std::condition_variable started_;
    std::condition_variable finished_;
    const Launch* current_ = nullptr;
    bool open_ = false;  ///< Whether helpers may still join in.
    std::uint64_t launch_number_ = 0;
    std::size_t helping_ = 0;
    bool stopping_ = false;
    Scheduler::Clock::time_point deadline_;
    std::uint64_t batch_ = 1;
    std::atomic<std::uint64_t> next_block_ = 0;
    std::atomic<std::uint64_t> end_block_ = 0;  ///< Lowered to a block that faults.
    std::atomic<std::uint64_t> interrupts_ = 0;
    std::exception_ptr fault_;
    std::unique_ptr<GlobalCheck> global_check_;
    std::map<std::uint64_t, std::string> printed_;  ///< By block.
    std::size_t printed_bytes_ = 0;
    std::vector<std::jthread> helpers_;
};

/// Runs tasks in order on a thread of its own. Tasks must not throw.
class Stream {
public:
    Stream();
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    /// Runs what is queued first.
    ~Stream();

    /// Returns the task's number, counting from 1.
    std::uint64_t push(std::function<void()> task);
    /// Whether that task ended within the time.
    bool wait(std::uint64_t number, std::chrono::duration<double> time);
    [[nodiscard]] std::uint64_t last() const { return pushed_; }

private:
    void serve();

    std::mutex mutex_;
    std::condition_variable queued_;
    std::condition_variable ended_;
    std::pmr::unsynchronized_pool_resource pool_;
    std::pmr::list<std::function<void()>> tasks_{&pool_};
    std::uint64_t pushed_ = 0;
    std::uint64_t done_ = 0;
    bool stopping_ = false;
    std::jthread thread_;
};

}  // namespace texelink::cpu
