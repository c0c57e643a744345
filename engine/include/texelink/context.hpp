#pragma once

/// @file
/// The context, from which everything else is made, and its options.

#include <vulkan/vulkan_core.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texelink/application.hpp"
#include "texelink/buffer.hpp"
#include "texelink/handoff.hpp"
#include "texelink/image.hpp"
#include "texelink/in_flight.hpp"
#include "texelink/module.hpp"
#include "texelink/wrap.hpp"

namespace texelink {

/// What runs kernels: NVIDIA's driver, or the library's own executor on the CPU.
enum class ExecutorKind { automatic, cuda, cpu };
std::string_view to_string(ExecutorKind executor);

/// Who holds a pass back until Vulkan has released its resources, and Vulkan until the pass has ended.
enum class WaitMode {
    automatic,  ///< The stream where that works.
    stream,     ///< CUDA's stream, through imported semaphores. The host never blocks.
    host,       ///< The host, which blocks in Handoff::compute() and acquire(). Memory is shared all the same.
};
std::string_view to_string(WaitMode mode);

/// How much a message to ContextOptions::log matters.
enum class LogLevel { info, warning, error };

/// A cudaStream_t, or nothing. The null stream is something: CUDA's default stream, which a plain `<<<>>>` uses.
class OptionalStream {
public:
    OptionalStream() = default;
    OptionalStream(CUstream_st* stream) : stream_(stream), given_(true) {}  // NOLINT(google-explicit-constructor)

    explicit operator bool() const { return given_; }
    [[nodiscard]] CUstream_st* get() const { return stream_; }

private:
    CUstream_st* stream_ = nullptr;
    bool given_ = false;
};

/// Options for Context::create() and Context::adopt(). An executor, transport or wait mode other than `automatic` is a
/// demand: if it cannot be had, that is an error, and there is no fallback.
struct ContextOptions {
    ExecutorKind executor = ExecutorKind::automatic;  ///< `cuda` where there is a GPU and a driver, else `cpu`.
    Transport transport = Transport::automatic;       ///< For resources that do not name one.
    std::chrono::duration<double> timeout = std::chrono::seconds(60);  ///< Bounds every wait, and a `cpu` launch.
    std::uint32_t cpu_threads = 0;                                     ///< 0: one a core.
    /// Part of a device's name. By default, the GPU that runs CUDA, or else the best device.
    std::string vulkan_device{};

    /// Turns on the Khronos layer, with synchronization checks, in an instance of the context's own. Its messages go to
    /// `log`.
    bool validation = false;
    /// For an instance of the context's own. With VK_KHR_surface among them, swapchains are enabled too.
    std::vector<std::string> instance_extensions{};
    /// May be called from any thread. By default warnings and errors go to stderr. What it throws is dropped.
    std::function<void(LogLevel, std::string_view)> log{};

    /// Where Vulkan's entry points come from, in place of the system's loader.
    PFN_vkGetInstanceProcAddr vulkan_loader = nullptr;
    /// Where CUDA's entry points come from, in place of libcuda.
    std::function<void*(const char* symbol)> cuda_loader{};

    /// The application's stream, in place of one of the context's own. It chooses the GPU and the CUDA context, and
    /// both must outlive this one. The default stream, 0, is that of the calling thread's CUDA context, or else of the
    /// chosen GPU's primary one. The cpu executor ignores it.
    OptionalStream cuda_stream{};
    WaitMode wait = WaitMode::automatic;  ///< Anything else is demanded.
    /// On `cuda`, the first shared image of each kind is tested with a pattern, which waits for both sides.
    bool prove_layouts = true;

    /// Chooses `cpu`, and makes faults of what would pass there and fail on a GPU: races, uses of shared memory
    /// before any write, fetches of texels that the same launch has written, and going past the limits of the PTX's
    /// target. So is a raw surface access of another size than the texel. Blocks that depend on each other run in
    /// order.
    bool checked = false;
    /// Gets what kernels print on `cpu`, on the executor's thread. By default it goes to stdout, as a GPU's always
    /// does. What it throws is logged.
    std::function<void(std::string_view)> kernel_output{};

    /// Demands the GPU with this ordinal of CUDA's, counted after CUDA_VISIBLE_DEVICES. By default, the first one that
    /// Vulkan can share with. The cpu executor ignores it.
    std::optional<int> cuda_device{};

    /// Asks for Context::record(), which needs extensions of NVIDIA's Vulkan driver and a trial at start-up. It is no
    /// demand: ContextInfo::in_queue says whether it was had.
    bool in_queue = false;
};

/// What a context chose, and why.
struct ContextInfo {
    ExecutorKind executor = ExecutorKind::cpu;
    std::string executor_device{};
    std::string executor_reason{};
    std::string vulkan_device{};
    std::string vulkan_driver{};
    std::vector<std::string> other_vulkan_devices{};
    WaitMode wait = WaitMode::host;  ///< The host also waits for any pass that has a resource of the `host` transport.
    std::string wait_reason{};
    std::vector<std::string> other_cuda_devices{};  ///< Each with its ordinal.
    /// What keeps this machine's NVIDIA GPU from running kernels or from sharing images, each with its remedy.
    std::vector<std::string> problems{};
    bool in_queue = false;  ///< Whether Context::record() works.
    std::string in_queue_reason{};
};

/// Called as each pass begins, before the pass's own function. It may ask for captures, but launches nothing.
using PassObserver = std::function<void(ComputePass& pass, std::string_view name)>;

/// A Vulkan device paired with an executor. A context and the objects made from it are for one thread at a time, but
/// any thread may call record(), or destroy an Image, Buffer, Module or Kernel. Contexts are independent of each other.
class Context {
public:
    /// Makes a context with a Vulkan instance and device of its own.
    static Context create(const ContextOptions& options = {});
    /// What to create a device with, for adopt() with the same options.
    [[nodiscard]] static DeviceRequirements requirements(VkInstance instance, VkPhysicalDevice physical_device,
                                                         const ContextOptions& options = {});
    /// Works on the application's device and queue. Throws, naming them, if extensions or features are missing.
    static Context adopt(const ApplicationDevice& device, const ContextOptions& options = {});

