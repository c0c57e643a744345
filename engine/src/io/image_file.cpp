#include "texelink/io/image_file.hpp"

#include <algorithm>
#include <fstream>

#include "base/shapes.hpp"
#include "io/byte_reader.hpp"
#include "io/codecs.hpp"
#include "io/texture.hpp"
#include "texelink/io/files.hpp"

namespace texelink {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

struct InputType {
    std::string_view name;
    std::string_view magic;
    io::Decoded (*decode)(std::span<const std::byte>, const ImageLayout&) = nullptr;  ///< Null if it is refused.
    std::size_t offset = 0;
};

constexpr auto input_types = std::to_array<InputType>({
    {"PNG", "\x89PNG", io::decode_png},
    {"JPEG", "\xFF\xD8\xFF", io::decode_jpeg},
    {"OpenEXR", "v/1\x01", io::decode_exr},
    {"Radiance HDR", "#?", io::decode_hdr},
    {"PBM", "P1", io::decode_pnm},
    {"PGM", "P2", io::decode_pnm},
    {"PPM", "P3", io::decode_pnm},
    {"PBM", "P4", io::decode_pnm},
    {"PGM", "P5", io::decode_pnm},
    {"PPM", "P6", io::decode_pnm},
    {"PAM", "P7", io::decode_pnm},
    {"PFM", "PF", io::decode_pnm},
    {"PFM", "Pf", io::decode_pnm},
    {"NumPy", "\x93NUMPY", io::decode_npy},
    {"KTX2", io::ktx2_magic, io::decode_ktx2},
    {"DDS", "DDS ", io::decode_dds},
    {"Basis Universal", "sB"},
    {"ASTC", "\x13\xAB\xA1\x5C"},
    {"KTX 1", "\xABKTX 11"},
    {"PVR", "PVR\x03"},
    {"BMP", "BM"},
    {"GIF", "GIF8"},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {.name = "WebP", .magic = "WEBP", .offset = 8},
    {.name = "AVIF, HEIF or MP4", .magic = "ftyp", .offset = 4},
    {"JPEG XL", "\xFF\x0A"},
    {.name = "JPEG XL", .magic = "JXL ", .offset = 4},
    {"Photoshop", "8BPS"},
    {"A ZIP archive, such as .npz,", "PK\x03\x04"},
    {"A Git LFS pointer", "version https://git-lfs"},
});
constexpr std::string_view readable = "PNG, JPEG, OpenEXR, Radiance HDR, PNM, PFM, NumPy, KTX2 or DDS";

/// Null if the content is of no known type.
const InputType* type_of(std::span<const std::byte> bytes) {
    const std::string_view text = io::as_text(bytes);
    for (const InputType& type : input_types) {
        if (text.substr(std::min(type.offset, text.size())).starts_with(type.magic)) return &type;
    }
    return nullptr;
}

EncodedImage encode_raw(const HostImage& image) { return {{image.bytes().begin(), image.bytes().end()}}; }

EncodedImage encode_hwc(const HostImage& image) { return io::encode_npy(image); }

struct OutputType {
    std::string_view extension;
    EncodedImage (*encode)(const HostImage&);
    bool holds_slices = false;
    bool holds_levels = false;
};

constexpr auto output_types = std::to_array<OutputType>({
    {.extension = ".png", .encode = io::encode_png},
    {.extension = ".exr", .encode = io::encode_exr},
    {.extension = ".ktx2", .encode = io::encode_ktx2, .holds_slices = true, .holds_levels = true},
    {.extension = ".npy", .encode = encode_hwc, .holds_slices = true},
    {.extension = ".bin", .encode = encode_raw, .holds_slices = true, .holds_levels = true},
    {.extension = ".raw", .encode = encode_raw, .holds_slices = true, .holds_levels = true},
});

const OutputType& output_type(const fs::path& path) {
    const auto type = std::ranges::find(output_types, extension_of(path), &OutputType::extension);
    if (type != output_types.end()) return *type;
    fail(ErrorCode::file, "cannot write {}: the name must end in one of {}", path.string(),
         join(output_types, [](const OutputType& known) { return known.extension; }));
}

ImageDesc strip_of(const ImageDesc& desc) {
    return {.format = desc.format, .extent = {desc.extent.width, desc.extent.height * desc.slice_count(0)}};
}

/// The type of a file that starts with these bytes. Throws unless it can be read.
const InputType& readable_type(std::span<const std::byte> start) {
    const InputType* type = type_of(start);
    if (start.empty()) fail(ErrorCode::file, "the file is empty");
    if (type == nullptr) fail(ErrorCode::file, "not a {} file; bare texels go in a .bin or .raw file", readable);
    if (type->decode == nullptr) fail(ErrorCode::unsupported, "{} cannot be read; use {}", type->name, readable);
    return *type;
}

bool is_bare_texels(const fs::path& path, const ImageLayout& layout) {
    return is_raw_image(path) && layout.format && layout.extent;
}

/// Throws for a file that its size and its first bytes are enough to refuse.
void check_start(const fs::path& path, const ImageLayout& layout, std::size_t size, std::span<const std::byte> start) {
    if (is_bare_texels(path, layout)) {
        if (layout.axes) fail(ErrorCode::invalid_argument, "a layout is for NumPy files, and this is bare texels");
        const ImageDesc desc = layout.applied_to({});
        validate(desc);
        if (size == desc.packed_size()) return;
        fail(ErrorCode::invalid_argument, "{} takes {} bytes, but there are {}", to_string(desc), desc.packed_size(),
             size);
    }
    // Bare texels may well start with a short signature.
    const InputType* type = type_of(start);
    if (is_raw_image(path) && (type == nullptr || type->magic.size() < 3))
        fail(ErrorCode::invalid_argument,
             "a raw file needs a format and a size, as in ,format=rgba8_unorm,size=640x480");
    readable_type(start);
}

/// The same before a large file is read. A pipe has no size, and can be read only once.
void check_unread(const fs::path& path, const ImageLayout& layout) {
    std::error_code no_size;
    const std::size_t size = fs::file_size(path, no_size);
    std::array<char, 64> start{};
    if (!no_size && std::ifstream(path, std::ios::binary).read(start.data(), start.size()))
        check_start(path, layout, size, std::as_bytes(std::span(start)));
}

/// Puts the file's name before the message of any error.
template <class Action>
auto naming(const fs::path& path, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        fail(error.code(), "{}: {}", path.string(), error.what());
    }
}

