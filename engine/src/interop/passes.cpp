#include "interop/passes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.hpp"
#include "base/interrupt_check.hpp"
#include "interop/handoff.hpp"

namespace texelink::detail {

bool Passes::is_any_computing() const {
    return std::ranges::find(open_, Pass::Stage::computing, &Pass::stage) != open_.end();
}

std::string Passes::under_way() const {
    std::vector<std::string> names;
    const auto add = [&](const Pass& pass) {
        if (std::ranges::find(names, pass.describe()) == names.end()) names.push_back(pass.describe());
    };
    for (const std::shared_ptr<Pass>& pass : running_) add(*pass);
    for (const Pass* pass : open_) add(*pass);
    return fmt::format("{}", fmt::join(names, " or "));
}

void Passes::require_releases_submitted() const {
    const auto waiting = std::ranges::find(open_, Pass::Stage::recorded, &Pass::stage);
    if (waiting == open_.end()) return;
    fail(ErrorCode::invalid_argument, "the release of {} is recorded and must be submitted first",
         (*waiting)->describe());
}

Error Passes::timed_out() const {
    return {ErrorCode::timeout, fmt::format("still working after the time-out of {} s", options_.timeout.count())};
}

bool Passes::settle_oldest(std::chrono::duration<double> patience) {
    Pass& pass = *running_.front();
    try {
        pass.ended = executor_.finished(pass.number, patience);
        // The pass may have ended only because the watchdog released it.
        loss_.heed_watchdog();
        if (!pass.ended && patience >= options_.timeout) throw timed_out();
    } catch (const Error& error) {
        pass.ended = true;
        pass.fault = std::current_exception();
        if (faults_are_fatal_) loss_.declare(error);
    } catch (const std::bad_alloc&) {
        pass.ended = true;
        pass.fault = std::make_exception_ptr(
            Error(ErrorCode::out_of_memory, fmt::format("{} ran out of memory", pass.describe())));
    }
    // After a loss the passes stay listed, so that their memory is not freed under work that may still be running.
    if (!pass.ended || loss_.is_lost()) return false;
    running_.erase(running_.begin());
    return true;
}

void Passes::poll() {
    loss_.heed_watchdog();
    while (!loss_.is_lost() && !running_.empty()) {
        if (!settle_oldest({})) return;
    }
}

void Passes::wait_for(Pass& pass) {
    const std::shared_ptr<Pass> kept_alive = pass.shared_from_this();
    const bool asks = InterruptCheck::is_present() && options_.timeout > InterruptCheck::period;
    const std::chrono::duration<double> patience = asks ? InterruptCheck::period : options_.timeout;
    std::chrono::duration<double> waited{};
    while (!loss_.is_lost() && !pass.ended) {
        const bool ended = settle_oldest(patience);
        waited = ended ? std::chrono::duration<double>() : waited + patience;
        if (ended || loss_.is_lost()) continue;
        if (faults_are_fatal_ && waited >= options_.timeout) {
            loss_.declare(timed_out());
        } else if (InterruptCheck::wants_interrupt()) {
            interrupt();
            if (faults_are_fatal_) InterruptCheck::end_wait();
        }
    }
}

void Passes::wait_for_all() {
    if (!running_.empty()) wait_for(*running_.back());
}

void Passes::make_room() {
    constexpr std::size_t most_queued = 32;
    poll();
    if (running_.size() >= most_queued) wait_for(*running_.front());
}

void Passes::wait(const vulkan::Timeline& timeline, std::uint64_t value) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    const bool lost_before = loss_.is_lost();
    while (!timeline.wait(value, std::chrono::milliseconds(10))) {
        poll();
        if (InterruptCheck::wants_interrupt()) {
            interrupt();
            InterruptCheck::end_wait();
        }
        if (Clock::now() - start < options_.timeout) continue;
        if (is_any_running() && faults_are_fatal_) loss_.declare(timed_out());
        loss_.require_alive();
        fail(ErrorCode::timeout, "Vulkan is {}", timed_out().what());
    }
    poll();
    if (!lost_before) loss_.require_alive();
}

void Passes::interrupt() {
    ++interrupts_;
    executor_.interrupt();
}

void Passes::keep_unheard(const Error& fault) {
    if (unheard_fault_) {
        options_.log(LogLevel::error, fault.what());
    } else {
        unheard_fault_ = fault;
    }
}

void Passes::throw_unheard_fault() {
    if (!unheard_fault_) return;
    const Error fault = *unheard_fault_;
    unheard_fault_.reset();
    throw Error(fault);
}

void Passes::log_unheard_fault() const {
    if (unheard_fault_) options_.log(LogLevel::error, unheard_fault_->what());
}

void Passes::clear() {
    open_.clear();
    running_.clear();
}

}  // namespace texelink::detail