    Context(const Context&) = delete;
    Context(Context&&) noexcept = default;
    Context& operator=(const Context&) = delete;
    Context& operator=(Context&&) noexcept = default;
    ~Context() = default;

    /// Makes an image of zeros.
    [[nodiscard]] Image create_image(const ImageDesc& desc);
    /// Makes an image like `contents`, and uploads them.
    [[nodiscard]] Image create_image(const HostImage& contents);
    /// Makes a buffer of zeros.
    [[nodiscard]] Buffer create_buffer(const BufferDesc& desc);
    /// Lets passes use an image of the application's, of any format in formats() or engine_formats(). It changes
    /// nothing in the image, and frees nothing of it. Destroy the result with the image, or before it.
    [[nodiscard]] Image wrap(const WrappedImage& wrapped);
    /// The same for a buffer.
    [[nodiscard]] Buffer wrap(const WrappedBuffer& wrapped);
    /// Lets passes use a pitched or linear allocation of the application's, with no copy. On `cuda` it throws for host
    /// memory, for memory of another GPU, and for an allocation that is too small.
    [[nodiscard]] CudaMemory wrap(const CudaMemoryDesc& desc);
    /// Loads PTX, as texelink_add_kernels() or compile_cuda() gives it. `name` stands for the PTX in messages.
    [[nodiscard]] Module load_module(std::string_view ptx, std::string_view name = "ptx");
    /// The same source built for several targets. A GPU gets the closest one that it can run, and `cpu` the first.
    [[nodiscard]] Module load_module(std::span<const std::string_view> variants, std::string_view name = "ptx");
    /// Whether PTX for a target such as "sm_89" or "sm_100a" runs here. On `cpu` any does.
    [[nodiscard]] bool can_run(std::string_view target) const;

    /// Begins a hand-off in a command buffer of your own: records the release of `uses`, outside any render pass.
    [[nodiscard]] Handoff release(VkCommandBuffer commands, ListRef<Use> uses, std::string_view name = {});

    /// A whole hand-off in command buffers of the library's own, behind the work recorded so far on its resources.
    void compute(ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& record, std::string_view name = {});

    /// Records a pass's kernels into a command buffer of your own, outside any render pass, with all their barriers.
    /// They use Vulkan's own images, with no copy and no hand-off. Calls `launches` at once; if that throws, nothing is
    /// recorded. Threads may record at the same time, each into its own command buffer. Throws unless info().in_queue.
    [[nodiscard]] InFlight record(VkCommandBuffer commands, ListRef<Use> uses,
                                  const FunctionRef<void(ComputePass&)>& launches, const RecordOptions& options = {});

    /// Records a copy from or to an image that is not shared, with its barriers. Formats and sizes must match, except
    /// that D32 may go into R32F.
    void copy(VkCommandBuffer commands, const ApplicationImage& source, const Image& target);
    /// The same, into the application's image.
    void copy(VkCommandBuffer commands, const Image& source, const ApplicationImage& target);
    /// Records a copy of a D32 image into an R32F image of the same size.
    void copy_depth(VkCommandBuffer commands, const Image& depth, const Image& target);

    /// For tools that look at passes which they did not record. It replaces the last one, and may be empty.
    void observe(PassObserver observer);

    /// Waits for the work submitted so far on both sides, and throws if a device has failed.
    void wait();
    /// From any thread: the launches queued so far on `cpu` end early, with ErrorCode::timeout. A GPU's run on.
    void interrupt() const;
    /// From any thread: how far the running or last launch has come, from 0 to 1. Empty on a GPU.
    [[nodiscard]] std::optional<double> progress() const;

    /// The executor, devices and wait mode that were chosen, and why.
    [[nodiscard]] const ContextInfo& info() const;
    /// For your own Vulkan calls.
    [[nodiscard]] VulkanHandles vulkan() const;
    /// The nearest Vulkan equivalent, owned by the context. The first 256 that differ last as long as it does. A later
    /// one lasts until 256 more have been asked for, and the work submitted by then has ended.
    [[nodiscard]] VkSampler vk_sampler(const Sampler& sampler, VkFormat format) const;
    /// The CUcontext: the device's primary one, or that of ContextOptions::cuda_stream. Throws on `cpu`.
    [[nodiscard]] void* cuda_context() const;

private:
    friend struct detail::Access;
    explicit Context(std::shared_ptr<detail::Core> core) : core_(std::move(core)) {}
    [[nodiscard]] detail::Core& core() const;

    std::shared_ptr<detail::Core> core_;
};

}  // namespace texelink
