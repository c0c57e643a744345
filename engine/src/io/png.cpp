#include <png.h>

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "io/byte_reader.hpp"
#include "io/codecs.hpp"
#include "io/picture.hpp"

namespace texelink::io {
namespace {

// libpng is built with unwind tables on the supported systems, so its errors can be thrown through it.
[[noreturn]] void on_error(png_structp /*png*/, png_const_charp message) {
    fail(ErrorCode::file, "bad PNG: {}", message);
}

/// libpng drops a damaged chunk that it can do without, but this one holds the alpha.
void on_warning(png_structp png, png_const_charp message) {
    if (std::string_view(message).starts_with("tRNS: CRC")) on_error(png, message);
}

class Codec {
public:
    explicit Codec(bool writes)
        : png(writes ? png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning)
                     : png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning)),
          info(png_create_info_struct(png)),
          writes_(writes) {
        if (info == nullptr) fail(ErrorCode::out_of_memory, "libpng did not start");
    }
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;
    ~Codec() {
        if (writes_) {
            png_destroy_write_struct(&png, &info);
        } else {
            png_destroy_read_struct(&png, &info, nullptr);
        }
    }

    png_structp png;
    png_infop info;

private:
    bool writes_;
};

std::vector<png_bytep> row_pointers(HostImage& image) {
    std::vector<png_bytep> rows(image.desc().extent.height);
    const std::size_t pitch = image.bytes().size() / rows.size();
    for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = reinterpret_cast<png_bytep>(&image.bytes()[y * pitch]);
    return rows;
}

std::string_view colour_name(png_byte type) {
    switch (type) {
    case PNG_COLOR_TYPE_GRAY: return "grey";
    case PNG_COLOR_TYPE_GRAY_ALPHA: return "grey and alpha";
    case PNG_COLOR_TYPE_PALETTE: return "palette";
    case PNG_COLOR_TYPE_RGB: return "RGB";
    default: return "RGBA";
    }
}

/// One pass through a file.
class Reader {
public:
    explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {
        png_set_read_fn(codec_.png, &rest_, [](png_structp png, png_bytep to, std::size_t count) {
            auto& rest = *static_cast<std::span<const std::byte>*>(png_get_io_ptr(png));
            if (count > rest.size()) png_error(png, "the file ends too early");
            std::memcpy(to, rest.data(), count);
            rest = rest.subspan(count);
        });
        // The limits are checked below, with a better message. Text and profiles are skipped, not unpacked.
        png_set_user_limits(codec_.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_set_keep_unknown_chunks(codec_.png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
        png_read_info(codec_.png, codec_.info);
        const png_byte colour = png_get_color_type(codec_.png, codec_.info);
        const png_byte bits = png_get_bit_depth(codec_.png, codec_.info);
        const bool transparency = png_get_valid(codec_.png, codec_.info, PNG_INFO_tRNS) != 0;
        const bool grey = colour == PNG_COLOR_TYPE_GRAY && !transparency;
        desc = {format_with(grey ? 1 : 4, bits == 16 ? 16 : 8, ChannelType::unorm),
                {png_get_image_width(codec_.png, codec_.info), png_get_image_height(codec_.png, codec_.info)}};
        check_claim(desc);
        png_set_expand(codec_.png);
        png_set_swap(codec_.png);
        if (!grey) {
            png_set_gray_to_rgb(codec_.png);
            png_set_add_alpha(codec_.png, 0xffff, PNG_FILLER_AFTER);
        }
        const bool interlaced = png_set_interlace_handling(codec_.png) > 1;
        png_read_update_info(codec_.png, codec_.info);
        encoding = fmt::format("{}-bit {}{}{}", bits, colour_name(colour), transparency ? ", transparency" : "",
                               interlaced ? ", interlaced" : "");
    }

    /// Null rows are decoded and dropped.
    void read(std::vector<png_bytep> rows) const {
        png_read_image(codec_.png, rows.data());
        png_read_end(codec_.png, nullptr);
    }

    ImageDesc desc;
    std::string encoding;

private:
    std::span<const std::byte> rest_;
    Codec codec_{false};
};

/// The contents of the first chunk of a type, in a file that libpng has read to its end.
std::optional<std::span<const std::byte>> find_chunk(std::span<const std::byte> bytes, std::string_view wanted) {
    ByteReader file(bytes.subspan(8), "PNG");
    for (std::string_view type; type != "IEND"; file.take(4)) {
        const auto digits = file.read<std::array<png_byte, 4>>();
        const std::size_t length = png_get_uint_32(digits.data());
        type = as_text(file.take(4));
        const std::span<const std::byte> contents = file.take(length);
        if (type == wanted) return contents;
    }
    return std::nullopt;
}

HostImage read_texels(const Reader& reader, std::span<const std::byte> bytes) {
    if (is_doubtful(reader.desc, bytes.size())) Reader(bytes).read(std::vector<png_bytep>(reader.desc.extent.height));
    HostImage image(reader.desc);
    reader.read(row_pointers(image));
    return image;
}

}  // namespace

Extent png_extent(std::span<const std::byte> bytes) { return Reader(bytes).desc.extent; }

HostImage png_as_stored(std::span<const std::byte> bytes) {
    Reader reader(bytes);
    return read_texels(reader, bytes);
}

Decoded decode_png(std::span<const std::byte> bytes, const ImageLayout& /*layout*/) {
    Reader reader(bytes);
    HostImage image = read_texels(reader, bytes);
    const std::optional exif = find_chunk(bytes, "eXIf");
    const Orientation orientation = exif ? exif_orientation(*exif) : Orientation{};
    return {.image = upright(std::move(image), orientation),
            .encoding = reader.encoding + (orientation == Orientation{} ? "" : ", turned upright"),
            .loss = find_chunk(bytes, "fdAT") ? "only the first picture of the animation is read" : "",
            .alpha = Alpha::straight};
}

EncodedImage encode_png(const HostImage& image) {
    const FormatInfo& format = format_info(image.desc().format);
    const std::uint32_t channels = format.channels == 1 ? 1 : 4;
    const std::uint32_t bits = format.bits == 8 ? 8 : 16;
    EncodedImage result;
    HostImage stored = with_format(image, format_with(channels, bits, ChannelType::unorm), result.loss);
    if (!result.loss.empty()) result.loss += "; .exr or .ktx2 keeps them";

    const Codec codec(true);
    png_set_write_fn(
        codec.png, &result.bytes,
        [](png_structp png, png_bytep from, std::size_t count) {
            auto& to = *static_cast<std::vector<std::byte>*>(png_get_io_ptr(png));
            const std::span<const std::byte> added = std::as_bytes(std::span(from, count));
            to.insert(to.end(), added.begin(), added.end());
        },
        [](png_structp) {});
    png_set_IHDR(codec.png, codec.info, image.desc().extent.width, image.desc().extent.height, static_cast<int>(bits),
                 channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(codec.png, 4);
    png_write_info(codec.png, codec.info);
    png_set_swap(codec.png);
    png_write_image(codec.png, row_pointers(stored).data());
    png_write_end(codec.png, nullptr);
    return result;
}

}  // namespace texelink::io
