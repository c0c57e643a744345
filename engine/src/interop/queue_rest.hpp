#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "vulkan/device.hpp"

namespace texelink::detail {

/// Knows when a release would have nothing to order: the host has waited for an earlier one, and no commands can have
/// gone to the queue since.
class QueueRest {
public:
    /// The number of the newest recording at a release, unless an open one could still follow that to the queue.
    using Mark = std::optional<std::uint64_t>;

    QueueRest(const vulkan::Submitter& submitter, bool is_adopted) : submitter_(submitter), is_lent_(is_adopted) {}

    /// The application has the queue from now on, and its submits cannot be seen.
    void note_lent() { is_lent_ = true; }

    /// Just after a release has been submitted.
    [[nodiscard]] Mark mark() const {
        const std::uint64_t newest = submitter_.newest_recording();
        return submitter_.is_any_open_up_to(newest) ? Mark() : newest;
    }
    /// Once the host has seen that release end.
    void note_reached(Mark mark) { reached_ = mark; }

    [[nodiscard]] bool is_at_rest() const { return !is_lent_ && reached_ == submitter_.newest_recording(); }

private:
    const vulkan::Submitter& submitter_;
    std::atomic<bool> is_lent_;
    Mark reached_;
};

}  // namespace texelink::detail
