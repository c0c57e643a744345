#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "interop/timelines.hpp"
#include "interop/watchdog.hpp"

namespace texelink::detail {

/// Whether a context has given up on its devices, and why.
class Loss {
public:
    /// `suspects` names the passes that are under way, for the message.
    Loss(const Timelines& timelines, std::function<std::string()> suspects)
        : timelines_(timelines), suspects_(std::move(suspects)) {}

    /// Gives up. Later calls throw `cause`, and Vulkan is released from its waits. The first cause stays.
    void declare(const Error& cause) noexcept;
    /// The same, and throws.
    [[noreturn]] void raise(const Error& cause);
    // Any thread may call these two.
    [[nodiscard]] bool is_lost() const { return lost_; }
    void require_alive() const;

    /// Starts a Watchdog, for a stream that Vulkan waits on.
    void watch(const DeviceLink& link, std::chrono::duration<double> timeout);
    /// Gives up if the watchdog has.
    void heed_watchdog();
    void stop_watching() { watchdog_.reset(); }

private:
    const Timelines& timelines_;
    std::function<std::string()> suspects_;
    std::exception_ptr cause_;
    std::atomic<bool> lost_ = false;  ///< Set once `cause_` is.
    std::optional<Watchdog> watchdog_;
};

}  // namespace texelink::detail
