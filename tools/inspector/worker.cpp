#include "inspector/worker.hpp"

#include <utility>

namespace texelink::inspector {
namespace {

/// How long the controls must rest before a draft is drawn in full.
constexpr std::chrono::milliseconds rest{300};
/// A run shorter than this ends even if a control has moved, so that a drag shows something.
constexpr double patience_milliseconds = 1000;

}  // namespace

Worker::Worker(Source& source, std::chrono::duration<double> timeout, std::function<void()> finished)
    : reader_(source, timeout), finished_(std::move(finished)), thread_([this] { serve(); }) {}

// A source may queue more launches after an interrupt, so it is repeated.
Worker::~Worker() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    while (busy_) {
        reader_.interrupt();
        changed_.wait_for(lock, std::chrono::milliseconds(20));
    }
}

void Worker::ask(const Request& request) {
    const std::scoped_lock lock(mutex_);
    const bool replaced = request.subject != running_.subject || request.revision != running_.revision;
    const bool refining = latest_->request == running_;
    const bool overdue = busy_ && busy_->milliseconds() > patience_milliseconds;
    const bool outdated = request.view != running_.view && (refining || overdue);
    if (busy_ && (replaced || outdated)) reader_.interrupt();
    if (request == wanted_) return;
    wanted_ = request;
    changed_.notify_all();
}

std::shared_ptr<const Result> Worker::latest() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
}

double Worker::busy_milliseconds() const {
    const std::scoped_lock lock(mutex_);
    return busy_ ? busy_->milliseconds() : 0;
}

std::shared_ptr<const Result> Worker::wait(bool whole) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return latest_->request == wanted_ && !(whole && latest_->unfinished); });
    return latest_;
}

void Worker::serve() {
    std::unique_lock lock(mutex_);
    const auto asked = [&] { return stopping_ || wanted_ != latest_->request; };
    while (true) {
        if (!latest_->unfinished) changed_.wait(lock, asked);
        const bool hurry = changed_.wait_for(lock, rest, asked);
        if (stopping_) return;
        running_ = wanted_;
        const Request request = running_;
        busy_.emplace();
        lock.unlock();
        auto result = std::make_shared<const Result>(reader_.update(request, hurry));
        lock.lock();
        latest_ = std::move(result);
        busy_.reset();
        changed_.notify_all();
        if (finished_) finished_();
    }
}

}  // namespace texelink::inspector
