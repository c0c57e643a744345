#pragma once

// The reader and writer of each file type. They throw Error without the file's name, which the caller adds.

#include <span>

#include "io/decoded.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::io {

// A reader takes from `layout` only what it needs to understand the file. The caller converts.
Decoded decode_png(std::span<const std::byte> bytes, const ImageLayout& layout = {});
Decoded decode_jpeg(std::span<const std::byte> bytes, const ImageLayout& layout = {});
Decoded decode_exr(std::span<const std::byte> bytes, const ImageLayout& layout = {});
Decoded decode_hdr(std::span<const std::byte> bytes, const ImageLayout& layout = {});
/// PBM, PGM, PPM, PAM and PFM.
Decoded decode_pnm(std::span<const std::byte> bytes, const ImageLayout& layout = {});
Decoded decode_npy(std::span<const std::byte> bytes, const ImageLayout& layout = {});
Decoded decode_ktx2(std::span<const std::byte> bytes, const ImageLayout& layout = {});
Decoded decode_dds(std::span<const std::byte> bytes, const ImageLayout& layout = {});

/// From the contents of a JPEG's APP1 segment or a PNG's eXIf chunk. Anything but EXIF with a valid orientation leaves
/// the rows as stored.
Orientation exif_orientation(std::span<const std::byte> segment);

// The image is 2D with one level.
EncodedImage encode_png(const HostImage& image);
EncodedImage encode_exr(const HostImage& image);
/// The image has one level.
EncodedImage encode_npy(const HostImage& image, TensorLayout axes = TensorLayout::hwc);
EncodedImage encode_ktx2(const HostImage& image);

/// Adds one more clause, unless it is empty.
inline void add_loss(std::string& loss, const std::string& more) {
    loss += (loss.empty() || more.empty() ? "" : "; ") + more;
}

/// The change of format that convert_image() makes. Adds to `loss` whatever does not fit.
HostImage with_format(const HostImage& image, VkFormat format, std::string& loss);

/// Hands `loss` to the caller, or throws if there is some and the caller gave no place for it. `parameter` says how to.
void report_loss(const std::string& loss, std::string* place, std::string_view parameter);

}  // namespace texelink::io
