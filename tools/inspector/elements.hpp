#pragma once

// The types of number that tensors and images hold, and reading many at a time.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texelink/host_image.hpp"
#include "texelink/tensor_desc.hpp"

namespace texelink::inspector {

/// A DataType, and the way that its elements are read: as numbers, or as normalized codes.
struct ElementType {
    std::string_view name;
    DataType stored;
    std::uint32_t size;
    ChannelType kind;
    bool in_images;  ///< Whether some image format has channels of this type.
    /// Reads one channel of each texel in `to`, from numbers that are `step` bytes apart.
    void (*read)(const std::byte* from, std::size_t step, std::span<Texel> to, std::size_t channel);
};

std::vector<std::string> element_names();
/// Throws, listing the real ones.
const ElementType& element_named(std::string_view name);
/// A boolean is read as a byte.
const ElementType& element_of(DataType type);
/// Null if the number is not known.
const ElementType* element_of(NumberType number);

/// As decode_texel(), for a row. Without `curve`, sRGB codes are taken as plain unorm.
void read_texels(const FormatInfo& format, const std::byte* from, std::span<Texel> to, bool curve = true);

/// Three channels become four.
VkFormat format_of(const ElementType& type, std::uint32_t channels);
/// Into an image of 32-bit floats, from its texel number `first` on.
void write_floats(std::span<const Texel> from, HostImage& to, std::size_t first);

}  // namespace texelink::inspector
