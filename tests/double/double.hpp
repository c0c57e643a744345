#pragma once

// A stand-in for NVIDIA's driver. It holds its callers to the rules of cuda.h and of docs/interop.md, and really runs
// their work, on a thread of its own. Under it lavapipe is made to look like a device that exports memory and
// semaphores. There is one at a time.

#include <cuda.h>

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/level_layout.hpp"
#include "double/turns.hpp"
#include "texelink/context.hpp"

namespace texelink::test {

/// A release of NVIDIA's driver: its CUDA version, and the newest PTX that it loads.
struct DriverSeries {
    int series;
    int cuda;
    std::string_view ptx;
};
inline constexpr auto driver_series = std::to_array<DriverSeries>({{535, 12020, "8.2"},
                                                                   {545, 12030, "8.3"},
                                                                   {550, 12040, "8.4"},
                                                                   {555, 12050, "8.5"},
                                                                   {560, 12060, "8.5"},
                                                                   {565, 12070, "8.6"},
                                                                   {570, 12080, "8.7"},
                                                                   {575, 12090, "8.8"},
                                                                   {580, 13000, "9.0"}});

struct DoubleSettings {
    DriverSeries release = driver_series.back();
    /// 10 * major + minor.
    int capability = 90;
    /// For each GPU, whether it is the Vulkan device.
    std::vector<bool> gpus{true};
    bool timeline_interop = true;
    /// Calls, by name, that fail.
    std::map<std::string, CUresult> failures{};
    /// Picks which call, of all but the queries, runs out of memory. One that destroys still does so.
    Turns* turns = nullptr;
    /// Changes where an imported array finds its texels.
    std::function<void(const ImageDesc&, std::vector<LevelLayout>&)> scramble{};
    /// Whether a new object takes the handle of a destroyed one.
    bool reuses_handles = false;
    /// Whether a kernel reaches all that Vulkan does not own, as on a GPU, and not only what its arguments name.
    bool reaches_everything = false;
    /// Whether Vulkan first lists a better device, which is no GPU of CUDA's.
    bool decoy_device = false;
    /// For a test in which Vulkan pretends to submit, so that the double never learns of its signals.
    bool trusts_waits = false;
    /// Whether ptxas, if it is on PATH, must accept each small module. The kernels' own files have a test for that.
    bool assemble = true;
    /// How long each kernel takes at least.
    std::chrono::milliseconds kernel_time{0};
    /// Counts of the calls made, by name. vkQueueSubmit and vkQueueWaitIdle are counted too.
    std::map<std::string, int> calls{};
    CUdevice retained = -1;
};

/// Starts a fresh double, and points the options at it.
void use_double(ContextOptions& options);
DoubleSettings& double_settings();
/// While held, the stream does no work.
void double_hold(bool held);
/// The queued work is skipped, as after a fault.
void double_discard_work();
/// Whether later work on one stream is promised to follow all that another has queued.
bool double_is_behind(CUstream later, CUstream earlier);
/// The rules that were broken. Taking them clears them.
std::vector<std::string> take_violations();
/// Those, and the objects that were never destroyed. It ends the double.
std::vector<std::string> double_report();
std::size_t double_object_count();
/// A file of CUDA 12.2's toolkit, if the tests were given that; else empty.
std::string old_toolkit_file(std::string_view name);

}  // namespace texelink::test
