#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "interop/timelines.hpp"

namespace texelink::detail {

/// Gives the signals that a failed side owes the other. It has a thread of its own, since the application's may be
/// blocked in Vulkan behind that very signal.
class Watchdog {
public:
    Watchdog(const DeviceLink& cuda, const Timelines& timelines, std::chrono::duration<double> timeout);

    /// Why it has stepped in, if it has. This is set before any signal is given.
    [[nodiscard]] std::optional<Error> verdict() const;
    /// Makes it step in from now on.
    void condemn(const Error& cause);

private:
    void look();

    const DeviceLink& cuda_;
    Timelines::Promise released_;
    Timelines::Promise computed_;
    std::chrono::duration<double> timeout_;
    std::uint64_t last_reached_ = 0;
    std::optional<std::chrono::steady_clock::time_point> behind_since_;
    mutable std::mutex mutex_;
    std::condition_variable_any sleep_;
    std::optional<Error> verdict_;
    std::jthread thread_;
};

}  // namespace texelink::detail
