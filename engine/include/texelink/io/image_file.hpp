#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texelink/host_image.hpp"

namespace texelink {

/// What an image is to be. Whatever is left out stays as it is.
struct ImageLayout {
    std::optional<VkFormat> format{};
    std::optional<Shape> shape{};
    std::optional<Extent> extent{};
    std::optional<std::uint32_t> layers{};
    std::optional<std::uint32_t> levels{};

    /// `base` with the members that are given.
    [[nodiscard]] ImageDesc applied_to(ImageDesc base) const;
};

/// Whether the name ends in .bin or .raw.
bool is_raw_image(const std::filesystem::path& path);

/// Reads PNG or OpenEXR, known by their content, and converts as `layout` says. An 8-bit PNG keeps its codes when an
/// sRGB format is asked for. A .bin or .raw file is bare texels, for which `layout` must give format and extent.
HostImage read_image(const std::filesystem::path& path, const ImageLayout& layout = {});

/// The same for the contents of a file that describes itself.
HostImage decode_image(std::span<const std::byte> bytes, const ImageLayout& layout = {});

/// Changes format, shape and levels, but never resamples: slices are cut from, or stacked into, a vertical strip.
/// Between normalized and integer formats the codes are kept. Missing levels are made by averaging.
HostImage convert_image(const HostImage& image, const ImageLayout& layout);

struct EncodedImage {
    std::vector<std::byte> bytes;
    std::string loss{};  ///< What the file type could not keep, if anything.
};

/// The contents of a file of the type that the extension names. PNG and OpenEXR hold slices as a vertical strip.
EncodedImage encode_image(const std::filesystem::path& path, const HostImage& image);
/// Throws if encode_image() would refuse such an image.
void check_encodable(const std::filesystem::path& path, const ImageDesc& desc);

/// Whole or not at all. Returns EncodedImage::loss.
std::string write_image(const std::filesystem::path& path, const HostImage& image);

}  // namespace texelink
