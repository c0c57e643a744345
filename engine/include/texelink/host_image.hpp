#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "texelink/format.hpp"
#include "texelink/image_desc.hpp"

namespace texelink {

struct TexelIndex {
    std::uint32_t x = 0;
    std::uint32_t y = 0;
    std::uint32_t slice = 0;  ///< z, the layer, or 6 * cube + face.
    std::uint32_t level = 0;

    bool operator==(const TexelIndex&) const = default;
};

/// An image in ordinary memory, packed as ImageDesc::level_offset() says, top row first.
class HostImage {
public:
    /// All bytes zero.
    explicit HostImage(ImageDesc desc);
    /// Throws unless there are exactly desc.packed_size() bytes.
    HostImage(ImageDesc desc, std::span<const std::byte> bytes);

    [[nodiscard]] const ImageDesc& desc() const { return desc_; }
    [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }
    [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

    [[nodiscard]] Texel get(TexelIndex index) const;
    void set(TexelIndex index, const Texel& value);

    /// The same values in another format, by decode_texel() and encode_texel().
    [[nodiscard]] HostImage converted(VkFormat format) const;

private:
    [[nodiscard]] std::size_t offset_of(TexelIndex index) const;

    ImageDesc desc_;
    const FormatInfo* format_;
    std::vector<std::byte> bytes_;
};

struct Difference {
    std::size_t texels = 0;    ///< Compared.
    std::size_t outliers = 0;  ///< Texels with a channel that differs by more than the tolerance.
    double largest = 0;        ///< Infinite where only one side is NaN.
    double rms = 0;
    TexelIndex worst{};
};

/// Compares decoded values, so formats may differ; sizes may not. `map`, if given, has the same size and receives
/// each channel's absolute difference.
Difference compare(const HostImage& a, const HostImage& b, double tolerance = 0, HostImage* map = nullptr);

}  // namespace texelink
