#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "interop/core.hpp"
#include "interop/link.hpp"
#include "interop/stream_work.hpp"

namespace texelink::detail {

/// The state of one pass, which keeps what its kernels use alive. Most of it is about the steps of a hand-off.
struct Pass : std::enable_shared_from_this<Pass> {
    enum class Stage : std::uint8_t { recorded, submitted, computing, computed, acquired };

    /// For a hand-off.
    Pass(Core& owner, ListRef<Use> uses, std::string_view given_name);
    /// For a link that has no such steps, on any thread. The link must outlive the pass.
    Pass(Core& owner, ListRef<Use> uses, std::string_view given_name, Link& own_link);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    /// Retires what it holds that has lost its owner.
    ~Pass();

    Core& core;
    std::pmr::memory_resource* const memory;
    std::pmr::string name;
    std::pmr::vector<Held> held{memory};
    Link* link = nullptr;
    Stage stage = Stage::recorded;
    TimelinePoint released{};  ///< It has no semaphore after release_in_place().
    TimelinePoint done{};
    std::uint64_t number = 0;  ///< The executor's.
    std::uint64_t interrupts_before = 0;
    bool ended = false;
    std::exception_ptr fault;
    std::pmr::vector<std::shared_ptr<const KernelState>> kernels{memory};
    std::pmr::vector<std::shared_ptr<const ModuleState>> modules{memory};
    std::vector<std::function<void(const Launch&)>> launch_observers;
    std::unique_ptr<PassRecorder> recorder;  ///< While its function runs, if it goes into a capture file.
    StreamWork stream_work{memory};

    // The steps, in order.
    void release(VkCommandBuffer commands);
    void submitted();
    void compute(const FunctionRef<void(ComputePass&)>& record);
    TimelinePoint acquire(VkCommandBuffer commands);
    // For a pass that is_in_place(), in place of release() and acquire(). The first needs the queue to be at rest.
    void release_in_place();
    void acquire_in_place();
    /// Finishes a hand-off that its owner dropped.
    void abandon() noexcept;

    /// Calls the application's function with a ComputePass.
    void call(const FunctionRef<void(ComputePass&)>& function);
    /// For all that only the executor can do: throws in the queue. `what` is the subject of the message.
    void require_executor(std::string_view what) const { link->require_executor(*this, what); }
    [[nodiscard]] const HandoffLink& handoff_link() const { return dynamic_cast<const HandoffLink&>(*link); }
    void expect(Stage wanted, std::string_view step) const;
    [[nodiscard]] const Held* find(const Resource& resource) const;
    /// "pass 'bloom' (kernels down, up)"
    [[nodiscard]] std::string describe() const;
    /// For debuggers: its name, or else that of its first kernel, once it has one.
    [[nodiscard]] const char* title() const;

private:
    /// `action` goes into the message for a resource that Vulkan does not own.
    void hold(ListRef<Use> uses, std::string_view action);
    void take();
    void begin_work();
    void end_work();
    /// The host's part of an acquire. Throws the pass's fault.
    void wait_and_let_go();
    /// Acquires, in place of compute(), without a word to the executor.
    void give_back();
    void let_go() noexcept;
    /// Ties the order of later calls, and the life of resources that have lost their owners, to `commands`.
    void mark_acquire(VkCommandBuffer commands);
};

/// Whether a hand-off of these would record barriers alone: the executor works in their own memory, and no watcher
/// needs a command buffer. The acquire then orders nothing, since any later submit sees what the host has written.
bool is_in_place(const Core& core, ListRef<Use> uses);

/// Checks one argument against its parameter or variable, and writes its bytes. `subject` names that in errors.
void pack_argument(const Pass& pass, ModuleState& module, const ptx::Parameter& parameter, const Argument& argument,
                   const FunctionRef<std::string()>& subject, std::span<std::byte> to);

}  // namespace texelink::detail
