// EXIF is a TIFF directory. One of its entries tells which way up the picture is.

#include "io/byte_reader.hpp"
#include "io/codecs.hpp"

namespace texelink::io {
namespace {

/// Empty for a number that EXIF does not define.
std::optional<Orientation> orientation_numbered(std::uint32_t number) {
    switch (number) {
    case 1: return Orientation{};
    case 2: return Orientation{.mirror_x = true};
    case 3: return Orientation{.mirror_x = true, .mirror_y = true};
    case 4: return Orientation{.mirror_y = true};
    case 5: return Orientation{.transpose = true};
    case 6: return Orientation{.transpose = true, .mirror_x = true};
    case 7: return Orientation{.transpose = true, .mirror_x = true, .mirror_y = true};
    case 8: return Orientation{.transpose = true, .mirror_y = true};
    default: return std::nullopt;
    }
}

}  // namespace

Orientation exif_orientation(std::span<const std::byte> segment) {
    constexpr std::string_view magic("Exif\0\0", 6);
    constexpr std::uint32_t orientation_tag = 0x112;
    constexpr std::uint32_t long_type = 4;
    // An entry has a tag, a type, a count and a value.
    constexpr std::size_t type_offset = 2;
    constexpr std::size_t value_offset = 8;
    constexpr std::size_t entry_bytes = 12;
    const std::span<const std::byte> tiff = segment.subspan(as_text(segment).starts_with(magic) ? magic.size() : 0);
    const bool big_endian = as_text(tiff).starts_with("MM");
    if (!big_endian && !as_text(tiff).starts_with("II")) return {};
    // Damaged notes about a picture are no reason to refuse it, so what lies outside reads as 0.
    const auto number = [&](std::size_t at, std::size_t size) {
        std::uint32_t value = 0;
        for (std::size_t i = 0; i < size && at + size <= tiff.size(); ++i)
            value = value << 8 | std::to_integer<std::uint32_t>(tiff[at + (big_endian ? i : size - 1 - i)]);
        return value;
    };
    const std::size_t directory = number(4, 4);
    const std::size_t entries = number(directory, 2);
    const std::size_t first = directory + 2;
    const std::size_t end = std::min(first + entries * entry_bytes, tiff.size());
    for (std::size_t entry = first; entry < end; entry += entry_bytes) {
        if (number(entry, 2) != orientation_tag) continue;
        const std::size_t size = number(entry + type_offset, 2) == long_type ? 4 : 2;
        if (const std::optional<Orientation> found = orientation_numbered(number(entry + value_offset, size)))
            return *found;
    }
    return {};
}

}  // namespace texelink::io
