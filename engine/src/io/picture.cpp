#include "io/picture.hpp"

#include "io/byte_reader.hpp"

namespace texelink::io {
namespace {

bool is_png(std::span<const std::byte> bytes) { return as_text(bytes).starts_with("\x89PNG"); }
bool is_jpeg(std::span<const std::byte> bytes) { return as_text(bytes).starts_with("\xFF\xD8\xFF"); }

std::byte narrowed(std::uint8_t code) { return std::byte{code}; }
std::byte narrowed(std::uint16_t code) { return static_cast<std::byte>((code + 128) / 257); }

/// From one or four channels. HostImage::converted() gives the same, many times slower.
template <class Code>
HostImage as_rgba8(const HostImage& stored, std::size_t channels) {
    HostImage result({.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = stored.desc().extent});
    const std::span<std::byte> to = result.bytes();
    const std::byte* from = stored.bytes().data();
    const std::size_t step = channels == 1 ? 0 : sizeof(Code);
    for (std::size_t at = 0; at < to.size(); at += 4, from += channels * sizeof(Code)) {
        for (std::size_t c = 0; c < 4; ++c) to[at + c] = narrowed(read_bytes<Code>(from + c * step));
        if (channels == 1) to[at + 3] = std::byte{255};
    }
    return result;
}

}  // namespace

Extent picture_extent(std::span<const std::byte> bytes) {
    if (is_png(bytes)) return png_extent(bytes);
    if (is_jpeg(bytes)) return jpeg_extent(bytes);
    fail(ErrorCode::file, "not a PNG or JPEG file");
}

HostImage decode_picture(std::span<const std::byte> bytes) {
    HostImage stored = is_png(bytes) ? png_as_stored(bytes) : jpeg_as_stored(bytes);
    const FormatInfo& format = format_info(stored.desc().format);
    if (format.bits == 16) return as_rgba8<std::uint16_t>(stored, format.channels);
    if (format.channels == 1) return as_rgba8<std::uint8_t>(stored, 1);
    return stored;
}

}  // namespace texelink::io
