#include "texelink/format.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/format_names.hpp"
#include "base/minifloat.hpp"
#include "base/texel_codes.hpp"

namespace texelink {
namespace {

using enum ChannelType;

// clang-format off
#define FORMAT_ROWS(bits, vulkan, suffix, type)                                                        \
    FormatInfo{VK_FORMAT_R##bits##_##vulkan, "r" #bits suffix, 1, bits, type},                         \
    FormatInfo{VK_FORMAT_R##bits##G##bits##_##vulkan, "rg" #bits suffix, 2, bits, type},               \
    FormatInfo{VK_FORMAT_R##bits##G##bits##B##bits##A##bits##_##vulkan, "rgba" #bits suffix, 4, bits, type}

constexpr std::array format_table{
    FORMAT_ROWS(8, UNORM, "_unorm", unorm),
    FORMAT_ROWS(8, SNORM, "_snorm", snorm),
    FORMAT_ROWS(8, UINT, "_uint", ChannelType::uint),
    FORMAT_ROWS(8, SINT, "_sint", sint),
    FORMAT_ROWS(16, UNORM, "_unorm", unorm),
    FORMAT_ROWS(16, SNORM, "_snorm", snorm),
    FORMAT_ROWS(16, UINT, "_uint", ChannelType::uint),
    FORMAT_ROWS(16, SINT, "_sint", sint),
    FORMAT_ROWS(16, SFLOAT, "_float", sfloat),
    FORMAT_ROWS(32, UINT, "_uint", ChannelType::uint),
    FORMAT_ROWS(32, SINT, "_sint", sint),
    FORMAT_ROWS(32, SFLOAT, "_float", sfloat),
    FormatInfo{VK_FORMAT_R8G8B8A8_SRGB, "rgba8_srgb", 4, 8, srgb},
    FormatInfo{VK_FORMAT_B8G8R8A8_UNORM, "bgra8_unorm", 4, 8, unorm, true},
    FormatInfo{VK_FORMAT_B8G8R8A8_SRGB, "bgra8_srgb", 4, 8, srgb, true},
    FormatInfo{VK_FORMAT_A2B10G10R10_UNORM_PACK32, "rgb10a2_unorm", 4, 10, unorm},
    FormatInfo{VK_FORMAT_A2R10G10B10_UNORM_PACK32, "bgr10a2_unorm", 4, 10, unorm, true},
};
#undef FORMAT_ROWS
// clang-format on

double decode_channel(ChannelType type, unsigned bits, std::uint32_t code) {
    const auto top = static_cast<double>(low_mask(bits));
    switch (type) {
    case unorm: return code / top;
    case srgb: return srgb_to_linear(code / top);
    case snorm: return std::max(static_cast<double>(sign_extend(code, bits)) / std::floor(top / 2), -1.0);
    case ChannelType::uint: return code;
    case sint: return static_cast<double>(sign_extend(code, bits));
    case sfloat: break;
    }
    return bits == 16 ? decode_float(code, f16_layout) : static_cast<double>(std::bit_cast<float>(code));
}

std::uint32_t encode_channel(ChannelType type, unsigned bits, double value) {
    if (type == sfloat) return encode_float(value, bits == 16 ? f16_layout : f32_layout);
    if (std::isnan(value)) return 0;
    const auto top = static_cast<double>(low_mask(bits));
    const double half = std::floor(top / 2);
    switch (type) {
    case srgb: value = linear_to_srgb(value); [[fallthrough]];
    case unorm: value = std::clamp(value, 0.0, 1.0) * top; break;
    case snorm: value = std::clamp(value, -1.0, 1.0) * half; break;
    case sint: value = std::clamp(value, -half - 1, half); break;
    default: value = std::clamp(value, 0.0, top); break;
    }
    return static_cast<std::uint32_t>(static_cast<std::uint64_t>(std::llrint(value)) & low_mask(bits));
}

ChannelType channel_type(const FormatInfo& format, unsigned channel) {
    return format.type == srgb && channel == 3 ? unorm : format.type;
}

}  // namespace

std::span<const FormatInfo> formats() { return format_table; }

const FormatInfo& format_info(VkFormat format) {
    for (const FormatInfo& info : format_table) {
        if (info.format == format) return info;
    }
    fail(ErrorCode::invalid_argument,
         "{} is not one of the library's formats; use a colour format of 1, 2 or 4 channels of 8, 16 or 32 bits",
         describe_format(format));
}

const FormatInfo& format_info(std::string_view name) {
    for (const FormatInfo& info : format_table) {
        if (info.name == name) return info;
    }
    fail(ErrorCode::invalid_argument, "unknown format '{}'; the formats are {}", name,
         join(format_table, [](const FormatInfo& info) { return info.name; }));
}

VkFormat vulkan_format(Format format) {
    if (format == Format::rg11b10_float) return VK_FORMAT_B10G11R11_UFLOAT_PACK32;
    if (format == Format::rgb9e5_float) return VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
    for (const FormatInfo& info : format_table) {
        if (device_format(info) == format) return info.format;
    }
    fail(ErrorCode::invalid_argument, "{} is not a texelink::Format", static_cast<int>(format));
}

Codes unpack_codes(const FormatInfo& format, const std::byte* bytes) {
    Codes codes{};
    if (format.bits == 10) {
        const auto word = read_bytes<std::uint32_t>(bytes);
        return {word & 1023, word >> 10 & 1023, word >> 20 & 1023, word >> 30};
    }
    const std::size_t size = format.bits / 8;
    for (std::size_t c = 0; c < format.channels; ++c) std::memcpy(&codes[c], bytes + c * size, size);
    return codes;
}

void pack_codes(const FormatInfo& format, const Codes& codes, std::byte* bytes) {
    if (format.bits == 10) {
        write_bytes(bytes, codes[0] | codes[1] << 10 | codes[2] << 20 | codes[3] << 30);
        return;
    }
    const std::size_t size = format.bits / 8;
    for (std::size_t c = 0; c < format.channels; ++c) std::memcpy(bytes + c * size, &codes[c], size);
}

Texel decode_texel(const FormatInfo& format, const std::byte* bytes) {
    const Codes codes = unpack_codes(format, bytes);
    Texel value{0, 0, 0, 1};
    for (unsigned c = 0; c < format.channels; ++c) {
        value[c] = decode_channel(channel_type(format, c), channel_bits(format, c), codes[c]);
    }
    if (format.bgra) std::swap(value[0], value[2]);
    return value;
}

void encode_texel(const FormatInfo& format, const Texel& value, std::byte* bytes) {
    Codes codes{};
    for (unsigned c = 0; c < format.channels; ++c) {
        codes[c] = encode_channel(channel_type(format, c), channel_bits(format, c), value[c]);
    }
    if (format.bgra) std::swap(codes[0], codes[2]);
    pack_codes(format, codes, bytes);
}

}  // namespace texelink
