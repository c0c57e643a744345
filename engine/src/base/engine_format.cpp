#include "texelink/engine_format.hpp"

#include <algorithm>
#include <array>

namespace texelink {
namespace {

using enum EngineFormat::Kind;

constexpr VkFormat rgba8 = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkFormat srgb8 = VK_FORMAT_R8G8B8A8_SRGB;
// It holds every value of the packed formats, and of BC6H, exactly.
constexpr VkFormat halves = VK_FORMAT_R16G16B16A16_SFLOAT;

constexpr auto table = std::to_array<EngineFormat>({
    {VK_FORMAT_D16_UNORM, "d16_unorm", depth, 2, VK_FORMAT_R16_UNORM},
    {VK_FORMAT_X8_D24_UNORM_PACK32, "d24_unorm", depth, 4, VK_FORMAT_R32_SFLOAT},
    {VK_FORMAT_D32_SFLOAT, "d32_float", depth, 4, VK_FORMAT_R32_SFLOAT},
    {.format = VK_FORMAT_D16_UNORM_S8_UINT,
     .name = "d16_unorm_s8",
     .bytes = 2,
     .seen_as = VK_FORMAT_R16_UNORM,
     .has_stencil = true},
    {.format = VK_FORMAT_D24_UNORM_S8_UINT,
     .name = "d24_unorm_s8",
     .bytes = 4,
     .seen_as = VK_FORMAT_R32_SFLOAT,
     .has_stencil = true},
    {.format = VK_FORMAT_D32_SFLOAT_S8_UINT,
     .name = "d32_float_s8",
     .bytes = 4,
     .seen_as = VK_FORMAT_R32_SFLOAT,
     .has_stencil = true},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, "rg11b10_float", packed, 4, halves},
    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, "rgb9e5_float", packed, 4, halves},
    {VK_FORMAT_BC1_RGB_UNORM_BLOCK, "bc1_rgb_unorm", compressed, 8, rgba8},
    {VK_FORMAT_BC1_RGB_SRGB_BLOCK, "bc1_rgb_srgb", compressed, 8, srgb8},
    {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, "bc1_unorm", compressed, 8, rgba8},
    {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, "bc1_srgb", compressed, 8, srgb8},
    {VK_FORMAT_BC2_UNORM_BLOCK, "bc2_unorm", compressed, 16, rgba8},
    {VK_FORMAT_BC2_SRGB_BLOCK, "bc2_srgb", compressed, 16, srgb8},
    {VK_FORMAT_BC3_UNORM_BLOCK, "bc3_unorm", compressed, 16, rgba8},
    {VK_FORMAT_BC3_SRGB_BLOCK, "bc3_srgb", compressed, 16, srgb8},
    {VK_FORMAT_BC4_UNORM_BLOCK, "bc4_unorm", compressed, 8, VK_FORMAT_R16_UNORM},
    {VK_FORMAT_BC4_SNORM_BLOCK, "bc4_snorm", compressed, 8, VK_FORMAT_R16_SNORM},
    {VK_FORMAT_BC5_UNORM_BLOCK, "bc5_unorm", compressed, 16, VK_FORMAT_R16G16_UNORM},
    {VK_FORMAT_BC5_SNORM_BLOCK, "bc5_snorm", compressed, 16, VK_FORMAT_R16G16_SNORM},
    {VK_FORMAT_BC6H_UFLOAT_BLOCK, "bc6h_ufloat", compressed, 16, halves},
    {VK_FORMAT_BC6H_SFLOAT_BLOCK, "bc6h_float", compressed, 16, halves},
    {VK_FORMAT_BC7_UNORM_BLOCK, "bc7_unorm", compressed, 16, rgba8},
    {VK_FORMAT_BC7_SRGB_BLOCK, "bc7_srgb", compressed, 16, srgb8},
});

}  // namespace

std::span<const EngineFormat> engine_formats() { return table; }

const EngineFormat* find_engine_format(VkFormat format) {
    const auto* found = std::ranges::find(table, format, &EngineFormat::format);
    return found != table.end() ? found : nullptr;
}

}  // namespace texelink
