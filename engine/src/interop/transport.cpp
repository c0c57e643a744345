#include "interop/transport.hpp"

#include "base/fail.hpp"
#include "interop/core.hpp"

namespace texelink::detail {
namespace {

using vulkan::Placement;

/// What an attempt that failed had made.
struct Remains {
    vulkan::DeviceImage image;
    vulkan::DeviceBuffer buffer;
    vulkan::DeviceBuffer staging;
    std::unique_ptr<ExecutorResource> side;
};

std::vector<Transport> candidates_for(const Resource& resource, Transport wanted) {
    // A buffer is its own shared buffer.
    const bool is_buffer = dynamic_cast<const BufferState*>(&resource) != nullptr;
    if (wanted == Transport::buffer && is_buffer) return {Transport::shared};
    if (wanted != Transport::automatic) return {wanted};
    if (is_buffer || !resource.core.devices.memory_obstacle().empty()) return {Transport::shared, Transport::host};
    return {Transport::shared, Transport::buffer, Transport::host};
}

Route route_for(const Core& core, Transport transport) {
    if (transport == Transport::none) return {.transport = transport, .own = Placement::device};
    if (transport == Transport::host)
        return {.transport = transport, .own = Placement::device, .staging = Placement::mapped};
    if (transport == Transport::shared && core.traits().works_in_mapped_memory)
        return {.transport = transport, .own = Placement::mapped};
    if (!core.devices.memory_obstacle().empty()) throw Error(ErrorCode::unsupported, core.devices.memory_obstacle());
    if (transport == Transport::shared) return {.transport = transport, .own = Placement::exported};
    return {.transport = transport, .own = Placement::device, .staging = Placement::exported};
}

/// A proof that was cut short may have left work behind, so what it used waits for the queue.
void undo_attempt(Resource& resource, const Error& error) {
    const auto remains = std::make_shared<Remains>();
    std::swap(remains->image, resource.image);
    std::swap(remains->buffer, resource.buffer);
    std::swap(remains->staging, resource.staging);
    std::swap(remains->side, resource.side);
    if (remains->side || error.code() == ErrorCode::timeout) resource.core.retired.retire(remains);
}

/// A context that cannot share at all says so once; a single resource that falls back is news each time.
void report_fallback(const Resource& resource) {
    Core& core = resource.core;
    const bool known = core.caches.fallback_reported && !core.devices.memory_obstacle().empty();
    core.caches.fallback_reported = true;
    core.options.log(known ? LogLevel::info : LogLevel::warning,
                     fmt::format("{} is copied by the {} transport; {}", resource.label, to_string(resource.transport),
                                 resource.reason));
}

bool is_staged(const Resource& resource) { return static_cast<bool>(resource.staging.handle); }

/// Only exported memory changes its owner. The host, and so the cpu executor, needs no more than a barrier.
void record_change_of_owner(const vulkan::Device& device, VkCommandBuffer commands, const Resource& resource,
                            const vulkan::Transition& change) {
    if (resource.transport == Transport::buffer)
        vulkan::transition(device, commands, resource.staging.handle.get(), change);
    if (resource.transport == Transport::shared && !resource.core.traits().works_in_mapped_memory)
        resource.record_transition(commands, change);
}

}  // namespace

void choose_transport(Resource& resource, Transport wanted, const std::function<void(const Route&)>& attempt) {
    Core& core = resource.core;
    core.collect();
    if (wanted == Transport::automatic) wanted = core.options.transport;
    const std::vector<Transport> candidates = candidates_for(resource, wanted);
    std::vector<std::string> refusals;
    for (const Transport transport : candidates) {
        try {
            resource.transport = transport;
            Route route = route_for(core, transport);
            route.demanded = wanted != Transport::automatic;
            attempt(route);
            resource.reason = route.demanded ? "it was asked for" : join(refusals);
            if (resource.reason.empty()) resource.reason = "both sides can use the same memory";
            if (!refusals.empty()) report_fallback(resource);
            return;
        } catch (const Error& error) {
            undo_attempt(resource, error);
            core.passes.poll();
            core.loss.require_alive();
            refusals.push_back(fmt::format("not {}: {}", to_string(transport), error.what()));
            if (is_sticky(error) || transport == candidates.back())
                fail(error.code(), "{} cannot be created; {}", resource.label, join(refusals));
        }
    }
}

Backing back(Resource& resource, const Route& route, const vulkan::Memory& own, std::size_t packed_size) {
    const vulkan::Device& device = resource.core.devices.device;
    if (route.staging) resource.staging = vulkan::create_buffer(device, packed_size, 0, *route.staging);
    const vulkan::Memory& memory = route.staging ? resource.staging.memory : own;
    Backing backing{.transport = route.transport, .mapped = memory.mapped, .allocation_size = memory.size};
    if (memory.mapped == nullptr) backing.exported = memory.export_handle(device);
    return backing;
}

void record_release(const vulkan::Device& device, VkCommandBuffer commands, std::span<const Held> held) {
    device.barrier(commands);
    bool copied = false;
    for (const auto& [resource, write] : held) {
        if (!is_staged(*resource)) continue;
        resource->record_copy_to(commands, resource->staging.handle.get());
        copied = true;
    }
    if (copied) device.barrier(commands);
    for (const auto& [resource, write] : held) record_change_of_owner(device, commands, *resource, to_executor(device));
}

void queue_copies_in(std::span<const Held> held) {
    for (const auto& [resource, write] : held) {
        if (is_staged(*resource)) resource->side->copy_in();
    }
}

void queue_copies_out(std::span<const Held> held) {
    for (const auto& [resource, write] : held) {
        if (write && is_staged(*resource)) resource->side->copy_out();
    }
}

void record_acquire(const vulkan::Device& device, VkCommandBuffer commands, std::span<const Held> held) {
    for (const auto& [resource, write] : held)
        record_change_of_owner(device, commands, *resource, from_executor(device));
    device.barrier(commands);
    bool copied = false;
    for (const auto& [resource, write] : held) {
        if (!write || !is_staged(*resource)) continue;
        resource->side->settle();
        resource->record_copy_from(commands, resource->staging.handle.get());
        copied = true;
    }
    if (copied) device.barrier(commands);
}

vulkan::Transition to_executor(const vulkan::Device& device) {
    return {.from_family = device.adapter.queue_family, .to_family = VK_QUEUE_FAMILY_EXTERNAL};
}

vulkan::Transition from_executor(const vulkan::Device& device) {
    return {.from_family = VK_QUEUE_FAMILY_EXTERNAL, .to_family = device.adapter.queue_family};
}

}  // namespace texelink::detail
