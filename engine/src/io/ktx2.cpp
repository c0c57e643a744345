// KTX 2.0: a header, an index of levels, a data format descriptor, keys with values, and the levels, smallest first.

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "io/byte_reader.hpp"
#include "io/codecs.hpp"
#include "io/texture.hpp"

namespace texelink::io {
namespace {

struct Header {
    std::array<char, 12> magic;
    std::uint32_t format, type_size, width, height, depth, layers, faces, levels, scheme;
    std::uint32_t descriptor_offset, descriptor_length, pairs_offset, pairs_length;
    std::uint64_t global_offset, global_length;
};
static_assert(sizeof(Header) == 80);

struct Level {
    std::uint64_t offset, length, uncompressed_length;
};

constexpr std::uint32_t basis_scheme = 1, zstd_scheme = 2, zlib_scheme = 3;

ByteReader section(std::span<const std::byte> bytes, std::uint64_t offset, std::uint64_t length) {
    ByteReader file(bytes, "KTX2");
    file.take(offset);
    return {file.take(length), "KTX2"};
}

void refuse_unreadable(const Header& header, ByteReader descriptor) {
    constexpr std::uint8_t etc1s = 163;
    constexpr std::uint8_t uastc = 166;
    constexpr std::uint8_t uastc_hdr_6x6 = 168;
    constexpr std::size_t model_offset = 12;
    const std::string_view bytes = descriptor.rest();
    const std::uint8_t model = bytes.size() > model_offset ? static_cast<std::uint8_t>(bytes[model_offset]) : 0;
    const bool is_uastc = model >= uastc && model <= uastc_hdr_6x6;
    if (header.scheme == basis_scheme || model == etc1s || is_uastc) {
        fail(ErrorCode::unsupported, "Basis Universal ({}{}) cannot be read; transcode it to BC or plain texels first",
             is_uastc ? "UASTC" : "ETC1S", header.scheme == basis_scheme ? ", BasisLZ" : "");
    }
    if (header.scheme > zlib_scheme)
        fail(ErrorCode::unsupported, "KTX2 supercompression scheme {} cannot be read", header.scheme);
}

bool is_premultiplied(const ByteReader& descriptor) {
    constexpr std::size_t flags = 15;
    return descriptor.rest().size() > flags && (descriptor.rest()[flags] & 1) != 0;
}

Shape shape_of(const Header& header) {
    const bool array = header.layers > 0;
    if (header.faces == 6) return array ? Shape::cube_array : Shape::cube;
    if (header.depth > 0 && array) fail(ErrorCode::unsupported, "an array of 3D images cannot be read");
    if (header.depth > 0) return Shape::d3;
    if (header.height == 0) return array ? Shape::d1_array : Shape::d1;
    return array ? Shape::d2_array : Shape::d2;
}

void read_pairs(ByteReader pairs, StoredTexture& texture) {
    while (pairs.rest().size() >= 4) {
        const std::size_t length = pairs.read<std::uint32_t>();
        ByteReader pair(pairs.take(length), "KTX2");
        pairs.take(std::min(round_up<std::size_t>(length, 4) - length, pairs.rest().size()));
        const auto text = [&] { return pair.take_while([](char c) { return c != 0; }); };
        const std::string_view key = text();
        pair.accept(std::string(1, 0));
        const std::string_view value = text();
        if (key == "KTXswizzle") {
            if (value.size() != 4 || value.find_first_not_of(swizzle_letters) != std::string_view::npos)
                pair.reject("the swizzle '{}' is not four of the letters {}", printable(value), swizzle_letters);
            texture.swizzle = value;
        } else if (key == "KTXorientation") {
            // The usual directions are right, down and in.
            const auto runs = [&](std::size_t axis, char way) { return axis < value.size() && value[axis] == way; };
            texture.orientation = {.mirror_x = runs(0, 'l'),
                                   .mirror_y = runs(1, 'u'),
                                   .mirror_z = runs(2, 'o') && texture.desc.shape == Shape::d3};
        }
    }
}

/// Appends `size` bytes from `fill`, which fills a span until its stream ends and returns how much it wrote. Memory
/// grows with what the stream really holds, whatever the header says.
template <class Fill>
void append_stream(const ByteReader& file, std::vector<std::byte>& bytes, std::size_t size, Fill fill) {
    std::size_t done = 0;
    for (bool more = true; more && done <= size;) {
        const std::size_t room = std::min<std::size_t>(std::max<std::size_t>(done, 1 << 16), size + 1 - done);
        bytes.resize(bytes.size() + room);
        const std::size_t written = fill(std::span(bytes).last(room));
        bytes.resize(bytes.size() - room + written);
        done += written;
        more = written == room;
    }
    if (done != size) file.reject("a level unpacks to {} than its {} bytes", done < size ? "less" : "more", size);
}

void append_zstd(const ByteReader& level, std::vector<std::byte>& bytes, std::size_t size) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!stream) fail(ErrorCode::out_of_memory, "Zstandard did not start");
    ZSTD_inBuffer in{level.rest().data(), level.rest().size(), 0};
    bool ended = false;
    append_stream(level, bytes, size, [&](std::span<std::byte> room) {
        ZSTD_outBuffer out{room.data(), room.size(), 0};
        while (out.pos < out.size && !(ended && in.pos == in.size)) {
            const std::size_t status = ZSTD_decompressStream(stream.get(), &out, &in);
            if (ZSTD_isError(status) != 0) level.reject("Zstandard: {}", ZSTD_getErrorName(status));
            ended = status == 0;
            if (!ended && in.pos == in.size && out.pos < out.size) level.reject("Zstandard: the stream ends too early");
        }
        return out.pos;
    });
}

