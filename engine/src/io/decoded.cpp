#include "io/decoded.hpp"

#include <cstring>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/texel_codes.hpp"

namespace texelink::io {

void check_claim(const ImageDesc& desc) {
    try {
        validate(desc);
    } catch (const Error& error) {
        fail(ErrorCode::file, "the header describes an image outside the limits, {}", error.what());
    }
}

bool is_doubtful(const ImageDesc& desc, std::size_t file_bytes) {
    constexpr std::size_t harmless_bytes = 16U << 20;
    constexpr std::size_t likely_ratio = 64;
    return desc.packed_size() > harmless_bytes && desc.packed_size() / likely_ratio > file_bytes;
}

VkFormat format_with(std::uint32_t channels, std::uint32_t bits, ChannelType type) {
    for (const FormatInfo& format : formats()) {
        if (format.channels == channels && format.bits == bits && format.type == type && !format.bgra)
            return format.format;
    }
    fail(ErrorCode::unsupported, "there is no format of {} channels of {} bits of that type", channels, bits);
}

std::uint32_t opaque_code(const FormatInfo& format) {
    std::array<std::byte, 16> white{};
    encode_texel(format, {1, 1, 1, 1}, white.data());
    return unpack_codes(format, white.data())[format.channels - 1];
}

HostImage upright(HostImage image, Orientation orientation) {
    if (orientation == Orientation{}) return image;
    ImageDesc desc = image.desc();
    if (orientation.transpose) std::swap(desc.extent.width, desc.extent.height);
    HostImage result(desc);
    result.set_alpha_is_filler(image.alpha_is_filler());
    const std::size_t texel = format_info(desc.format).texel_bytes();
    std::byte* to = result.bytes().data();
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const std::size_t width = desc.level_extent(level).width;
        const std::size_t height = desc.level_extent(level).height;
        for (std::size_t row = 0; row < height * desc.slice_count(level); ++row) {
            const std::size_t z = orientation.mirror_z ? desc.slice_count(level) - 1 - row / height : row / height;
            const std::byte* slice = &image.bytes()[desc.level_offset(level) + z * height * width * texel];
            const std::size_t y = orientation.mirror_y ? height - 1 - row % height : row % height;
            for (std::size_t column = 0; column < width; ++column, to += texel) {
                const std::size_t x = orientation.mirror_x ? width - 1 - column : column;
                const std::size_t from = orientation.transpose ? x * height + y : y * width + x;
                std::memcpy(to, slice + from * texel, texel);
            }
        }
    }
    return result;
}

}  // namespace texelink::io
