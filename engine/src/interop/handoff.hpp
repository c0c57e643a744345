#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "interop/core.hpp"
#include "interop/module.hpp"
#include "interop/stream_work.hpp"
#include "interop/transport.hpp"

namespace texelink::detail {

/// A launch that has passed its checks, and is about to be queued.
struct Launch {
    std::span<const Held> held;
    const KernelState& kernel;
    const LaunchConfig& config;
    std::span<const std::byte> arguments;  ///< Laid out as the kernel's parameters.
};

/// The state of one hand-off. It keeps what its kernels use alive until the executor is done.
struct Pass : std::enable_shared_from_this<Pass> {
    enum class Stage : std::uint8_t { recorded, submitted, computing, computed, acquired };

    Pass(Core& owner, ListRef<Use> uses, std::string_view given_name);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    /// Retires what it holds that has lost its owner.
    ~Pass();

    Core& core;
    std::pmr::string name;
    std::pmr::vector<Held> held{core.passes.pool()};
    /// Whether the executor waits and signals by itself, so that the host never blocks.
    bool on_device = false;
    Stage stage = Stage::recorded;
    TimelinePoint released{};
    TimelinePoint done{};
    std::uint64_t number = 0;  ///< The executor's.
    std::uint64_t interrupts_before = 0;
    bool ended = false;
    std::exception_ptr fault;
    std::pmr::vector<std::shared_ptr<const KernelState>> kernels{core.passes.pool()};
    std::pmr::vector<std::shared_ptr<const ModuleState>> modules{core.passes.pool()};
    std::vector<std::function<void(const Launch&)>> launch_observers;
    StreamWork stream_work{core.passes.pool()};

    // The steps, in order.
    void release(VkCommandBuffer commands);
    void submitted();
    void compute(const FunctionRef<void(ComputePass&)>& record);
    TimelinePoint acquire(VkCommandBuffer commands);
    /// Finishes a hand-off that its owner dropped.
    void abandon() noexcept;

    void expect(Stage wanted, std::string_view step) const;
    [[nodiscard]] const Held* find(const Resource& resource) const;
    /// "pass 'bloom' (kernels down, up)"
    [[nodiscard]] std::string describe() const;

private:
    void begin_work();
    void end_work();
    /// Acquires, in place of compute(), without a word to the executor.
    void give_back();
    void let_go() noexcept;
    /// Ties the order of later calls, and the life of resources that have lost their owners, to `commands`.
    void mark_acquire(VkCommandBuffer commands);
};

/// Checks one argument against its parameter or variable, and writes its bytes. `subject` names that in errors.
void pack_argument(const Pass& pass, ModuleState& module, const ptx::Parameter& parameter, const Argument& argument,
                   const FunctionRef<std::string()>& subject, std::span<std::byte> to);

}  // namespace texelink::detail
