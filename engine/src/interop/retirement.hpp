#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "vulkan/markers.hpp"

namespace texelink::detail {

/// Keeps objects whose owners are gone until the queue is past the work that may use them.
class Retirement {
public:
    using Objects = std::vector<std::shared_ptr<const void>>;

    Retirement(vulkan::Submitter& submitter, const vulkan::Markers& markers)
        : submitter_(submitter), markers_(markers) {}

    // These may be called from any thread.
    void retire(std::shared_ptr<const void> object);
    /// Notes that an object has an owner, until it is retired.
    void note_owned(const void* object);
    /// `step` is called as its owner retires it, on that thread.
    void before_retiring(const void* object, std::function<void()> step);
    [[nodiscard]] bool is_owned(const void* object) const;
    /// For one that a pass has kept alive. If its owner has gone meanwhile, it waits for the queue once more.
    void retire_if_ownerless(std::shared_ptr<const void> object);

    /// For an object that only the work submitted so far, or the batch, uses.
    void retire_submitted(std::shared_ptr<const void> object);
    /// For objects that someone else's commands use: retires them once the queue has reached the marker in those.
    /// Without one they last until teardown.
    void retire_after(std::optional<vulkan::Markers::Marker> marker, Objects objects);
    /// Marks on the queue what has been retired since, and returns whether the queue is past anything.
    bool advance();
    /// Frees that.
    void free_passed();
    /// Frees everything.
    void clear();

private:
    struct Batch {
        std::uint64_t until;
        Objects objects;
    };

    vulkan::Submitter& submitter_;
    const vulkan::Markers& markers_;
    mutable std::mutex mutex_;
    std::set<const void*> owned_;
    std::map<const void*, std::function<void()>> last_steps_;
    // An object goes through these in order.
    std::vector<std::pair<std::optional<vulkan::Markers::Marker>, Objects>> marked_;
    Objects fresh_;
    std::deque<Batch> recorded_;   ///< Until the recordings up to a number are submitted.
    std::deque<Batch> submitted_;  ///< Until the queue's progress has a value.
};

}  // namespace texelink::detail
