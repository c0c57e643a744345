#include <cmath>

#include "base/bits.hpp"
#include "base/texel_codes.hpp"
#include "io/texture.hpp"

namespace texelink::io {
namespace {

/// A code in more bits, with its value.
std::uint32_t widened(std::uint32_t code, std::uint32_t bits, std::uint32_t wanted, ChannelType type) {
    if (bits == wanted || type == ChannelType::uint) return code;
    // Floats of 10 and 11 bits are halves with no sign and a shorter mantissa.
    if (type == ChannelType::sfloat) return code << (15 - bits);
    return static_cast<std::uint32_t>((code * low_mask(wanted) + low_mask(bits) / 2) / low_mask(bits));
}

}  // namespace

HostImage unpacked(const StoredTexture& texture) {
    using Packing = StoredFormat::Packing;
    const StoredFormat& format = texture.format;
    if (format.packing == Packing::as_result) return {texture.desc, texture.bytes};
    HostImage image(texture.desc);
    const std::span<const std::byte> from = texture.bytes;
    const std::span<std::byte> to = image.bytes();
    const FormatInfo& result = format_info(format.result);
    const std::uint32_t opaque = opaque_code(result);
    image.set_alpha_is_filler(result.is_integer() && result.channels == 4 && format.fields[3].bits == 0);
    for (std::size_t i = 0; i < from.size() / format.bytes; ++i) {
        std::array<std::byte, 24> texel{};
        std::memcpy(texel.data(), &from[i * format.bytes], format.bytes);
        const auto code = [&](Field field) {
            const auto window = read_bytes<std::uint64_t>(&texel[field.shift / 8]);
            return static_cast<std::uint32_t>(window >> field.shift % 8 & low_mask(field.bits));
        };
        if (format.packing == Packing::shared_exponent) {
            const double unit = std::ldexp(1.0, static_cast<int>(code({27, 5})) - 24);
            encode_texel(result, {unit * code({0, 9}), unit * code({9, 9}), unit * code({18, 9}), 1},
                         &to[i * result.texel_bytes()]);
            continue;
        }
        Codes codes{0, 0, 0, opaque};
        for (unsigned c = 0; c < result.channels; ++c) {
            const Field field = format.fields[c];
            if (field.bits > 0) codes[c] = widened(code(field), field.bits, channel_bits(result, c), result.type);
        }
        pack_codes(result, codes, &to[i * result.texel_bytes()]);
    }
    return image;
}

}  // namespace texelink::io
