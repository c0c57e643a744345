#include "cpu/run/machine.hpp"

#include <algorithm>
#include <cfenv>
#include <utility>

#include "base/bits.hpp"
#include "base/platform.hpp"

namespace texelink::cpu {

Machine::Machine(unsigned threads) : schedulers_(threads != 0 ? threads : platform::core_count()) {
    for (std::size_t i = 1; i < schedulers_.size(); ++i) helpers_.emplace_back([this, i] { help(schedulers_[i]); });
}

Machine::~Machine() {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    started_.notify_all();
}

void Machine::help(Scheduler& scheduler) {
    std::unique_lock lock(mutex_);
    for (std::uint64_t joined = 0;; joined = launch_number_) {
        started_.wait(lock, [&] { return stopping_ || (open_ && launch_number_ != joined); });
        if (stopping_) return;
        ++helping_;
        lock.unlock();
        work(scheduler);
        lock.lock();
        --helping_;
        if (helping_ == 0) finished_.notify_all();
    }
}

void Machine::work(Scheduler& scheduler) {
    // The application may have told its threads to flush subnormals, and new threads inherit that.
    std::fenv_t caller{};
    std::fegetenv(&caller);
    std::fesetenv(FE_DFL_ENV);
    std::uint64_t block = 0;
    try {
        const Dim3 grid = current_->config.grid;
        scheduler.prepare(*current_, deadline_, interrupts_, global_check_.get());
        for (block = next_block_.fetch_add(batch_); block < end_block_; block = next_block_.fetch_add(batch_)) {
            for (const std::uint64_t end = block + batch_; block < std::min(end, end_block_.load()); ++block) {
                scheduler.run({static_cast<std::uint32_t>(block % grid.x),
                               static_cast<std::uint32_t>(block / grid.x % grid.y),
                               static_cast<std::uint32_t>(block / grid.x / grid.y)});
                keep_printed(scheduler, block);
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

void Machine::run(Launch& launch) {
    const std::size_t size = launch.arguments.size();
    launch.arguments.resize(round_up<std::size_t>(size, 4));
    launch.bindings.regions.push_back({.address = arguments_address,
                                       .size = size,
                                       .data = launch.arguments.data(),
                                       .name = "the kernel's parameters"});

    const Dim3 grid = launch.config.grid;
    const Dim3 first = launch.only_block.value_or(Dim3{0, 0, 0});
    const std::uint64_t blocks = launch.only_block ? 1 : std::uint64_t{grid.x} * grid.y * grid.z;
    const bool spreads = blocks > 1 && !launch.checked;
    {
        const std::scoped_lock lock(mutex_);
        current_ = &launch;
        if (launch.checked)
            global_check_ = std::make_unique<GlobalCheck>(*launch.program, launch.bindings, launch.arguments);
        open_ = spreads;
        ++launch_number_;
        deadline_ = Scheduler::Clock::now() + std::chrono::duration_cast<Scheduler::Clock::duration>(launch.timeout);
        constexpr std::uint64_t batches_per_thread = 16;
        constexpr std::uint64_t largest_batch = 32;
        batch_ = std::clamp<std::uint64_t>(blocks / (batches_per_thread * thread_count()), 1, largest_batch);
        next_block_ = first.x + grid.x * (first.y + std::uint64_t{grid.y} * first.z);
        end_block_ = next_block_ + blocks;
    }
    if (spreads) started_.notify_all();
    work(schedulers_[0]);

    std::unique_lock lock(mutex_);
    open_ = false;
    finished_.wait(lock, [&] { return helping_ == 0; });
    global_check_.reset();
    flush_printed(launch);
    if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
}

Stream::Stream() : thread_([this] { serve(); }) {}

Stream::~Stream() {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    queued_.notify_all();
}

std::uint64_t Stream::push(std::function<void()> task) {
    {
        const std::scoped_lock lock(mutex_);
        tasks_.push_back(std::move(task));
    }
    queued_.notify_one();
    return ++pushed_;
}

bool Stream::wait(std::uint64_t number, std::chrono::duration<double> time) {
    std::unique_lock lock(mutex_);
    if (done_ >= number) return true;
    return time.count() > 0 && ended_.wait_for(lock, time, [&] { return done_ >= number; });
}

void Stream::serve() {
    std::unique_lock lock(mutex_);
    while (true) {
        queued_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
        if (tasks_.empty()) return;
        std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        task();
        task = nullptr;
        lock.lock();
        ++done_;
        ended_.notify_all();
    }
}

}  // namespace texelink::cpu
