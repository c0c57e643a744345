#pragma once

// The outer layer of a capture file: a header, and then blocks with checksums. docs/captures.md has the layout.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace texelink::inspect {

inline constexpr std::string_view capture_magic = "\x89TXLCAP\n";
inline constexpr std::uint32_t capture_version = 1;
inline constexpr std::size_t header_bytes = 32;
/// Before each block: its size and its checksum.
inline constexpr std::size_t block_head_bytes = 8;
/// Contents are cut into pieces of this size, each of which is compressed into one block.
inline constexpr std::size_t piece_bytes = 1U << 20;

struct Header {
    std::uint32_t version = capture_version;
    std::uint64_t length = header_bytes;  ///< What lies past this was left by a pass that never ended.
    std::uint64_t last_pass = 0;          ///< The offset of its block, or 0.
};

std::array<std::byte, header_bytes> encode(const Header& header);
/// It checks nothing; a header is sound if it encodes to the same bytes.
Header decode_header(std::span<const std::byte, header_bytes> bytes);

struct BlockHead {
    std::uint32_t size;
    std::uint32_t checksum;
};

std::array<std::byte, block_head_bytes> head_of(std::span<const std::byte> block);
BlockHead decode_head(std::span<const std::byte, block_head_bytes> bytes);

/// As in zlib and PNG.
std::uint32_t crc32(std::span<const std::byte> bytes);

std::vector<std::byte> compress(std::span<const std::byte> piece);
/// False unless the block gives exactly that many bytes.
bool decompress(std::span<const std::byte> block, std::span<std::byte> piece);

}  // namespace texelink::inspect
