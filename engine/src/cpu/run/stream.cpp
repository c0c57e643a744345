#include "cpu/run/stream.hpp"

#include <algorithm>
#include <utility>

namespace texelink::cpu {

Stream::Stream() : thread_([this] { serve(); }) {}

Stream::~Stream() {
    {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
    }
    queued_.notify_one();
    thread_.join();
}

std::uint64_t Stream::push(std::function<void()> task, bool is_brief) {
    std::unique_lock lock(mutex_);
    const bool is_idle = done_ == pushed_;
    tasks_.push_back(std::move(task));
    const std::uint64_t number = ++pushed_;
    if (is_brief && is_idle) {
        run_next(lock);
    } else {
        lock.unlock();
        queued_.notify_one();
    }
    return number;
}

bool Stream::wait(std::uint64_t number, std::chrono::duration<double> time) {
    std::unique_lock lock(mutex_);
    if (done_ >= number || time.count() <= 0) return done_ >= number;
    return ended_.wait_for(lock, time, [&] {
        if (done_ >= number) return true;
        awaited_ = std::min(awaited_, number);
        return false;
    });
}

bool Stream::work_until(std::uint64_t number, std::chrono::duration<double> time) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    const auto time_left = [&] { return time - (Clock::now() - start); };
    {
        std::unique_lock lock(mutex_);
        while (done_ < number && !is_running_ && time_left().count() > 0) run_next(lock);
        // The stream's thread may have woken meanwhile, found the caller at work, and gone back to sleep.
        if (!tasks_.empty()) queued_.notify_one();
    }
    return wait(number, time_left());
}

void Stream::serve() {
    std::unique_lock lock(mutex_);
    while (true) {
        queued_.wait(lock, [&] { return stopping_ || (!tasks_.empty() && !is_running_); });
        if (tasks_.empty()) return;
        run_next(lock);
    }
}

void Stream::run_next(std::unique_lock<std::mutex>& lock) {
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    is_running_ = true;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    is_running_ = false;
    ++done_;
    if (done_ < awaited_) return;
    awaited_ = none;
    ended_.notify_all();
}

}  // namespace texelink::cpu
