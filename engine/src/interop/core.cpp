#include "interop/core.hpp"

#include <algorithm>
#include <cstdio>

#include "base/fail.hpp"
#include "cpu/executor.hpp"
#include "driver/executor.hpp"
#include "interop/pass.hpp"

namespace texelink::detail {

/// The Vulkan device and, for `cuda`, the GPU that a context uses.
struct Pairing {
    vulkan::Adapter adapter;
    std::optional<driver::Api> api{};
    driver::Gpu gpu{};
};

namespace {

using Clock = std::chrono::steady_clock;

ContextOptions completed(ContextOptions options) {
    if (!(options.timeout.count() > 0))
        fail(ErrorCode::invalid_argument, "the time-out must be positive, not {} s", options.timeout.count());
    options.timeout = std::min<std::chrono::duration<double>>(options.timeout, std::chrono::years(1));
    if (options.cpu_threads > 4096)
        fail(ErrorCode::invalid_argument, "cpu_threads is {}; 4096 is the most", options.cpu_threads);
    if (!options.log) {
        options.log = [](LogLevel level, std::string_view text) {
            if (level != LogLevel::info)
                fmt::print(stderr, "texelink: {}: {}\n", level == LogLevel::error ? "error" : "warning", text);
        };
    }
    return options;
}

/// Devices are paired by UUID, since the two APIs number them differently.
std::unique_ptr<Pairing> pair_devices(const vulkan::Instance& instance, const ContextOptions& options,
                                      ContextInfo& info) {
    const std::vector<vulkan::Adapter> all = instance.adapters();
    std::vector<vulkan::Adapter> adapters = all;
    std::erase_if(adapters, [&](const vulkan::Adapter& adapter) {
        return adapter.name.find(options.vulkan_device) == std::string::npos;
    });
    if (adapters.empty()) {
        fail(ErrorCode::device_missing, "no Vulkan device is named like '{}'; there are {}", options.vulkan_device,
             join(all, [](const vulkan::Adapter& adapter) { return adapter.name; }));
    }
    auto pairing = std::make_unique<Pairing>(Pairing{adapters.front()});
    info.executor_reason = "it was asked for";
    try {
        if (options.executor != ExecutorKind::cpu) {
            const std::vector<driver::Gpu> gpus = pairing->api.emplace(options.cuda_loader).gpus();
            const auto twin =
                std::ranges::find_first_of(adapters, gpus, {}, &vulkan::Adapter::uuid, &driver::Gpu::uuid);
            if (twin != adapters.end()) pairing->adapter = *twin;
            pairing->gpu =
                twin != adapters.end() ? *std::ranges::find(gpus, twin->uuid, &driver::Gpu::uuid) : gpus.front();
            if (options.executor == ExecutorKind::automatic) info.executor_reason = "an NVIDIA GPU is present";
        }
    } catch (const Error& error) {
        if (options.executor == ExecutorKind::cuda)
            fail(ErrorCode::device_missing, "the cuda executor cannot run: {}; the cpu executor needs no GPU",
                 error.what());
        pairing->api.reset();
        info.executor_reason = error.what();
    }
    info.executor = pairing->api ? ExecutorKind::cuda : ExecutorKind::cpu;
    info.vulkan_device = pairing->adapter.name;
    info.vulkan_driver = pairing->adapter.driver;
    for (const vulkan::Adapter& adapter : all) {
        if (adapter.handle != pairing->adapter.handle) info.other_vulkan_devices.push_back(adapter.name);
    }
    return pairing;
}

std::string obstacle_to_export(const Pairing& pairing, const vulkan::Device& device) {
    if (!pairing.api) return "the cpu executor has no device copies";
    if (pairing.gpu.uuid != pairing.adapter.uuid) {
        return fmt::format(
            "Vulkan runs on {} and CUDA on {} (a container needs NVIDIA's graphics capability to have both)",
            pairing.adapter.name, pairing.gpu.name);
    }
    if (!pairing.gpu.timeline_interop) return "the CUDA driver cannot import timeline semaphores";
    return device.exports() ? "" : "the Vulkan driver cannot export memory and timeline semaphores";
}

}  // namespace

void retire(Core& core, std::shared_ptr<void> object) noexcept { core.retire(std::move(object)); }

void throw_empty() {
    fail(ErrorCode::invalid_argument, "this object is empty: it was default-constructed or moved from");
}

Core::Core(ContextOptions given)
    : options(completed(std::move(given))),
      instance(options),
      pairing_(pair_devices(instance, options, info)),
      device(instance, pairing_->adapter),
      submitter(device),
      export_obstacle(obstacle_to_export(*pairing_, device)),
      released(device, export_obstacle.empty()),
      computed_by_device(device, export_obstacle.empty()),
      computed_by_host(device),
      executor(pairing_->api ? driver::make_executor(*pairing_->api, pairing_->gpu, options.timeout)
                             : cpu::make_executor(options.cpu_threads, options.timeout)) {
    info.executor_device = executor->description();
    if (!export_obstacle.empty()) return;
    try {
        executor->device_link()->import_timelines(released.export_handle(), computed_by_device.export_handle());
    } catch (const Error& error) {
        export_obstacle = error.what();
    }
}

Core::~Core() {
    executor->drain();
    try {
        // If CUDA is done this changes nothing, and if it is stuck or has faulted Vulkan must not wait for it.
        computed_by_device.signal(last_device_signal);
        if (!submitter.progress().wait(submitter.submit(VK_NULL_HANDLE),
                                       std::chrono::duration_cast<std::chrono::nanoseconds>(options.timeout))) {
            options.log(LogLevel::error, "the Vulkan queue was still busy at teardown");
        }
    } catch (const Error& error) {
        options.log(LogLevel::error, error.what());
    }
}

DeviceLink& Core::cuda(std::string_view what, std::string_view remedy) const {
    DeviceLink* link = executor->device_link();
    if (link == nullptr)
        fail(ErrorCode::unsupported, "{} needs an NVIDIA GPU, and this context runs kernels on the cpu executor; {}",
             what, remedy);
    return *link;
}

VkSampler Core::sampler(const Sampler& sampler, VkFormat format) {
    for (const CachedSampler& cached : samplers_) {
        if (cached.state == sampler && cached.format == format) return cached.handle.get();
    }
    samplers_.push_back({sampler, format, vulkan::create_sampler(device, sampler, format)});
    return samplers_.back().handle.get();
}

void Core::wait(const vulkan::Timeline& timeline, std::uint64_t value) {
    const Clock::time_point start = Clock::now();
    const bool lost_before = lost_ != nullptr;
    while (!timeline.wait(value, std::chrono::milliseconds(10))) {
        poll();
        if (Clock::now() - start < options.timeout) continue;
        const bool on_gpu = !running_.empty() && executor->device_link() != nullptr;
        const Error error(ErrorCode::timeout,
                          fmt::format("{} is still working after the time-out of {} s",
                                      on_gpu ? running_.front()->describe() : "Vulkan", options.timeout.count()));
        if (on_gpu) lose(std::make_exception_ptr(error));
        throw Error(error);
    }
    poll();
    if (!lost_before) require_alive();
}

void Core::wait_for_queue() {
    wait(submitter.progress(), submitter.submit(VK_NULL_HANDLE));
    collect();
}

bool Core::settle(Pass& pass, std::chrono::duration<double> patience) {
    try {
        pass.ended = executor->finished(pass.number, patience);
        if (!pass.ended && patience >= options.timeout)
            fail(ErrorCode::timeout, "still working after the time-out of {} s", options.timeout.count());
    } catch (const Error& error) {
        pass.ended = true;
        pass.fault = std::current_exception();
        if (executor->device_link() != nullptr) {
            lose(std::make_exception_ptr(
                Error(error.code(),
                      fmt::format(
                          "{}: {}. CUDA cannot recover in this process; the cpu executor can name the line and thread",
                          pass.describe(), error.what()))));
        }
    } catch (const std::bad_alloc&) {
        pass.ended = true;
        pass.fault = std::make_exception_ptr(
            Error(ErrorCode::out_of_memory, fmt::format("{} ran out of memory", pass.describe())));
    }
    return pass.ended;
}

void Core::poll() {
    while (!lost_ && !running_.empty() && settle(*running_.front(), {})) {
        if (!lost_) running_.pop_front();
    }
}

void Core::wait_for(Pass& pass) {
    while (!pass.ended && !lost_ && settle(*running_.front(), options.timeout)) {
        if (!lost_) running_.pop_front();
    }
}

void Core::wait_for_passes() {
    if (!running_.empty()) wait_for(*std::shared_ptr(running_.back()));
}

// The passes stay listed, so that their memory is not freed under work that may still be running.
void Core::lose(std::exception_ptr cause) noexcept {
    if (lost_) return;
    lost_ = std::move(cause);
    try {
        computed_by_device.signal(last_device_signal);
    } catch (const Error& error) {
        options.log(LogLevel::error, error.what());
    }
}

void Core::require_alive() const {
    if (lost_) std::rethrow_exception(lost_);
}

bool Core::is_retired(const void* object) const {
    const auto holds = [&](const std::vector<std::shared_ptr<void>>& list) {
        return std::ranges::any_of(list, [&](const std::shared_ptr<void>& item) { return item.get() == object; });
    };
    return holds(unstamped_) || std::ranges::any_of(stamped_, [&](const auto& batch) { return holds(batch.second); });
}

void Core::collect() {
    poll();
    if (!unstamped_.empty() && !submitter.recording()) {
        const std::uint64_t marker = submitter.submit(VK_NULL_HANDLE);
        stamped_.emplace_back(marker, std::exchange(unstamped_, {}));
    }
    const std::uint64_t done = stamped_.empty() ? 0 : submitter.progress().value();
    while (!stamped_.empty() && stamped_.front().first <= done) stamped_.pop_front();
}

}  // namespace texelink::detail
