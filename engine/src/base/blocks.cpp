// BC1 to BC5 are by the chapters on S3TC and RGTC of the Khronos Data Format Specification. It gives their blends as
// real numbers, which are rounded to nearest here.

#include "base/blocks.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "base/bptc.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"

namespace texelink {
namespace {

/// Writes the 16 texels of a block, row by row.
using Decoder = void (*)(const std::byte* block, std::byte* texels);
using Rgba = std::array<std::uint8_t, 4>;

/// Halves go away from zero.
constexpr int divide_to_nearest(int dividend, int divisor) {
    return (2 * dividend + (dividend < 0 ? -divisor : divisor)) / (2 * divisor);
}

/// As hardware does, each channel of 5:6:5 is widened by repeating its top bits.
Rgba widened_565(std::uint16_t color) {
    const auto channel = [color](unsigned shift, unsigned bits) {
        const std::uint64_t at_top = (std::uint64_t{color} >> shift & low_mask(bits)) << (8 - bits);
        return static_cast<std::uint8_t>(at_top | at_top >> bits);
    };
    return {channel(11, 5), channel(5, 6), channel(0, 5), 255};
}

Rgba mean(const Rgba& first, int first_parts, const Rgba& second, int second_parts) {
    Rgba result{};
    for (std::size_t c = 0; c < 4; ++c) {
        const int sum = first_parts * first[c] + second_parts * second[c];
        result[c] = static_cast<std::uint8_t>(divide_to_nearest(sum, first_parts + second_parts));
    }
    return result;
}

/// What the last index means in a block of colours whose end points are not in falling order.
enum class LastColor : std::uint8_t { blend, black, transparent };

template <LastColor Last>
void decode_colors(const std::byte* block, std::byte* texels) {
    const auto codes = read_bytes<std::array<std::uint16_t, 2>>(block);
    const Rgba first = widened_565(codes[0]);
    const Rgba second = widened_565(codes[1]);
    std::array palette{first, second, mean(first, 2, second, 1), mean(first, 1, second, 2)};
    if (Last != LastColor::blend && codes[0] <= codes[1]) {
        palette[2] = mean(first, 1, second, 1);
        palette[3] = {0, 0, 0, Last == LastColor::black ? 255 : 0};
    }
    const auto indices = read_bytes<std::uint32_t>(block + 4);
    for (std::size_t texel = 0; texel < 16; ++texel) write_bytes(texels + 4 * texel, palette[indices >> 2 * texel & 3]);
}

/// One channel from 8 bytes, as normalized codes of the type Code that lie `step` bytes apart.
template <class Code>
void decode_channel(const std::byte* block, std::byte* codes, std::size_t step) {
    constexpr int stored_top = std::is_signed_v<Code> ? 127 : 255;
    constexpr int stored_bottom = std::is_signed_v<Code> ? -127 : 0;
    const auto stored = [block](std::size_t end) {
        const auto code = std::to_integer<std::uint8_t>(block[end]);
        return std::is_signed_v<Code> ? static_cast<int>(sign_extend(code, 8)) : int{code};
    };
    const auto as_code = [](int sum, int parts) {
        return static_cast<Code>(divide_to_nearest(sum * std::numeric_limits<Code>::max(), parts * stored_top));
    };
    const int first = std::max(stored(0), stored_bottom);
    const int second = std::max(stored(1), stored_bottom);
    // The last two stay only where the end points are not in falling order.
    std::array<Code, 8> palette{as_code(first, 1),         as_code(second, 1),    0, 0, 0, 0,
                                as_code(stored_bottom, 1), as_code(stored_top, 1)};
    const int parts = stored(0) > stored(1) ? 7 : 5;
    for (int share = 1; share < parts; ++share)
        palette[static_cast<std::size_t>(share) + 1] = as_code((parts - share) * first + share * second, parts);
    const std::uint64_t indices = read_bytes<std::uint64_t>(block) >> 16;
    for (std::size_t texel = 0; texel < 16; ++texel)
        write_bytes(codes + step * texel, palette[indices >> 3 * texel & 7]);
}

void decode_bc2(const std::byte* block, std::byte* texels) {
    decode_colors<LastColor::blend>(block + 8, texels);
    const auto alphas = read_bytes<std::uint64_t>(block);
    for (std::size_t texel = 0; texel < 16; ++texel)
        texels[4 * texel + 3] = static_cast<std::byte>((alphas >> 4 * texel & 15) * 17);
}

void decode_bc3(const std::byte* block, std::byte* texels) {
    decode_colors<LastColor::blend>(block + 8, texels);
    decode_channel<std::uint8_t>(block, texels + 3, 4);
}

/// BC4 has one channel, and BC5 two.
template <class Code, std::size_t Channels>
void decode_channels(const std::byte* block, std::byte* texels) {
    for (std::size_t c = 0; c < Channels; ++c)
        decode_channel<Code>(block + 8 * c, texels + sizeof(Code) * c, sizeof(Code) * Channels);
}

template <bool HasSign>
void decode_halves(const std::byte* block, std::byte* texels) {
    decode_bc6h(block, HasSign, texels);
}

Decoder decoder_for(VkFormat format, const FormatInfo& result) {
    const bool narrow = result.bits == 8;
    switch (format) {
    case VK_FORMAT_BC1_RGB_UNORM_BLOCK:
    case VK_FORMAT_BC1_RGB_SRGB_BLOCK: return decode_colors<LastColor::black>;
    case VK_FORMAT_BC1_RGBA_UNORM_BLOCK:
    case VK_FORMAT_BC1_RGBA_SRGB_BLOCK: return decode_colors<LastColor::transparent>;
    case VK_FORMAT_BC2_UNORM_BLOCK:
    case VK_FORMAT_BC2_SRGB_BLOCK: return decode_bc2;
    case VK_FORMAT_BC3_UNORM_BLOCK:
    case VK_FORMAT_BC3_SRGB_BLOCK: return decode_bc3;
    case VK_FORMAT_BC4_UNORM_BLOCK:
        return narrow ? decode_channels<std::uint8_t, 1> : decode_channels<std::uint16_t, 1>;
    case VK_FORMAT_BC4_SNORM_BLOCK: return narrow ? decode_channels<std::int8_t, 1> : decode_channels<std::int16_t, 1>;
    case VK_FORMAT_BC5_UNORM_BLOCK:
        return narrow ? decode_channels<std::uint8_t, 2> : decode_channels<std::uint16_t, 2>;
    case VK_FORMAT_BC5_SNORM_BLOCK: return narrow ? decode_channels<std::int8_t, 2> : decode_channels<std::int16_t, 2>;
    case VK_FORMAT_BC6H_UFLOAT_BLOCK: return decode_halves<false>;
    case VK_FORMAT_BC6H_SFLOAT_BLOCK: return decode_halves<true>;
    default: return decode_bc7;
    }
}

/// Decodes each row of blocks for which `is_wanted(row)` says so. It is asked in the order in which they are packed.
template <class IsWanted>
void decode_rows(const ImageDesc& desc, const std::byte* blocks, std::span<const LevelLayout> layouts,
                 HostImage& result, IsWanted is_wanted) {
    const FormatInfo& format = format_info(result.desc().format);
    const Decoder decode = decoder_for(desc.format, format);
    const std::size_t block_size = block_bytes(desc.format);
    const std::size_t texel_size = format.texel_bytes();
    std::array<std::byte, 128> tile{};  // 16 texels of up to 8 bytes.
    std::byte* to = result.bytes().data();
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const Extent size = desc.level_extent(level);
        const Extent count = level_blocks(desc, level);
        const LevelLayout& layout = layouts[level];
        const std::size_t pitch = size.width * texel_size;
        for (std::size_t row = 0; row < std::size_t{count.height} * desc.slice_count(level); ++row) {
            const std::size_t y = row % count.height;
            const std::byte* from =
                blocks + layout.offset + row / count.height * layout.slice_pitch + y * layout.row_pitch;
            const std::size_t lines = std::min<std::size_t>(size.height - 4 * y, 4);
            const bool wanted = is_wanted(std::span(from, count.width * block_size));
            for (std::size_t x = 0; wanted && x < count.width; ++x) {
                decode(from + x * block_size, tile.data());
                const std::size_t bytes = std::min<std::size_t>(size.width - 4 * x, 4) * texel_size;
                for (std::size_t line = 0; line < lines; ++line)
                    std::memcpy(to + line * pitch + 4 * x * texel_size, &tile[4 * line * texel_size], bytes);
            }
            to += lines * pitch;
        }
    }
}

HostImage room_for_texels(ImageDesc desc, VkFormat format) {
    const std::string blocks = to_string(desc);
    desc.format = format;
    if (desc.packed_size() > max_resource_bytes) {
        fail(ErrorCode::unsupported, "{} decodes to {} MiB, and an image may hold {}", blocks, desc.packed_size() >> 20,
             max_resource_bytes >> 20);
    }
    return HostImage(std::move(desc));
}

}  // namespace

