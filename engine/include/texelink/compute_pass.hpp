#pragma once

/// @file
/// Launching kernels.

#include <array>
#include <span>
#include <string_view>

#include "texelink/capture.hpp"
#include "texelink/host_step.hpp"
#include "texelink/launch.hpp"
#include "texelink/module.hpp"
#include "texelink/pass_timer.hpp"
#include "texelink/refs.hpp"

// cudaStream_t and CUstream are both pointers to this.
struct CUstream_st;

namespace texelink {

namespace detail {
struct Pass;
}

/// The kernels' turn with the resources of one hand-off, or of one Context::record(). Work is queued, and runs in
/// order. In record(), what needs the executor throws: set(), stream() and captures.
class ComputePass {
public:
    ComputePass(const ComputePass&) = delete;
    ComputePass& operator=(const ComputePass&) = delete;
    ~ComputePass() = default;

    /// Checks the arguments against the kernel's parameters and the pass's resources, then queues the launch.
    template <class... Arguments>
    void launch(const Kernel& kernel, const LaunchConfig& config, const Arguments&... arguments) {
        const std::array<Argument, sizeof...(Arguments)> list{Argument(arguments)...};
        launch_list(kernel, config, list);
    }
    /// launch(), for arguments that are known only at run time.
    void launch_list(const Kernel& kernel, const LaunchConfig& config, std::span<const Argument> arguments);

    /// Whether the pass lists the image under writes().
    [[nodiscard]] bool may_write(const Image& image) const;

    /// Makes the next launch wait for the work before it and fill `capture`, which must live until then.
    void capture_next(Capture& capture);
    /// The same for every later launch of the pass, each of which is appended.
    void capture_all(std::vector<Capture>& captures);

    /// Queues a write to the whole of a `__constant__` or `__device__` variable, or binds a texture, surface or sampler
    /// reference.
    void set(const Module& module, std::string_view variable, const Argument& value);
    /// Queues a write to a part of a variable, `offset` bytes from its start. The rest stays as it is.
    void set_part(const Module& module, std::string_view variable, std::size_t offset, const Argument& value);

    /// For a `cudaSurfaceObject_t*` of this pass's kernels: the image's surfaces, one a level, from level 0. The pass
    /// must list the image under writes().
    [[nodiscard]] DevicePointer surfaces(const Image& image);

    /// Zeroed device memory that this pass's kernels alone can use. Later passes reuse it.
    [[nodiscard]] DevicePointer scratch(std::size_t bytes);

    /// `view.as<Typed>()` for `<<<>>>`, which checks nothing itself: also throws unless this pass has the image.
    template <class Typed, bool IsSurface>
    [[nodiscard]] Typed as(const ImageView<IsSurface>& view) const {
        const ImageHandle data = require_held(view);
        detail::check_signature(Typed::signature(), data, IsSurface);
        return Typed{data};
    }

    /// For `kernel<<<grid, block, 0, pass.stream()>>>` and other CUDA work, during the pass only. Throws on `cpu`.
    [[nodiscard]] CUstream_st* stream() const;

    /// Queues a copy between an Image and linear memory, or within linear memory. Of an image it takes one level, with
    /// all its layers. Formats and sizes must match; a Buffer holds the same texels with no gaps.
    void copy(ResourceRef from, ResourceRef to, std::uint32_t level = 0);

    /// Waits for the pass's work so far, and calls `step` on this thread. Later work sees what it wrote. What it throws
    /// comes out of this call, and then nothing is written. It is not called if a kernel of the pass has faulted.
    void host_step(const FunctionRef<void(HostStep&)>& step);

    /// Times the pass's work from here to its end, by the executor's own clock.
    [[nodiscard]] PassTimer timer();

    /// Makes another stream wait for the pass's work so far, so that work on it may use the pass's resources. It is
    /// joined at the end of the pass, unless join() comes first. Does nothing on `cpu`.
    void fork(CUstream_st* other);
    /// Makes the rest of the pass, and so Vulkan, wait for what another stream has queued so far. Does nothing on
    /// `cpu`.
    void join(CUstream_st* other);

private:
    friend struct detail::Pass;
    explicit ComputePass(detail::Pass& pass) : pass_(&pass) {}
    // These give the handle that this pass's kernels need.
    ImageHandle require_held(const Texture& texture) const;
    ImageHandle require_held(const Surface& surface) const;

    detail::Pass* pass_;
};

}  // namespace texelink
