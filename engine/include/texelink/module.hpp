#pragma once

/// @file
/// Loaded PTX, and the kernels in it.

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "texelink/numbers.hpp"
#include "texelink/owner.hpp"

namespace texelink {

namespace detail {
struct ModuleState;
struct KernelState;
}  // namespace detail

/// What a kernel's name and code tell about one parameter, for programs that choose arguments at run time.
struct ParameterInfo {
    std::string type{};             ///< As in the source, such as "float const*". Empty for `extern "C"`.
    NumberType pointee{};           ///< What a pointer points to.
    bool is_surface_array = false;  ///< Whether it takes ComputePass::surfaces().
    /// What the kernel stores through a surface. The size is 0 for stores that convert to any format. The count is
    /// 0 if the stores differ, and cannot be told from those to other surfaces.
    NumberType stored{};
    VkFormat format = VK_FORMAT_UNDEFINED;  ///< The only one that a typed handle accepts, if it names one.
};

/// One entry point, ready to launch. It keeps its module alive.
class Kernel : public detail::Owner<detail::KernelState> {
public:
    /// As written in the source, such as "blur<3>".
    [[nodiscard]] const std::string& name() const;
    [[nodiscard]] std::size_t parameter_count() const;
    /// What is known of a parameter, counting from 0.
    [[nodiscard]] ParameterInfo parameter(std::size_t index) const;
    /// The CUfunction. Throws on `cpu`.
    [[nodiscard]] void* cuda_function() const;
};

/// Loaded PTX with its variables.
class Module : public detail::Owner<detail::ModuleState> {
public:
    /// Finds a kernel by its name in the source or in the PTX; with no name, the only one. On `cpu`, a kernel that
    /// uses an unsupported instruction is refused here, by name and line.
    [[nodiscard]] Kernel kernel(std::string_view name = {}) const;
    /// Of all its kernels.
    [[nodiscard]] std::vector<std::string> kernel_names() const;
    /// Such as "sm_75".
    [[nodiscard]] const std::string& target() const;
    /// The CUmodule. Throws on `cpu`.
    [[nodiscard]] void* cuda_module() const;
};

}  // namespace texelink
