#include "texelink/io/image_file.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "io/codecs.hpp"
#include "texelink/io/files.hpp"

namespace texelink {
namespace {

namespace fs = std::filesystem;

struct FileType {
    std::string_view extension;
    std::string_view magic;
    HostImage (*decode)(std::span<const std::byte>);
    EncodedImage (*encode)(const HostImage&);
};

constexpr std::array<FileType, 2> file_types{{
    {".png", "\x89PNG", io::decode_png, io::encode_png},
    {".exr", "v/1\x01", io::decode_exr, io::encode_exr},
}};

ImageDesc strip_of(const ImageDesc& desc) {
    return {.format = desc.format, .extent = {desc.extent.width, desc.extent.height * desc.slice_count(0)}};
}

HostImage decode_raw(std::span<const std::byte> bytes, const ImageLayout& layout) {
    if (!layout.format || !layout.extent)
        fail(ErrorCode::invalid_argument,
             "a raw file needs a format and a size, as in ,format=rgba8_unorm,size=640x480");
    return {layout.applied_to({}), bytes};
}

}  // namespace

HostImage decode_image(std::span<const std::byte> bytes, const ImageLayout& layout) {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const auto type =
        std::ranges::find_if(file_types, [&](const FileType& candidate) { return text.starts_with(candidate.magic); });
    if (type == file_types.end())
        fail(ErrorCode::file, "{}; bare texels go in a .bin or .raw file",
             bytes.empty() ? "the file is empty" : "not a PNG or OpenEXR file");
    HostImage image = type->decode(bytes);

    // A PNG's codes are taken to be what is asked for.
    const FormatInfo& stored = format_info(image.desc().format);
    if (layout.format && format_info(*layout.format).type == ChannelType::srgb && stored.type == ChannelType::unorm) {
        image = io::relabelled(image.converted(VK_FORMAT_R8G8B8A8_UNORM), VK_FORMAT_R8G8B8A8_SRGB);
    }
    const bool as_it_is = !layout.format && !layout.shape && !layout.extent && !layout.layers && !layout.levels;
    return as_it_is ? std::move(image) : convert_image(image, layout);
}

bool is_raw_image(const fs::path& path) { return extension_of(path) == ".bin" || extension_of(path) == ".raw"; }

HostImage read_image(const fs::path& path, const ImageLayout& layout) {
    const std::vector<std::byte> bytes = read_file(path);
    try {
        return is_raw_image(path) ? decode_raw(bytes, layout) : decode_image(bytes, layout);
    } catch (const Error& error) {
        fail(error.code(), "{}: {}", path.string(), error.what());
    }
}

void check_encodable(const fs::path& path, const ImageDesc& desc) {
    if (is_raw_image(path)) return;
    if (std::ranges::find(file_types, extension_of(path), &FileType::extension) == file_types.end()) {
        fail(ErrorCode::file, "cannot write {}: the name must end in .png, .exr, .bin or .raw", path.string());
    }
    if (desc.levels > 1)
        fail(ErrorCode::file, "{} cannot hold {} levels; write a .bin file, or ask for levels=1", path.string(),
             desc.levels);
    validate(strip_of(desc));
}

EncodedImage encode_image(const fs::path& path, const HostImage& image) {
    check_encodable(path, image.desc());
    if (is_raw_image(path)) return {{image.bytes().begin(), image.bytes().end()}};
    const FileType& type = *std::ranges::find(file_types, extension_of(path), &FileType::extension);
    return image.desc().shape == Shape::d2 ? type.encode(image)
                                           : type.encode(HostImage(strip_of(image.desc()), image.bytes()));
}

std::string write_image(const fs::path& path, const HostImage& image) {
    const EncodedImage encoded = encode_image(path, image);
    write_file(path, encoded.bytes);
    return encoded.loss;
}

}  // namespace texelink