void append_zlib(const ByteReader& level, std::vector<std::byte>& bytes, std::size_t size) {
    z_stream stream{.next_in = reinterpret_cast<const Bytef*>(level.rest().data()),
                    .avail_in = static_cast<uInt>(level.rest().size())};
    if (inflateInit(&stream) != Z_OK) fail(ErrorCode::out_of_memory, "zlib did not start");
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
    append_stream(level, bytes, size, [&](std::span<std::byte> room) {
        stream.next_out = reinterpret_cast<Bytef*>(room.data());
        stream.avail_out = static_cast<uInt>(room.size());
        const int status = inflate(&stream, Z_NO_FLUSH);
        if (status != Z_STREAM_END && (status != Z_OK || stream.avail_out > 0))
            level.reject("zlib: {}", stream.msg != nullptr ? stream.msg : "the stream ends too early");
        return room.size() - stream.avail_out;
    });
}

/// The codes of 0 and 1, or of -1 and 1.
std::pair<std::uint32_t, std::uint32_t> sample_range(const FormatInfo& format, unsigned bits) {
    const auto top = static_cast<std::uint32_t>(low_mask(bits));
    switch (format.type) {
    case ChannelType::sfloat: return {std::bit_cast<std::uint32_t>(-1.0F), std::bit_cast<std::uint32_t>(1.0F)};
    case ChannelType::snorm: return {0 - top / 2, top / 2};
    case ChannelType::sint: return {~0U, 1};
    case ChannelType::uint: return {0, 1};
    default: return {0, top};
    }
}

/// The Khronos basic descriptor block, with its length before it.
std::vector<std::uint32_t> descriptor_of(const FormatInfo& format) {
    constexpr std::uint32_t version = 2;
    constexpr std::uint32_t rgb_model = 1;
    constexpr std::uint32_t alpha_channel = 15;
    // The qualifiers of a channel.
    constexpr std::uint32_t linear_sample = 0x10;
    constexpr std::uint32_t signed_sample = 0x40;
    constexpr std::uint32_t float_sample = 0x80;
    const bool srgb = format.type == ChannelType::srgb;
    const std::uint32_t primaries = format.is_integer() ? 0 : 1;
    const std::uint32_t transfer = srgb ? 2 : 1;
    const std::uint32_t block = 24 + 16 * format.channels;
    std::vector<std::uint32_t> words{
        4 + block, 0, block << 16 | version, transfer << 16 | primaries << 8 | rgb_model, 0, format.texel_bytes(), 0};
    for (std::uint32_t c = 0; c < format.channels; ++c) {
        std::uint32_t channel = format.bgra ? 2 - c : c;
        if (c == 3) channel = srgb ? alpha_channel | linear_sample : alpha_channel;
        if (is_signed(format)) channel |= signed_sample;
        if (format.type == ChannelType::sfloat) channel |= signed_sample | float_sample;
        const unsigned bits = channel_bits(format, c);
        const auto [lower, upper] = sample_range(format, bits);
        words.insert(words.end(), {channel << 24 | (bits - 1) << 16 | c * format.bits, 0, lower, upper});
    }
    return words;
}

}  // namespace

