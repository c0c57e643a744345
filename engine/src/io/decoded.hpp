#pragma once

// What the readers have in common.

#include <string>

#include "texelink/io/image_file.hpp"

namespace texelink::io {

struct Decoded {
    HostImage image;
    std::string encoding{};        ///< How the file holds its texels, in a few words.
    std::string loss{};            ///< What the image could not keep.
    std::string rounding{};        ///< What was only rounded, which is reported but is no cause to refuse the file.
    std::optional<Alpha> alpha{};  ///< Empty if the file does not say, or its fourth channel is no opacity.
};

/// Divides or multiplies colour by alpha, if the file has one kind and the other is wanted.
Decoded with_alpha(Decoded decoded, std::optional<Alpha> wanted);

/// Throws ErrorCode::file unless an image can be as a header claims. Readers call it before they allocate.
void check_claim(const ImageDesc& desc);

/// Whether a file is so small for the large image it claims that it should prove itself before that is allocated.
bool is_doubtful(const ImageDesc& desc, std::size_t file_bytes);

/// The format with these properties.
VkFormat format_with(std::uint32_t channels, std::uint32_t bits, ChannelType type);

/// The code of an alpha of 1.
std::uint32_t opaque_code(const FormatInfo& format);

/// What turns stored rows into upright ones: first the exchange of x and y, then the mirrors.
struct Orientation {
    bool transpose = false;
    bool mirror_x = false;
    bool mirror_y = false;
    bool mirror_z = false;  ///< For a volume.

    bool operator==(const Orientation&) const = default;
};

HostImage upright(HostImage image, Orientation orientation);

}  // namespace texelink::io
