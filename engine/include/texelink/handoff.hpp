#pragma once

/// @file
/// Lending resources to kernels, from command buffers of your own.

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <memory>

#include "texelink/buffer.hpp"
#include "texelink/compute_pass.hpp"
#include "texelink/image.hpp"
#include "texelink/refs.hpp"

namespace texelink {

/// A resource that a pass uses, and how.
struct Use {
    const Image* image = nullptr;
    const Buffer* buffer = nullptr;
    bool write = false;
    bool overwrite = false;  ///< With `write`: what it held before is not needed.
    const CudaMemory* memory = nullptr;
};

/// Lists an image that a pass's kernels only read.
inline Use reads(const Image& image) { return {.image = &image}; }
/// Lists a buffer that a pass's kernels only read.
inline Use reads(const Buffer& buffer) { return {.buffer = &buffer}; }
/// Lists an image that a pass's kernels write. Kernels may read it too, and what they do not write keeps its value.
inline Use writes(const Image& image) { return {.image = &image, .write = true}; }
/// The same for a buffer.
inline Use writes(const Buffer& buffer) { return {.buffer = &buffer, .write = true}; }
/// As writes(), for kernels that write all of it, and read none of it first. What they leave out is undefined. Where
/// the transport copies, this saves the copy toward them.
inline Use overwrites(const Image& image) { return {.image = &image, .write = true, .overwrite = true}; }
/// The same for a buffer.
inline Use overwrites(const Buffer& buffer) { return {.buffer = &buffer, .write = true, .overwrite = true}; }
/// Lists CUDA memory of the application's that a pass only reads.
inline Use reads(const CudaMemory& memory) { return {.memory = &memory}; }
/// Lists CUDA memory of the application's that a pass writes.
inline Use writes(const CudaMemory& memory) { return {.write = true, .memory = &memory}; }

/// A value of a timeline semaphore. Signal it, and wait for it, at VK_PIPELINE_STAGE_ALL_COMMANDS_BIT.
struct TimelinePoint {
    VkSemaphore semaphore = VK_NULL_HANDLE;
    std::uint64_t value = 0;
};

/// One trip of some resources from Vulkan to the executor and back, begun by Context::release(). The order is fixed,
/// so that every signal is issued before its wait: submit with release_signal(), submitted(), compute(), acquire(),
/// submit. A step out of order throws. Dropping a hand-off midway gives its resources back to Vulkan, and a later
/// call throws its kernels' fault, if any. Before submitted(), the command buffer with the release must be dropped too.
class Handoff {
public:
    Handoff(const Handoff&) = delete;
    Handoff(Handoff&&) noexcept;
    Handoff& operator=(const Handoff&) = delete;
    Handoff& operator=(Handoff&&) noexcept;
    ~Handoff();

    /// What the submit that holds the release must signal.
    [[nodiscard]] TimelinePoint release_signal() const;
    /// Says that it has been submitted. Releases are submitted in the order in which they were recorded.
    void submitted();

    /// Runs the pass, whose launches `record` makes. Calls `record` at once. If it throws, the work queued so far still
    /// runs and acquire() remains valid.
    void compute(const FunctionRef<void(ComputePass&)>& record);

    /// Whether acquire() would return without blocking.
    [[nodiscard]] bool ready() const;

    /// Records the acquire, and returns what the submit of `commands` must wait for. Where the host gives the signal
    /// (`cpu`, WaitMode::host or the `host` transport) this blocks until the pass is done, and throws if a kernel
    /// faulted. Until `commands` are submitted, an upload, a download or Context::compute() of the resources throws.
    TimelinePoint acquire(VkCommandBuffer commands);

private:
    friend class Context;
    Handoff(std::shared_ptr<detail::Core> core, std::shared_ptr<detail::Pass> pass);
    [[nodiscard]] detail::Pass& pass() const;

    std::shared_ptr<detail::Core> core_;
    std::shared_ptr<detail::Pass> pass_;
};

}  // namespace texelink
