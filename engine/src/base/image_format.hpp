#pragma once

// Questions about any format that an Image may have: one of formats(), or of engine_formats().

#include "base/bits.hpp"
#include "texelink/engine_format.hpp"
#include "texelink/format.hpp"
#include "texelink/image_desc.hpp"

namespace texelink {

inline bool is_of_kind(VkFormat format, EngineFormat::Kind kind) {
    const EngineFormat* found = find_engine_format(format);
    return found != nullptr && found->kind == kind;
}
inline bool is_depth(VkFormat format) { return is_of_kind(format, EngineFormat::Kind::depth); }
inline bool is_packed(VkFormat format) { return is_of_kind(format, EngineFormat::Kind::packed); }
inline bool is_compressed(VkFormat format) { return is_of_kind(format, EngineFormat::Kind::compressed); }

/// What kernels see: the format itself, if it is one of formats().
inline const FormatInfo& seen_format(VkFormat format) {
    const EngineFormat* found = find_engine_format(format);
    return format_info(found != nullptr ? found->seen_as : format);
}

inline std::string_view name_of(VkFormat format) {
    const EngineFormat* found = find_engine_format(format);
    return found != nullptr ? found->name : format_info(format).name;
}

// A block of a format that is not compressed is one texel.
inline std::uint32_t block_bytes(VkFormat format) {
    const EngineFormat* found = find_engine_format(format);
    return found != nullptr ? found->bytes : format_info(format).texel_bytes();
}
inline Extent level_blocks(const ImageDesc& desc, std::uint32_t level) {
    const Extent texels = desc.level_extent(level);
    if (!is_compressed(desc.format)) return texels;
    return {divide_up(texels.width, 4U), divide_up(texels.height, 4U), texels.depth};
}

}  // namespace texelink
