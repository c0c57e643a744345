// The Netpbm family: P1 to P3 hold text, P4 to P6 bytes, P7 is PAM, and Pf, PF and PF4 hold floats.

#include <algorithm>
#include <cmath>

#include "io/byte_reader.hpp"
#include "io/codecs.hpp"

namespace texelink::io {
namespace {

struct Header {
    Extent extent{0, 0};
    std::uint32_t channels = 0;
    std::uint32_t top = 1;  ///< The sample that means white.
    bool text = false;
    bool bitmap = false;  ///< One bit a texel, and 1 is black.
};

void skip_comment(ByteReader& file) {
    if (file.accept("#")) file.take_while([](char c) { return c != '\n' && c != '\r'; });
}

void skip_blanks(ByteReader& file) {
    file.take_while(is_space);
    while (file.rest().starts_with('#')) {
        skip_comment(file);
        file.take_while(is_space);
    }
}

std::string_view word(ByteReader& file) {
    skip_blanks(file);
    file.require(1);
    return file.take_while([](char c) { return !is_space(c) && c != '#'; });
}

std::uint32_t whole_number(ByteReader& file, std::string_view what) {
    return file.number<std::uint32_t>(word(file), what);
}

/// Takes the rest of a line, if it holds nothing but blanks and a comment.
bool skip_empty_line(ByteReader& file) {
    file.take_while([](char c) { return c != '\n' && is_space(c); });
    skip_comment(file);
    return file.accept("\n") || file.accept("\r\n");
}

/// By the rules one blank ends a header, and any more are samples. But programs write CR LF, trailing spaces and
/// comments there, so the samples are taken to start where they then end with the file, or at its next image.
std::span<const std::byte> raster(ByteReader& file, std::size_t size) {
    skip_comment(file);
    file.require(size + 1);
    const std::size_t final_blanks = file.rest().size() - (file.rest().find_last_not_of(" \t\r\n") + 1);
    const auto ends_well = [&](const ByteReader& start) {
        const std::string_view after = start.rest().substr(size);
        const bool next_image = after.size() > 2 && after[0] == 'P' && (is_space(after[2]) || after.starts_with("PF4"));
        return after.size() <= final_blanks || next_image;
    };
    ByteReader by_the_rules = file;
    by_the_rules.take(1);
    bool in_doubt = false;
    while (skip_empty_line(file) && file.rest().size() >= size) {
        if (ends_well(file)) return file.take(size);
        in_doubt = file.rest().size() != by_the_rules.rest().size();
    }
    file = by_the_rules;
    if (in_doubt && !ends_well(file))
        file.reject("there are blanks after the header and stray bytes after the samples, so their start is in doubt");
    return file.take(size);
}

/// A sample that ends with the file may have lost digits, unless one more would pass the maximum.
std::uint32_t text_sample(ByteReader& file, std::uint32_t top) {
    const std::uint32_t value = whole_number(file, "sample");
    if (file.rest().empty() && value > 0 && value <= top / 10)
        file.reject("the file may be cut short inside the sample {}; a whole file ends with a new line", value);
    return value;
}

Header read_pam_header(ByteReader& file) {
    Header header{.top = 0};
    for (std::string_view key = word(file); key != "ENDHDR"; key = word(file)) {
        if (key == "WIDTH") {
            header.extent.width = whole_number(file, "width");
        } else if (key == "HEIGHT") {
            header.extent.height = whole_number(file, "height");
        } else if (key == "DEPTH") {
            header.channels = whole_number(file, "depth");
        } else if (key == "MAXVAL") {
            header.top = whole_number(file, "maximum value");
        } else if (key == "TUPLTYPE") {
            if (file.take_until('\n').find("CMYK") != std::string_view::npos)
                fail(ErrorCode::unsupported, "a CMYK PAM file cannot be read; save it as RGB");
        } else {
            file.reject("the header has the unknown key '{}'", printable(key));
        }
    }
    if (header.channels < 1 || header.channels > 4) file.reject("a depth of {} is not 1 to 4", header.channels);
    return header;
}

Header read_header(ByteReader& file, char kind) {
    if (kind == '7') return read_pam_header(file);
    Header header{.extent = {whole_number(file, "width"), whole_number(file, "height")},
                  .channels = kind == '3' || kind == '6' ? 3U : 1U,
                  .text = kind <= '3',
                  .bitmap = kind == '1' || kind == '4'};
    if (!header.bitmap) header.top = whole_number(file, "maximum value");
    return header;
}

/// Fills the image from `next`, which gives the samples in order. Two channels are grey and alpha.
template <class Code, class Next>
void fill(HostImage& image, std::uint32_t channels, Code opaque, Next next) {
    const std::size_t texel_bytes = format_info(image.desc().format).texel_bytes();
    for (std::size_t at = 0; at < image.bytes().size(); at += texel_bytes) {
        std::array<Code, 4> texel{0, 0, 0, opaque};
        for (std::uint32_t c = 0; c < channels; ++c) texel[c] = static_cast<Code>(next());
        if (channels == 1) {
            write_bytes(&image.bytes()[at], texel[0]);
        } else {
            write_bytes(&image.bytes()[at], channels == 2 ? std::array{texel[0], texel[0], texel[0], texel[1]} : texel);
        }
    }
}

Decoded decode_integers(ByteReader& file, char kind) {
    const Header header = read_header(file, kind);
    if (header.top < 1 || header.top > 65535) file.reject("the maximum value {} is not 1 to 65535", header.top);
    const bool wide = header.top > 255;
    const ImageDesc desc{format_with(header.channels == 1 ? 1 : 4, wide ? 16 : 8, ChannelType::unorm), header.extent};
    check_claim(desc);
    const std::size_t width = header.extent.width;
    const std::size_t samples = width * header.extent.height * header.channels;
    const auto bit_pitch = divide_up<std::size_t>(width, 8);
    if (header.text) file.require(samples);
    const std::size_t sample_bytes = wide ? 2 : 1;
    const std::size_t raster_bytes = header.bitmap ? bit_pitch * header.extent.height : samples * sample_bytes;
    const std::span<const std::byte> stored = header.text ? std::span<const std::byte>() : raster(file, raster_bytes);

    const auto byte = [&](std::size_t at) { return std::to_integer<std::uint32_t>(stored[at]); };
    const auto sample = [&](std::size_t i) {
        if (header.text && header.bitmap) {
            skip_blanks(file);
            return file.number<std::uint32_t>(as_text(file.take(1)), "bit");
        }
        if (header.text) return text_sample(file, header.top);
        if (header.bitmap) return byte(i / width * bit_pitch + i % width / 8) >> (7 - i % width % 8) & 1;
        return wide ? byte(2 * i) << 8 | byte(2 * i + 1) : byte(i);
    };
    const std::uint32_t white = wide ? 65535 : 255;
    const auto next = [&, index = std::size_t{0}]() mutable {
        const std::uint32_t value = sample(index);
        ++index;
        if (value > header.top) file.reject("the sample {} is above the maximum value {}", value, header.top);
        if (header.top == white) return value;
        return ((header.bitmap ? 1 - value : value) * white + header.top / 2) / header.top;
    };
    HostImage image(desc);
    if (wide) {
        fill<std::uint16_t>(image, header.channels, 65535, next);
    } else {
        fill<std::uint8_t>(image, header.channels, 255, next);
    }
    if (header.text) skip_blanks(file);
    return {.image = std::move(image),
            .encoding = fmt::format("P{}, maximum value {}", kind, header.top),
            .loss = file.unread(),
            .alpha = Alpha::straight};
}

Decoded decode_floats(ByteReader& file, std::uint32_t channels) {
    const ImageDesc desc{format_with(channels == 1 ? 1 : 4, 32, ChannelType::sfloat),
                         {whole_number(file, "width"), whole_number(file, "height")}};
    check_claim(desc);
    const std::string_view text = word(file);
    // Its sign is the byte order. Its size is a unit, which does not change the stored values.
    const auto scale = file.number<double>(text.substr(text.starts_with('+') ? 1 : 0), "scale");
    if (scale == 0 || !std::isfinite(scale)) file.reject("the scale {} gives no byte order", scale);
    const std::size_t pitch = std::size_t{desc.extent.width} * channels * 4;
    const std::span<const std::byte> stored = raster(file, pitch * desc.extent.height);

    HostImage image(desc);
    // The bottom row comes first.
    const auto next = [&, row = stored.size() - pitch, at = std::size_t{0}]() mutable {
        if (at == pitch) {
            row -= pitch;
            at = 0;
        }
        auto code = read_bytes<std::array<std::byte, 4>>(&stored[row + at]);
        at += 4;
        if (scale > 0) std::ranges::reverse(code);
        return std::bit_cast<std::uint32_t>(code);
    };
    fill(image, channels, std::bit_cast<std::uint32_t>(1.0F), next);
    return {.image = std::move(image),
            .encoding = fmt::format("{}-endian floats, scale {}", scale > 0 ? "big" : "little", std::abs(scale)),
            .loss = file.unread()};
}

}  // namespace

Decoded decode_pnm(std::span<const std::byte> bytes, const ImageLayout& /*layout*/) {
    const bool floats = as_text(bytes).starts_with("PF") || as_text(bytes).starts_with("Pf");
    ByteReader file(bytes, floats ? "PFM" : "PNM");
    const std::string_view magic = word(file);
    if (magic == "Pf") return decode_floats(file, 1);
    if (magic == "PF") return decode_floats(file, 3);
    if (magic == "PF4") return decode_floats(file, 4);
    if (magic.size() != 2 || magic < "P1" || magic > "P7") file.reject("it starts with '{}'", printable(magic));
    return decode_integers(file, magic[1]);
}

}  // namespace texelink::io
