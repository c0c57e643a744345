#pragma once

/// @file
/// Images in ordinary memory, and their comparison.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "texelink/format.hpp"
#include "texelink/image_desc.hpp"

namespace texelink {

/// The place of one texel in an image of any shape.
struct TexelIndex {
    std::uint32_t x = 0;
    std::uint32_t y = 0;
    std::uint32_t slice = 0;  ///< z, the layer, or 6 * cube + face.
    std::uint32_t level = 0;

    bool operator==(const TexelIndex&) const = default;
};

/// An image in ordinary memory, packed as ImageDesc::level_offset() says, top row first. Any use of one that has been
/// moved from throws.
class HostImage {
public:
    /// All bytes zero.
    explicit HostImage(ImageDesc desc);
    /// Throws unless there are exactly desc.packed_size() bytes.
    HostImage(ImageDesc desc, std::span<const std::byte> bytes);

    [[nodiscard]] const ImageDesc& desc() const {
        require_contents();
        return desc_;
    }
    [[nodiscard]] std::span<std::byte> bytes() {
        require_contents();
        return bytes_;
    }
    [[nodiscard]] std::span<const std::byte> bytes() const {
        require_contents();
        return bytes_;
    }

    /// One texel's value, as decode_texel() gives it.
    [[nodiscard]] Texel get(TexelIndex index) const;
    /// Stores one texel, as encode_texel() does.
    void set(TexelIndex index, const Texel& value);

    /// The same values in another format, rounded and clamped as by encode_texel(); convert_image() also checks that
    /// they fit. One channel fills red, green and blue. The sRGB curve applies only between sRGB and floats.
    [[nodiscard]] HostImage converted(VkFormat format) const;

    /// Whether an alpha of 1 in this image of integers stands for opaque, because their source had no alpha. It then
    /// becomes the largest code of a normalized format, where any other alpha keeps its code.
    [[nodiscard]] bool alpha_is_filler() const { return alpha_is_filler_; }
    void set_alpha_is_filler(bool filler) { alpha_is_filler_ = filler; }

private:
    [[noreturn]] static void throw_moved_from();
    void require_contents() const {
        if (bytes_.empty()) throw_moved_from();
    }
    [[nodiscard]] std::size_t offset_of(TexelIndex index) const;

    ImageDesc desc_;
    const FormatInfo* format_;
    std::vector<std::byte> bytes_;
    bool alpha_is_filler_ = false;
};

/// What compare() found.
struct Difference {
    std::size_t texels = 0;    ///< Compared.
    std::size_t outliers = 0;  ///< Texels with a channel that differs by more than the tolerance.
    double largest = 0;        ///< Infinite where only one side is NaN.
    double rms = 0;            ///< Leaves out an alpha that is opaque throughout both images.
    TexelIndex worst{};
};

/// Compares values, so formats may differ, with grey and sRGB taken as converted() takes them; sizes may not. `map`, if
/// given, has the same size and receives each channel's absolute difference.
Difference compare(const HostImage& a, const HostImage& b, double tolerance = 0, HostImage* map = nullptr);

}  // namespace texelink
