#include "interop/retirement.hpp"

namespace texelink::detail {

void Retirement::retire(std::shared_ptr<void> object) {
    const std::scoped_lock lock(mutex_);
    owned_.erase(object.get());
    unstamped_.push_back(std::move(object));
}

void Retirement::note_owned(const void* object) {
    const std::scoped_lock lock(mutex_);
    owned_.insert(object);
}

bool Retirement::is_owned(const void* object) const {
    const std::scoped_lock lock(mutex_);
    return owned_.contains(object);
}

void Retirement::retire_after(VkCommandBuffer commands, Objects objects) {
    // Listed first, so that if no event can be had they last until teardown.
    Awaiting& entry = *awaiting_.emplace_back(std::make_shared<Awaiting>(Awaiting{{}, std::move(objects)}));
    const VkEventCreateInfo info{.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    entry.reached = device_.create(device_.vk.CreateEvent, device_.vk.DestroyEvent, info, "vkCreateEvent");
    device_.vk.CmdSetEvent(commands, entry.reached.get(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

bool Retirement::advance() {
    std::erase_if(awaiting_, [&](const std::shared_ptr<Awaiting>& entry) {
        if (!entry->reached || device_.vk.GetEventStatus(device_.handle(), entry->reached.get()) != VK_EVENT_SET)
            return false;
        retire(entry);
        return true;
    });
    if (std::unique_lock lock(mutex_); !unstamped_.empty() && !submitter_.recording()) {
        // The mark is submitted without the lock, since an owner may be destroyed by a thread that holds the queue's.
        auto& batch = stamped_.emplace_back(~0ULL, std::exchange(unstamped_, {}));
        lock.unlock();
        batch.first = submitter_.submit(VK_NULL_HANDLE);
    }
    return !stamped_.empty() && stamped_.front().first <= submitter_.progress().value();
}

void Retirement::free_passed() {
    const std::uint64_t done = submitter_.progress().value();
    while (!stamped_.empty() && stamped_.front().first <= done) {
        const Objects freed = std::move(stamped_.front().second);
        stamped_.pop_front();
    }
}

void Retirement::clear() {
    awaiting_.clear();
    stamped_.clear();
    // Freeing a pass retires what it held.
    while (!unstamped_.empty()) std::exchange(unstamped_, {}).clear();
}

}  // namespace texelink::detail
