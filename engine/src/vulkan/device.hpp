#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "base/platform.hpp"
#include "vulkan/instance.hpp"

namespace texelink::vulkan {

/// A logical device with one queue.
class Device {
public:
    Device(const Instance& instance, Adapter chosen);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device() = default;

    Functions vk;
    const Adapter adapter;

    [[nodiscard]] VkDevice handle() const { return device_.get(); }
    [[nodiscard]] VkQueue queue() const { return queue_; }
    [[nodiscard]] const VkPhysicalDeviceMemoryProperties& memory() const { return memory_; }
    [[nodiscard]] bool has_cube_arrays() const { return cube_arrays_; }
    [[nodiscard]] bool has_custom_borders() const { return custom_borders_; }
    /// Whether memory and timeline semaphores can be exported.
    [[nodiscard]] bool exports() const;

    /// Calls a vkCreate function, and pairs the result with its vkDestroy function.
    template <class T, class Info>
    Owned<T> create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, T*),
                    void (*destroy)(VkDevice, T, const VkAllocationCallbacks*), const Info& info,
                    std::string_view call) const {
        T object = VK_NULL_HANDLE;
        check(make(handle(), &info, nullptr, &object), call);
        return own(object, destroy);
    }
    template <class T>
    Owned<T> own(T object, void (*destroy)(VkDevice, T, const VkAllocationCallbacks*)) const {
        return {object, [device = handle(), destroy](T held) { destroy(device, held, nullptr); }};
    }

    /// Makes all that came before visible to all that comes after, the host included.
    void barrier(VkCommandBuffer commands) const;

private:
    Owned<VkDevice> device_;
    VkQueue queue_ = VK_NULL_HANDLE;
    VkPhysicalDeviceMemoryProperties memory_{};
    bool cube_arrays_ = false;
    bool custom_borders_ = false;
};

class Timeline {
public:
    explicit Timeline(const Device& device, bool exportable = false);

    [[nodiscard]] VkSemaphore handle() const { return semaphore_.get(); }
    [[nodiscard]] platform::ExternalHandle export_handle() const;
    [[nodiscard]] std::uint64_t value() const;
    /// Whether the value was reached in that time.
    [[nodiscard]] bool wait(std::uint64_t wanted, std::chrono::nanoseconds time) const;
    /// From the host. Does nothing if the value has been reached.
    void signal(std::uint64_t wanted) const;

private:
    const Device& device_;
    Owned<VkSemaphore> semaphore_;
};

/// The library's own submissions, numbered on one timeline, with command buffers that are reused once they are done.
class Submitter {
public:
    explicit Submitter(const Device& device);

    /// A command buffer in the recording state. It goes to submit() or discard().
    VkCommandBuffer begin();
    void discard(VkCommandBuffer commands) noexcept;
    /// Returns the value that progress() reaches when this and all before it on the queue is done. `commands` may be
    /// null, and a binary semaphore has the value 0.
    std::uint64_t submit(VkCommandBuffer commands, std::span<const TimelinePoint> waits = {},
                         std::span<const TimelinePoint> signals = {});

    [[nodiscard]] const Timeline& progress() const { return progress_; }
    [[nodiscard]] bool recording() const;

private:
    struct Entry {
        VkCommandBuffer commands;
        std::uint64_t busy_until;
    };

    const Device& device_;
    Timeline progress_;
    Owned<VkCommandPool> pool_;
    std::vector<Entry> entries_;
    std::uint64_t submitted_ = 0;
};

/// A command buffer that is discarded unless it is submitted.
class Recording {
public:
    explicit Recording(Submitter& submitter) : submitter_(submitter), commands_(submitter.begin()) {}
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() { submitter_.discard(commands_); }

    [[nodiscard]] VkCommandBuffer get() const { return commands_; }
    std::uint64_t submit(std::span<const TimelinePoint> waits = {}, std::span<const TimelinePoint> signals = {}) {
        const std::uint64_t value = submitter_.submit(commands_, waits, signals);
        commands_ = VK_NULL_HANDLE;
        return value;
    }

private:
    Submitter& submitter_;
    VkCommandBuffer commands_;
};

}  // namespace texelink::vulkan
