#pragma once

#include "interop/resource.hpp"
#include "texelink/cuda_memory.hpp"

namespace texelink::detail {

/// What stands behind a CudaMemory. It has no Vulkan side, and goes with its owner or with the last pass that lists it.
struct CudaMemoryState final : Resource {
    using Resource::Resource;

    CudaMemoryDesc desc;
    /// Of a Tensor: `desc` is one row of bytes, which count as a buffer. With no bytes there is no executor's side.
    bool is_plain = false;
    bool is_read_only = false;

    [[nodiscard]] std::size_t plain_size() const { return desc.pitch; }
    [[nodiscard]] bool takes_copies() const override { return false; }
    void record_copy_to(VkCommandBuffer /*commands*/, VkBuffer /*target*/) const override {}
    void record_copy_from(VkCommandBuffer /*commands*/, VkBuffer /*source*/) const override {}
    void record_transition(VkCommandBuffer /*commands*/, const vulkan::Transition& /*change*/) const override {}
};

inline bool is_cuda_memory(const Resource& resource) {
    return dynamic_cast<const CudaMemoryState*>(&resource) != nullptr;
}

/// Null for an image, a buffer, or memory of texels.
inline const CudaMemoryState* as_plain_memory(const Resource& resource) {
    const auto* memory = dynamic_cast<const CudaMemoryState*>(&resource);
    return memory != nullptr && memory->is_plain ? memory : nullptr;
}

/// A tensor with no elements. Its pointer is null, and no pass holds it.
inline bool is_empty_memory(const Resource& resource) { return !resource.side && is_cuda_memory(resource); }

}  // namespace texelink::detail
