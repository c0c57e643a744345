#pragma once

#include "interop/resource.hpp"
#include "texelink/cuda_memory.hpp"

namespace texelink::detail {

/// What stands behind a CudaMemory. It has no Vulkan side, and goes with its owner or with the last pass that lists it.
struct CudaMemoryState final : Resource {
    using Resource::Resource;

    CudaMemoryDesc desc;

    [[nodiscard]] bool takes_copies() const override { return false; }
    void record_copy_to(VkCommandBuffer /*commands*/, VkBuffer /*target*/) const override {}
    void record_copy_from(VkCommandBuffer /*commands*/, VkBuffer /*source*/) const override {}
    void record_transition(VkCommandBuffer /*commands*/, const vulkan::Transition& /*change*/) const override {}
};

inline bool is_cuda_memory(const Resource& resource) {
    return dynamic_cast<const CudaMemoryState*>(&resource) != nullptr;
}

}  // namespace texelink::detail
