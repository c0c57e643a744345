#pragma once

/// @file
/// CUDA allocations of the application's, such as a decoder's frame or a network's tensor.

#include <cstddef>
#include <memory>
#include <string>

#include "texelink/handles.hpp"
#include "texelink/image_desc.hpp"
#include "texelink/owner.hpp"
#include "texelink/sampler.hpp"

namespace texelink {

namespace detail {
struct CudaMemoryState;
/// Vulkan never has it, so it does not wait for the queue.
void retire(Core& core, std::shared_ptr<CudaMemoryState> memory) noexcept;
}  // namespace detail

/// Rows of texels in memory of the application's, for Context::wrap().
struct CudaMemoryDesc {
    void* address = nullptr;  ///< Of the first texel: a device pointer on `cuda`, and host memory on `cpu`.
    std::size_t pitch = 0;    ///< The bytes from one row to the next. 0: the rows have no gaps.
    VkFormat format = VK_FORMAT_UNDEFINED;  ///< One of formats().
    Extent extent{};                        ///< In texels. The depth is 1.
    /// Kept until the CudaMemory is gone and the last pass that listed it has ended, so its deleter may free the
    /// memory. The deleter must not call the library.
    std::shared_ptr<const void> owner{};
    std::string name{};  ///< Shown in errors.
};

/// Memory that passes can sample and copy, and that stays the application's. List it under reads() or writes(). It may
/// be destroyed at any time, on any thread; the memory must last until the passes that list it have ended.
class CudaMemory : public detail::Owner<detail::CudaMemoryState> {
public:
    /// With the pitch filled in, and without the owner.
    [[nodiscard]] const CudaMemoryDesc& desc() const;
    [[nodiscard]] Extent extent() const { return desc().extent; }

    /// The argument through which a kernel samples it, as a 2D image of one level. Throws unless the pitch, and on a
    /// GPU the address, are aligned as CUDA's textures need. It is valid while this object lives.
    [[nodiscard]] Texture texture(const Sampler& sampler = {}) const;
    /// The argument for a kernel's pointer parameter, which reaches from the first texel to the last.
    [[nodiscard]] DevicePointer pointer() const;
};

}  // namespace texelink
