#pragma once

/// @file
/// Reading, converting and writing image files. No value is lost in silence. A call that would clamp values, turn NaN
/// into a number, or leave out channels, levels or frames throws, unless it is given a place for an account of the
/// loss. Ordinary rounding never throws.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "texelink/host_image.hpp"
#include "texelink/tensor_desc.hpp"

namespace texelink {

/// For ImageLayout::levels: down to one texel.
inline constexpr std::uint32_t all_levels = ~0U;

/// Whether colour has been multiplied by alpha.
enum class Alpha { straight, premultiplied };

/// What an image is to be. Whatever is left out stays as it is.
struct ImageLayout {
    std::optional<VkFormat> format{};
    std::optional<Shape> shape{};
    std::optional<Extent> extent{};
    std::optional<std::uint32_t> layers{};
    std::optional<std::uint32_t> levels{};
    /// The name of a layer, channel or part of an OpenEXR file. It counts only when a file is read.
    std::optional<std::string> exr_layer{};
    /// When a file is read, colour is divided or multiplied if the file has the other kind.
    std::optional<Alpha> alpha{};
    /// The order of a NumPy file's axes. It counts only when a file is read.
    std::optional<TensorLayout> axes{};

    /// `base` with the members that are given. With no shape, a depth makes it 3D, and several layers an array.
    [[nodiscard]] ImageDesc applied_to(ImageDesc base) const;

    bool operator==(const ImageLayout&) const = default;
};

/// What a file was, in words for people.
struct ImageSource {
    std::string type{};         ///< Such as "KTX2".
    std::string encoding{};     ///< Such as "BC7 sRGB, Zstandard".
    std::string loss{};         ///< What the image could not keep, if anything.
    bool only_rounded = false;  ///< Whether all of that loss is the rounding of floats to 32 bits.
};

/// Whether the name ends in .bin or .raw.
bool is_raw_image(const std::filesystem::path& path);

/// Reads PNG, JPEG, OpenEXR, Radiance HDR, PNM, PFM, NumPy, KTX2 or DDS, known by its content, and converts as `layout`
/// says. BC blocks are decoded. A .bin or .raw file is bare texels, for which `layout` must give format and extent.
/// Throws on loss, unless `source` is given.
HostImage read_image(const std::filesystem::path& path, const ImageLayout& layout = {}, ImageSource* source = nullptr);

/// The same for the contents of a file that describes itself.
HostImage decode_image(std::span<const std::byte> bytes, const ImageLayout& layout = {}, ImageSource* source = nullptr);

/// Changes format, shape and levels. Slices are cut from, or stacked into, a vertical strip. A cube is also cut from a
/// row or a cross, or projected from an equirectangular image, which is the only resampling. Formats change as in
/// HostImage::converted(), but between normalized and integer formats the codes are kept. Missing levels are made by
/// averaging. Throws on loss, unless `loss` is given.
HostImage convert_image(const HostImage& image, const ImageLayout& layout, std::string* loss = nullptr);

/// The kind of alpha that an output's type stands for: straight in PNG, premultiplied in OpenEXR, and else either.
std::optional<Alpha> alpha_of_output(const std::filesystem::path& path);

/// An array of images that are alike. convert_image() makes six layers a cube, or any number a volume.
HostImage stack_images(std::span<const HostImage> images);

/// What encode_image() gives.
struct EncodedImage {
    std::vector<std::byte> bytes;
    std::string loss{};  ///< What the file type could not keep, if anything.
};

/// The contents of a .png, .exr, .ktx2, .npy, .bin or .raw file. PNG and OpenEXR hold slices as a vertical strip.
/// `axes` is for .npy alone.
EncodedImage encode_image(const std::filesystem::path& path, const HostImage& image,
                          std::optional<TensorLayout> axes = {});
/// Throws if encode_image() would refuse such an image.
void check_encodable(const std::filesystem::path& path, const ImageDesc& desc, std::optional<TensorLayout> axes = {});

/// Writes a file of the type that its extension names, whole or not at all. Throws if the file type cannot keep the
/// values, unless `loss` is given, which then receives EncodedImage::loss.
void write_image(const std::filesystem::path& path, const HostImage& image, std::string* loss = nullptr);

}  // namespace texelink
