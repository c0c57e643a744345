#pragma once

#include <memory>
#include <string>

#include "base/executor.hpp"
#include "texelink/context.hpp"
#include "vulkan/device.hpp"
#include "vulkan/markers.hpp"

namespace texelink::detail {

struct Pairing;

/// The Vulkan device of a context with its queue, and the GPU, if any, that is paired with it.
class Devices {
public:
    /// `adopted` may be null. `options` must outlive this.
    Devices(const ContextOptions& options, const ApplicationDevice* adopted);
    Devices(const Devices&) = delete;
    Devices& operator=(const Devices&) = delete;
    ~Devices();

    /// The GPU's, or else the cpu executor. It must not outlive this.
    [[nodiscard]] std::unique_ptr<Executor> make_executor() const;
    /// What was chosen. The executor's name and the wait mode are left to the caller.
    [[nodiscard]] ContextInfo describe() const;
    /// Why memory, or semaphores, cannot be exported to the executor; empty if they can.
    [[nodiscard]] const std::string& memory_obstacle() const { return memory_obstacle_; }
    [[nodiscard]] std::string semaphore_obstacle() const;

    // For teardown. Destroying the objects of a side that is still busy might block or crash, so they are left to the
    // process's exit.
    void abandon_gpu() noexcept;
    /// Waits for the queue until the time-out, and then abandons it.
    void finish_queue() noexcept;

    // In the order of their dependence.
    vulkan::Instance instance;

private:
    const ContextOptions& options_;
    std::unique_ptr<Pairing> pairing_;

public:
    vulkan::Device device;
    vulkan::Submitter submitter;
    vulkan::Markers markers;

private:
    std::string memory_obstacle_;
};

}  // namespace texelink::detail
