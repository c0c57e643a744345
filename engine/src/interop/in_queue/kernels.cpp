#include "interop/in_queue/kernels.hpp"

#include "base/fail.hpp"
#include "driver/releases.hpp"
#include "interop/core.hpp"
#include "ptx/reach.hpp"

namespace texelink::detail {
namespace {

namespace nv = vulkan::nv;

[[noreturn]] void refuse(const KernelState& kernel, std::string_view why) {
    fail(ErrorCode::unsupported, "kernel '{}' cannot run in the queue: {}", kernel.signature.name, why);
}

/// As the kernel's author knows it.
std::string external_name(const ptx::Function& function) {
    if (function.name == "vprintf") return "printf";
    return function.name == "__assertfail" ? "assert" : ptx::source_name(function.name);
}

/// Throws for a failure of the driver to take a module or a kernel of it.
void check_loaded(VkResult result, std::string_view call, const KernelState& kernel, std::string advice) {
    if (result >= 0) return;
    if (result != VK_ERROR_INITIALIZATION_FAILED && result != VK_ERROR_UNKNOWN) vulkan::check(result, call);
    const ptx::Module& module = *kernel.module->parsed;
    for (const ptx::Function& function : module.functions) {
        if (!function.defined && advice.empty())
            advice =
                fmt::format("other kernels of the module call {}, so try it without them", external_name(function));
    }
    refuse(kernel, fmt::format("{} failed for {}{}{}", call, module.name, advice.empty() ? "" : "; ", advice));
}

std::size_t static_shared_bytes(const ptx::Module& module, const ptx::Reach& reach) {
    std::size_t bytes = 0;
    const auto add = [&](const ptx::Variable& variable) {
        if (variable.space == ptx::Space::shared) bytes += variable.size;
    };
    for (const std::size_t index : reach.variables) add(module.variables[index]);
    for (const ptx::Function* function : reach.functions) std::ranges::for_each(function->variables, add);
    return bytes;
}

void require_within_limits(const KernelState& kernel, const LaunchConfig& config, std::size_t static_shared) {
    const VkPhysicalDeviceLimits& limits = kernel.module->core.devices.device.adapter.properties.limits;
    const auto& most = limits.maxComputeWorkGroupCount;
    const Dim3& grid = config.grid;
    if (grid.x > most[0] || grid.y > most[1] || grid.z > most[2]) {
        refuse(kernel, fmt::format("its grid is {}x{}x{}, and Vulkan allows {}x{}x{}", grid.x, grid.y, grid.z, most[0],
                                   most[1], most[2]));
    }
    if (const std::size_t shared = static_shared + config.shared_bytes; shared > limits.maxComputeSharedMemorySize) {
        refuse(kernel, fmt::format("it takes {} bytes of shared memory, and Vulkan allows {}", shared,
                                   limits.maxComputeSharedMemorySize));
    }
}

}  // namespace

QueueModule::Loaded QueueModule::load(const KernelState& kernel) {
    const ModuleState& module = *kernel.module;
    const vulkan::Device& device = module.core.devices.device;
    if (module.parsed->independent_samplers) refuse(kernel, "its PTX has separate samplers");
    const ptx::Reach reach = ptx::reach_of(*module.parsed, kernel.function);
    for (const ptx::Function* function : reach.functions) {
        if (function->defined) continue;
        refuse(kernel,
               fmt::format("it calls {}, and the queue has no such service; take the call out, or use a hand-off",
                           external_name(*function)));
    }
    for (const std::size_t index : reach.variables) {
        const ptx::Variable& variable = module.parsed->variables[index];
        if (variable.type.is_reference())
            refuse(kernel, fmt::format("it uses the reference '{}', which nothing can bind there", variable.name));
    }

    if (!module_) {
        // NVIDIA puts the series in the upper 10 bits of the version.
        const int series = static_cast<int>(device.adapter.properties.driverVersion >> 22);
        const driver::DriverPtx ptx(module.text, module.parsed->name, driver::cuda_of_series(series));
        const nv::ModuleInfo info{.size = ptx.text.size() + 1, .ptx = ptx.text.c_str()};
        nv::Module made = nullptr;
        check_loaded(device.nv.CreateCudaModuleNV(device.handle(), &info, nullptr, &made), "vkCreateCudaModuleNV",
                     kernel, ptx.advice.value_or(""));
        module_ = device.own(made, device.nv.DestroyCudaModuleNV);
    }
    const nv::FunctionInfo info{.module = module_.get(), .name = kernel.function.name.c_str()};
    nv::Function made = nullptr;
    check_loaded(device.nv.CreateCudaFunctionNV(device.handle(), &info, nullptr, &made), "vkCreateCudaFunctionNV",
                 kernel, "");
    return {device.own(made, device.nv.DestroyCudaFunctionNV), reach.variables,
            static_shared_bytes(*module.parsed, reach)};
}

nv::Function QueueModule::function_for(const KernelState& kernel, const LaunchConfig& config) {
    const std::scoped_lock lock(mutex_);
    auto known = kernels_.find(&kernel.function);
    if (known == kernels_.end()) known = kernels_.emplace(&kernel.function, load(kernel)).first;
    const Loaded& loaded = known->second;
    for (const std::size_t index : set_variables_) {
        if (!loaded.variables.contains(index)) continue;
        refuse(kernel, fmt::format("it uses the variable '{}', which set() has changed for hand-offs alone; pass the "
                                   "value as an argument",
                                   ptx::source_name(kernel.module->parsed->variables[index].name)));
    }
    require_within_limits(kernel, config, loaded.shared_bytes);
    return loaded.function.get();
}

void QueueModule::note_set(std::size_t variable) {
    const std::scoped_lock lock(mutex_);
    set_variables_.insert(variable);
}

}  // namespace texelink::detail
