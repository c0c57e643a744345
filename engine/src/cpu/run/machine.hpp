#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "cpu/checks/global_check.hpp"
#include "cpu/run/scheduler.hpp"

namespace texelink::cpu {

/// Spreads the blocks of a launch over the caller's core and those of its own threads.
///
/// Threads take runs of neighbouring blocks, in ascending order, from one counter. So the lowest unfinished block is
/// always running, and a block may wait for an earlier one.
class Machine {
public:
    /// 0 for one thread a core.
    explicit Machine(unsigned threads);
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;
    ~Machine();

    [[nodiscard]] std::size_t thread_count() const { return seats_.size(); }

    /// Returns when the launch is done. Of several faults, throws the one in the lowest block. It heeds the calling
    /// thread's InterruptCheck.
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
    /// What one core writes lies this far from what others read. CPUs fetch cache lines in pairs.
    static constexpr std::size_t apart = 128;

    struct alignas(apart) Seat {
        Scheduler scheduler;
    };

    struct Batch {
        std::uint64_t begin;
        std::uint64_t end;
    };

    /// Runs them all, from the first, and leaves their fault and what they printed.
    void run_blocks(const Launch& launch, bool spreads);
    void call_helpers(std::size_t count);
    void wait_for_helpers();
    void stop_helpers() noexcept;
    void help(Scheduler& scheduler);
    /// False if the launch is over. Otherwise it is not until leave().
    bool join();
    void leave();
    Batch take_batch();
    void work(Scheduler& scheduler);
    void poll() noexcept;
    void keep_printed(Scheduler& scheduler, std::uint64_t block);
    void flush_printed(const Launch& launch);

    // Every thread reads these as it works, and they seldom change.
    alignas(apart) std::atomic<std::uint64_t> end_block_ = 0;  ///< Lowered to a block that faults.
    std::atomic<std::uint64_t> interrupts_ = 0;
    std::vector<Seat> seats_;
    const Launch* current_ = nullptr;
    Scheduler::Clock::time_point deadline_;
    std::uint64_t largest_batch_ = 1;
    GlobalCheck global_check_;

    alignas(apart) std::atomic<std::uint64_t> next_block_ = 0;

    // Helpers come and go with no lock, for which they would have to queue.
    alignas(apart) std::atomic<std::uint32_t> calls_ = 0;  ///< They sleep until it changes.
    std::atomic<std::uint32_t> gate_ = 0;  ///< How many are at work, and a bit for whether more may join.
    std::atomic<bool> stopping_ = false;

    std::mutex mutex_;
    std::condition_variable all_left_;
    std::exception_ptr fault_;
    std::map<std::uint64_t, std::string> printed_;  ///< By block.
    std::size_t printed_bytes_ = 0;
    Scheduler::Clock::time_point next_poll_;
    std::vector<std::jthread> helpers_;
};

}  // namespace texelink::cpu
