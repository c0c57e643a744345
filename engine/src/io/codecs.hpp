#pragma once

// The reader and writer of each file type. They throw Error without the file's name, which the caller adds.

#include <span>

#include "io/decoded.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::io {

Decoded decode_png(std::span<const std::byte> bytes);
Decoded decode_jpeg(std::span<const std::byte> bytes);
Decoded decode_exr(std::span<const std::byte> bytes);
Decoded decode_hdr(std::span<const std::byte> bytes);
/// PBM, PGM, PPM, PAM and PFM.
Decoded decode_pnm(std::span<const std::byte> bytes);
Decoded decode_npy(std::span<const std::byte> bytes);

/// From the contents of a JPEG's APP1 segment. Anything but EXIF with a valid orientation leaves the rows as stored.
Orientation exif_orientation(std::span<const std::byte> segment);

// The image is 2D with one level.
EncodedImage encode_png(const HostImage& image);
EncodedImage encode_exr(const HostImage& image);
/// The image has one level.
EncodedImage encode_npy(const HostImage& image);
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
