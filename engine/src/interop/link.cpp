#include "interop/link.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "interop/handoff.hpp"
#include "interop/store_proof.hpp"

namespace texelink::detail {
namespace {

/// CUDA's stream waits and signals, through imported semaphores, so the host never blocks.
class StreamLink final : public HandoffLink {
public:
    void wait_for_release(Pass& /*pass*/) const override {}
    void queue_wait(Pass& pass) const override {
        pass.core.cuda("waiting on the stream").wait_released(pass.released.value);
    }
    TimelinePoint queue_signal(Pass& pass) const override {
        return pass.core.timelines.signal_on_stream(pass.core.cuda("signalling on the stream"));
    }
    [[nodiscard]] bool is_ready(const Pass& /*pass*/) const override { return true; }
    void wait_for_end(Pass& /*pass*/) const override {}
    void signal_end(Pass& /*pass*/) const override {}
};

/// The host waits for Vulkan before the work is queued, and for the executor before it signals.
class HostLink final : public HandoffLink {
public:
    void wait_for_release(Pass& pass) const override {
        if (pass.released.semaphore == VK_NULL_HANDLE) return;
        pass.core.passes.wait(pass.core.timelines.released().timeline, pass.released.value);
    }
    void queue_wait(Pass& /*pass*/) const override {}
    TimelinePoint queue_signal(Pass& pass) const override { return pass.core.timelines.next_host_signal(); }
    [[nodiscard]] bool is_ready(const Pass& pass) const override { return pass.ended; }
    void wait_for_end(Pass& pass) const override { pass.core.passes.wait_for(pass); }
    void signal_end(Pass& pass) const override { pass.core.timelines.signal_on_host(pass.done.value); }
};

template <class View>
void require_not_of_queue(const View& view) {
    if (!Access::origin(view).in_queue) return;
    fail(ErrorCode::invalid_argument,
         "this handle to {} was made inside record(), so it is the queue's; for a hand-off, ask for it again",
         Access::resource(view)->label);
}

}  // namespace

HandoffLink& HandoffLink::choose(const Core& core, std::span<const Held> held) {
    static StreamLink stream;
    static HostLink host;
    const auto goes_through_host = [](const Held& entry) { return entry.resource->transport == Transport::host; };
    if (core.info().wait == WaitMode::stream && std::ranges::none_of(held, goes_through_host)) return stream;
    return host;
}

ImageHandle HandoffLink::handle(const Texture& texture) {
    require_not_of_queue(texture);
    return Access::data(texture);
}

ImageHandle HandoffLink::handle(const Surface& surface) {
    require_not_of_queue(surface);
    return Access::data(surface);
}

std::uint64_t HandoffLink::address(const DevicePointer& pointer) {
    require_not_of_queue(pointer);
    return Access::address(pointer);
}

DevicePointer HandoffLink::scratch(Pass& pass, std::size_t bytes, std::span<const std::byte> contents) {
    // Later passes reuse the memory, and free it.
    refuse_under_capture(pass.core, "scratch() or surfaces()");
    const std::shared_ptr<BufferState> buffer = pass.core.caches.scratch(bytes);
    buffer->holder = &pass;
    pass.held.push_back({buffer, true});
    buffer->side->clear();
    if (!contents.empty()) buffer->side->fill(contents);
    return Access::pointer(buffer, buffer->side->address());
}

void HandoffLink::launch(Pass& pass, const Launch& launch, std::span<const Argument> given) {
    const KernelState& kernel = launch.kernel;
    prove_formatted_stores(pass, kernel, given);
    for (const auto& observer : pass.launch_observers) observer(launch);

    std::pmr::vector<std::size_t> offsets(pass.memory);
    for (const ptx::Parameter& parameter : kernel.signature.parameters) offsets.push_back(parameter.offset);
    std::pmr::vector<Binding> bindings(pass.memory);
    for (const auto& [resource, write] : pass.held) bindings.push_back({resource->side.get(), write});
    pass.core.executor->launch(
        {*kernel.side, launch.config, launch.arguments, offsets, bindings, kernel.module->samplers});
}

}  // namespace texelink::detail
