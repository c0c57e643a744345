#include "vulkan/markers.hpp"

#include <algorithm>

namespace texelink::vulkan {

Markers::Marker Markers::place(VkCommandBuffer commands) {
    const Marker marker = reserve();
    place(commands, marker);
    return marker;
}

Markers::Marker Markers::reserve() {
    auto slot = std::ranges::find_if(slots_, [&](const Slot& candidate) { return is_set(candidate); });
    if (slot == slots_.end()) {
        const VkEventCreateInfo info{.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
        slot = slots_.insert(slots_.end(),
                             {device_.create(device_.vk.CreateEvent, device_.vk.DestroyEvent, info, "vkCreateEvent")});
    } else {
        check(device_.vk.ResetEvent(device_.handle(), slot->event.get()), "vkResetEvent");
    }
    return {static_cast<std::size_t>(slot - slots_.begin()), ++slot->turn};
}

void Markers::place(VkCommandBuffer commands, Marker reserved) const noexcept {
    device_.vk.CmdSetEvent(commands, slots_[reserved.slot].event.get(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

// A slot has another turn only once it has been seen to be set.
bool Markers::is_reached(Marker marker) const {
    return marker.turn == 0 || slots_[marker.slot].turn != marker.turn || is_set(slots_[marker.slot]);
}

bool Markers::is_set(const Slot& slot) const {
    return device_.vk.GetEventStatus(device_.handle(), slot.event.get()) == VK_EVENT_SET;
}

}  // namespace texelink::vulkan
