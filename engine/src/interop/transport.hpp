#pragma once

// How a resource's contents get from Vulkan to the executor and back: the choice of a transport, and what each does at
// the four steps of a hand-off.

#include <functional>
#include <optional>
#include <span>

#include "interop/resource.hpp"

namespace texelink::detail {

/// Where a transport places a resource's memory.
struct Route {
    Transport transport;
    vulkan::Placement own;
    std::optional<vulkan::Placement> staging{};
    bool demanded = false;
};

/// Throws ErrorCode::unsupported if the context cannot have that transport.
Route route_for(const Core& core, Transport transport);
/// Lets go of what an attempt to attach had made before it threw `error`.
void undo_attachment(Resource& resource, const Error& error);
/// Tries the transports that `wanted` allows, in order, until `attempt` does not throw; then sets the resource's
/// transport and reason. `attempt` creates the Vulkan side in the placements that it is given, and attaches it.
void choose_transport(Resource& resource, Transport wanted, const std::function<void(const Route&)>& attempt);
/// Creates the staging buffer that the route needs, and describes the memory that the executor gets.
Backing back(Resource& resource, const Route& route, const vulkan::Memory& own, std::size_t packed_size);

/// A resource that a pass has.
struct Held {
    std::shared_ptr<Resource> resource;
    bool write;
};

/// Throws if what the pass would write could not come back.
void prepare_writes(std::span<const Held> held);
/// Vulkan's part before the pass: that check, with nothing recorded if it fails, then copies into stand-ins and staging
/// buffers, and the release of exported memory.
void record_release(const vulkan::Device& device, VkCommandBuffer commands, std::span<const Held> held);
/// The executor's part, before and after the pass's own work.
void queue_copies_in(std::span<const Held> held);
void queue_copies_out(std::span<const Held> held);
/// Vulkan's part after the pass.
void record_acquire(const vulkan::Device& device, VkCommandBuffer commands, std::span<const Held> held);

// The changes of owner within those.
vulkan::Transition to_executor(const vulkan::Device& device);
vulkan::Transition from_executor(const vulkan::Device& device);

}  // namespace texelink::detail
