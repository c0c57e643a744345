#pragma once

// BC1 to BC7 in software. All the arithmetic is in integers, so every machine gives the same bits.

#include <span>
#include <vector>

#include "base/level_layout.hpp"
#include "texelink/host_image.hpp"

namespace texelink {

/// The texels of a compressed image, whose blocks are packed. `result` is the format's `seen_as`, or for BC4 and BC5
/// also the same channels in 8 bits.
HostImage decode_blocks(const ImageDesc& desc, std::span<const std::byte> blocks, VkFormat result);

/// The texels, in the format's `seen_as`, of a compressed image that may change.
class DecodedBlocks {
public:
    /// Throws ErrorCode::unsupported if the texels are more than an image may hold, and out_of_memory.
    explicit DecodedBlocks(const ImageDesc& desc);

    /// Decodes the rows of blocks that differ from those of the last call.
    void update(const std::byte* blocks, std::span<const LevelLayout> layouts);
    /// Its bytes never move.
    [[nodiscard]] HostImage& texels() { return texels_; }

private:
    ImageDesc desc_;
    HostImage texels_;
    std::vector<std::byte> last_blocks_;  ///< Packed.
    bool has_decoded_ = false;
};

}  // namespace texelink
