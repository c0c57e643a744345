// jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
#include <cstdio>

#include <jpeglib.h>

#include <jerror.h>

#include <algorithm>
#include <memory>

#include "base/fail.hpp"
#include "io/byte_reader.hpp"
#include "io/codecs.hpp"
#include "io/picture.hpp"

namespace texelink::io {
namespace {

// As with libpng, errors are thrown through the library.
[[noreturn]] void on_error(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    fail(ErrorCode::file, "bad JPEG: {}", message.data());
}

/// What is known of a file that has no end marker.
struct Ending {
    bool unmarked = false;
    std::size_t trailer = 0;  ///< The bytes that follow the last scan.
};

/// The library only warns where it makes up texels.
void on_message(j_common_ptr jpeg, int level) {
    if (level >= 0) return;
    Ending& ending = *static_cast<Ending*>(jpeg->client_data);
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF && reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > 0) {
        ending.unmarked = true;
        return;
    }
    if (code == JWRN_EXTRANEOUS_DATA && ending.unmarked && ending.trailer == 0)
        ending.trailer = static_cast<std::size_t>(jpeg->err->msg_parm.i[0]);
    constexpr std::array harmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM, JWRN_NOT_SEQUENTIAL};
    if (std::ranges::count(harmless, code) == 0) on_error(jpeg);
}

/// Each scan is a pass over the image, however short it is.
void on_progress(j_common_ptr jpeg) {
    constexpr int most_scans = 500;
    if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > most_scans)
        fail(ErrorCode::file, "a JPEG may have {} scans at most", most_scans);
}

/// One pass through a file.
class Reader {
public:
    explicit Reader(std::span<const std::byte> bytes) : bytes_(bytes) {
        jpeg.err = jpeg_std_error(&errors_);
        errors_.error_exit = on_error;
        errors_.emit_message = on_message;
        jpeg_create_decompress(&jpeg);
        jpeg.progress = &progress_;
        jpeg.client_data = &ending_;
        jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
        jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
        jpeg_read_header(&jpeg, TRUE);
        if (jpeg.data_precision != 8)
            fail(ErrorCode::unsupported, "a {}-bit JPEG cannot be read; only 8-bit can", jpeg.data_precision);
        if (jpeg.num_components != 1 && !is_cmyk()) jpeg.out_color_space = JCS_EXT_RGBA;
    }

    [[nodiscard]] bool is_cmyk() const { return jpeg.out_color_space == JCS_CMYK; }

    /// With a pitch of 0, all rows go to one place.
    void read_rows(std::byte* first, std::size_t pitch) {
        jpeg_start_decompress(&jpeg);
        while (jpeg.output_scanline < jpeg.output_height) {
            auto* row = reinterpret_cast<JSAMPROW>(first + jpeg.output_scanline * pitch);
            jpeg_read_scanlines(&jpeg, &row, 1);
        }
        const std::span components(jpeg.comp_info, static_cast<std::size_t>(jpeg.num_components));
        // A component is given its table by its first scan.
        if (std::ranges::count(components, nullptr, &jpeg_component_info::quant_table) > 0)
            fail(ErrorCode::file, "bad JPEG: the file ends too early, before the scan of one of its components");
        const bool refined = is_refined();
        find_end();
        if (ending_.unmarked && !(refined && has_trailer())) fail(ErrorCode::file, "bad JPEG: the file ends too early");
    }

    [[nodiscard]] std::string loss() const {
        std::string text = is_cmyk() ? "CMYK was turned into RGB with no colour profile" : "";
        if (ending_.unmarked) add_loss(text, "other data stands in place of the end marker, so damage would not show");
        return text;
    }

    jpeg_decompress_struct jpeg{};

private:
    /// Whether the scans have given every bit of every coefficient.
    [[nodiscard]] bool is_refined() const {
        for (int c = 0; jpeg.coef_bits != nullptr && c < jpeg.num_components; ++c) {
            if (std::ranges::count(jpeg.coef_bits[c], 0) != DCTSIZE2) return false;
        }
        return true;
    }

    /// All rows have been read, and what follows them may look like any marker.
    void find_end() {
        if (ending_.unmarked) return;
        ending_.trailer = jpeg.src->bytes_in_buffer;
        try {
            jpeg_finish_decompress(&jpeg);
        } catch (const Error&) {
            ending_.unmarked = true;
        }
    }

