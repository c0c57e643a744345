#pragma once

// Seeded contents for the formats of engine_formats(), and what they stand for. It shares no code with the library:
// blocks are decoded by Vulkan's sampler, and all else by the specifications' formulas, in doubles.

#include "conformance/probe.hpp"
#include "texelink/engine_format.hpp"
#include "texelink/video.cuh"

namespace texelink::probes {

/// The values that a channel may rightly have.
struct Interval {
    double low = 0;
    double high = 0;

    [[nodiscard]] bool holds(double value) const { return low <= value && value <= high; }
};
using Allowed = std::array<Interval, 4>;

/// An image's bytes, and what each texel may read as. Both are packed by level, slice, row and column.
struct KnownImage {
    std::vector<std::byte> bytes;
    std::vector<Allowed> texels;
};

/// Makes images of one format.
class FormatOracle {
public:
    /// Throws ErrorCode::unsupported if the format is compressed and the context's Vulkan device cannot sample it.
    FormatOracle(Context& context, const EngineFormat& format);

    /// An image of 1024 blocks or more has every mode and partition of BC6H or BC7.
    KnownImage image(const ImageDesc& desc);

private:
    void add_texel(KnownImage& image);
    void add_blocks(KnownImage& image, Extent size);

    EngineFormat format_;
    Random random_;
    KnownImage blocks_;  ///< Its texels are in the order of their blocks.
    std::size_t next_block_ = 0;
};

using Rgb = std::array<double, 3>;

/// The value of a texel of B10G11R11 or E5B9G9R9.
Rgb packed_value(VkFormat format, std::uint32_t word);
/// The value that such a texel has once finite values are stored to it.
Rgb packed_rounding(VkFormat format, Rgb value);

/// The colour that Y, Cb and Cr stand for, as codes of so many bits.
Rgb video_color(const VideoEncoding& encoding, int bits, const std::array<double, 3>& codes);

}  // namespace texelink::probes
