#pragma once

#include <vulkan/vulkan_core.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texelink/buffer.hpp"
#include "texelink/handoff.hpp"
#include "texelink/image.hpp"
#include "texelink/module.hpp"

namespace texelink {

enum class ExecutorKind { automatic, cuda, cpu };
std::string_view to_string(ExecutorKind executor);

enum class LogLevel { info, warning, error };

struct ContextOptions {
    ExecutorKind executor = ExecutorKind::automatic;  ///< `cuda` where there is a GPU and a driver, else `cpu`.
    Transport transport = Transport::automatic;       ///< For resources that do not name one.
    std::chrono::duration<double> timeout = std::chrono::seconds(60);  ///< Bounds every wait, and a `cpu` launch.
    std::uint32_t cpu_threads = 0;                                     ///< 0: one a core.
    std::string
        vulkan_device{};  ///< Part of a device's name. By default, the best one that the executor can share with.

    bool validation = false;  ///< The Khronos layer with synchronization checks. Its messages go to `log`.
    std::vector<std::string> instance_extensions{};  ///< With VK_KHR_surface among them, swapchains are enabled too.
    /// May be called from any thread. By default warnings and errors go to stderr.
    std::function<void(LogLevel, std::string_view)> log{};

    /// Where driver entry points come from, in place of the system's Vulkan loader and libcuda.
    PFN_vkGetInstanceProcAddr vulkan_loader = nullptr;
    std::function<void*(const char* symbol)> cuda_loader{};
};

/// What a context chose, and why.
struct ContextInfo {
    ExecutorKind executor = ExecutorKind::cpu;
    std::string executor_device;
    std::string executor_reason;
    std::string vulkan_device;
    std::string vulkan_driver;
    std::vector<std::string> other_vulkan_devices;
};

struct VulkanHandles {
    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    std::uint32_t queue_family = 0;
};

/// A Vulkan device paired with an executor. A context and the objects made from it are for one thread at a time.
class Context {
public:
    static Context create(const ContextOptions& options = {});

    Context(const Context&) = delete;
    Context(Context&&) noexcept = default;
    Context& operator=(const Context&) = delete;
    Context& operator=(Context&&) noexcept = default;
    ~Context() = default;

    [[nodiscard]] Image create_image(const ImageDesc& desc);
    [[nodiscard]] Image create_image(const HostImage& contents);
    [[nodiscard]] Buffer create_buffer(const BufferDesc& desc);
    /// `name` stands for the PTX in messages.
    [[nodiscard]] Module load_module(std::string_view ptx, std::string_view name = "ptx");
    /// The same source built for several targets. A GPU gets the closest one that it can run, and `cpu` the first.
    [[nodiscard]] Module load_module(std::span<const std::string_view> variants, std::string_view name = "ptx");
    /// Whether PTX for a target such as "sm_89" or "sm_100a" runs here. On `cpu` any does.
    [[nodiscard]] bool can_run(std::string_view target) const;

    /// Records the release of `uses` into `commands`, outside any render pass.
    [[nodiscard]] Handoff release(VkCommandBuffer commands, const std::vector<Use>& uses, std::string_view name = {});

    /// A whole hand-off in command buffers of the library's own, behind the work submitted so far.
    void compute(const std::vector<Use>& uses, const std::function<void(ComputePass&)>& record,
                 std::string_view name = {});

    /// Records a copy of a D32 image, which kernels cannot share, into an R32F image of the same size.
    void copy_depth(VkCommandBuffer commands, const Image& depth, const Image& target);

    /// Waits for the work submitted so far on both sides, and throws if a device has failed.
    void wait();
    /// From any thread: the launches queued so far on `cpu` end early, with ErrorCode::timeout. A GPU's run on.
    void interrupt() const;

    [[nodiscard]] const ContextInfo& info() const;
    [[nodiscard]] VulkanHandles vulkan() const;
    /// The nearest Vulkan equivalent, owned by the context.
    [[nodiscard]] VkSampler vk_sampler(const Sampler& sampler, VkFormat format) const;
    /// The CUcontext, which is the device's primary one. Throws on `cpu`.
    [[nodiscard]] void* cuda_context() const;

private:
    friend struct detail::Access;
    explicit Context(std::shared_ptr<detail::Core> core) : core_(std::move(core)) {}
    [[nodiscard]] detail::Core& core() const;

    std::shared_ptr<detail::Core> core_;
};

}  // namespace texelink
