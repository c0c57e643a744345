// EXIF is a TIFF directory. One of its entries tells which way up the picture is.

#include "io/byte_reader.hpp"
#include "io/codecs.hpp"

namespace texelink::io {

Orientation exif_orientation(std::span<const std::byte> segment) {
    constexpr std::string_view magic("Exif\0\0", 6);
    constexpr std::uint32_t orientation_tag = 0x112;
    constexpr std::uint32_t long_type = 4;
    constexpr std::array<Orientation, 8> orientations{{{false, false, false},
                                                       {false, true, false},
                                                       {false, true, true},
                                                       {false, false, true},
                                                       {true, false, false},
                                                       {true, true, false},
                                                       {true, true, true},
                                                       {true, false, true}}};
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
    const std::size_t end = std::min(directory + 2 + std::size_t{12} * number(directory, 2), tiff.size());
    for (std::size_t entry = directory + 2; entry < end; entry += 12) {
        if (number(entry, 2) != orientation_tag) continue;
        const std::uint32_t value = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
        if (value >= 1 && value <= orientations.size()) return orientations[value - 1];
    }
    return {};
}

}  // namespace texelink::io
