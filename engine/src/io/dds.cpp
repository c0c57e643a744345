// DirectDraw surfaces: a header that names the format by masks, a four-character code or a DXGI number, and then each
// layer or face with all its levels.

#include <algorithm>

#include "io/byte_reader.hpp"
#include "io/texture.hpp"

namespace texelink::io {
namespace {

struct PixelFormat {
    std::uint32_t size, flags;
    std::array<char, 4> code;
    std::uint32_t bits;
    std::array<std::uint32_t, 4> masks;
};

struct Header {
    std::uint32_t magic, size, flags, height, width, pitch, depth, levels;
    std::array<std::uint32_t, 11> reserved;
    PixelFormat format;
    std::uint32_t caps, shape_caps;
    std::array<std::uint32_t, 3> unused;
};
static_assert(sizeof(Header) == 128);

struct Dx10Header {
    std::uint32_t format, dimension, flags, layers, alpha_mode;
};

// PixelFormat::flags. Bump maps have signed channels, after which luminance or alpha is unsigned.
constexpr std::uint32_t has_alpha = 1, alpha_only = 2, has_code = 4, has_palette = 0x28, is_rgb = 0x40, is_yuv = 0x200,
                        is_luminance = 0x20000, is_bump_with_luminance = 0x40000, is_bump = 0x80000;
// Header::flags.
constexpr std::uint32_t has_depth = 0x800000;
// Header::shape_caps, which Direct3D calls dwCaps2.
constexpr std::uint32_t is_cube = 0x200, all_faces = 0xfc00, is_volume = 0x200000;
// Dx10Header::flags.
constexpr std::uint32_t is_dx10_cube = 4;
// Dx10Header::alpha_mode.
constexpr std::uint32_t alpha_mode_bits = 7, straight_alpha = 1, premultiplied_alpha = 2;

/// A typeless format is read as the commonest type of its family.
constexpr auto dxgi_formats = std::to_array<std::pair<std::uint32_t, VkFormat>>({
    // clang-format off
    {1, VK_FORMAT_R32G32B32A32_SFLOAT}, {2, VK_FORMAT_R32G32B32A32_SFLOAT}, {3, VK_FORMAT_R32G32B32A32_UINT},
    {4, VK_FORMAT_R32G32B32A32_SINT}, {5, VK_FORMAT_R32G32B32_SFLOAT}, {6, VK_FORMAT_R32G32B32_SFLOAT},
    {7, VK_FORMAT_R32G32B32_UINT}, {8, VK_FORMAT_R32G32B32_SINT}, {9, VK_FORMAT_R16G16B16A16_SFLOAT},
    {10, VK_FORMAT_R16G16B16A16_SFLOAT}, {11, VK_FORMAT_R16G16B16A16_UNORM}, {12, VK_FORMAT_R16G16B16A16_UINT},
    {13, VK_FORMAT_R16G16B16A16_SNORM}, {14, VK_FORMAT_R16G16B16A16_SINT}, {15, VK_FORMAT_R32G32_SFLOAT},
    {16, VK_FORMAT_R32G32_SFLOAT}, {17, VK_FORMAT_R32G32_UINT}, {18, VK_FORMAT_R32G32_SINT},
    {19, VK_FORMAT_D32_SFLOAT_S8_UINT}, {20, VK_FORMAT_D32_SFLOAT_S8_UINT}, {21, VK_FORMAT_D32_SFLOAT_S8_UINT},
    {22, VK_FORMAT_D32_SFLOAT_S8_UINT}, {23, VK_FORMAT_A2B10G10R10_UNORM_PACK32},
    {24, VK_FORMAT_A2B10G10R10_UNORM_PACK32}, {25, VK_FORMAT_A2B10G10R10_UINT_PACK32},
    {26, VK_FORMAT_B10G11R11_UFLOAT_PACK32}, {27, VK_FORMAT_R8G8B8A8_UNORM}, {28, VK_FORMAT_R8G8B8A8_UNORM},
    {29, VK_FORMAT_R8G8B8A8_SRGB}, {30, VK_FORMAT_R8G8B8A8_UINT}, {31, VK_FORMAT_R8G8B8A8_SNORM},
    {32, VK_FORMAT_R8G8B8A8_SINT}, {33, VK_FORMAT_R16G16_SFLOAT}, {34, VK_FORMAT_R16G16_SFLOAT},
    {35, VK_FORMAT_R16G16_UNORM}, {36, VK_FORMAT_R16G16_UINT}, {37, VK_FORMAT_R16G16_SNORM},
    {38, VK_FORMAT_R16G16_SINT}, {39, VK_FORMAT_R32_SFLOAT}, {40, VK_FORMAT_D32_SFLOAT}, {41, VK_FORMAT_R32_SFLOAT},
    {42, VK_FORMAT_R32_UINT}, {43, VK_FORMAT_R32_SINT}, {48, VK_FORMAT_R8G8_UNORM},
    {49, VK_FORMAT_R8G8_UNORM}, {50, VK_FORMAT_R8G8_UINT}, {51, VK_FORMAT_R8G8_SNORM}, {52, VK_FORMAT_R8G8_SINT},
    {53, VK_FORMAT_R16_UNORM}, {54, VK_FORMAT_R16_SFLOAT}, {55, VK_FORMAT_D16_UNORM}, {56, VK_FORMAT_R16_UNORM},
    {57, VK_FORMAT_R16_UINT}, {58, VK_FORMAT_R16_SNORM}, {59, VK_FORMAT_R16_SINT}, {60, VK_FORMAT_R8_UNORM},
    {61, VK_FORMAT_R8_UNORM}, {62, VK_FORMAT_R8_UINT}, {63, VK_FORMAT_R8_SNORM}, {64, VK_FORMAT_R8_SINT},
    {65, VK_FORMAT_R8_UNORM}, {67, VK_FORMAT_E5B9G9R9_UFLOAT_PACK32}, {70, VK_FORMAT_BC1_RGBA_UNORM_BLOCK},
    {71, VK_FORMAT_BC1_RGBA_UNORM_BLOCK}, {72, VK_FORMAT_BC1_RGBA_SRGB_BLOCK}, {73, VK_FORMAT_BC2_UNORM_BLOCK},
    {74, VK_FORMAT_BC2_UNORM_BLOCK}, {75, VK_FORMAT_BC2_SRGB_BLOCK}, {76, VK_FORMAT_BC3_UNORM_BLOCK},
    {77, VK_FORMAT_BC3_UNORM_BLOCK}, {78, VK_FORMAT_BC3_SRGB_BLOCK}, {79, VK_FORMAT_BC4_UNORM_BLOCK},
    {80, VK_FORMAT_BC4_UNORM_BLOCK}, {81, VK_FORMAT_BC4_SNORM_BLOCK}, {82, VK_FORMAT_BC5_UNORM_BLOCK},
    {83, VK_FORMAT_BC5_UNORM_BLOCK}, {84, VK_FORMAT_BC5_SNORM_BLOCK}, {85, VK_FORMAT_R5G6B5_UNORM_PACK16},
    {86, VK_FORMAT_A1R5G5B5_UNORM_PACK16}, {87, VK_FORMAT_B8G8R8A8_UNORM}, {90, VK_FORMAT_B8G8R8A8_UNORM},
    {91, VK_FORMAT_B8G8R8A8_SRGB}, {94, VK_FORMAT_BC6H_UFLOAT_BLOCK}, {95, VK_FORMAT_BC6H_UFLOAT_BLOCK},
    {96, VK_FORMAT_BC6H_SFLOAT_BLOCK}, {97, VK_FORMAT_BC7_UNORM_BLOCK}, {98, VK_FORMAT_BC7_UNORM_BLOCK},
    {99, VK_FORMAT_BC7_SRGB_BLOCK}, {115, VK_FORMAT_A4R4G4B4_UNORM_PACK16}, {191, VK_FORMAT_R4G4B4A4_UNORM_PACK16},
    // clang-format on
});

/// The DXGI numbers of four-character codes.
constexpr auto lettered_codes = std::to_array<std::pair<std::string_view, std::uint32_t>>({
    // clang-format off
    {"DXT1", 71}, {"DXT2", 74}, {"DXT3", 74}, {"DXT4", 77}, {"DXT5", 77}, {"ATI1", 80}, {"BC4U", 80}, {"BC4S", 81},
    {"ATI2", 83}, {"A2XY", 83}, {"BC5U", 83}, {"BC5S", 84}, {"BC6H", 95}, {"BC7L", 98}, {{"BC7\0", 4}, 98},
    // clang-format on
});
/// Those of Direct3D 9's format numbers, which stand in the same place.
constexpr auto numbered_codes = std::to_array<std::pair<std::uint32_t, std::uint32_t>>({{36, 11},
                                                                                        {80, 55},
                                                                                        {81, 56},
                                                                                        {82, 40},
                                                                                        {110, 13},
                                                                                        {111, 54},
                                                                                        {112, 34},
                                                                                        {113, 10},
                                                                                        {114, 41},
                                                                                        {115, 16},
                                                                                        {116, 2}});

struct RefusedFamily {
    std::uint32_t first;
    std::uint32_t last;
    std::string_view name;
};

constexpr auto refused_families = std::to_array<RefusedFamily>({
    {66, 66, "1-bit"},
    {68, 69, "4:2:2"},
    {89, 89, "extended-range 10-bit"},
    {100, 110, "video"},
    {111, 114, "palette"},
    {130, 132, "video"},
    {133, 188, "ASTC"},
});

StoredFormat from_dxgi(std::uint32_t number) {
    for (const auto& [dxgi, format] : dxgi_formats) {
        if (dxgi == number) return stored_format(format);
    }
    // Unlike KTX2, Direct3D has the stencil in the top byte.
    constexpr std::uint32_t first_d24s8 = 44;
    constexpr std::uint32_t last_d24s8 = 47;
    if (number >= first_d24s8 && number <= last_d24s8)
        return format_of_fields("D24_UNORM_S8_UINT", 4, {{{0, 24}, {24, 8, ChannelType::uint}}});
    constexpr std::uint32_t bgrx_unorm = 88;
    constexpr std::uint32_t bgrx_typeless = 92;
    constexpr std::uint32_t bgrx_srgb = 93;
    if (number == bgrx_unorm || number == bgrx_typeless || number == bgrx_srgb) {
        const ChannelType type = number == bgrx_srgb ? ChannelType::srgb : ChannelType::unorm;
        return format_of_fields("B8G8R8X8", 4, {{{16, 8, type}, {8, 8, type}, {0, 8, type}}});
    }
    for (const auto& [first, last, name] : refused_families) {
        if (number >= first && number <= last)
            fail(ErrorCode::unsupported, "{} texels (DXGI format {}) cannot be read", name, number);
    }
    fail(ErrorCode::unsupported, "DXGI format {} is not known", number);
}

StoredFormat from_code(std::array<char, 4> code) {
    const std::string_view text(code.data(), code.size());
    for (const auto& [letters, dxgi] : lettered_codes) {
        if (letters == text) return from_dxgi(dxgi);
    }
    for (const auto& [number, dxgi] : numbered_codes) {
        if (number == std::bit_cast<std::uint32_t>(code)) return from_dxgi(dxgi);
    }
    fail(ErrorCode::unsupported, "the {} format '{}' ({:#x}) cannot be read", text.starts_with("AS") ? "ASTC" : "DDS",
         printable(text), std::bit_cast<std::uint32_t>(code));
}

/// What the programs that wrote such masks meant by them.
PixelFormat corrected(PixelFormat format) {
    const auto has = [&](std::uint32_t flags) { return (format.flags & flags) != 0; };
    auto& [red, green, blue, alpha] = format.masks;
    if (!has(has_alpha | alpha_only | is_bump)) alpha = 0;
    // D3DX exchanged the masks of red and blue in 10:10:10:2, and DirectXTex keeps to that.
    if (green == 0xffc00 && (red | blue) == 0x3ff003ff) std::swap(red, blue);
    // NVIDIA's first texture tools called grey with alpha RGB.
    const bool grey = has(is_luminance) || (has(is_rgb) && red != 0 && (green | blue) == 0 && alpha != 0);
    if (!grey) return format;
    // Some programs count the bits of grey alone, and others leave the masks of 32-bit colour in a file of bytes.
    if (format.bits == 8 && alpha == 0xff00) format.bits = 16;
    if (red > low_mask(format.bits)) red = 0xff;
    if (alpha > low_mask(format.bits)) alpha = 0xff00;
    green = alpha == 0 ? 0 : red;
    blue = green;
    return format;
}

StoredFormat from_masks(const ByteReader& file, const PixelFormat& format) {
    const auto has = [&](std::uint32_t flags) { return (format.flags & flags) != 0; };
    if (has(has_palette | is_yuv))
        fail(ErrorCode::unsupported, "a DDS file of {} cannot be read", has(is_yuv) ? "YUV" : "palette indices");
    if (format.bits == 0 || format.bits > 32 || format.bits % 8 != 0) file.reject("a texel has {} bits", format.bits);
    const std::array<std::uint32_t, 4>& masks = format.masks;
    if (has(is_rgb) && format.bits == 32 && masks == std::array{~0U, 0U, 0U, 0U})
        return stored_format(VK_FORMAT_R32_SFLOAT);
    const std::string name =
        fmt::format("{} bits with masks {:x}/{:x}/{:x}/{:x}", format.bits, masks[0], masks[1], masks[2], masks[3]);
    if (masks == std::array{0U, 0U, 0U, 0U}) file.reject("{} make no format", name);

    std::size_t signed_channels = 0;
    if (has(is_bump)) signed_channels = has(has_alpha) && masks[3] == 0xc0000000 ? 3 : 4;
    if (has(is_bump_with_luminance)) signed_channels = 2;
    std::array<Field, 4> fields{};
    for (std::size_t c = 0; c < 4; ++c) {
        if (masks[c] == 0) continue;
        const auto shift = static_cast<std::uint32_t>(std::countr_zero(masks[c]));
        const auto bits = static_cast<std::uint32_t>(std::popcount(masks[c]));
        const bool is_signed = c < signed_channels;
        if (masks[c] != low_mask(bits) << shift || shift + bits > format.bits || (is_signed && bits == 1))
            file.reject("{} make no format", name);
        if (bits > 24) fail(ErrorCode::unsupported, "a DDS file of {} cannot be read", name);
        fields[c] = {shift, bits, is_signed ? ChannelType::snorm : ChannelType::unorm};
    }
    return format_of_fields(name, format.bits / 8, fields);
}

/// Writers set either mark, or both.
bool has_slices(const Header& header) {
    return (header.shape_caps & is_volume) != 0 || ((header.flags & has_depth) != 0 && header.depth > 1);
}

StoredTexture describe_dx10(ByteReader& file, const Header& header) {
    constexpr std::uint32_t unknown = 0;
    constexpr std::uint32_t buffer = 1;
    constexpr std::uint32_t line = 2;
    constexpr std::uint32_t volume = 4;
    const auto extra = file.read<Dx10Header>();
    StoredTexture texture{from_dxgi(extra.format), {.layers = std::max(extra.layers, 1U)}};
    const bool array = extra.layers > 1;
    const bool cube = (extra.flags & is_dx10_cube) != 0;
    if (extra.dimension == buffer || extra.dimension > volume)
        file.reject("dimension {} is not a texture's", extra.dimension);
    texture.desc.shape = array ? Shape::d2_array : Shape::d2;
    if (extra.dimension == volume || (extra.dimension == unknown && has_slices(header))) texture.desc.shape = Shape::d3;
    if (extra.dimension == line && header.height <= 1) texture.desc.shape = array ? Shape::d1_array : Shape::d1;
    if (cube && extra.dimension != volume) texture.desc.shape = array ? Shape::cube_array : Shape::cube;
    if ((extra.alpha_mode & alpha_mode_bits) == straight_alpha) texture.alpha = Alpha::straight;
    if ((extra.alpha_mode & alpha_mode_bits) == premultiplied_alpha) texture.alpha = Alpha::premultiplied;
    return texture;
}

StoredTexture describe(ByteReader& file, const Header& header) {
    const PixelFormat& format = header.format;
    // Some programs give a code and forget its flag.
    const bool has_no_masks = (format.flags & ~has_alpha) == 0 || format.bits == 0;
    const bool coded = (format.flags & has_code) != 0 || (has_no_masks && format.code != std::array<char, 4>{});
    const std::string_view code(format.code.data(), coded ? 4 : 0);
    if (code == "DX10") return describe_dx10(file, header);
    StoredTexture texture{coded ? from_code(format.code) : from_masks(file, corrected(format)), {}};
    if (has_slices(header)) texture.desc.shape = Shape::d3;
    if ((header.shape_caps & is_cube) != 0) {
        if ((header.shape_caps & all_faces) != all_faces)
            fail(ErrorCode::unsupported, "the cube has {} of its 6 faces",
                 std::popcount(header.shape_caps & all_faces));
        texture.desc.shape = Shape::cube;
    }
    if (code == "DXT2" || code == "DXT4") texture.alpha = Alpha::premultiplied;
    return texture;
}

/// Of the texels in the file, if rows start at multiples of `alignment`.
std::size_t stored_size(const StoredTexture& texture, std::size_t alignment) {
    std::size_t size = 0;
    for (std::uint32_t level = 0; level < texture.desc.levels; ++level) {
        const std::size_t row = texture.format.row_bytes(texture.desc.level_extent(level).width);
        size += texture.level_bytes(level) / row * round_up(row, alignment);
    }
    return size;
}

}  // namespace

StoredTexture parse_dds(std::span<const std::byte> bytes) {
    ByteReader file(bytes, "DDS");
    const auto header = file.read<Header>();
    if (header.size != 124) file.reject("the header gives its size as {}, not 124", header.size);
    StoredTexture texture = describe(file, header);
    ImageDesc& desc = texture.desc;
    const bool line = desc.shape == Shape::d1 || desc.shape == Shape::d1_array;
    desc.format = texture.format.result;
    desc.extent = {.width = header.width,
                   .height = line ? 1 : header.height,
                   .depth = desc.shape == Shape::d3 ? std::max(header.depth, 1U) : 1};
    desc.levels = std::max(header.levels, 1U);
    // Some programs count on past the level of one texel, and may store that level again.
    const std::uint32_t most_levels = std::max(full_mip_count(desc.extent), 1U);
    const std::uint32_t surplus = desc.levels > most_levels && desc.levels <= 32 ? desc.levels - most_levels : 0;
    desc.levels -= surplus;
    check_claim(desc);

    // The pitch is often wrong, so rows are taken as padded only if the file's length agrees.
    const bool padded = header.pitch == round_up<std::size_t>(texture.format.row_bytes(header.width), 4) &&
                        file.rest().size() == stored_size(texture, 4);
    file.require(stored_size(texture, 1));
    texture.bytes.resize(stored_size(texture, 1));
    const std::size_t spare = file.rest().size() - stored_size(texture, padded ? 4 : 1);
    std::size_t repeats = std::size_t{surplus} * texture.format.bytes;
    if (spare < repeats * desc.layer_count()) repeats = 0;
    for (std::uint32_t layer = 0; layer < desc.layer_count(); ++layer) {
        std::size_t level_start = 0;
        for (std::uint32_t level = 0; level < desc.levels; ++level) {
            const std::size_t row = texture.format.row_bytes(desc.level_extent(level).width);
            const std::size_t size = texture.level_bytes(level) / desc.layer_count();
            for (std::size_t at = 0; at < size; at += row) {
                const std::span<const std::byte> stored = file.take(padded ? round_up<std::size_t>(row, 4) : row);
                std::memcpy(&texture.bytes[level_start + layer * size + at], stored.data(), row);
            }
            level_start += texture.level_bytes(level);
        }
        file.take(repeats);
    }
    // Less than a picture is some program's own trailer.
    if (file.rest().size() >= texture.format.slice_bytes(desc.extent)) texture.loss = file.unread();
    return texture;
}

}  // namespace texelink::io
