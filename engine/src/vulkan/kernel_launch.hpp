#pragma once

// VK_NV_cuda_kernel_launch, as of its revision 2. It is provisional, so Vulkan's headers have it only on request, and
// older ones not at all.

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace texelink::vulkan::nv {

inline constexpr const char* launch_extension = "VK_NV_cuda_kernel_launch";
/// All the extensions and features that kernels in the queue need.
inline constexpr std::array<const char*, 2> extensions{launch_extension, VK_NVX_IMAGE_VIEW_HANDLE_EXTENSION_NAME};
inline constexpr std::array<const char*, 2> features{"cudaKernelLaunchFeatures", "bufferDeviceAddress"};

using Module = struct ModuleObject*;
using Function = struct FunctionObject*;

struct ModuleInfo {
    VkStructureType type = static_cast<VkStructureType>(1000307000);
    const void* next = nullptr;
    std::size_t size = 0;  ///< Counts the final NUL.
    const void* ptx = nullptr;
};

struct FunctionInfo {
    VkStructureType type = static_cast<VkStructureType>(1000307001);
    const void* next = nullptr;
    Module module = nullptr;
    const char* name = nullptr;
};

struct LaunchInfo {
    VkStructureType type = static_cast<VkStructureType>(1000307002);
    const void* next = nullptr;
    Function function = nullptr;
    std::array<std::uint32_t, 3> grid{};
    std::array<std::uint32_t, 3> block{};
    std::uint32_t shared_bytes = 0;
    std::size_t parameter_count = 0;
    const void* const* parameters = nullptr;  ///< Their values are copied as the command is recorded.
    std::size_t extra_count = 0;
    const void* const* extras = nullptr;
};

struct LaunchFeatures {
    VkStructureType sType = static_cast<VkStructureType>(1000307003);
    void* pNext = nullptr;
    VkBool32 cudaKernelLaunchFeatures = VK_FALSE;
};

/// Its entry points, and the others that only kernels in the queue need.
struct Functions {
    VkResult (*CreateCudaModuleNV)(VkDevice, const ModuleInfo*, const VkAllocationCallbacks*, Module*) = nullptr;
    void (*DestroyCudaModuleNV)(VkDevice, Module, const VkAllocationCallbacks*) = nullptr;
    VkResult (*CreateCudaFunctionNV)(VkDevice, const FunctionInfo*, const VkAllocationCallbacks*, Function*) = nullptr;
    void (*DestroyCudaFunctionNV)(VkDevice, Function, const VkAllocationCallbacks*) = nullptr;
    void (*CmdCudaLaunchKernelNV)(VkCommandBuffer, const LaunchInfo*) = nullptr;
    PFN_vkGetImageViewHandleNVX GetImageViewHandleNVX = nullptr;
    PFN_vkGetBufferDeviceAddress GetBufferDeviceAddress = nullptr;
    PFN_vkCmdUpdateBuffer CmdUpdateBuffer = nullptr;
};

// clang-format off
#define TEXELINK_KERNEL_LAUNCH_FUNCTIONS(X)                                                                           \
    X(CreateCudaModuleNV) X(DestroyCudaModuleNV) X(CreateCudaFunctionNV) X(DestroyCudaFunctionNV)                     \
    X(CmdCudaLaunchKernelNV) X(GetImageViewHandleNVX) X(GetBufferDeviceAddress) X(CmdUpdateBuffer)
// clang-format on

}  // namespace texelink::vulkan::nv
