#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/platform.hpp"
#include "texelink/error.hpp"
#include "vulkan/features.hpp"
#include "vulkan/memory_pools.hpp"

namespace texelink::vulkan {

/// A logical device with one queue.
class Device {
public:
    /// Creates one, unless there is one to adopt. `for_kernels` asks for what kernels in the queue need.
    Device(const Instance& instance, Adapter chosen, const ApplicationDevice* adopted, bool for_kernels = false);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device() = default;

    Functions vk;
    vulkan::nv::Functions nv;  ///< Null unless kernel_launch_obstacle() is empty.
    Adapter adapter;
    Enabled enabled{VkDeviceCreateInfo{}};
    /// Told of a failure after which the queue's state is unknown. It throws.
    std::function<void(const Error&)> on_failure;
    /// Set when work never ended. Destroying anything might then block or crash, so it is left to the process's exit.
    bool abandoned = false;

    [[nodiscard]] VkDevice handle() const { return device_.get(); }
    [[nodiscard]] VkQueue queue() const { return queue_; }
    [[nodiscard]] const VkPhysicalDeviceMemoryProperties& memory() const { return memory_; }
    [[nodiscard]] MemoryPools& pools() const { return pools_; }
    [[nodiscard]] bool exports_timelines() const;
    /// Why it cannot launch kernels in its queue; empty if it can.
    [[nodiscard]] const std::string& kernel_launch_obstacle() const { return kernel_launch_obstacle_; }

    /// Calls `action` with the queue, under the application's lock, and returns what it does.
    template <class Action>
    VkResult with_queue(Action action) const {
        if (lock_queue_) lock_queue_();
        const VkResult result = action(queue_);
        if (unlock_queue_) unlock_queue_();
        return result;
    }
    /// check() for a call that submits or waits, whose failure ends the context.
    void check_progress(VkResult result, std::string_view call) const;

    /// For debuggers and the validation layer. An empty name does nothing.
    template <class T>
    void name(VkObjectType type, T object, const std::string& text) const {
        if (vk.SetDebugUtilsObjectNameEXT == nullptr || object == VK_NULL_HANDLE || text.empty()) return;
        const VkDebugUtilsObjectNameInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                                 .objectType = type,
                                                 .objectHandle = reinterpret_cast<std::uint64_t>(object),
                                                 .pObjectName = text.c_str()};
        vk.SetDebugUtilsObjectNameEXT(handle(), &info);
    }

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
        return {object, [this, destroy](T held) {
                    if (!abandoned) destroy(handle(), held, nullptr);
                }};
    }

    /// Makes all that came before visible to all that comes after, the host included.
    void barrier(VkCommandBuffer commands) const;

private:
    VkDevice create_device(const Instance& instance, bool for_kernels);
    void load_kernel_launch();

    std::string kernel_launch_obstacle_;
    Owned<VkDevice> device_;
    mutable MemoryPools pools_;
    VkQueue queue_ = VK_NULL_HANDLE;
    VkPhysicalDeviceMemoryProperties memory_{};
    std::function<void()> lock_queue_;
    std::function<void()> unlock_queue_;
};

class Timeline {
public:
    Timeline(const Device& device, const std::string& name, bool exportable = false);

    [[nodiscard]] VkSemaphore handle() const { return semaphore_.get(); }
    [[nodiscard]] platform::ExternalHandle export_handle() const;
    [[nodiscard]] std::uint64_t value() const;
    /// Whether the value was reached in that time.
    [[nodiscard]] bool wait(std::uint64_t wanted, std::chrono::nanoseconds time) const;
    /// From the host. Does nothing if the value has been reached.
    void signal(std::uint64_t wanted) const;

    // For any thread, and for a device that may be lost, which makes the value empty.
    [[nodiscard]] std::optional<std::uint64_t> peek() const noexcept;
    VkResult try_signal(std::uint64_t wanted) const noexcept;

private:
    const Device& device_;
    Owned<VkSemaphore> semaphore_;
    mutable std::mutex signalling_;
};

/// The owner of a command buffer that stays open between calls.
class OpenRecording {
public:
    virtual ~OpenRecording() = default;

    /// Submits what has been recorded, so that other work can follow it. Returns why it cannot, or nothing.
    virtual std::string_view submit_early() = 0;
};

/// The library's own submissions, numbered on one timeline, with command buffers that are reused once they are done.
class Submitter {
public:
    explicit Submitter(const Device& device);

    /// A command buffer in the recording state. It goes to submit() or discard().
    VkCommandBuffer begin(OpenRecording* owner);
    void discard(VkCommandBuffer commands) noexcept;
    /// Returns the value that progress() reaches when this and all before it on the queue is done. `commands` may be
    /// null, and is discarded on failure. A binary semaphore has the value 0.
    std::uint64_t submit(VkCommandBuffer commands, std::span<const TimelinePoint> waits = {},
                         std::span<const TimelinePoint> signals = {});

    /// A command buffer that gathers small jobs, such as uploads, and goes to the queue before whatever is submitted
    /// next. `record` must not throw. The job is fully ordered with all before and after it. `bytes` is what it holds
    /// until it has run.
    void add_to_batch(std::size_t bytes, const std::function<void(VkCommandBuffer)>& record);
    /// Before work that must follow the batch is submitted in another way.
    void submit_batch();

    [[nodiscard]] const Timeline& progress() const { return progress_; }
    /// From any thread.
    [[nodiscard]] std::uint64_t last_submitted() const { return submitted_; }
    /// The same, with the batch.
    [[nodiscard]] std::uint64_t last_queued() const { return submitted_ + (batch_.commands != VK_NULL_HANDLE ? 1 : 0); }

    // Each use of a command buffer has a number, counted from 1.
    /// 0 for a command buffer of the application's.
    [[nodiscard]] std::uint64_t recording_number(VkCommandBuffer commands) const;
    [[nodiscard]] std::uint64_t newest_recording() const { return begun_; }
    [[nodiscard]] bool is_open(std::uint64_t recording) const;
    [[nodiscard]] bool is_any_open_up_to(std::uint64_t recording) const;
    /// See OpenRecording.
    std::string_view submit_early(std::uint64_t recording);

private:
    struct Entry {
        VkCommandBuffer commands;
        std::uint64_t busy_until;
        std::uint64_t number = 0;
        OpenRecording* owner = nullptr;
    };
    struct Batch {
        VkCommandBuffer commands = VK_NULL_HANDLE;
        std::size_t jobs = 0;
        std::size_t bytes = 0;
    };

    std::uint64_t submit_alone(VkCommandBuffer commands, std::span<const TimelinePoint> waits,
                               std::span<const TimelinePoint> signals);

    const Device& device_;
    Batch batch_;
    Timeline progress_;
    Owned<VkCommandPool> pool_;
    std::vector<Entry> entries_;
    std::atomic<std::uint64_t> submitted_ = 0;
    std::uint64_t begun_ = 0;
};

/// A command buffer that is discarded unless it is submitted.
class Recording {
public:
    explicit Recording(Submitter& submitter, OpenRecording* owner = nullptr)
        : submitter_(submitter), commands_(submitter.begin(owner)) {}
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() { submitter_.discard(commands_); }

    [[nodiscard]] VkCommandBuffer get() const { return commands_; }
    std::uint64_t submit(std::span<const TimelinePoint> waits = {}, std::span<const TimelinePoint> signals = {}) {
        return submitter_.submit(std::exchange(commands_, VK_NULL_HANDLE), waits, signals);
    }

private:
    Submitter& submitter_;
    VkCommandBuffer commands_;
};

}  // namespace texelink::vulkan
