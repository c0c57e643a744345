#pragma once

// Which Vulkan device and which GPU a context uses, and what they can do together.

#include <optional>
#include <string>
#include <vector>

#include "driver/connection.hpp"
#include "vulkan/device.hpp"

namespace texelink::detail {

/// The GPU for kernels, and the adapter for Vulkan, as indices. That is the first of `gpus` that is also among the
/// adapters, with its twin; or else the first of each.
std::pair<std::size_t, std::size_t> pair_by_uuid(const std::vector<driver::Gpu>& gpus,
                                                 const std::vector<vulkan::Adapter>& adapters);

struct Pairing {
    /// Chooses among the instance's devices, or takes the application's and checks what it was created with.
    Pairing(const vulkan::Instance& instance, const ContextOptions& options, const ApplicationDevice* adopted);
    /// Finds the executor, and the one of `adapters` that goes with it.
    Pairing(std::vector<vulkan::Adapter> adapters, const ContextOptions& options);

    vulkan::Adapter adapter;
    std::optional<driver::Api> api;  ///< Empty for the cpu executor.
    driver::Gpu gpu;
    std::optional<driver::PrimaryContext> primary;

    [[nodiscard]] bool one_gpu() const { return api && gpu.uuid == adapter.uuid; }
    [[nodiscard]] ContextInfo describe(const vulkan::Instance& instance) const;
    /// Why memory, or semaphores, cannot be exported to the executor; empty if they can.
    [[nodiscard]] std::string memory_obstacle(const vulkan::Device& device) const;
    [[nodiscard]] std::string semaphore_obstacle(const vulkan::Device& device, const ContextOptions& options) const;

private:
    /// Takes the cpu executor, or throws if cuda was demanded.
    void do_without_cuda(const Error& cause, const ContextOptions& options);
    /// For a GPU that CUDA has and the chosen adapter is not.
    void diagnose_two_devices(const std::vector<vulkan::Adapter>& all);

    bool has_cuda_library_ = false;
    bool has_nvidia_adapter_ = false;
    std::vector<driver::Gpu> gpus_;
    std::string reason_ = "it was asked for";
    std::vector<std::string> problems_;
};

}  // namespace texelink::detail
