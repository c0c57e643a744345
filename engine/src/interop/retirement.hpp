#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "vulkan/device.hpp"

namespace texelink::detail {

/// Keeps objects whose owners are gone until the queue is past the work that may use them.
class Retirement {
public:
    Retirement(const vulkan::Device& device, vulkan::Submitter& submitter) : device_(device), submitter_(submitter) {}

    // These three may be called from any thread.
    void retire(std::shared_ptr<void> object);
    /// Notes that an object has an owner, until it is retired.
    void note_owned(const void* object);
    [[nodiscard]] bool is_owned(const void* object) const;

    /// For objects that `commands` use, which someone else will submit: retires them once those have run.
    void retire_after(VkCommandBuffer commands, std::vector<std::shared_ptr<void>> objects);
    /// Marks on the queue what has been retired since, and returns whether the queue is past anything.
    bool advance();
    /// Frees that.
    void free_passed();
    /// Frees everything.
    void clear();

private:
    using Objects = std::vector<std::shared_ptr<void>>;

    struct Awaiting {
        vulkan::Owned<VkEvent> reached;
        Objects objects;
    };

    const vulkan::Device& device_;
    vulkan::Submitter& submitter_;
    mutable std::mutex mutex_;
    std::set<const void*> owned_;
    Objects unstamped_;
    std::vector<std::shared_ptr<Awaiting>> awaiting_;
    std::deque<std::pair<std::uint64_t, Objects>> stamped_;
};

}  // namespace texelink::detail
