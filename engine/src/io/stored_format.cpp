#include "io/stored_format.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "io/decoded.hpp"

namespace texelink::io {
namespace {

using enum ChannelType;
using Packing = StoredFormat::Packing;

struct PackedRow {
    VkFormat format;
    std::string_view channels;  ///< Each with its bits, lowest first.
    ChannelType type;
};

constexpr auto packed_rows = std::to_array<PackedRow>({
    {VK_FORMAT_R4G4_UNORM_PACK8, "g4r4", unorm},
    {VK_FORMAT_R4G4B4A4_UNORM_PACK16, "a4b4g4r4", unorm},
    {VK_FORMAT_B4G4R4A4_UNORM_PACK16, "a4r4g4b4", unorm},
    {VK_FORMAT_A4R4G4B4_UNORM_PACK16, "b4g4r4a4", unorm},
    {VK_FORMAT_A4B4G4R4_UNORM_PACK16, "r4g4b4a4", unorm},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, "b5g6r5", unorm},
    {VK_FORMAT_B5G6R5_UNORM_PACK16, "r5g6b5", unorm},
    {VK_FORMAT_R5G5B5A1_UNORM_PACK16, "a1b5g5r5", unorm},
    {VK_FORMAT_B5G5R5A1_UNORM_PACK16, "a1r5g5b5", unorm},
    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, "b5g5r5a1", unorm},
    {VK_FORMAT_R8_SRGB, "r8", srgb},
    {VK_FORMAT_R8G8_SRGB, "r8g8", srgb},
    {VK_FORMAT_R8G8B8_UNORM, "r8g8b8", unorm},
    {VK_FORMAT_R8G8B8_SNORM, "r8g8b8", snorm},
    {VK_FORMAT_R8G8B8_UINT, "r8g8b8", ChannelType::uint},
    {VK_FORMAT_R8G8B8_SINT, "r8g8b8", sint},
    {VK_FORMAT_R8G8B8_SRGB, "r8g8b8", srgb},
    {VK_FORMAT_B8G8R8_UNORM, "b8g8r8", unorm},
    {VK_FORMAT_B8G8R8_SRGB, "b8g8r8", srgb},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, "r8g8b8a8", unorm},
    {VK_FORMAT_A8B8G8R8_SRGB_PACK32, "r8g8b8a8", srgb},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, "b10g10r10a2", unorm},
    {VK_FORMAT_A2R10G10B10_UINT_PACK32, "b10g10r10a2", ChannelType::uint},
    {VK_FORMAT_A2B10G10R10_UINT_PACK32, "r10g10b10a2", ChannelType::uint},
    {VK_FORMAT_R16G16B16_UNORM, "r16g16b16", unorm},
    {VK_FORMAT_R16G16B16_SNORM, "r16g16b16", snorm},
    {VK_FORMAT_R16G16B16_UINT, "r16g16b16", ChannelType::uint},
    {VK_FORMAT_R16G16B16_SINT, "r16g16b16", sint},
    {VK_FORMAT_R16G16B16_SFLOAT, "r16g16b16", sfloat},
    {VK_FORMAT_R32G32B32_UINT, "r32g32b32", ChannelType::uint},
    {VK_FORMAT_R32G32B32_SINT, "r32g32b32", sint},
    {VK_FORMAT_R32G32B32_SFLOAT, "r32g32b32", sfloat},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, "r11g11b10", sfloat},
    {VK_FORMAT_D16_UNORM, "r16", unorm},
    {VK_FORMAT_D32_SFLOAT, "r32", sfloat},
});

struct BlockRow {
    VkFormat format;
    std::string_view name;
    std::uint32_t bytes;
    VkFormat result;
};

// Each sRGB row follows its linear twin.
constexpr auto block_rows = std::to_array<BlockRow>({
    {VK_FORMAT_BC1_RGB_UNORM_BLOCK, "BC1", 8, VK_FORMAT_R8G8B8A8_UNORM},
    {VK_FORMAT_BC1_RGB_SRGB_BLOCK, "BC1 sRGB", 8, VK_FORMAT_R8G8B8A8_SRGB},
    {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, "BC1", 8, VK_FORMAT_R8G8B8A8_UNORM},
    {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, "BC1 sRGB", 8, VK_FORMAT_R8G8B8A8_SRGB},
    {VK_FORMAT_BC2_UNORM_BLOCK, "BC2", 16, VK_FORMAT_R8G8B8A8_UNORM},
    {VK_FORMAT_BC2_SRGB_BLOCK, "BC2 sRGB", 16, VK_FORMAT_R8G8B8A8_SRGB},
    {VK_FORMAT_BC3_UNORM_BLOCK, "BC3", 16, VK_FORMAT_R8G8B8A8_UNORM},
    {VK_FORMAT_BC3_SRGB_BLOCK, "BC3 sRGB", 16, VK_FORMAT_R8G8B8A8_SRGB},
    {VK_FORMAT_BC4_UNORM_BLOCK, "BC4", 8, VK_FORMAT_R8_UNORM},
    {VK_FORMAT_BC4_SNORM_BLOCK, "BC4 signed", 8, VK_FORMAT_R8_SNORM},
    {VK_FORMAT_BC5_UNORM_BLOCK, "BC5", 16, VK_FORMAT_R8G8_UNORM},
    {VK_FORMAT_BC5_SNORM_BLOCK, "BC5 signed", 16, VK_FORMAT_R8G8_SNORM},
    {VK_FORMAT_BC6H_UFLOAT_BLOCK, "BC6H", 16, VK_FORMAT_R16G16B16A16_SFLOAT},
    {VK_FORMAT_BC6H_SFLOAT_BLOCK, "BC6H signed", 16, VK_FORMAT_R16G16B16A16_SFLOAT},
    {VK_FORMAT_BC7_UNORM_BLOCK, "BC7", 16, VK_FORMAT_R8G8B8A8_UNORM},
    {VK_FORMAT_BC7_SRGB_BLOCK, "BC7 sRGB", 16, VK_FORMAT_R8G8B8A8_SRGB},
});

