#pragma once

// How the values of one format are understood beside those of another, in a conversion or a comparison.

#include "texelink/format.hpp"

namespace texelink {

/// The one rule for the sRGB curve: it applies only between sRGB and floats. Other formats do not say whether their
/// codes have a curve, so beside them sRGB is plain unorm.
constexpr FormatInfo beside(FormatInfo format, const FormatInfo& other) {
    const bool other_is_light = other.type == ChannelType::sfloat || other.type == ChannelType::srgb;
    if (format.type == ChannelType::srgb && !other_is_light) format.type = ChannelType::unorm;
    return format;
}

/// As decode_texel(), but beside a colour format one channel is grey.
inline Texel decode_beside(const FormatInfo& format, const FormatInfo& other, const std::byte* bytes) {
    const Texel texel = decode_texel(format, bytes);
    if (format.channels == 1 && other.channels == 4) return {texel[0], texel[0], texel[0], 1};
    return texel;
}

}  // namespace texelink
