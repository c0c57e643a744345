#pragma once

// KTX2 and DDS are read in two steps: the container, and then its texels.

#include <vector>

#include "io/decoded.hpp"
#include "io/stored_format.hpp"

namespace texelink::io {

inline constexpr std::string_view ktx2_magic = "\xABKTX 20\xBB\r\n\x1A\n";
inline constexpr std::string_view swizzle_letters = "rgba01";

struct StoredTexture {
    StoredFormat format;
    ImageDesc desc;                  ///< Of the result.
    std::vector<std::byte> bytes{};  ///< By level, then slice, with no padding.
    Orientation orientation{};
    std::string swizzle = "rgba";  ///< Where each channel comes from, in swizzle_letters.
    std::optional<Alpha> alpha{};
    std::string notes{};  ///< For Decoded::encoding, each after a comma.
    std::string loss{};

    [[nodiscard]] std::size_t level_bytes(std::uint32_t level) const {
        return format.slice_bytes(desc.level_extent(level)) * desc.slice_count(level);
    }
};

StoredTexture parse_ktx2(std::span<const std::byte> bytes);
StoredTexture parse_dds(std::span<const std::byte> bytes);

/// The texels, in the format of the result.
HostImage unpacked(const StoredTexture& texture);

/// Moves codes between channels. The result has four, unless nothing moves.
HostImage swizzled(HostImage image, std::string_view swizzle);

}  // namespace texelink::io