HostImage decode_blocks(const ImageDesc& desc, std::span<const std::byte> blocks, VkFormat result) {
    if (!is_compressed(desc.format) || blocks.size() != desc.packed_size())
        fail(ErrorCode::invalid_argument, "{} bytes are not the blocks of {}", blocks.size(), to_string(desc));
    HostImage image = room_for_texels(desc, result);
    decode_rows(desc, blocks.data(), packed_layouts(desc), image,
                [](std::span<const std::byte> /*row*/) { return true; });
    return image;
}

DecodedBlocks::DecodedBlocks(const ImageDesc& desc) try
    : desc_(desc), texels_(room_for_texels(desc, seen_format(desc.format).format)), last_blocks_(desc.packed_size()) {
} catch (const std::bad_alloc&) {
    fail(ErrorCode::out_of_memory, "there is no memory for the decoded texels of {}", to_string(desc));
}

void DecodedBlocks::update(const std::byte* blocks, std::span<const LevelLayout> layouts) {
    std::byte* last = last_blocks_.data();
    decode_rows(desc_, blocks, layouts, texels_, [&](std::span<const std::byte> row) {
        const bool differs = !has_decoded_ || std::memcmp(last, row.data(), row.size()) != 0;
        if (differs) std::memcpy(last, row.data(), row.size());
        last += row.size();
        return differs;
    });
    has_decoded_ = true;
}

}  // namespace texelink
