#pragma once

// A Vulkan loader, over any other, that adds NVIDIA's extensions for kernels in the queue to lavapipe. It holds its
// callers to their rules, cuts each command buffer at its launches, and runs the kernels on the cpu executor between
// the pieces, during the submit. There is one at a time.
//
// Every command must come through this loader, and what a command buffer has bound does not last past a launch.

#include <cstddef>
#include <string>
#include <vector>

#include "texelink/context.hpp"

namespace texelink::test {

/// What a driver might get wrong.
enum class DriverFlaw : std::uint8_t { none, pointers, fetches, filters, swizzles, surface_loads, surface_stores };

struct KernelLaunchDouble {
    DriverFlaw flaw = DriverFlaw::none;
    bool offered = true;
    /// Whether a device with the extensions fails to be created, as it does without /dev/nvidia-uvm.
    bool fails_device = false;
    /// Whether a module that declares an external function fails to load, even for kernels that do not call it.
    bool refuses_externals = false;
    /// Whether every depth format can be filtered. lavapipe says so of only some.
    bool filters_depth = false;
    /// If not 0, the series of NVIDIA's driver that it reports.
    std::uint32_t series = 0;

    std::size_t commands = 0;  ///< Recorded, of any kind.
    std::size_t copies = 0;    ///< Of those, the copies, blits and resolves.
    std::size_t launches = 0;  ///< That have run.
    std::size_t modules = 0;   ///< Created.
    std::string last_ptx{};
    std::string fault{};  ///< Of the kernel that lost the device.
};

/// Puts a fresh one over the options' loader, and asks for the link.
void use_kernel_launch(ContextOptions& options);
KernelLaunchDouble& kernel_launch_double();
/// The rules that were broken. Taking them clears them.
std::vector<std::string> take_kernel_launch_violations();

}  // namespace texelink::test