/// Its loss is of values alone.
EncodedImage encode_values(const fs::path& path, const HostImage& image) {
    check_encodable(path, image.desc());
    const OutputType& type = output_type(path);
    if (type.holds_slices || image.desc().shape == Shape::d2) return type.encode(image);
    HostImage strip(strip_of(image.desc()), image.bytes());
    strip.set_alpha_is_filler(image.alpha_is_filler());
    return type.encode(strip);
}

/// Empty if the file type keeps the slices apart.
std::string loss_of_shape(const fs::path& path, const ImageDesc& desc) {
    if (output_type(path).holds_slices || desc.slice_count() == 1) return {};
    const std::string_view parts = desc.shape == Shape::d3 ? "slices" : "layers";
    return fmt::format("the {} {} became one vertical strip; .ktx2 keeps them apart", desc.slice_count(),
                       info_of(desc.shape).cube ? "faces" : parts);
}

}  // namespace

HostImage decode_image(std::span<const std::byte> bytes, const ImageLayout& layout, ImageSource* source) {
    const InputType& type = readable_type(bytes);
    if (layout.exr_layer && type.decode != io::decode_exr)
        fail(ErrorCode::invalid_argument, "exr_layer is for OpenEXR, and this is {}", type.name);
    if (layout.axes && type.decode != io::decode_npy)
        fail(ErrorCode::invalid_argument, "a layout is for NumPy files, and this is {}", type.name);
    io::Decoded decoded = io::with_alpha(type.decode(bytes, layout), layout.alpha);
    std::string loss_in_conversion;
    if (layout != ImageLayout{}) decoded.image = convert_image(decoded.image, layout, &loss_in_conversion);
    io::add_loss(decoded.loss, loss_in_conversion);
    io::report_loss(decoded.loss, source != nullptr ? &source->loss : nullptr, "an ImageSource");
    if (source != nullptr) {
        source->type = type.name;
        source->encoding = decoded.encoding;
        source->only_rounded = decoded.loss.empty() && !decoded.rounding.empty();
        io::add_loss(source->loss, decoded.rounding);
    }
    return std::move(decoded.image);
}

bool is_raw_image(const fs::path& path) { return extension_of(path) == ".bin" || extension_of(path) == ".raw"; }

HostImage read_image(const fs::path& path, const ImageLayout& layout, ImageSource* source) {
    naming(path, [&] { check_unread(path, layout); });
    const std::vector<std::byte> bytes = read_file(path);
    return naming(path, [&] {
        check_start(path, layout, bytes.size(), bytes);
        if (!is_bare_texels(path, layout)) return decode_image(bytes, layout, source);
        const ImageDesc desc = layout.applied_to({});
        if (source != nullptr) *source = {"raw", std::string(format_info(desc.format).name)};
        return HostImage(desc, bytes);
    });
}

void check_encodable(const fs::path& path, const ImageDesc& desc, std::optional<TensorLayout> axes) {
    const OutputType& type = output_type(path);
    if (axes && type.extension != ".npy")
        fail(ErrorCode::invalid_argument, "{}: a layout is for .npy files", path.string());
    if (axes) naming(path, [&] { return tensor_for(desc, *axes); });
    if (desc.levels > 1 && !type.holds_levels) {
        fail(ErrorCode::file, "{} cannot hold {} levels; write a .ktx2 or .bin file, or ask for levels=1",
             path.string(), desc.levels);
    }
    if (type.holds_slices) return;
    ImageDesc strip = strip_of(desc);
    strip.name = fmt::format("{}, which holds any slices as one strip", path.string());
    validate(strip);
}

EncodedImage encode_image(const fs::path& path, const HostImage& image, std::optional<TensorLayout> axes) {
    if (axes) {
        check_encodable(path, image.desc(), axes);
        return io::encode_npy(image, *axes);
    }
    EncodedImage encoded = encode_values(path, image);
    io::add_loss(encoded.loss, loss_of_shape(path, image.desc()));
    return encoded;
}

void write_image(const fs::path& path, const HostImage& image, std::string* loss) {
    const EncodedImage encoded = encode_values(path, image);
    naming(path, [&] { io::report_loss(encoded.loss, loss, "a string for the loss"); });
    // A strip has every value, so it is no cause to throw.
    if (loss != nullptr) io::add_loss(*loss, loss_of_shape(path, image.desc()));
    write_file(path, encoded.bytes);
}

}  // namespace texelink
