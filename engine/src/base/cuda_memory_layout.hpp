#pragma once

#include "base/level_layout.hpp"
#include "texelink/cuda_memory.hpp"

namespace texelink {

// Each is for a `desc` that has its pitch.

/// The image that kernels see.
inline ImageDesc image_of(const CudaMemoryDesc& desc) {
    return {.format = desc.format, .extent = desc.extent, .name = desc.name};
}

inline std::size_t row_bytes(const CudaMemoryDesc& desc) {
    return std::size_t{desc.extent.width} * format_info(desc.format).texel_bytes();
}

/// From the first texel to the end of the last. The last row need not have its gap.
inline std::size_t spanned_bytes(const CudaMemoryDesc& desc) {
    return desc.pitch * (desc.extent.height - 1) + row_bytes(desc);
}

inline std::vector<LevelLayout> pitched_layouts(const CudaMemoryDesc& desc) {
    return {{.row_pitch = desc.pitch, .slice_pitch = desc.pitch * desc.extent.height}};
}

}  // namespace texelink