StoredTexture parse_ktx2(std::span<const std::byte> bytes) {
    ByteReader file(bytes, "KTX2");
    const auto header = file.read<Header>();
    const ByteReader descriptor = section(bytes, header.descriptor_offset, header.descriptor_length);
    refuse_unreadable(header, descriptor);
    if (header.faces != 1 && header.faces != 6) file.reject("there are {} faces, not 1 or 6", header.faces);
    StoredTexture texture{stored_format(header.format), {}};
    // No levels means one, from which the reader may make more.
    texture.desc = {.format = texture.format.result,
                    .extent = {header.width, std::max(header.height, 1U), std::max(header.depth, 1U)},
                    .shape = shape_of(header),
                    .layers = std::max(header.layers, 1U),
                    .levels = std::max(header.levels, 1U)};
    check_claim(texture.desc);
    if (is_premultiplied(descriptor)) texture.alpha = Alpha::premultiplied;
    if (header.scheme != 0) texture.notes = header.scheme == zstd_scheme ? ", Zstandard" : ", zlib";
    read_pairs(section(bytes, header.pairs_offset, header.pairs_length), texture);
    if (header.scheme == 0) texture.bytes.reserve(bytes.size());
    for (std::uint32_t level = 0; level < texture.desc.levels; ++level) {
        const auto place = file.read<Level>();
        ByteReader stored = section(bytes, place.offset, place.length);
        const std::size_t size = texture.level_bytes(level);
        if (header.scheme != 0) {
            const auto append = header.scheme == zstd_scheme ? append_zstd : append_zlib;
            append(stored, texture.bytes, size);
            continue;
        }
        if (place.length != size) file.reject("level {} has {} bytes, and should have {}", level, place.length, size);
        const std::span<const std::byte> texels = stored.take(size);
        texture.bytes.insert(texture.bytes.end(), texels.begin(), texels.end());
    }
    return texture;
}

EncodedImage encode_ktx2(const HostImage& image) {
    constexpr auto pair = std::to_array("KTXwriter\0texelink");
    const ImageDesc& desc = image.desc();
    const FormatInfo& format = format_info(desc.format);
    const GeometryInfo& shape = info_of(desc.shape);
    const std::vector<std::uint32_t> descriptor = descriptor_of(format);
    Header header{.format = desc.format,
                  .type_size = format.bits == 10 ? 4 : format.bits / 8,
                  .width = desc.extent.width,
                  .height = shape.axes > 1 ? desc.extent.height : 0,
                  .depth = shape.axes > 2 ? desc.extent.depth : 0,
                  .layers = shape.array ? desc.layers : 0,
                  .faces = shape.cube ? 6U : 1U,
                  .levels = desc.levels,
                  .descriptor_offset = static_cast<std::uint32_t>(sizeof(Header) + desc.levels * sizeof(Level)),
                  .descriptor_length = descriptor[0],
                  .pairs_length = round_up<std::uint32_t>(4 + pair.size(), 4)};
    header.pairs_offset = header.descriptor_offset + header.descriptor_length;
    std::ranges::copy(ktx2_magic, header.magic.begin());

    std::vector<std::byte> bytes(header.pairs_offset + header.pairs_length);
    bytes.reserve(bytes.size() + image.bytes().size() + std::size_t{16} * desc.levels);
    write_bytes(bytes.data(), header);
    std::memcpy(&bytes[header.descriptor_offset], descriptor.data(), header.descriptor_length);
    write_bytes(&bytes[header.pairs_offset], static_cast<std::uint32_t>(pair.size()));
    write_bytes(&bytes[header.pairs_offset + 4], pair);
    for (std::uint32_t level = desc.levels; level-- > 0;) {
        const std::size_t start = desc.level_offset(level);
        const std::span<const std::byte> texels = image.bytes().subspan(start, desc.level_offset(level + 1) - start);
        bytes.resize(round_up<std::size_t>(bytes.size(), std::max(format.texel_bytes(), 4U)));
        const Level place{.offset = bytes.size(), .length = texels.size(), .uncompressed_length = texels.size()};
        write_bytes(&bytes[sizeof header + level * sizeof(Level)], place);
        bytes.insert(bytes.end(), texels.begin(), texels.end());
    }
    return {std::move(bytes)};
}

}  // namespace texelink::io
