#pragma once

// The narrow interface between the rules of sharing, which are written once above it, and the two executors.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/level_layout.hpp"
#include "base/platform.hpp"
#include "texelink/buffer.hpp"
#include "texelink/cuda_memory.hpp"
#include "texelink/error.hpp"
#include "texelink/launch.hpp"

struct CUstream_st;

namespace texelink {

namespace ptx {
struct Function;
struct Module;
}  // namespace ptx

/// The Vulkan memory that an executor's resource stands on.
struct Backing {
    Transport transport = Transport::host;  ///< `none` asks for the executor's own memory.
    /// Either mapped memory, for `host` and for `cpu`, or an export of a whole allocation.
    std::byte* mapped = nullptr;
    platform::ExternalHandle exported{};
    std::size_t allocation_size = 0;
    std::vector<LevelLayout> layouts{};  ///< Of an image in mapped memory.
    std::size_t offset = 0;              ///< Of the resource in the exported allocation.
    bool dedicated = true;
};

/// The executor's side of an image or buffer. Its objects live as long as it does.
class ExecutorResource {
public:
    virtual ~ExecutorResource() = default;

    /// `hardware` comes from hardware_sampler(). `format` is that of the image, or the view of a buffer.
    virtual std::uint64_t create_texture(const Sampler& hardware, const FormatInfo& format) = 0;
    /// For one that no queued work uses.
    virtual void destroy_texture(std::uint64_t handle) noexcept = 0;
    virtual std::uint64_t create_surface(std::uint32_t level) = 0;
    /// A buffer's device address.
    [[nodiscard]] virtual std::uint64_t address() const = 0;
    /// The driver's handle, or null.
    [[nodiscard]] virtual void* native() const { return nullptr; }
    /// What was asked for and could not be had, or nothing.
    [[nodiscard]] virtual std::string warning() const { return {}; }

    // For a transport that copies: two that queue work before and after a pass, and one for when it has ended.
    virtual void copy_in() {}
    virtual void copy_out() {}
    virtual void settle() {}

    /// The packed contents, once the work queued so far has ended.
    virtual void read(std::span<std::byte> to) = 0;
    /// The reverse, which has ended when it returns.
    virtual void write(std::span<const std::byte> /*from*/) {}
    /// Queues the zeroing of a buffer.
    virtual void clear() {}
    /// Queues a copy of a few bytes to the start of a buffer. They need not outlive the call.
    virtual void fill(std::span<const std::byte> /*from*/) {}
};

class ExecutorKernel {
public:
    virtual ~ExecutorKernel() = default;

