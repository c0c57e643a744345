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
    StandIn stand_in;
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

/// A context that cannot share at all says so once; a single resource that falls back is news each time.
void report_fallback(const Resource& resource) {
    Core& core = resource.core;
    const bool known = core.caches.fallback_reported && !core.devices.memory_obstacle().empty();
    core.caches.fallback_reported = true;
    core.options.log(known ? LogLevel::info : LogLevel::warning,
                     fmt::format("{} is copied by the {} transport; {}", resource.label, to_string(resource.transport),
                                 resource.reason));
}

/// The resource whose memory crosses: a stand-in, if there is one.
const Resource* carrier_of(const Resource& resource) {
    return resource.stand_in.resource ? resource.stand_in.resource.get() : &resource;
}

/// Null if the transport needs none.
VkBuffer staging_of(const Resource& resource) { return carrier_of(resource)->staging.handle.get(); }

/// Only exported memory changes its owner. The host, and so the cpu executor, needs no more than a barrier.
void record_change_of_owner(const vulkan::Device& device, VkCommandBuffer commands, const Resource& resource,
                            const vulkan::Transition& change) {
    if (resource.transport == Transport::buffer) vulkan::transition(device, commands, staging_of(resource), change);
    if (resource.transport == Transport::shared && !resource.core.traits().works_in_mapped_memory)
        carrier_of(resource)->record_transition(commands, change);
}

/// Why what kernels write would not reach Vulkan's resource, or nothing.
std::string_view write_obstacle(const Resource& resource) {
    if (!resource.store_obstacle().empty()) return resource.store_obstacle();
    const bool comes_back = resource.stand_in.resource ? static_cast<bool>(resource.stand_in.make_write_back)
                                                       : !resource.staging.handle || resource.takes_copies();
    return comes_back ? "" : "kernels get a copy of it, which can come back only with the usage TRANSFER_DST";
}

void prepare_write(Resource& resource) {
    if (const std::string_view obstacle = write_obstacle(resource); !obstacle.empty())
        fail(ErrorCode::invalid_argument, "{} cannot be listed under writes(): {}", resource.label, obstacle);
    StandIn& stand_in = resource.stand_in;
    if (stand_in.resource && !stand_in.write_back) stand_in.write_back = stand_in.make_write_back();
}

/// A pass may count as writing what it lists under reads(), where nothing stops its stores.
bool is_copied_back(const Held& entry) { return entry.write && write_obstacle(*entry.resource).empty(); }

/// Calls `step` for each resource, and records a barrier if any call says that it recorded something.
template <class Step>
void for_each_then_barrier(const vulkan::Device& device, VkCommandBuffer commands, std::span<const Held> held,
                           Step step) {
    bool recorded = false;
    for (const Held& entry : held) recorded |= step(entry);
    if (recorded) device.barrier(commands);
}

/// A proof that was cut short may have left work behind, so what it used waits for the queue.
void retire_remains(Resource& resource, const std::shared_ptr<Remains>& remains, const Error& error) {
    std::swap(remains->staging, resource.staging);
    std::swap(remains->stand_in, resource.stand_in);
    std::swap(remains->side, resource.side);
    if (remains->side || error.code() == ErrorCode::timeout) resource.core.retired.retire(remains);
}

void undo_creation(Resource& resource, const Error& error) {
    const auto remains = std::make_shared<Remains>();
    std::swap(remains->image, resource.image);
    std::swap(remains->buffer, resource.buffer);
    retire_remains(resource, remains, error);
}

}  // namespace

Route route_for(const Core& core, Transport transport) {
    if (transport == Transport::stand_in)
        throw Error(ErrorCode::unsupported,
                    "only a wrapped resource, or an image in an engine's format, has a stand-in");
    if (transport == Transport::none) return {.transport = transport, .own = Placement::device};
    if (transport == Transport::host)
        return {.transport = transport, .own = Placement::device, .staging = Placement::mapped};
    if (transport == Transport::shared && core.traits().works_in_mapped_memory)
        return {.transport = transport, .own = Placement::mapped};
    if (!core.devices.memory_obstacle().empty()) throw Error(ErrorCode::unsupported, core.devices.memory_obstacle());
    if (transport == Transport::shared) return {.transport = transport, .own = Placement::exported};
    return {.transport = transport, .own = Placement::device, .staging = Placement::exported};
}

void undo_attachment(Resource& resource, const Error& error) {
    retire_remains(resource, std::make_shared<Remains>(), error);
}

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
            undo_creation(resource, error);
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
    Backing backing{.transport = route.transport,
                    .mapped = memory.mapped,
                    .allocation_size = memory.size,
                    .offset = memory.offset,
                    .dedicated = memory.dedicated};
    if (memory.mapped == nullptr) backing.exported = memory.export_handle(device);
    return backing;
}

void prepare_writes(std::span<const Held> held) {
    for (const Held& entry : held) {
        if (entry.write) prepare_write(*entry.resource);
    }
}

void record_release(const vulkan::Device& device, VkCommandBuffer commands, std::span<const Held> held) {
    prepare_writes(held);
    device.barrier(commands);
    for_each_then_barrier(device, commands, held, [&](const Held& entry) {
        const Resource& resource = *entry.resource;
        if (!resource.stand_in.resource || resource.is_overwritten) return false;
        resource.stand_in.fill(commands);
        return true;
    });
    for_each_then_barrier(device, commands, held, [&](const Held& entry) {
        const Resource& resource = *entry.resource;
        if (staging_of(resource) == VK_NULL_HANDLE || resource.is_overwritten) return false;
        carrier_of(resource)->record_copy_to(commands, staging_of(resource));
        return true;
    });
    for (const Held& entry : held) record_change_of_owner(device, commands, *entry.resource, to_executor(device));
}

void queue_copies_in(std::span<const Held> held) {
    for (const Held& entry : held) {
        const Resource& resource = *entry.resource;
        if (staging_of(resource) != VK_NULL_HANDLE && !resource.is_overwritten) resource.side->copy_in();
    }
}

void queue_copies_out(std::span<const Held> held) {
    for (const Held& entry : held) {
        if (is_copied_back(entry) && staging_of(*entry.resource) != VK_NULL_HANDLE) entry.resource->side->copy_out();
    }
}

void record_acquire(const vulkan::Device& device, VkCommandBuffer commands, std::span<const Held> held) {
    for (const Held& entry : held) record_change_of_owner(device, commands, *entry.resource, from_executor(device));
    device.barrier(commands);
    for_each_then_barrier(device, commands, held, [&](const Held& entry) {
        const Resource& resource = *entry.resource;
        if (!is_copied_back(entry) || staging_of(resource) == VK_NULL_HANDLE) return false;
        resource.side->settle();
        carrier_of(resource)->record_copy_from(commands, staging_of(resource));
        return true;
    });
    for_each_then_barrier(device, commands, held, [&](const Held& entry) {
        Resource& resource = *entry.resource;
        if (!is_copied_back(entry) || !resource.stand_in.resource) return false;
        prepare_write(resource);
        resource.stand_in.write_back(commands);
        return true;
    });
}

vulkan::Transition to_executor(const vulkan::Device& device) {
    return {.from_family = device.adapter.queue_family, .to_family = VK_QUEUE_FAMILY_EXTERNAL};
}

vulkan::Transition from_executor(const vulkan::Device& device) {
    return {.from_family = VK_QUEUE_FAMILY_EXTERNAL, .to_family = device.adapter.queue_family};
}

}  // namespace texelink::detail
