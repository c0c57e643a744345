// Vulkan's own helper with these names is not among its headers, and vulkan.hpp spells them in another way.

#include "base/format_names.hpp"

#include <fmt/format.h>
#include <vulkan/vulkan_core.h>

namespace texelink {
namespace {

struct NamedFormat {
    std::uint32_t format;
    std::string_view name;
};

// clang-format off
#define NAMED(name) {VK_FORMAT_##name, #name}
#define NUMBERS(channels, pack) NAMED(channels##_UINT##pack), NAMED(channels##_SINT##pack)
#define FRACTIONS(channels, pack)                                                                   \
    NUMBERS(channels, pack), NAMED(channels##_UNORM##pack), NAMED(channels##_SNORM##pack),          \
    NAMED(channels##_USCALED##pack), NAMED(channels##_SSCALED##pack)
#define OF_8_BITS(channels) FRACTIONS(channels, ), NAMED(channels##_SRGB)
#define OF_16_BITS(channels) FRACTIONS(channels, ), NAMED(channels##_SFLOAT)
#define WIDE(channels) NUMBERS(channels, ), NAMED(channels##_SFLOAT)
#define COLOUR_BLOCKS(kind) NAMED(kind##_UNORM_BLOCK), NAMED(kind##_SRGB_BLOCK)
#define DATA_BLOCKS(kind) NAMED(kind##_UNORM_BLOCK), NAMED(kind##_SNORM_BLOCK)
#define ASTC(size) COLOUR_BLOCKS(ASTC_##size), NAMED(ASTC_##size##_SFLOAT_BLOCK)
#define PVRTC(kind) NAMED(PVRTC##kind##_UNORM_BLOCK_IMG), NAMED(PVRTC##kind##_SRGB_BLOCK_IMG)
#define YCBCR(bits, pack4, pack3)                                                                   \
    NAMED(G##bits##B##bits##G##bits##R##bits##_422_UNORM##pack4),                                   \
    NAMED(B##bits##G##bits##R##bits##G##bits##_422_UNORM##pack4),                                   \
    PLANES(bits, 420_UNORM##pack3), PLANES(bits, 422_UNORM##pack3), PLANES(bits, 444_UNORM##pack3)
#define PLANES(bits, rest) \
    NAMED(G##bits##_B##bits##_R##bits##_3PLANE_##rest), NAMED(G##bits##_B##bits##R##bits##_2PLANE_##rest)

constexpr NamedFormat named_formats[] = {
    NAMED(UNDEFINED),
    OF_8_BITS(R8), OF_8_BITS(R8G8), OF_8_BITS(R8G8B8), OF_8_BITS(B8G8R8), OF_8_BITS(R8G8B8A8), OF_8_BITS(B8G8R8A8),
    OF_16_BITS(R16), OF_16_BITS(R16G16), OF_16_BITS(R16G16B16), OF_16_BITS(R16G16B16A16),
    WIDE(R32), WIDE(R32G32), WIDE(R32G32B32), WIDE(R32G32B32A32),
    WIDE(R64), WIDE(R64G64), WIDE(R64G64B64), WIDE(R64G64B64A64),

    NAMED(R4G4_UNORM_PACK8), NAMED(R4G4B4A4_UNORM_PACK16), NAMED(B4G4R4A4_UNORM_PACK16), NAMED(A4R4G4B4_UNORM_PACK16),
    NAMED(A4B4G4R4_UNORM_PACK16), NAMED(R5G6B5_UNORM_PACK16), NAMED(B5G6R5_UNORM_PACK16), NAMED(R5G5B5A1_UNORM_PACK16),
    NAMED(B5G5R5A1_UNORM_PACK16), NAMED(A1R5G5B5_UNORM_PACK16),
    FRACTIONS(A8B8G8R8, _PACK32), NAMED(A8B8G8R8_SRGB_PACK32), FRACTIONS(A2R10G10B10, _PACK32),
    FRACTIONS(A2B10G10R10, _PACK32), NAMED(B10G11R11_UFLOAT_PACK32), NAMED(E5B9G9R9_UFLOAT_PACK32),
    NAMED(R10X6_UNORM_PACK16), NAMED(R10X6G10X6_UNORM_2PACK16), NAMED(R10X6G10X6B10X6A10X6_UNORM_4PACK16),
    NAMED(R12X4_UNORM_PACK16), NAMED(R12X4G12X4_UNORM_2PACK16), NAMED(R12X4G12X4B12X4A12X4_UNORM_4PACK16),
    // Older headers lack these.
    {1000464000, "R16G16_SFIXED5_NV"}, {1000470000, "A1B5G5R5_UNORM_PACK16"}, {1000470001, "A8_UNORM"},

    NAMED(D16_UNORM), NAMED(X8_D24_UNORM_PACK32), NAMED(D32_SFLOAT), NAMED(S8_UINT), NAMED(D16_UNORM_S8_UINT),
    NAMED(D24_UNORM_S8_UINT), NAMED(D32_SFLOAT_S8_UINT),

    COLOUR_BLOCKS(BC1_RGB), COLOUR_BLOCKS(BC1_RGBA), COLOUR_BLOCKS(BC2), COLOUR_BLOCKS(BC3), DATA_BLOCKS(BC4),
    DATA_BLOCKS(BC5), NAMED(BC6H_UFLOAT_BLOCK), NAMED(BC6H_SFLOAT_BLOCK), COLOUR_BLOCKS(BC7),
    COLOUR_BLOCKS(ETC2_R8G8B8), COLOUR_BLOCKS(ETC2_R8G8B8A1), COLOUR_BLOCKS(ETC2_R8G8B8A8), DATA_BLOCKS(EAC_R11),
    DATA_BLOCKS(EAC_R11G11),
    ASTC(4x4), ASTC(5x4), ASTC(5x5), ASTC(6x5), ASTC(6x6), ASTC(8x5), ASTC(8x6), ASTC(8x8), ASTC(10x5), ASTC(10x6),
    ASTC(10x8), ASTC(10x10), ASTC(12x10), ASTC(12x12),
    PVRTC(1_2BPP), PVRTC(1_4BPP), PVRTC(2_2BPP), PVRTC(2_4BPP),
    YCBCR(8, , ), YCBCR(10X6, _4PACK16, _3PACK16), YCBCR(12X4, _4PACK16, _3PACK16), YCBCR(16, , ),
};
// clang-format on

}  // namespace

std::string_view vulkan_name(std::uint32_t format) {
    for (const NamedFormat& named : named_formats) {
        if (named.format == format) return named.name;
    }
    return {};
}

std::string describe_format(std::uint32_t format) {
    const std::string_view name = vulkan_name(format);
    return name.empty() ? fmt::format("VkFormat number {}", format) : fmt::format("VK_FORMAT_{}", name);
}

}  // namespace texelink
