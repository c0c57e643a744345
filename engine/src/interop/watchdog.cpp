#include "interop/watchdog.hpp"

#include "base/fail.hpp"

namespace texelink::detail {

Watchdog::Watchdog(const DeviceLink& cuda, const Timelines& timelines, std::chrono::duration<double> timeout)
    : cuda_(cuda),
      released_(timelines.released()),
      computed_(timelines.computed_by_stream()),
      timeout_(timeout),
      thread_([this](const std::stop_token& stop) {
          while (true) {
              std::unique_lock lock(mutex_);
              if (sleep_.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); }))
                  return;
              lock.unlock();
              look();
          }
      }) {}

std::optional<Error> Watchdog::verdict() const {
    const std::scoped_lock lock(mutex_);
    return verdict_;
}

void Watchdog::condemn(const Error& cause) {
    const std::scoped_lock lock(mutex_);
    if (!verdict_) verdict_ = cause;
}

void Watchdog::look() {
    const std::uint64_t owed = computed_.value;
    const std::optional<std::uint64_t> reached = computed_.timeline.peek();
    if (!reached) {
        condemn(Error(ErrorCode::device_lost, "the Vulkan device was lost"));
        released_.timeline.try_signal(released_.value);
        return;
    }
    const auto now = std::chrono::steady_clock::now();
    const bool moved = *reached != last_reached_;
    last_reached_ = *reached;
    if (*reached >= owed) {
        behind_since_.reset();
    } else if (moved || !behind_since_) {
        behind_since_ = now;
    } else if (const std::optional<Error> fault = cuda_.fault()) {
        condemn(*fault);
    } else if (now - *behind_since_ > timeout_) {
        condemn(Error(ErrorCode::timeout, fmt::format("still working after the time-out of {} s", timeout_.count())));
    }
    // Each time, since a stream that was only slow may yet set a lower value.
    if (verdict()) computed_.timeline.try_signal(owed);
}

}  // namespace texelink::detail
