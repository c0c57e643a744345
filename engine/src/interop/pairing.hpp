#pragma once

// Which Vulkan device and which GPU a context uses, and what they can do together.

#include <optional>
#include <string>
#include <vector>

#include "driver/connection.hpp"
#include "vulkan/device.hpp"

namespace texelink::detail {

struct Pairing {
    /// Chooses among the instance's devices, or takes the application's and checks what it was created with.
    Pairing(const vulkan::Instance& instance, const ContextOptions& options, const ApplicationDevice* adopted);
    /// Finds the executor, and the first of `adapters` that is the same GPU.
    Pairing(const std::vector<vulkan::Adapter>& adapters, const ContextOptions& options);

    vulkan::Adapter adapter;
    std::optional<driver::Api> api;  ///< Empty for the cpu executor.
    driver::Gpu gpu;
    std::optional<driver::PrimaryContext> primary;
    std::string reason = "it was asked for";

    [[nodiscard]] bool one_gpu() const { return api && gpu.uuid == adapter.uuid; }
    [[nodiscard]] ContextInfo describe(const vulkan::Instance& instance) const;
    /// Why memory, or semaphores, cannot be exported to the executor; empty if they can.
    [[nodiscard]] std::string memory_obstacle(const vulkan::Device& device) const;
    [[nodiscard]] std::string semaphore_obstacle(const vulkan::Device& device, const ContextOptions& options) const;

private:
    /// Takes the cpu executor, or throws if cuda was demanded.
    void do_without_cuda(const Error& cause, const ContextOptions& options);
};

}  // namespace texelink::detail
