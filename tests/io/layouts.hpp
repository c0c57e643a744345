#pragma once

// Files laid out byte by byte as their specifications say, for the tests and as seeds for the fuzzers.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace texelink::test {

/// The values' bytes, little-endian.
template <class T>
std::string packed(std::initializer_list<T> values) {
    return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}
inline std::string octets(std::initializer_list<std::uint8_t> values) { return packed(values); }
inline std::string words(std::initializer_list<std::uint32_t> values) { return packed(values); }

inline std::string hdr_file(const std::string& size_line, const std::string& rows) {
    return "#?RADIANCE\n# a note\nFORMAT=32-bit_rle_rgbe\n\n" + size_line + "\n" + rows;
}

inline std::string npy_file(const std::string& descr, const std::string& shape, const std::string& elements,
                            const std::string& fortran = "False") {
    const std::string text = "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
    return "\x93NUMPY" + octets({1, 0, static_cast<std::uint8_t>(text.size()), 0}) + text + elements;
}

/// The contents of an APP1 segment, with an entry for the width before that for the orientation.
inline std::string exif_segment(std::uint8_t orientation, bool big_endian) {
    const auto pair = [&](std::uint8_t high, std::uint8_t low) {
        return big_endian ? octets({high, low}) : octets({low, high});
    };
    const auto word = [&](std::uint8_t value) { return big_endian ? octets({0, 0, 0, value}) : words({value}); };
    return "Exif" + pair(0, 0) + (big_endian ? "MM" : "II") + pair(0, 42) + word(8) + pair(0, 2) + pair(1, 0) +
           pair(0, 4) + word(1) + word(3) + pair(1, 0x12) + pair(0, 3) + word(1) + pair(0, orientation) + pair(0, 0) +
           word(0);
}

struct DdsHeader {
    std::uint32_t width = 1;
    std::uint32_t height = 1;
    std::uint32_t depth = 0;
    std::uint32_t levels = 0;
    std::uint32_t caps2 = 0;
    std::uint32_t pitch = 0;
};

/// The 28 bytes of a pixel format that follow its size.
inline std::string dds_code(const std::string& four_cc) { return words({4}) + four_cc + words({0, 0, 0, 0, 0}); }
inline std::string dds_masks(std::uint32_t flags, std::uint32_t bits, std::initializer_list<std::uint32_t> masks) {
    return words({flags, 0, bits}) + words(masks);
}

inline std::string dds_file(const DdsHeader& header, const std::string& pixel_format, const std::string& rest) {
    const std::uint32_t flags =
        0x1007U | (header.levels > 0 ? 0x20000U : 0) | (header.depth > 0 ? 0x800000U : 0) | (header.pitch > 0 ? 8U : 0);
    return "DDS " + words({124, flags, header.height, header.width, header.pitch, header.depth, header.levels}) +
           std::string(44, '\0') + words({32}) + pixel_format + words({0x1000, header.caps2, 0, 0, 0}) + rest;
}

struct Dx10Header {
    std::uint32_t format = 0;
    std::uint32_t dimension = 3;
    std::uint32_t flags = 0;
    std::uint32_t layers = 1;
};

inline std::string dx10_file(const DdsHeader& header, const Dx10Header& extra, const std::string& texels) {
    return dds_file(header, dds_code("DX10"),
                    words({extra.format, extra.dimension, extra.flags, extra.layers, 0}) + texels);
}

struct Ktx2Header {
    std::uint32_t format = 0;
    std::uint32_t width = 1;
    std::uint32_t height = 1;
    std::uint32_t depth = 0;
    std::uint32_t layers = 0;
    std::uint32_t faces = 1;
    std::uint32_t scheme = 0;
    std::uint32_t colour_model = 1;
    std::string key{};
    std::string value{};
};

/// Levels are given largest first, and stored smallest first. The descriptor has no samples, and lengths before
/// supercompression are left 0.
inline std::string ktx2_file(const Ktx2Header& header, const std::vector<std::string>& levels) {
    const auto size = [](const auto& items) { return static_cast<std::uint32_t>(items.size()); };
    const std::string descriptor = words({28, 0, 24 << 16 | 2, header.colour_model, 0, 0, 0});
    const std::string entry = header.key + '\0' + header.value + '\0';
    std::string pairs = header.key.empty() ? "" : words({size(entry)}) + entry;
    pairs.resize((pairs.size() + 3) / 4 * 4);
    const std::uint32_t start = 80 + 24 * size(levels);
    std::string body = descriptor + pairs;
    std::string index;
    for (std::size_t level = levels.size(); level-- > 0;) {
        body.resize((start + body.size() + 15) / 16 * 16 - start);
        const std::uint64_t length = levels[level].size();
        index.insert(0, packed<std::uint64_t>({start + body.size(), length, header.scheme == 0 ? length : 0}));
        body += levels[level];
    }
    return "\xABKTX 20\xBB\r\n\x1A\n" +
           words({header.format, 1, header.width, header.height, header.depth, header.layers, header.faces,
                  size(levels), header.scheme, start, size(descriptor), start + size(descriptor), size(pairs), 0, 0, 0,
                  0}) +
           index + body;
}

/// A Zstandard frame of one block that repeats a byte, under 256 times.
inline std::string zstd_run(std::uint8_t value, std::uint8_t count) {
    return words({0xFD2FB528}) + octets({0x20, count}) + words({count * 8U + 3}).substr(0, 3) + octets({value});
}

}  // namespace texelink::test
