#include "interop/core.hpp"

#include <algorithm>
#include <cstdio>

#include "base/fail.hpp"
#include "interop/stream_work.hpp"

namespace texelink::detail {
namespace {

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

void note_owned(Core& core, const void* object) { core.retired.note_owned(object); }

void retire(Core& core, std::shared_ptr<void> object) noexcept { core.retired.retire(std::move(object)); }

void throw_empty() {
    fail(ErrorCode::invalid_argument, "this object is empty: it was default-constructed or moved from");
}

Core::Core(ContextOptions given, const ApplicationDevice* adopted)
    : options(completed(std::move(given))),
      devices(options, adopted),
      timelines(devices.device, devices.semaphore_obstacle().empty()),
      rest(devices.submitter, adopted != nullptr),
      executor(devices.make_executor()),
      loss(timelines, [this] { return passes.under_way(); }),
      passes(options, *executor, loss),
      retired(devices.submitter, devices.markers),
      caches(*this),
      traits_(executor->traits()),
      info_(devices.describe()) {
    info_.executor_device = executor->description();
    choose_wait_mode();
    devices.device.on_failure = [this](const Error& cause) { loss.raise(cause); };
    if (info_.wait == WaitMode::stream) loss.watch(cuda("waiting on the stream"), options.timeout);
}

void Core::choose_wait_mode() {
    std::string obstacle = devices.semaphore_obstacle();
    try {
        if (obstacle.empty()) timelines.export_to(cuda("waiting on the stream"));
    } catch (const Error& error) {
        obstacle = error.what();
    }
    if (obstacle.empty()) {
        info_.wait = WaitMode::stream;
        info_.wait_reason = "CUDA can wait on Vulkan's semaphores";
        return;
    }
    if (options.wait == WaitMode::stream) fail(ErrorCode::unsupported, "the stream cannot wait: {}", obstacle);
    const bool shares_memory = devices.memory_obstacle().empty() && options.transport != Transport::host;
    if (options.wait == WaitMode::automatic && shares_memory)
        options.log(LogLevel::warning, "the host waits for each pass: " + obstacle);
    info_.wait = WaitMode::host;
    info_.wait_reason = obstacle;
}

Core::~Core() {
    passes.log_unheard_fault();
    if (!executor->drain()) devices.abandon_gpu();
    timelines.stop_waiting_for_stream();
    devices.finish_queue();
    loss.stop_watching();
    passes.clear();
    retired.clear();
}

DeviceLink& Core::cuda(std::string_view what, std::string_view remedy) const {
    DeviceLink* link = executor->device_link();
    if (link == nullptr)
        fail(ErrorCode::unsupported, "{} needs an NVIDIA GPU, and this context runs kernels on the cpu executor; {}",
             what, remedy);
    return *link;
}

void Core::collect() {
    passes.poll();
    loss.require_alive();
    if (!retired.advance()) return;
    // CUDA's frees may wait for all queued work, with no time-out. They are put off until there is none, or for a
    // while.
    constexpr int most_put_off = 16;
    if (traits_.frees_wait_for_work) {
        if (passes.is_any_computing() || is_capturing(*this)) return;
        if (passes.is_any_running() && frees_put_off_ < most_put_off) {
            ++frees_put_off_;
            return;
        }
        passes.wait_for_all();
        loss.require_alive();
    }
    frees_put_off_ = 0;
    retired.free_passed();
}

}  // namespace texelink::detail
