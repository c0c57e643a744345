#pragma once

/// @file
/// The formats of an engine's images that kernels see as another format.

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace texelink {

/// A format that an Image may have, but a HostImage may not.
struct EngineFormat {
    enum class Kind {
        depth,       ///< With or without stencil. Kernels sample the depth, and cannot store.
        packed,      ///< Three floats in 32 bits. Kernels sample it, and store to it through typed surfaces.
        compressed,  ///< Blocks of 4x4 texels. Kernels sample it, and cannot store.
    };

    VkFormat format = VK_FORMAT_UNDEFINED;
    std::string_view name;  ///< Such as "bc7_srgb".
    Kind kind = Kind::depth;
    /// Of a block, or else of a texel. Depth counts as in a copy to a buffer: without stencil, and 24 bits as 4 bytes.
    std::uint32_t bytes = 0;
    /// The one of formats() that kernels see, and that Image::download() gives.
    VkFormat seen_as = VK_FORMAT_UNDEFINED;
    bool has_stencil = false;
};

/// Every such format.
std::span<const EngineFormat> engine_formats();
/// Null for any other format.
const EngineFormat* find_engine_format(VkFormat format);

}  // namespace texelink
