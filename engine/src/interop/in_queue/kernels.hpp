#pragma once

// A module as the Vulkan driver has it. That is a second copy, with variables of its own.

#include <map>
#include <mutex>
#include <set>

#include "interop/module.hpp"
#include "vulkan/functions.hpp"
#include "vulkan/kernel_launch.hpp"

namespace texelink::detail {

/// Any thread may call it.
class QueueModule {
public:
    /// The driver's function for a launch, compiled on first use. Throws, with the cause, if the queue cannot run it.
    vulkan::nv::Function function_for(const KernelState& kernel, const LaunchConfig& config);
    /// Notes that the executor's copy of a variable has been set, so that this one differs from it.
    void note_set(std::size_t variable);

private:
    struct Loaded {
        vulkan::Owned<vulkan::nv::Function> function;
        std::set<std::size_t> variables;
        std::size_t shared_bytes = 0;  ///< Static.
    };

    Loaded load(const KernelState& kernel);

    std::mutex mutex_;
    vulkan::Owned<vulkan::nv::Module> module_;
    std::map<const ptx::Function*, Loaded> kernels_;
    std::set<std::size_t> set_variables_;
};

}  // namespace texelink::detail
