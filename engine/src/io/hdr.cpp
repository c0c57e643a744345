// Radiance pictures: text, a line that gives size and direction, and scan lines of three mantissas and an exponent.

#include <cmath>

#include "io/byte_reader.hpp"
#include "io/codecs.hpp"

namespace texelink::io {
namespace {

using Rgbe = std::array<std::uint8_t, 4>;

struct Axis {
    bool rising;
    bool is_x;
    std::uint32_t size;
};

void skip_header(ByteReader& file) {
    for (std::string_view line = file.take_until('\n'); !line.empty() && line != "\r"; line = file.take_until('\n')) {
        if (line.starts_with("FORMAT=") && line.find("32-bit_rle_rgbe") == std::string_view::npos) {
            fail(ErrorCode::unsupported, "a Radiance file of {} cannot be read; only 32-bit_rle_rgbe can",
                 printable(line.substr(7)));
        }
    }
}

Axis read_axis(ByteReader& file) {
    const auto word = [&] {
        file.take_while([](char c) { return c == ' ' || c == '\t'; });
        file.require(1);
        return file.take_while([](char c) { return !is_space(c); });
    };
    const std::string_view name = word();
    if (name != "-Y" && name != "+Y" && name != "-X" && name != "+X")
        file.reject("the size line has '{}' in place of an axis such as -Y", printable(name));
    return {.rising = name[0] == '+', .is_x = name[1] == 'X', .size = file.number<std::uint32_t>(word(), "size")};
}

/// Each of the four bytes in turn, as runs and literals.
void read_planes(ByteReader& file, std::span<Rgbe> row) {
    for (std::size_t c = 0; c < 4; ++c) {
        for (std::size_t x = 0; x < row.size();) {
            const std::size_t code = file.read<std::uint8_t>();
            const bool run = code > 128;
            const std::size_t count = run ? code - 128 : code;
            if (count == 0 || count > row.size() - x) file.reject("a run of {} does not fit its scan line", count);
            const std::span<const std::byte> values = file.take(run ? 1 : count);
            for (std::size_t i = 0; i < count; ++i) row[x + i][c] = std::to_integer<std::uint8_t>(values[run ? 0 : i]);
            x += count;
        }
    }
}

/// Whole texels. Mantissas of 1, 1, 1 repeat the last one, and each such marker in a row counts 256 times more.
void read_texels(ByteReader& file, std::span<Rgbe> row) {
    unsigned shift = 0;
    for (std::size_t x = 0; x < row.size();) {
        const auto texel = file.read<Rgbe>();
        if (texel[0] != 1 || texel[1] != 1 || texel[2] != 1) {
            row[x] = texel;
            ++x;
            shift = 0;
            continue;
        }
        const std::size_t count = std::size_t{texel[3]} << shift;
        if (x == 0 || shift > 16 || count > row.size() - x) file.reject("a run does not fit its scan line");
        for (const std::size_t end = x + count; x < end; ++x) row[x] = row[x - 1];
        shift += 8;
    }
}

void read_row(ByteReader& file, std::span<Rgbe> row) {
    const auto [first, second, high, low] = ByteReader(file).read<Rgbe>();
    const bool may_be_planes = row.size() >= 8 && row.size() <= 0x7fff;
    const bool marked_as_planes = first == 2 && second == 2 && high <= 127;
    if (!may_be_planes || !marked_as_planes) {
        read_texels(file, row);
        return;
    }
    if (high * 256U + low != row.size())
        file.reject("a scan line has {} texels, and not {}", high * 256 + low, row.size());
    file.take(4);
    read_planes(file, row);
}

}  // namespace

Decoded decode_hdr(std::span<const std::byte> bytes, const ImageLayout& /*layout*/) {
    ByteReader file(bytes, "Radiance HDR");
    skip_header(file);
    const Axis slow = read_axis(file);
    const Axis fast = read_axis(file);
    file.take_until('\n');
    if (slow.is_x == fast.is_x) file.reject("the size line names one axis twice");
    const ImageDesc desc{VK_FORMAT_R32G32B32A32_SFLOAT, {fast.size, slow.size}};
    check_claim(desc);

    std::vector<Rgbe> row(fast.size);
    if (is_doubtful(desc, bytes.size())) {
        ByteReader trial = file;
        for (std::uint32_t y = 0; y < slow.size; ++y) read_row(trial, row);
    }
    constexpr int bias = 128;
    constexpr int mantissa_bits = 8;
    std::array<float, 256> scales{};
    for (int exponent = 1; exponent < 256; ++exponent)
        scales[static_cast<std::size_t>(exponent)] = std::ldexp(1.0F, exponent - bias - mantissa_bits);
    HostImage image(desc);
    std::byte* to = image.bytes().data();
    for (std::uint32_t y = 0; y < slow.size; ++y) {
        read_row(file, row);
        for (const Rgbe& texel : row) {
            const auto value = [&](std::size_t c) { return static_cast<float>(texel[c]) * scales[texel[3]]; };
            write_bytes(to, std::array{value(0), value(1), value(2), 1.0F});
            to += 16;
        }
    }
    const Axis& across = slow.is_x ? slow : fast;
    const Axis& upward = slow.is_x ? fast : slow;
    const Orientation orientation{.transpose = slow.is_x, .mirror_x = !across.rising, .mirror_y = upward.rising};
    return {.image = upright(std::move(image), orientation), .encoding = "RGBE", .loss = file.unread()};
}

}  // namespace texelink::io
