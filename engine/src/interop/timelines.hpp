#pragma once

#include <atomic>
#include <cstdint>

#include "base/executor.hpp"
#include "texelink/handoff.hpp"
#include "vulkan/device.hpp"

namespace texelink::detail {

/// The semaphores that order hand-offs. Vulkan signals one when it has released a pass's resources. The end of the pass
/// is signalled on one of two others, the stream's or the host's, so that the host never has to pass a pending value.
class Timelines {
public:
    /// A timeline, and the highest signal that has been queued on it. Any thread may read both.
    struct Promise {
        const vulkan::Timeline& timeline;
        const std::atomic<std::uint64_t>& value;
    };

    Timelines(const vulkan::Device& device, bool exportable)
        : released_(device, "released", exportable),
          computed_by_stream_(device, "computed by the GPU", exportable),
          computed_by_host_(device, "computed, by the host's word") {}

    void export_to(DeviceLink& link) const {
        link.import_timelines(released_.export_handle(), computed_by_stream_.export_handle());
    }

    // Releases are numbered from 1 as they are recorded, and must be submitted in that order.
    TimelinePoint next_release() { return {released_.handle(), ++last_release_}; }
    [[nodiscard]] std::uint64_t last_release() const { return last_release_; }
    void note_submitted(std::uint64_t release) { last_submitted_release_ = release; }
    [[nodiscard]] Promise released() const { return {released_, last_submitted_release_}; }

    /// Queues the signal that ends a pass on the stream.
    TimelinePoint signal_on_stream(DeviceLink& link) {
        link.signal_computed(last_stream_signal_ + 1);
        return {computed_by_stream_.handle(), ++last_stream_signal_};
    }
    [[nodiscard]] Promise computed_by_stream() const { return {computed_by_stream_, last_stream_signal_}; }
    /// Gives all the signals that the stream owes. If it is done this changes nothing, and if it is stuck or has
    /// faulted Vulkan must not wait for it.
    void stop_waiting_for_stream() const noexcept { computed_by_stream_.try_signal(last_stream_signal_); }

    TimelinePoint next_host_signal() { return {computed_by_host_.handle(), ++last_host_signal_}; }
    void signal_on_host(std::uint64_t value) const { computed_by_host_.signal(value); }

private:
    vulkan::Timeline released_;
    vulkan::Timeline computed_by_stream_;
    vulkan::Timeline computed_by_host_;
    std::uint64_t last_release_ = 0;
    std::atomic<std::uint64_t> last_submitted_release_ = 0;
    std::atomic<std::uint64_t> last_stream_signal_ = 0;
    std::uint64_t last_host_signal_ = 0;
};

}  // namespace texelink::detail
