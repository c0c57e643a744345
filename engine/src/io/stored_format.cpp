#include "io/stored_format.hpp"

#include <algorithm>
#include <optional>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/format_names.hpp"
#include "io/byte_reader.hpp"
#include "io/decoded.hpp"

namespace texelink::io {
namespace {

using enum ChannelType;
using Packing = StoredFormat::Packing;

/// The types in Vulkan's names. A scaled format holds whole numbers.
constexpr auto type_words = std::to_array<std::pair<std::string_view, ChannelType>>({
    {"UNORM", unorm},
    {"SNORM", snorm},
    {"UINT", ChannelType::uint},
    {"SINT", sint},
    {"USCALED", ChannelType::uint},
    {"SSCALED", sint},
    {"SFLOAT", sfloat},
    {"UFLOAT", sfloat},
    {"SRGB", srgb},
});

struct DepthRow {
    VkFormat format;
    std::uint32_t bytes;
    std::array<Field, 4> fields;
};

/// Vulkan leaves the layout of these open, and KTX2 fixes it. Depth comes first, and stencil second.
constexpr auto depth_rows = std::to_array<DepthRow>({
    {VK_FORMAT_D16_UNORM, 2, {{{0, 16}}}},
    {VK_FORMAT_X8_D24_UNORM_PACK32, 4, {{{0, 24}}}},
    {VK_FORMAT_D32_SFLOAT, 4, {{{0, 32, sfloat}}}},
    {VK_FORMAT_S8_UINT, 1, {{{0, 8, ChannelType::uint}}}},
    {VK_FORMAT_D16_UNORM_S8_UINT, 4, {{{0, 16}, {16, 8, ChannelType::uint}}}},
    {VK_FORMAT_D24_UNORM_S8_UINT, 4, {{{8, 24}, {0, 8, ChannelType::uint}}}},
    {VK_FORMAT_D32_SFLOAT_S8_UINT, 8, {{{0, 32, sfloat}, {32, 8, ChannelType::uint}}}},
});

struct BlockRow {
    VkFormat format;
    std::string_view name;
    std::uint32_t bytes;
    VkFormat result;
};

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
    {VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK, "ETC2"},
    {VK_FORMAT_EAC_R11_UNORM_BLOCK, VK_FORMAT_EAC_R11G11_SNORM_BLOCK, "ETC2 EAC"},
    {VK_FORMAT_ASTC_4x4_UNORM_BLOCK, VK_FORMAT_ASTC_12x12_SRGB_BLOCK, "ASTC"},
    {VK_FORMAT_ASTC_4x4_SFLOAT_BLOCK, VK_FORMAT_ASTC_12x12_SFLOAT_BLOCK, "ASTC"},
    {1000288000, 1000288029, "ASTC"},  // With 3D blocks, which older headers do not name.
    {VK_FORMAT_PVRTC1_2BPP_UNORM_BLOCK_IMG, VK_FORMAT_PVRTC2_4BPP_SRGB_BLOCK_IMG, "PVRTC"},
    {VK_FORMAT_G8B8G8R8_422_UNORM, VK_FORMAT_G16_B16_R16_3PLANE_444_UNORM, "YCbCr"},
    {VK_FORMAT_G8_B8R8_2PLANE_444_UNORM, VK_FORMAT_G16_B16R16_2PLANE_444_UNORM, "YCbCr"},
});

/// A plain colour format's name is its layout: channels with their bits, a type, and perhaps the size of the words into
/// which they are packed. Channels fill a packed word from its top, and are otherwise in memory order.
std::optional<StoredFormat> from_name(std::string_view name) {
    ByteReader text(std::as_bytes(std::span(name)), "format name");
    const auto word_of = [](ByteReader& from) { return from.take_while([](char c) { return c != '_'; }); };
    const auto bits_of = [](ByteReader& from) {
        return from.number<std::uint32_t>(from.take_while([](char c) { return c >= '0' && c <= '9'; }), "size");
    };
    const std::string_view channels = word_of(text);
    text.accept("_");
    const auto type = std::ranges::find(type_words, word_of(text), &std::pair<std::string_view, ChannelType>::first);
    if (type == type_words.end() || channels.find_first_not_of("RGBAX0123456789") != std::string_view::npos) return {};
    text.take_while([](char c) { return c != 'K'; });
    const std::uint32_t packed_bits = text.accept("K") ? bits_of(text) : 0;

    std::array<Field, 4> fields{};
    std::uint32_t used = 0;
    for (ByteReader rest(std::as_bytes(std::span(channels)), "format name"); !rest.rest().empty();) {
        const std::size_t channel = std::string_view("RGBA").find(rest.read<char>());
        const std::uint32_t bits = bits_of(rest);
        if (bits > 32) return {};
        const std::uint32_t shift =
            packed_bits == 0 ? used : round_up(used + 1, packed_bits) - used % packed_bits - bits;
        if (channel < fields.size()) fields.at(channel) = {shift, bits, type->second};
        used += bits;
    }
    return format_of_fields(std::string(name), used / 8, fields);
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
    if (const auto row = std::ranges::find_if(depth_rows, matches); row != depth_rows.end())
        return format_of_fields(std::string(vulkan_name(vk_format)), row->bytes, row->fields);
    if (const auto row = std::ranges::find_if(block_rows, matches); row != block_rows.end()) {
        return {.name = std::string(row->name),
                .result = row->result,
                .bytes = row->bytes,
                .packing = Packing::blocks,
                .blocks = row->format};
    }
    if (vk_format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32)
        return {.name = std::string(vulkan_name(vk_format)),
                .result = VK_FORMAT_R16G16B16A16_SFLOAT,
                .bytes = 4,
                .packing = Packing::shared_exponent};
    if (std::optional<StoredFormat> plain = from_name(vulkan_name(vk_format))) return std::move(*plain);
    for (const auto& [first, last, name] : refused_families) {
        if (vk_format >= first && vk_format <= last)
            fail(ErrorCode::unsupported,
                 "{} texels ({}) cannot be read; use BC1 to BC7, or plain colour of up to 32 bits", name,
                 describe_format(vk_format));
    }
    fail(ErrorCode::unsupported, "{} cannot be read", describe_format(vk_format));
}

StoredFormat format_of_fields(std::string name, std::uint32_t bytes, std::array<Field, 4> fields) {
    auto& [red, green, blue, alpha] = fields;
    if (red.bits + green.bits + blue.bits == 0) std::swap(red, alpha);
    const Field widest = std::ranges::max(fields, {}, &Field::bits);
    std::uint32_t channels = green.bits > 0 ? 2 : 1;
    if (blue.bits + alpha.bits > 0 || widest.type == srgb) channels = 4;

    VkFormat result = VK_FORMAT_A2B10G10R10_UNORM_PACK32;
    const auto differs = [&](const Field& field) { return field.bits > 0 && field.type != widest.type; };
    const bool normalized = widest.type == unorm || widest.type == snorm;
    const bool ten = widest.type == unorm && red.bits == 10 && green.bits == 10 && blue.bits == 10 && alpha.bits <= 2;
    if (std::ranges::any_of(fields, differs) || (normalized && widest.bits > 16)) {
        result = format_with(channels, 32, sfloat);
    } else if (!ten) {
        result = format_with(channels, std::max(std::bit_ceil(widest.bits), 8U), widest.type);
    }
    return {.name = std::move(name), .result = result, .bytes = bytes, .packing = Packing::fields, .fields = fields};
}

}  // namespace texelink::io
