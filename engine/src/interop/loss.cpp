#include "interop/loss.hpp"

#include "base/fail.hpp"

namespace texelink::detail {

void Loss::declare(const Error& cause) noexcept {
    if (is_lost()) return;
    std::string message = suspects_();
    if (!message.empty()) message += ": ";
    message += cause.what();
    if (cause.code() == ErrorCode::kernel_fault)
        message += ". CUDA cannot recover in this process; the cpu executor can name the line and thread";
    cause_ = std::make_exception_ptr(Error(cause.code(), message));
    lost_ = true;
    if (watchdog_) watchdog_->condemn(cause);
    timelines_.stop_waiting_for_stream();
}

void Loss::raise(const Error& cause) {
    declare(cause);
    std::rethrow_exception(cause_);
}

void Loss::require_alive() const {
    if (is_lost()) std::rethrow_exception(cause_);
}

void Loss::watch(const DeviceLink& link, std::chrono::duration<double> timeout) {
    watchdog_.emplace(link, timelines_, timeout);
}

void Loss::heed_watchdog() {
    if (!watchdog_) return;
    if (const std::optional<Error> verdict = watchdog_->verdict()) declare(*verdict);
}

}  // namespace texelink::detail
