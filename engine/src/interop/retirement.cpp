#include "interop/retirement.hpp"

namespace texelink::detail {

void Retirement::retire(std::shared_ptr<const void> object) {
    std::unique_lock lock(mutex_);
    if (const auto step = last_steps_.extract(object.get())) {
        lock.unlock();
        step.mapped()();
        lock.lock();
    }
    owned_.erase(object.get());
    fresh_.push_back(std::move(object));
}

void Retirement::note_owned(const void* object) {
    const std::scoped_lock lock(mutex_);
    owned_.insert(object);
}

void Retirement::before_retiring(const void* object, std::function<void()> step) {
    const std::scoped_lock lock(mutex_);
    last_steps_[object] = std::move(step);
}

bool Retirement::is_owned(const void* object) const {
    const std::scoped_lock lock(mutex_);
    return owned_.contains(object);
}

void Retirement::retire_if_ownerless(std::shared_ptr<const void> object) {
    const std::scoped_lock lock(mutex_);
    if (!owned_.contains(object.get())) fresh_.push_back(std::move(object));
    // Under the lock, so that an owner which goes on another thread cannot leave this as the last reference.
    object.reset();
}

void Retirement::retire_submitted(std::shared_ptr<const void> object) {
    submitted_.push_back({submitter_.last_queued(), {std::move(object)}});
}

void Retirement::retire_after(std::optional<vulkan::Markers::Marker> marker, Objects objects) {
    marked_.emplace_back(marker, std::move(objects));
}

bool Retirement::advance() {
    for (auto& [marker, objects] : marked_) {
        if (!marker || !markers_.is_reached(*marker)) continue;
        for (std::shared_ptr<const void>& object : objects) retire(std::move(object));
        objects.clear();
    }
    std::erase_if(marked_, [](const auto& entry) { return entry.second.empty(); });
    if (const std::scoped_lock lock(mutex_); !fresh_.empty())
        recorded_.push_back({submitter_.newest_recording(), std::exchange(fresh_, {})});

    // An empty submit stands behind the application's own, too. It is made without the lock, since an owner may be
    // destroyed by a thread that holds the queue's.
    std::optional<std::uint64_t> mark;
    while (!recorded_.empty() && !submitter_.is_any_open_up_to(recorded_.front().until)) {
        if (!mark) mark = submitter_.submit(VK_NULL_HANDLE);
        submitted_.push_back({*mark, std::move(recorded_.front().objects)});
        recorded_.pop_front();
    }
    return !submitted_.empty() && submitted_.front().until <= submitter_.progress().value();
}

void Retirement::free_passed() {
    const std::uint64_t done = submitter_.progress().value();
    while (!submitted_.empty() && submitted_.front().until <= done) {
        const Objects freed = std::move(submitted_.front().objects);
        submitted_.pop_front();
    }
}

void Retirement::clear() {
    marked_.clear();
    recorded_.clear();
    submitted_.clear();
    // Freeing a pass retires what it held.
    while (!fresh_.empty()) {
        Objects freed;
        freed.swap(fresh_);
    }
}

}  // namespace texelink::detail