    [[nodiscard]] virtual void* native() const { return nullptr; }
    [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

class ExecutorModule {
public:
    virtual ~ExecutorModule() = default;

    virtual std::unique_ptr<ExecutorKernel> kernel(const ptx::Function& function) = 0;
    /// Queued. `variable` indexes ptx::Module::variables.
    virtual void write(std::size_t variable, std::size_t offset, std::span<const std::byte> from) = 0;
    /// Waits for the work queued so far.
    virtual void read(std::size_t variable, std::span<std::byte> to) = 0;
    [[nodiscard]] virtual void* native() const { return nullptr; }
};

struct Binding {
    ExecutorResource* resource;
    bool writable;
};

struct LaunchRequest {
    const ExecutorKernel& kernel;
    const LaunchConfig& config;
    std::span<const std::byte> arguments;
    std::span<const std::size_t> offsets;  ///< Of each parameter.
    std::span<const Binding> resources;
    std::span<const Sampler> samplers;  ///< Separate samplers; each has the handle sampler_handle(index).
};

constexpr std::uint32_t sampler_handle(std::size_t index) { return 0xe0000000 + static_cast<std::uint32_t>(index); }

/// One end of a copy: a level of an image, or else rows in linear memory.
struct CopyEnd {
    ExecutorResource* resource;
    std::optional<std::uint32_t> level{};
    std::size_t offset = 0;
    std::size_t pitch = 0;
};

/// At most one end is an image.
struct CopyRequest {
    CopyEnd from;
    CopyEnd to;
    std::size_t row_bytes;
    std::size_t rows;  ///< Of a slice.
    std::size_t slices;
};

/// What a texture needs of pitched memory, in bytes.
struct PitchRules {
    std::size_t address_alignment;
    std::size_t pitch_alignment;
    std::size_t max_pitch;
};

/// A point in the queue whose time is taken.
enum class Stamp : std::size_t {};

/// What only a GPU executor has.
class DeviceLink {
public:
    virtual ~DeviceLink() = default;

    /// Imports the timelines that Vulkan signals and waits on.
    virtual void import_timelines(platform::ExternalHandle released, platform::ExternalHandle computed) = 0;
    virtual void wait_released(std::uint64_t value) = 0;
    virtual void signal_computed(std::uint64_t value) = 0;

    /// From any thread: the error that has ended the work of the passes, if one has.
    [[nodiscard]] virtual std::optional<Error> fault() const = 0;

    /// Makes one stream wait for what another has queued so far. Both are capturing a graph, or neither is.
    virtual void order_streams(CUstream_st* first, CUstream_st* then) = 0;
    /// Throws unless a stream of the application's is in this executor's CUDA context.
    virtual void require_same_context(CUstream_st* other) const = 0;
    /// Whether work on a stream goes into a graph, in place of running.
    [[nodiscard]] virtual bool is_capturing(CUstream_st* any) const = 0;
    /// Ends a stream's capture, and throws its graph away.
    virtual void discard_capture(CUstream_st* any) = 0;

    [[nodiscard]] virtual CUstream_st* stream() const = 0;
    [[nodiscard]] virtual void* context() const = 0;
};

/// Where the rules of sharing differ between executors.
struct ExecutorTraits {
    bool faults_are_fatal = false;         ///< After a fault or a time-out, no more work can run.
    bool frees_wait_for_work = false;      ///< Freeing anything may block until all queued work has ended.
    bool works_in_mapped_memory = false;   ///< It shares host-visible Vulkan memory, not exported memory.
    bool traps_stores_to_reads = false;    ///< A store to a resource that its pass lists under reads() is a fault.
    bool has_separate_samplers = false;    ///< As independent-mode PTX needs.
    bool scales_formatted_stores = false;  ///< sust.p is known to turn floats into a normalized format's codes.
    bool has_addresses_of_replay = false;  ///< Variables and functions lie where a replay of a capture puts them.
    std::optional<int> capability{};       ///< 10 * major + minor. Empty if PTX for any target runs.
};

/// One ordered queue of work. The caller keeps what the work uses alive until it has ended.
class Executor {
public:
    virtual ~Executor() = default;

    [[nodiscard]] virtual std::string description() const = 0;
    [[nodiscard]] virtual ExecutorTraits traits() const = 0;

    /// Both throw ErrorCode::unsupported, or out_of_memory, where another transport may still work.
    virtual std::unique_ptr<ExecutorResource> attach(const ImageDesc& desc, Backing backing) = 0;
    virtual std::unique_ptr<ExecutorResource> attach(const BufferDesc& desc, Backing backing) = 0;
    /// For memory of the application's. `desc` has its pitch, and names it. Its contents are read and written packed.
    virtual std::unique_ptr<ExecutorResource> wrap(const CudaMemoryDesc& desc) = 0;
    [[nodiscard]] virtual PitchRules pitch_rules() = 0;
    /// Throws ErrorCode::unsupported where a module for an older target may still work.
    virtual std::unique_ptr<ExecutorModule> load(std::shared_ptr<const ptx::Module> module,
                                                 const std::string& text) = 0;

    /// The work until end_pass() belongs to a new pass. Passes may nest.
    virtual void begin_pass() {}
    /// Calls the application's part of a pass, with what its own calls to the driver need: the CUDA context, current.
    virtual void with_context(const std::function<void()>& action) { action(); }
    virtual void launch(const LaunchRequest& request) = 0;
    virtual void copy(const CopyRequest& request) = 0;
    /// Waits for the work queued so far. False if a kernel of this pass has faulted, which finished() will throw.
    virtual bool catch_up() = 0;

    /// Queues the taking of a time.
    virtual Stamp stamp() = 0;
    /// Empty until both have been reached. It does not block.
    virtual std::optional<double> milliseconds(Stamp from, Stamp to) = 0;
    /// Lets a later stamp() reuse it.
    virtual void recycle(Stamp stamp) noexcept = 0;

    /// Marks the end of a pass, and returns its number.
    virtual std::uint64_t end_pass() = 0;
    /// Whether a pass has ended, after waiting for it for `patience` at most. Throws the fault of a kernel in it.
    virtual bool finished(std::uint64_t pass, std::chrono::duration<double> patience) = 0;
    /// From any thread: stops the launches queued so far, if they can be stopped.
    virtual void interrupt() noexcept {}
    /// From any thread: how far the last launch has come, if that can be known.
    [[nodiscard]] virtual std::optional<double> progress() const noexcept { return std::nullopt; }
    /// Called before teardown: stops what can be stopped, and waits for the rest, within bounds. False if it is stuck.
    virtual bool drain() noexcept = 0;

    /// Null for an executor that has no stream.
    virtual DeviceLink* device_link() { return nullptr; }
};

}  // namespace texelink
