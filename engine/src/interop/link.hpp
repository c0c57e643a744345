#pragma once

// How the kernels of a pass get their turn with its resources. There are three links: the executor's stream waits for
// Vulkan; the host waits for both; or the kernels go into Vulkan's own queue, which in_queue/ is about.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "interop/module.hpp"
#include "interop/transport.hpp"

namespace texelink::detail {

/// A launch whose arguments have passed their checks.
struct Launch {
    std::span<const Held> held;
    const KernelState& kernel;
    const LaunchConfig& config;
    std::span<const std::byte> arguments;  ///< Laid out as the kernel's parameters.
};

/// What a ComputePass asks of its link.
class Link {
public:
    /// Throws if the link has no executor behind it. `what` is the subject of the message, as in "stream()".
    virtual void require_executor(const Pass& pass, std::string_view what) const = 0;

    // What this link's kernels are given for a resource that the pass has.
    virtual ImageHandle handle(const Texture& texture) = 0;
    virtual ImageHandle handle(const Surface& surface) = 0;
    virtual std::uint64_t address(const DevicePointer& pointer) = 0;
    /// What is seen, in an argument of plain bytes, to be a handle or address of another link's; or nothing.
    [[nodiscard]] virtual std::string find_foreign(const ptx::Parameter& parameter, const Argument& plain) const = 0;

    /// Adds a buffer to the pass. It holds `contents`, or zeros if there are none.
    virtual DevicePointer scratch(Pass& pass, std::size_t bytes, std::span<const std::byte> contents) = 0;
    /// `given` are the arguments as the caller wrote them.
    virtual void launch(Pass& pass, const Launch& launch, std::span<const Argument> given) = 0;

protected:
    // Not virtual, so that the links of hand-offs need no destruction, and serve a context that lasts until exit.
    ~Link() = default;
};

/// The links of a hand-off, whose kernels run on the executor. They differ in who waits, and hold no state.
class HandoffLink : public Link {
public:
    /// The stream, if it can wait and nothing that is held goes through the host; else the host.
    static HandoffLink& choose(const Core& core, std::span<const Held> held);

    // Before the executor's work: the host's part, and then what is queued on the executor.
    virtual void wait_for_release(Pass& pass) const = 0;
    virtual void queue_wait(Pass& pass) const = 0;
    /// After it. Returns what Vulkan must wait for.
    virtual TimelinePoint queue_signal(Pass& pass) const = 0;

    // The host's part in the acquire: whether it would block, the wait, and the signal if no kernel has faulted.
    [[nodiscard]] virtual bool is_ready(const Pass& pass) const = 0;
    virtual void wait_for_end(Pass& pass) const = 0;
    virtual void signal_end(Pass& pass) const = 0;

    void require_executor(const Pass& /*pass*/, std::string_view /*what*/) const final {}
    ImageHandle handle(const Texture& texture) final;
    ImageHandle handle(const Surface& surface) final;
    std::uint64_t address(const DevicePointer& pointer) final;
    [[nodiscard]] std::string find_foreign(const ptx::Parameter& /*parameter*/, const Argument& /*plain*/) const final {
        return {};
    }
    DevicePointer scratch(Pass& pass, std::size_t bytes, std::span<const std::byte> contents) final;
    void launch(Pass& pass, const Launch& launch, std::span<const Argument> given) final;
};

}  // namespace texelink::detail