struct RefusedFamily {
    std::uint32_t first;
    std::uint32_t last;
    std::string_view name;
};

constexpr auto refused_families = std::to_array<RefusedFamily>({
    {VK_FORMAT_R64_UINT, VK_FORMAT_R64G64B64A64_SFLOAT, "64-bit"},
    {VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_D32_SFLOAT_S8_UINT, "depth and stencil"},
    {VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK, "ETC2"},
    {VK_FORMAT_EAC_R11_UNORM_BLOCK, VK_FORMAT_EAC_R11G11_SNORM_BLOCK, "ETC2 EAC"},
    {VK_FORMAT_ASTC_4x4_UNORM_BLOCK, VK_FORMAT_ASTC_12x12_SRGB_BLOCK, "ASTC"},
    {VK_FORMAT_ASTC_4x4_SFLOAT_BLOCK, VK_FORMAT_ASTC_12x12_SFLOAT_BLOCK, "ASTC"},
    {1000288000, 1000288029, "ASTC"},  // With 3D blocks, which older headers do not name.
    {VK_FORMAT_PVRTC1_2BPP_UNORM_BLOCK_IMG, VK_FORMAT_PVRTC2_4BPP_SRGB_BLOCK_IMG, "PVRTC"},
    {VK_FORMAT_G8B8G8R8_422_UNORM, VK_FORMAT_G16_B16_R16_3PLANE_444_UNORM, "YCbCr"},
});

StoredFormat from_row(const PackedRow& row) {
    constexpr std::array type_names{"unorm", "snorm", "uint", "sint", "float", "srgb"};
    std::array<Field, 4> fields{};
    Field* field = fields.data();
    std::uint32_t end = 0;
    for (const char c : row.channels) {
        if (c > '9') {
            end += field->bits;
            field = &fields.at(std::string_view("rgba").find(c));
            field->shift = end;
        } else {
            field->bits = 10 * field->bits + static_cast<std::uint32_t>(c - '0');
        }
    }
    return format_of_fields(fmt::format("{}_{}", row.channels, type_names.at(static_cast<std::size_t>(row.type))),
                            (end + field->bits) / 8, fields, row.type);
}

}  // namespace

std::size_t StoredFormat::row_bytes(std::uint32_t width) const {
    return std::size_t{bytes} * (is_block() ? divide_up(width, 4U) : width);
}

std::size_t StoredFormat::slice_bytes(Extent size) const {
    return row_bytes(size.width) * (is_block() ? divide_up(size.height, 4U) : size.height);
}

StoredFormat stored_format(std::uint32_t vk_format) {
    const auto matches = [&](const auto& row) { return static_cast<std::uint32_t>(row.format) == vk_format; };
    if (const auto row = std::ranges::find_if(formats(), matches); row != formats().end())
        return {std::string(row->name), row->format, row->texel_bytes()};
    if (const auto row = std::ranges::find_if(packed_rows, matches); row != packed_rows.end()) return from_row(*row);
    if (const auto row = std::ranges::find_if(block_rows, matches); row != block_rows.end()) {
        const auto linear = row->result == VK_FORMAT_R8G8B8A8_SRGB ? row - 1 : row;
        return {std::string(row->name), row->result, row->bytes, Packing::blocks, {}, linear->format};
    }
    if (vk_format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32)
        return {"r9g9b9e5_float", VK_FORMAT_R16G16B16A16_SFLOAT, 4, Packing::shared_exponent};
    for (const auto& [first, last, name] : refused_families) {
        if (vk_format >= first && vk_format <= last)
            fail(ErrorCode::unsupported, "{} texels (VkFormat {}) cannot be read; use BC1 to BC7, or plain colour",
                 name, vk_format);
    }
    fail(ErrorCode::unsupported, "VkFormat {} cannot be read", vk_format);
}

StoredFormat format_of_fields(std::string name, std::uint32_t bytes, const std::array<Field, 4>& fields,
                              ChannelType type) {
    const auto [red, green, blue, alpha] = fields;
    const std::uint32_t widest = std::max({red.bits, green.bits, blue.bits, alpha.bits});
    std::uint32_t channels = green.bits > 0 ? 2 : 1;
    if (blue.bits + alpha.bits > 0 || type == srgb) channels = 4;
    const bool ten = type == unorm && red.bits == 10 && green.bits == 10 && blue.bits == 10 && alpha.bits <= 2;
    const std::uint32_t bits = ten ? 10 : std::max(std::bit_ceil(widest), 8U);
    return {std::move(name), format_with(channels, bits, type), bytes, Packing::fields, fields};
}

}  // namespace texelink::io
