#include "cpu/run/machine.hpp"

#include <algorithm>
#include <cfenv>
#include <utility>

#include "base/bits.hpp"
#include "base/interrupt_check.hpp"
#include "base/platform.hpp"
#include "cpu/run/cost.hpp"

namespace texelink::cpu {
namespace {

using Clock = Scheduler::Clock;

constexpr std::uint32_t gate_open = 1U << 31;

Dim3 index_of(std::uint64_t block, Dim3 grid) {
    return {static_cast<std::uint32_t>(block % grid.x), static_cast<std::uint32_t>(block / grid.x % grid.y),
            static_cast<std::uint32_t>(block / grid.x / grid.y)};
}

Dim3 index_after(Dim3 index, Dim3 grid) {
    if (index.x + 1 < grid.x) return {index.x + 1, index.y, index.z};
    if (index.y + 1 < grid.y) return {0, index.y + 1, index.z};
    return {0, 0, index.z + 1};
}

}  // namespace

Machine::Machine(unsigned threads) : seats_(threads != 0 ? threads : platform::core_count()) {
    seats_[0].scheduler.on_time_check = [this] { poll(); };
    try {
        for (std::size_t i = 1; i < seats_.size(); ++i) helpers_.emplace_back([this, i] { help(seats_[i].scheduler); });
    } catch (...) {
        stop_helpers();
        throw;
    }
}

Machine::~Machine() { stop_helpers(); }

void Machine::run(Launch& launch) {
    const std::size_t size = launch.arguments.size();
    launch.arguments.resize(round_up<std::size_t>(size, 4));
    launch.bindings.regions.push_back({.address = arguments_address,
                                       .size = size,
                                       .data = launch.arguments.data(),
                                       .name = "the kernel's parameters"});
    if (launch.checked) global_check_.begin(*launch.program, launch.bindings, launch.arguments);
    run_blocks(launch, !global_check_.is_in_order());
    if (global_check_.start_over(fault_)) {
        fault_ = nullptr;
        printed_.clear();
        printed_bytes_ = 0;
        run_blocks(launch, false);
    }
    global_check_.end();
    flush_printed(launch);
    if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
}

void Machine::run_blocks(const Launch& launch, bool spreads) {
    constexpr std::uint64_t blocks_in_batch = 32;
    constexpr std::uint64_t threads_in_batch = 8192;
    const Dim3 grid = launch.config.grid;
    const Dim3 block = launch.config.block;
    const Dim3 first = launch.only_block.value_or(Dim3{0, 0, 0});
    const std::uint64_t blocks = launch.only_block ? 1 : std::uint64_t{grid.x} * grid.y * grid.z;
    const Clock::time_point now = Clock::now();
    current_ = &launch;
    deadline_ = now + std::chrono::duration_cast<Clock::duration>(launch.timeout);
    next_poll_ = now + InterruptCheck::period;
    // Small blocks end so soon that the counter would be contended.
    const auto lanes = round_up<std::uint64_t>(std::uint64_t{block.x} * block.y * block.z, warp_lanes);
    largest_batch_ = std::max(blocks_in_batch, threads_in_batch / lanes);
    next_block_ = first.x + grid.x * (first.y + std::uint64_t{grid.y} * first.z);
    end_block_ = next_block_ + blocks;

    const std::uint64_t threads = spreads ? std::min<std::uint64_t>(threads_worth_waking(launch), thread_count()) : 1;
    if (threads > 1) call_helpers(threads - 1);
    work(seats_[0].scheduler);
    if (threads > 1) wait_for_helpers();
}

void Machine::call_helpers(std::size_t count) {
    gate_ = gate_open;
    ++calls_;
    if (count == helpers_.size()) {
        calls_.notify_all();
        return;
    }
    for (std::size_t i = 0; i < count; ++i) calls_.notify_one();
}

void Machine::wait_for_helpers() {
    gate_ &= ~gate_open;
    const auto have_left = [&] { return gate_ == 0; };
    // Each is in its last block, which most often ends sooner than this thread could sleep and be woken.
    const Clock::time_point sleep_at = Clock::now() + std::chrono::microseconds(20);
    while (Clock::now() < sleep_at) {
        if (have_left()) return;
    }
    while (true) {
        if (std::unique_lock lock(mutex_); all_left_.wait_for(lock, InterruptCheck::period, have_left)) return;
        poll();
    }
}

void Machine::stop_helpers() noexcept {
    stopping_ = true;
    ++calls_;
    calls_.notify_all();
    helpers_.clear();
}

void Machine::help(Scheduler& scheduler) {
    std::uint32_t heard = 0;
    while (true) {
        calls_.wait(heard);
        heard = calls_;
        if (stopping_) return;
        if (!join()) continue;
        work(scheduler);
        leave();
    }
}

bool Machine::join() {
    std::uint32_t gate = gate_;
    while ((gate & gate_open) != 0) {
        if (gate_.compare_exchange_weak(gate, gate + 1)) return true;
    }
    return false;
}

void Machine::leave() {
    const bool is_last_and_awaited = gate_.fetch_sub(1) == 1;
    if (!is_last_and_awaited) return;
    const std::scoped_lock lock(mutex_);
    all_left_.notify_one();
}

// Batches shrink to single blocks as the launch nears its end, so that all threads finish together.
Machine::Batch Machine::take_batch() {
    constexpr std::uint64_t batches_per_thread = 8;
    const std::uint64_t end = end_block_;
    const std::uint64_t left = end - std::min(end, next_block_.load(std::memory_order_relaxed));
    const auto size = std::clamp<std::uint64_t>(left / (batches_per_thread * thread_count()), 1, largest_batch_);
    const std::uint64_t begin = next_block_.fetch_add(size, std::memory_order_relaxed);
    return {begin, begin + size};
}

void Machine::work(Scheduler& scheduler) {
    Batch batch = take_batch();
    if (batch.begin >= end_block_) return;
    // The application may have told its threads to flush subnormals, and new threads inherit that.
    std::fenv_t caller{};
    std::fegetenv(&caller);
    std::fesetenv(FE_DFL_ENV);
    std::uint64_t block = batch.begin;
    try {
        const Dim3 grid = current_->config.grid;
        scheduler.prepare(*current_, deadline_, interrupts_, current_->checked ? &global_check_ : nullptr);
        for (; batch.begin < end_block_; batch = take_batch()) {
            Dim3 index = index_of(batch.begin, grid);
            for (block = batch.begin; block < std::min(batch.end, end_block_.load()); ++block) {
                scheduler.run(index);
                keep_printed(scheduler, block);
                index = index_after(index, grid);
            }
        }
    } catch (...) {
        keep_printed(scheduler, block);
        const std::scoped_lock lock(mutex_);
        if (block < end_block_) {
            end_block_ = block;
            fault_ = std::current_exception();
        }
    }
    std::fesetenv(&caller);
}

void Machine::poll() noexcept {
    if (!InterruptCheck::is_present() || Clock::now() < next_poll_) return;
    if (InterruptCheck::wants_interrupt()) interrupt();
    next_poll_ = Clock::now() + InterruptCheck::period;
}

void Machine::keep_printed(Scheduler& scheduler, std::uint64_t block) {
    if (scheduler.printed().empty()) return;
    const std::scoped_lock lock(mutex_);
    std::string text = std::exchange(scheduler.printed(), {});
    const bool has_room = printed_bytes_ <= max_printed_bytes;
    printed_bytes_ += text.size();
    if (has_room) printed_[block] = std::move(text);
}

void Machine::flush_printed(const Launch& launch) {
    const bool cut = printed_bytes_ > max_printed_bytes;
    printed_bytes_ = 0;
    const std::map<std::uint64_t, std::string> texts = std::exchange(printed_, {});
    if (!launch.print) return;
    for (const auto& [block, text] : texts) launch.print(text);
    if (cut) launch.print("\n[the launch printed more than 8 MiB; the rest is left out]\n");
}

}  // namespace texelink::cpu
