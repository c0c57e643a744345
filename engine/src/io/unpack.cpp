#include <algorithm>
#include <cmath>

#include "base/bits.hpp"
#include "base/blocks.hpp"
#include "base/texel_codes.hpp"
#include "io/texture.hpp"

namespace texelink::io {
namespace {

double value_of(std::uint32_t code, Field field) {
    if (field.type == ChannelType::unorm) return code / static_cast<double>(low_mask(field.bits));
    if (field.type == ChannelType::uint) return code;
    const auto whole = static_cast<double>(sign_extend(code, field.bits));
    if (field.type == ChannelType::sint) return whole;
    return std::max(whole / static_cast<double>(low_mask(field.bits - 1)), -1.0);
}

/// The code with the same value in a channel of `bits`, whose type is the field's or else 32-bit float.
std::uint32_t widened(std::uint32_t code, Field field, std::uint32_t bits, ChannelType type) {
    if (type != field.type) return std::bit_cast<std::uint32_t>(static_cast<float>(value_of(code, field)));
    if (bits == field.bits) return code;
    const auto rounded = [&](double value) {
        return static_cast<std::uint32_t>(static_cast<std::uint64_t>(std::llround(value)) & low_mask(bits));
    };
    switch (type) {
    case ChannelType::unorm:
        return static_cast<std::uint32_t>((code * low_mask(bits) + low_mask(field.bits) / 2) / low_mask(field.bits));
    case ChannelType::snorm: return rounded(value_of(code, field) * static_cast<double>(low_mask(bits - 1)));
    // Floats of 10 and 11 bits are halves with no sign and a shorter mantissa.
    case ChannelType::sfloat: return code << (15 - field.bits);
    default: return rounded(value_of(code, field));
    }
}

/// `letter` is one of swizzle_letters.
std::uint32_t swizzled_code(char letter, const Codes& codes, std::uint32_t one) {
    switch (letter) {
    case 'r': return codes[0];
    case 'g': return codes[1];
    case 'b': return codes[2];
    case 'a': return codes[3];
    case '1': return one;
    default: return 0;
    }
}

}  // namespace

HostImage unpacked(const StoredTexture& texture) {
    using Packing = StoredFormat::Packing;
    const StoredFormat& format = texture.format;
    if (format.packing == Packing::as_result) return {texture.desc, texture.bytes};
    if (format.is_block()) {
        ImageDesc stored = texture.desc;
        stored.format = format.blocks;
        return decode_blocks(stored, texture.bytes, format.result);
    }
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
            constexpr int bias = 15;
            constexpr std::uint32_t digits = 9;
            const auto exponent = static_cast<int>(code({.shift = 3 * digits, .bits = 5}));
            const double unit = std::ldexp(1.0, exponent - bias - static_cast<int>(digits));
            const auto value = [&](std::uint32_t channel) {
                return unit * code({.shift = channel * digits, .bits = digits});
            };
            encode_texel(result, {value(0), value(1), value(2), 1}, &to[i * result.texel_bytes()]);
            continue;
        }
        Codes codes{0, 0, 0, opaque};
        for (unsigned c = 0; c < result.channels; ++c) {
            const Field field = format.fields[c];
            if (field.bits > 0) codes[c] = widened(code(field), field, channel_bits(result, c), result.type);
        }
        pack_codes(result, codes, &to[i * result.texel_bytes()]);
    }
    return image;
}

HostImage swizzled(HostImage image, std::string_view swizzle) {
    const FormatInfo* from = &format_info(image.desc().format);
    // A channel that is missing already reads as 0, or as 1 for alpha.
    const std::string unchanged = std::string("rgba", from->channels) + std::string("0001").substr(from->channels);
    if (swizzle == "rgba" || swizzle == unchanged) return image;
    if (from->bits == 10 || from->bgra) {
        from = &format_info(format_with(4, std::bit_ceil(from->bits), from->type));
        image = image.converted(from->format);
    }
    ImageDesc desc = image.desc();
    desc.format = format_with(4, from->bits, from->type);
    const FormatInfo& to = format_info(desc.format);
    const std::uint32_t one = opaque_code(to);
    HostImage result(desc);
    for (std::size_t i = 0; i < image.bytes().size() / from->texel_bytes(); ++i) {
        const auto [red, green, blue, alpha] = unpack_codes(*from, &image.bytes()[i * from->texel_bytes()]);
        const Codes sources{red, green, blue, from->channels == 4 ? alpha : one};
        Codes codes{};
        for (std::size_t c = 0; c < 4; ++c) codes[c] = swizzled_code(swizzle[c], sources, one);
        pack_codes(to, codes, &result.bytes()[i * to.texel_bytes()]);
    }
    return result;
}

}  // namespace texelink::io
