#pragma once

#include <array>
#include <cstdint>

#include "texelink/format.hpp"
#include "texelink/image_info.cuh"

namespace texelink {

/// The stored bits of each channel, in memory order.
using Codes = std::array<std::uint32_t, 4>;

Codes unpack_codes(const FormatInfo& format, const std::byte* bytes);
void pack_codes(const FormatInfo& format, const Codes& codes, std::byte* bytes);

constexpr unsigned channel_bits(const FormatInfo& format, unsigned channel) {
    return format.bits == 10 && channel == 3 ? 2 : format.bits;
}

constexpr bool is_signed(const FormatInfo& format) {
    return format.type == ChannelType::snorm || format.type == ChannelType::sint;
}

/// What a fetch from this format gives.
constexpr Element element_of(const FormatInfo& format, bool read_element) {
    if (format.type == ChannelType::sfloat || !(format.is_integer() || read_element)) return Element::f32;
    return is_signed(format) ? Element::s32 : Element::u32;
}

constexpr Format device_format(const FormatInfo& format) {
    return static_cast<Format>(format.channels | static_cast<unsigned>(format.type) << 3 | format.bits << 6 |
                               (format.bgra ? 1U << 12 : 0));
}

/// One of formats(), or a packed one of engine_formats().
VkFormat vulkan_format(Format format);

}  // namespace texelink
