#include "interop/devices.hpp"

#include "cpu/executor.hpp"
#include "driver/executor.hpp"
#include "interop/pairing.hpp"

namespace texelink::detail {

Devices::Devices(const ContextOptions& options, const ApplicationDevice* adopted)
    : instance(options, adopted),
      options_(options),
      pairing_(std::make_unique<Pairing>(instance, options, adopted)),
      device(instance, pairing_->adapter, adopted, options.in_queue),
      submitter(device),
      markers(device),
      memory_obstacle_(pairing_->memory_obstacle(device)) {}

Devices::~Devices() = default;

std::unique_ptr<Executor> Devices::make_executor() const {
    if (pairing_->api) return driver::make_executor(*pairing_->api, pairing_->gpu, options_.timeout);
    return cpu::make_executor(options_);
}

ContextInfo Devices::describe() const { return pairing_->describe(instance); }

std::string Devices::semaphore_obstacle() const { return pairing_->semaphore_obstacle(device, options_); }

void Devices::abandon_gpu() noexcept {
    if (pairing_->primary) pairing_->primary->abandoned = true;
    options_.log(LogLevel::error,
                 "the GPU was still busy at teardown, so CUDA's objects are left to the process's exit");
}

void Devices::finish_queue() noexcept {
    const auto attempt = [&](const std::function<void()>& step) {
        try {
            step();
        } catch (const Error& error) {
            options_.log(LogLevel::info, error.what());
        }
    };
    // The application's own submits may use what is about to be freed.
    attempt([&] { submitter.submit(VK_NULL_HANDLE); });
    attempt([&] {
        const auto patience = std::chrono::duration_cast<std::chrono::nanoseconds>(options_.timeout);
        if (submitter.progress().wait(submitter.last_submitted(), patience)) return;
        device.abandoned = true;
        instance.abandoned = true;
        options_.log(LogLevel::error,
                     "the Vulkan queue was still busy at teardown, so its objects are left to the process's exit");
    });
}

}  // namespace texelink::detail
