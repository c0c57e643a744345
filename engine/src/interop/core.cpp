#include "interop/core.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>

#include "base/fail.hpp"
#include "cpu/executor.hpp"
#include "driver/executor.hpp"
#include "interop/pairing.hpp"
#include "interop/pass.hpp"

namespace texelink::detail {

namespace {

using Clock = std::chrono::steady_clock;

ContextOptions completed(ContextOptions options) {
    if (!(options.timeout.count() > 0))
        fail(ErrorCode::invalid_argument, "the time-out must be positive, not {} s", options.timeout.count());
    options.timeout = std::min<std::chrono::duration<double>>(options.timeout, std::chrono::years(1));
    if (options.cpu_threads > 4096)
        fail(ErrorCode::invalid_argument, "cpu_threads is {}; 4096 is the most", options.cpu_threads);
    if (options.checked && options.executor == ExecutorKind::cuda)
        fail(ErrorCode::invalid_argument, "the checked mode is the cpu executor's; on a GPU, use compute-sanitizer");
    if (options.checked) options.executor = ExecutorKind::cpu;
    if (!options.kernel_output) {
        options.kernel_output = [](std::string_view text) {
            static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
            static_cast<void>(std::fflush(stdout));
        };
    }
    if (!options.log) {
        options.log = [](LogLevel level, std::string_view text) {
            if (level != LogLevel::info)
                fmt::print(stderr, "texelink: {}: {}\n", level == LogLevel::error ? "error" : "warning", text);
        };
    }
    // Both are called from destructors and from other threads, where an exception could go nowhere.
    options.log = [log = std::move(options.log)](LogLevel level, std::string_view text) {
        try {
            log(level, escape_controls(text));
        } catch (...) {  // NOLINT(bugprone-empty-catch): it is the log that has failed.
        }
    };
    options.kernel_output = [print = std::move(options.kernel_output), log = options.log](std::string_view text) {
        try {
            print(text);
        } catch (...) {
            log(LogLevel::error, "kernel_output threw, so some of what a kernel printed is lost");
        }
    };
    return options;
}

}  // namespace

void retire(Core& core, std::shared_ptr<void> object) noexcept { core.retired.retire(std::move(object)); }

void throw_empty() {
    fail(ErrorCode::invalid_argument, "this object is empty: it was default-constructed or moved from");
}

Core::Core(ContextOptions given, const ApplicationDevice* adopted)
    : options(completed(std::move(given))),
      instance(options, adopted),
      pairing_(std::make_unique<Pairing>(instance, options, adopted)),
      info(pairing_->describe(instance)),
      device(instance, pairing_->adapter, adopted),
      submitter(device),
      markers(device),
      export_obstacle(pairing_->memory_obstacle(device)),
      released(device, "released", pairing_->semaphore_obstacle(device, options).empty()),
      computed_by_device(device, "computed by the GPU", pairing_->semaphore_obstacle(device, options).empty()),
      computed_by_host(device, "computed, by the host's word"),
      executor(pairing_->api ? driver::make_executor(*pairing_->api, pairing_->gpu, options.timeout)
                             : cpu::make_executor(options)),
      traits(executor->traits()),
      retired(submitter, markers) {
    info.executor_device = executor->description();
    choose_wait_mode();
    device.on_failure = [this](const Error& cause) {
        lose(cause);
        require_alive();
    };
    if (info.wait == WaitMode::stream) {
        watchdog_.emplace(*executor->device_link(), Watchdog::Promise{released, last_submitted_release},
                          Watchdog::Promise{computed_by_device, last_device_signal}, options.timeout);
    }
}

void Core::choose_wait_mode() {
    info.wait_reason = pairing_->semaphore_obstacle(device, options);
    try {
        if (info.wait_reason.empty()) {
            executor->device_link()->import_timelines(released.export_handle(), computed_by_device.export_handle());
            info.wait = WaitMode::stream;
            info.wait_reason = "CUDA can wait on Vulkan's semaphores";
            return;
        }
    } catch (const Error& error) {
        info.wait_reason = error.what();
    }
    if (options.wait == WaitMode::stream) fail(ErrorCode::unsupported, "the stream cannot wait: {}", info.wait_reason);
    if (options.wait == WaitMode::automatic && export_obstacle.empty() && options.transport != Transport::host)
        options.log(LogLevel::warning, "the host waits for each pass: " + info.wait_reason);
}

Core::~Core() {
    if (unheard_fault_) options.log(LogLevel::error, unheard_fault_->what());
    if (!executor->drain()) {
        if (pairing_->primary) pairing_->primary->abandoned = true;
        options.log(LogLevel::error,
                    "the GPU was still busy at teardown, so CUDA's objects are left to the process's exit");
    }
    finish_queue();
    watchdog_.reset();
    open_passes.clear();
    running_.clear();
    retired.clear();
}

void Core::finish_queue() noexcept {
    const auto attempt = [&](const std::function<void()>& step) {
        try {
            step();
        } catch (const Error& error) {
            options.log(LogLevel::info, error.what());
        }
    };
    // If CUDA is done this changes nothing, and if it is stuck or has faulted Vulkan must not wait for it.
    computed_by_device.try_signal(last_device_signal);
    // The application's own submits may use what is about to be freed.
    attempt([&] { submitter.submit(VK_NULL_HANDLE); });
    attempt([&] {
        if (submitter.progress().wait(submitter.last_submitted(),
                                      std::chrono::duration_cast<std::chrono::nanoseconds>(options.timeout)))
            return;
        device.abandoned = instance.abandoned = true;
        options.log(LogLevel::error,
                    "the Vulkan queue was still busy at teardown, so its objects are left to the process's exit");
    });
}

DeviceLink& Core::cuda(std::string_view what, std::string_view remedy) const {
    DeviceLink* link = executor->device_link();
    if (link == nullptr)
        fail(ErrorCode::unsupported, "{} needs an NVIDIA GPU, and this context runs kernels on the cpu executor; {}",
             what, remedy);
    return *link;
}

VkSampler Core::sampler(const Sampler& sampler, VkFormat format) {
    const auto make = [&] { return vulkan::create_sampler(device, sampler, format); };
    VkSampler handle = samplers_.get(sampler, format, make).object.get();
    samplers_.trim([&](vulkan::Owned<VkSampler>& old) {
        retired.retire(std::make_shared<vulkan::Owned<VkSampler>>(std::move(old)));
        return true;
    });
    return handle;
}

void Core::wait(const vulkan::Timeline& timeline, std::uint64_t value) {
    const Clock::time_point start = Clock::now();
    const bool lost_before = lost_ != nullptr;
    while (!timeline.wait(value, std::chrono::milliseconds(10))) {
        poll();
        if (Clock::now() - start < options.timeout) continue;
        const Error error(ErrorCode::timeout,
                          fmt::format("still working after the time-out of {} s", options.timeout.count()));
        if (!running_.empty() && traits.faults_are_fatal) lose(error);
        require_alive();
        fail(ErrorCode::timeout, "Vulkan is {}", error.what());
    }
    poll();
    if (!lost_before) require_alive();
}

void Core::wait_for_queue() { wait(submitter.progress(), submitter.submit(VK_NULL_HANDLE)); }

// vkQueueWaitIdle has no time-out, so it is left nothing but presents to wait for.
void Core::wait_for_presents() {
    if (device.abandoned) return;
    wait_for_queue();
    device.check_progress(device.with_queue(device.vk.QueueWaitIdle), "vkQueueWaitIdle");
}

bool Core::settle(Pass& pass, std::chrono::duration<double> patience) {
    try {
        pass.ended = executor->finished(pass.number, patience);
        // The pass may have ended only because the watchdog released it.
        heed_watchdog();

        if (!pass.ended && patience >= options.timeout)
            fail(ErrorCode::timeout, "still working after the time-out of {} s", options.timeout.count());
    } catch (const Error& error) {
        pass.ended = true;
        pass.fault = std::current_exception();
        if (traits.faults_are_fatal) lose(error);
    } catch (const std::bad_alloc&) {
        pass.ended = true;
        pass.fault = std::make_exception_ptr(
            Error(ErrorCode::out_of_memory, fmt::format("{} ran out of memory", pass.describe())));
    }
    return pass.ended;
}

void Core::heed_watchdog() {
    if (const std::optional<Error> verdict = watchdog_ ? watchdog_->verdict() : std::nullopt) lose(*verdict);
}

void Core::poll() {
    heed_watchdog();

    while (!lost_ && !running_.empty() && settle(*running_.front(), {})) {
        if (!lost_) running_.erase(running_.begin());
    }
}

void Core::wait_for(Pass& pass) {
    while (!pass.ended && !lost_ && settle(*running_.front(), options.timeout)) {
        if (!lost_) running_.erase(running_.begin());
    }
}

void Core::make_room() {
    constexpr std::size_t most_queued = 32;
    poll();
    if (running_.size() >= most_queued) wait_for(*std::shared_ptr(running_.front()));
}

void Core::require_releases_submitted() const {
    const auto waiting = std::ranges::find(open_passes, Pass::Stage::recorded, &Pass::stage);
    if (waiting == open_passes.end()) return;
    fail(ErrorCode::invalid_argument, "the release of {} is recorded and must be submitted first",
         (*waiting)->describe());
}

void Core::wait_for_passes() {
    if (!running_.empty()) wait_for(*std::shared_ptr(running_.back()));
}

// A GPU reports a fault for all the work that has not been seen to end, so any of these may be the cause.
std::string Core::passes_under_way() const {
    std::vector<std::string> names;
    const auto add = [&](const Pass& pass) {
        if (std::ranges::find(names, pass.describe()) == names.end()) names.push_back(pass.describe());
    };
    for (const std::shared_ptr<Pass>& pass : running_) add(*pass);
    for (const Pass* pass : open_passes) add(*pass);
    return names.empty() ? "" : fmt::format("{}: ", fmt::join(names, " or "));
}

// The passes stay listed, so that their memory is not freed under work that may still be running.
void Core::lose(const Error& cause) noexcept {
    if (lost_) return;
    const std::string_view advice =
        cause.code() == ErrorCode::kernel_fault
            ? ". CUDA cannot recover in this process; the cpu executor can name the line and thread"
            : "";
    lost_ =
        std::make_exception_ptr(Error(cause.code(), fmt::format("{}{}{}", passes_under_way(), cause.what(), advice)));
    if (watchdog_) watchdog_->condemn(cause);
    computed_by_device.try_signal(last_device_signal);
}

void Core::require_alive() const {
    if (lost_) std::rethrow_exception(lost_);
}

void Core::keep_unheard(const Error& fault) {
    if (unheard_fault_) {
        options.log(LogLevel::error, fault.what());
    } else {
        unheard_fault_ = fault;
    }
}

void Core::throw_unheard_fault() {
    if (unheard_fault_) throw Error(*std::exchange(unheard_fault_, std::nullopt));
}

void Core::collect() {
    poll();
    require_alive();
    if (!retired.advance()) return;
    // CUDA's frees may wait for all queued work, with no time-out. They are put off until there is none, or for a
    // while.
    constexpr int most_put_off = 16;
    if (traits.frees_wait_for_work) {
        if (std::ranges::count(open_passes, Pass::Stage::computing, &Pass::stage) > 0) return;
        if (!running_.empty() && ++frees_put_off_ <= most_put_off) return;
        wait_for_passes();
        require_alive();
    }
    frees_put_off_ = 0;
    retired.free_passed();
}

}  // namespace texelink::detail
