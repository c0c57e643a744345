#include "inspect/file/blocks.hpp"

#include <zstd.h>

#include <bit>
#include <cstring>

#include "base/fail.hpp"

namespace texelink::inspect {
namespace {

static_assert(std::endian::native == std::endian::little, "the file's numbers are copied as they lie in memory");

constexpr std::size_t version_at = 8;
constexpr std::size_t length_at = 12;
constexpr std::size_t last_pass_at = 20;
constexpr std::size_t checksum_at = 28;

template <class T>
void store(std::span<std::byte> bytes, std::size_t at, T value) {
    std::memcpy(&bytes[at], &value, sizeof value);
}

template <class T>
T load(std::span<const std::byte> bytes, std::size_t at) {
    T value{};
    std::memcpy(&value, &bytes[at], sizeof value);
    return value;
}

/// Table k holds the remainder of a byte with k zero bytes after it, so that eight bytes take one step.
constexpr auto crc_tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
        std::uint32_t remainder = byte;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ ((remainder & 1) * 0xedb88320);
            table[byte] = remainder;
        }
    }
    return tables;
}();

}  // namespace

std::uint32_t crc32(std::span<const std::byte> bytes) {
    std::uint32_t crc = ~0U;
    for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
        const std::uint64_t word = load<std::uint64_t>(bytes, 0) ^ crc;
        const auto share = [word](std::size_t k) { return crc_tables[7 - k][(word >> (8 * k)) & 0xff]; };
        crc = share(0) ^ share(1) ^ share(2) ^ share(3) ^ share(4) ^ share(5) ^ share(6) ^ share(7);
    }
    for (const std::byte byte : bytes) crc = (crc >> 8) ^ crc_tables[0][(crc ^ std::to_integer<unsigned>(byte)) & 0xff];
    return ~crc;
}

std::array<std::byte, header_bytes> encode(const Header& header) {
    std::array<std::byte, header_bytes> bytes{};
    std::memcpy(bytes.data(), capture_magic.data(), capture_magic.size());
    store(bytes, version_at, header.version);
    store(bytes, length_at, header.length);
    store(bytes, last_pass_at, header.last_pass);
    store(bytes, checksum_at, crc32(std::span(bytes).first(checksum_at)));
    return bytes;
}

Header decode_header(std::span<const std::byte, header_bytes> bytes) {
    return {.version = load<std::uint32_t>(bytes, version_at),
            .length = load<std::uint64_t>(bytes, length_at),
            .last_pass = load<std::uint64_t>(bytes, last_pass_at)};
}

std::array<std::byte, block_head_bytes> head_of(std::span<const std::byte> block) {
    return std::bit_cast<std::array<std::byte, block_head_bytes>>(
        BlockHead{static_cast<std::uint32_t>(block.size()), crc32(block)});
}

BlockHead decode_head(std::span<const std::byte, block_head_bytes> bytes) { return load<BlockHead>(bytes, 0); }

std::vector<std::byte> compress(std::span<const std::byte> piece) {
    constexpr int fastest_level = 1;
    std::vector<std::byte> block(ZSTD_compressBound(piece.size()));
    const std::size_t size = ZSTD_compress(block.data(), block.size(), piece.data(), piece.size(), fastest_level);
    if (ZSTD_isError(size) != 0) fail(ErrorCode::out_of_memory, "zstd: {}", ZSTD_getErrorName(size));
    block.resize(size);
    block.shrink_to_fit();
    return block;
}

bool decompress(std::span<const std::byte> block, std::span<std::byte> piece) {
    return ZSTD_decompress(piece.data(), piece.size(), block.data(), block.size()) == piece.size();
}

}  // namespace texelink::inspect
