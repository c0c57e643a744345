#pragma once

// How a Monitor learns of a context's resources and passes. Context::observe() stays the application's.

#include <vulkan/vulkan_core.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "texelink/compute_pass.hpp"

namespace texelink::detail {

struct Resource;

class Watcher {
public:
    /// Before the function of a hand-off's pass.
    virtual void before_work(Pass& pass, ComputePass& work) noexcept = 0;
    /// Once `commands` have its acquire, and so Vulkan has its resources.
    virtual void after_acquire(const Pass& pass, VkCommandBuffer commands) noexcept = 0;
    /// On any thread, as the application lets go of a pass in the queue.
    virtual void after_queue(const Pass& pass, std::optional<double> milliseconds) noexcept = 0;

protected:
    ~Watcher() = default;
};

/// Any thread may use it.
class Watchers {
public:
    void add(Watcher& watcher) {
        const std::scoped_lock lock(mutex_);
        watchers_.push_back(&watcher);
        any_ = true;
    }
    void remove(Watcher& watcher) {
        const std::scoped_lock lock(mutex_);
        std::erase(watchers_, &watcher);
        any_ = !watchers_.empty();
    }
    [[nodiscard]] bool any() const { return any_; }

    template <class Call>
    void tell(Call call) {
        if (!any_) return;
        const std::scoped_lock lock(mutex_);
        for (Watcher* watcher : watchers_) call(*watcher);
    }

private:
    std::mutex mutex_;
    std::vector<Watcher*> watchers_;
    std::atomic<bool> any_ = false;
};

/// The images and buffers that the application has been given, oldest first. Some may be gone.
class Roster {
public:
    struct Entry {
        std::weak_ptr<Resource> resource;
        bool is_wrapped = false;
    };

    void add(Entry entry) {
        if (entries_.size() >= 2 * kept_) {
            std::erase_if(entries_, [](const Entry& old) { return old.resource.expired(); });
            kept_ = entries_.size();
        }
        entries_.push_back(std::move(entry));
        ++additions_;
    }
    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
    [[nodiscard]] std::uint64_t additions() const { return additions_; }

private:
    std::vector<Entry> entries_;
    std::size_t kept_ = 0;  ///< By the last sweep.
    std::uint64_t additions_ = 0;
};

}  // namespace texelink::detail