    /// Some phones put data of their own after the last scan. A scan that runs to the end of the file was cut short,
    /// and so was one that ends among the zeros of an unfinished download.
    [[nodiscard]] bool has_trailer() const {
        constexpr std::size_t marker_bytes = 2;
        constexpr std::size_t many = 16;
        if (ending_.trailer <= marker_bytes || ending_.trailer + many > bytes_.size()) return false;
        const std::span<const std::byte> end_of_scan = bytes_.first(bytes_.size() - ending_.trailer).last(many);
        return std::ranges::any_of(end_of_scan, [](std::byte one) { return one != std::byte{0}; });
    }

    std::span<const std::byte> bytes_;
    Ending ending_;
    jpeg_error_mgr errors_{};
    jpeg_progress_mgr progress_{.progress_monitor = on_progress};
    std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner_{&jpeg, jpeg_destroy_decompress};
};

/// Adobe's programs store the light that an ink leaves, and others the ink.
void cmyk_to_rgba(std::span<std::byte> texels, bool adobe) {
    const auto light = [&](std::size_t at) { return std::to_integer<unsigned>(adobe ? texels[at] : ~texels[at]); };
    for (std::size_t at = 0; at < texels.size(); at += 4) {
        for (std::size_t c = 0; c < 3; ++c)
            texels[at + c] = static_cast<std::byte>((light(at + c) * light(at + 3) + 127) / 255);
        texels[at + 3] = std::byte{255};
    }
}

ImageDesc claimed_desc(const jpeg_decompress_struct& jpeg) {
    ImageDesc desc{jpeg.num_components == 1 ? VK_FORMAT_R8_UNORM : VK_FORMAT_R8G8B8A8_UNORM,
                   {jpeg.image_width, jpeg.image_height}};
    check_claim(desc);
    return desc;
}

HostImage read_texels(Reader& reader, std::span<const std::byte> bytes) {
    const jpeg_decompress_struct& jpeg = reader.jpeg;
    const ImageDesc desc = claimed_desc(jpeg);
    const std::size_t pitch = desc.packed_size() / desc.extent.height;
    if (is_doubtful(desc, bytes.size())) {
        // A progressive file makes the library allocate too. Huffman codes take at least a bit for 8x8 texels.
        // Arithmetic codes can make any size from no data at all, so they are held to the same.
        const std::size_t least = std::size_t{jpeg.image_width} * jpeg.image_height / 512;
        if (bytes.size() < least) {
            fail(ErrorCode::file, "bad JPEG: {} bytes claim {}x{} texels, beyond the limit of 512 a byte", bytes.size(),
                 jpeg.image_width, jpeg.image_height);
        }
        Reader(bytes).read_rows(std::vector<std::byte>(pitch).data(), 0);
    }
    HostImage image(desc);
    reader.read_rows(image.bytes().data(), pitch);
    if (reader.is_cmyk()) cmyk_to_rgba(image.bytes(), jpeg.saw_Adobe_marker != FALSE);
    return image;
}

}  // namespace

Extent jpeg_extent(std::span<const std::byte> bytes) { return claimed_desc(Reader(bytes).jpeg).extent; }

HostImage jpeg_as_stored(std::span<const std::byte> bytes) {
    Reader reader(bytes);
    return read_texels(reader, bytes);
}

Decoded decode_jpeg(std::span<const std::byte> bytes, const ImageLayout& /*layout*/) {
    Reader reader(bytes);
    const jpeg_decompress_struct& jpeg = reader.jpeg;
    Orientation orientation;
    for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr && orientation == Orientation{};
         marker = marker->next) {
        orientation = exif_orientation(std::as_bytes(std::span(marker->data, marker->data_length)));
    }
    const std::string encoding = fmt::format("{}{}", jpeg.progressive_mode != FALSE ? "progressive" : "sequential",
                                             orientation == Orientation{} ? "" : ", turned upright");
    HostImage image = read_texels(reader, bytes);
    return {.image = upright(std::move(image), orientation), .encoding = encoding, .loss = reader.loss()};
}

}  // namespace texelink::io
