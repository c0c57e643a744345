#pragma once

// The ways in which KTX2 and DDS hold texels, which are more than the formats that kernels can share.

#include <array>
#include <string>

#include "texelink/format.hpp"
#include "texelink/image_desc.hpp"

namespace texelink::io {

/// Where a channel lies in a texel, from its lowest bit. One of no bits is absent.
struct Field {
    std::uint32_t shift = 0;
    std::uint32_t bits = 0;
    ChannelType type = ChannelType::unorm;
};

struct StoredFormat {
    enum class Packing : std::uint8_t { as_result, fields, shared_exponent, blocks };

    std::string name;
    VkFormat result;
    std::uint32_t bytes;  ///< Of a texel, or of a block of 4x4.
    Packing packing = Packing::as_result;
    std::array<Field, 4> fields{};          ///< Red, green, blue, alpha.
    VkFormat blocks = VK_FORMAT_UNDEFINED;  ///< With Packing::blocks.

    [[nodiscard]] bool is_block() const { return packing == Packing::blocks; }
    [[nodiscard]] std::size_t row_bytes(std::uint32_t width) const;
    [[nodiscard]] std::size_t slice_bytes(Extent size) const;
};

/// Throws ErrorCode::unsupported, with the name of its family, for a VkFormat that cannot be read.
StoredFormat stored_format(std::uint32_t vk_format);

/// With the smallest result that holds the fields. That is 32-bit floats if their types differ. Alpha alone is one
/// channel.
StoredFormat format_of_fields(std::string name, std::uint32_t bytes, std::array<Field, 4> fields);

}  // namespace texelink::io
