#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfPartType.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>

#include <algorithm>
#include <cmath>

#include "io/byte_reader.hpp"
#include "io/codecs.hpp"
#include "io/exr_channels.hpp"
#include "io/exr_placement.hpp"
#include "texelink/io/exr_layers.hpp"

namespace texelink::io {
namespace {

Imf::PixelType pixel_type(const FormatInfo& format) {
    if (format.is_integer()) return Imf::UINT;
    return format.bits == 16 ? Imf::HALF : Imf::FLOAT;
}

/// `texels` holds the window's rows, or with `one_row` the single row that they all share.
Imf::FrameBuffer frame_buffer(const FormatInfo& format, const std::byte* texels, const std::vector<std::string>& names,
                              Imath::Box2i window, bool one_row = false) {
    if (one_row) window.min.y = window.max.y = 0;
    const std::size_t pitch = format.texel_bytes() * (static_cast<std::size_t>(window.size().x) + 1);
    Imf::FrameBuffer buffer;
    for (std::size_t c = 0; c < names.size(); ++c) {
        Imf::Slice slice = Imf::Slice::Make(pixel_type(format), texels + c * format.bits / 8, window,
                                            format.texel_bytes(), pitch, 1, 1, c == 3 ? 1.0 : 0.0);
        if (one_row) slice.yStride = 0;
        // The library fills a slice whose name is not in the file.
        buffer.insert(names[c].empty() ? fmt::format("\x01{}", c) : names[c], slice);
    }
    return buffer;
}

/// A file in memory that notes a read past its end. The library takes that for zeros if a file is not compressed.
class MemoryStream : public Imf::IStream {
public:
    explicit MemoryStream(std::span<const std::byte> bytes) : IStream("image"), bytes_(bytes) {}

    using IStream::read;
    bool read(char* to, int count) override {
        const std::string_view rest = as_text(bytes_).substr(std::min<std::size_t>(place_, bytes_.size()));
        const std::size_t given = rest.copy(to, static_cast<std::size_t>(count));
        place_ += given;
        if (given == static_cast<std::size_t>(count)) return place_ < bytes_.size();
        ran_out = true;
        throw Iex::InputExc("the file ends too early");
    }
    std::uint64_t tellg() override { return place_; }
    void seekg(std::uint64_t place) override { place_ = place; }

    bool ran_out = false;

private:
    std::span<const std::byte> bytes_;
    std::uint64_t place_ = 0;
};

Imf::MultiPartInputFile opened(Imf::IStream& stream) {
#if OPENEXR_VERSION_MINOR >= 3
    // By default the library prints each error as well as throwing it.
    const auto quiet = [](exr_const_context_t, exr_result_t, const char*) {};
    return Imf::MultiPartInputFile("image", Imf::ContextInitializer().setInputStream(&stream).setErrorHandler(quiet));
#else
    return Imf::MultiPartInputFile(stream);
#endif
}

std::vector<std::string> channels_of(const Imf::Header& header) {
    std::vector<std::string> names;
    for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel)
        names.emplace_back(channel.name());
    if (names.empty()) fail(ErrorCode::file, "bad OpenEXR: there are no channels");
    return names;
}

/// A part of a file, and those of its channels from which the image is to be chosen.
struct Selection {
    int part = 0;
    std::vector<std::string> channels;
};

Selection find_layer(const Imf::MultiPartInputFile& file, const std::string& wanted) {
    std::vector<std::string> choices;
    for (int part = 0; part < file.parts(); ++part) {
        const Imf::Header& header = file.header(part);
        const std::vector<std::string> all = channels_of(header);
        const std::vector<std::string> found = channels_named(all, wanted);
        if (!found.empty()) return {part, found};
        if (header.hasName() && header.name() == wanted) return {part, all};
        if (header.hasName()) choices.push_back(header.name());
        std::ranges::copy(layer_names(all), std::back_inserter(choices));
    }
    fail(ErrorCode::invalid_argument, "there is no layer, channel or part called '{}'; choose from {}", wanted,
         join(choices));
}

ImageDesc describe(const Imf::Header& header, const ExrChannels& chosen) {
    bool halves = true;
    bool integers = !chosen.chroma;
    for (const std::string& name : chosen.names) {
        const Imf::Channel* channel = header.channels().findChannel(name);
        if (channel == nullptr || chosen.chroma) continue;
        if (channel->xSampling != 1 || channel->ySampling != 1)
            fail(ErrorCode::unsupported, "the channel {} is subsampled, which only RY and BY may be", printable(name));
        halves &= channel->type == Imf::HALF;
        integers &= channel->type == Imf::UINT;
    }
    const Imath::V2i size = header.dataWindow().size();
    const auto channels = static_cast<std::uint32_t>(chosen.names.size());
    return {.format = format_with(channels, halves ? 16 : 32, integers ? ChannelType::uint : ChannelType::sfloat),
            .extent = {static_cast<std::uint32_t>(size.x) + 1, static_cast<std::uint32_t>(size.y) + 1}};
}

/// The library makes room for a whole tile or band, with all its channels, before it looks at the data.
void check_chunk(const Imf::Header& header, Extent size, std::size_t file_bytes) {
    std::size_t texel_bytes = 0;
    for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel)
        texel_bytes += channel.channel().type == Imf::HALF ? 2U : 4U;
    Extent chunk{size.width, header.compression() >= Imf::DWAB_COMPRESSION ? 256U : 32U};
    if (header.hasTileDescription()) chunk = {header.tileDescription().xSize, header.tileDescription().ySize};
    const std::size_t claimed = texel_bytes * std::min(chunk.width, size.width) * std::min(chunk.height, size.height);
    constexpr std::size_t harmless_bytes = 128 << 20;
    constexpr std::size_t most_ratio = 1024;
    if (claimed > std::max(harmless_bytes, most_ratio * file_bytes)) {
        fail(ErrorCode::file, "bad OpenEXR: a file of {} bytes claims tiles or bands of {} MiB, beyond the limit",
             file_bytes, claimed >> 20);
    }
}

void read_chroma(Imf::IStream& stream, HostImage& image) {
    stream.seekg(0);
    Imf::RgbaInputFile file(stream);
    const Imath::Box2i window = file.dataWindow();
    const Imf::Slice slice = Imf::Slice::Make(Imf::HALF, image.bytes().data(), window, sizeof(Imf::Rgba));
    file.setFrameBuffer(reinterpret_cast<Imf::Rgba*>(slice.base), 1, image.desc().extent.width);
    file.readPixels(window.min.y, window.max.y);
}

void spread_grey(HostImage& image) {
    const std::size_t size = format_info(image.desc().format).bits / 8;
    for (std::size_t at = 0; at < image.bytes().size(); at += 4 * size) {
        for (std::size_t c = 1; c < 3; ++c) std::memcpy(&image.bytes()[at + c * size], &image.bytes()[at], size);
    }
}

std::string encoding_of(const Imf::Header& header, const ExrChannels& chosen) {
    std::vector<std::string> names = chosen.names;
    std::erase(names, "");
    const Imath::V2i corner = header.dataWindow().min;
    return fmt::format("channels {}{}{}", join(names, printable), header.hasTileDescription() ? "; tiled" : "",
                       corner == Imath::V2i(0, 0) ? "" : fmt::format("; data window at {}, {}", corner.x, corner.y));
}

std::string loss_of(const Imf::Header& header, const ExrChannels& chosen, bool more_parts) {
    std::string loss = more_parts ? "only the first part is read" : "";
    if (!chosen.left_out.empty()) add_loss(loss, "these channels are left out: " + join(chosen.left_out, printable));
    if (!loss.empty()) loss += " (exr_layer=NAME picks another)";
    if (header.hasTileDescription() && header.tileDescription().mode != Imf::ONE_LEVEL)
        add_loss(loss, "only the largest level is read");
    return loss;
}

/// Puts the data window's texels where the header says that they belong.
void place(Decoded& decoded, const Imf::Header& header, const ExrChannels& chosen) {
    if (Imf::hasEnvmap(header) && Imf::envmap(header) == Imf::ENVMAP_CUBE) {
        decoded.image = cube_of_envmap(decoded.image);
        decoded.encoding += "; cube map";
        return;
    }
    const auto window = [](const Imath::Box2i& box) {
        return ExrWindow{.left = box.min.x, .top = box.min.y, .right = box.max.x, .bottom = box.max.y};
    };
    const bool opaque = chosen.names.size() == 4 && chosen.names[3].empty();
    put_in_frame(decoded, window(header.dataWindow()), window(header.displayWindow()), opaque);
}

void mirror_rows(HostImage& image) {
    const std::size_t texel = format_info(image.desc().format).texel_bytes();
    const std::size_t width = image.desc().extent.width;
    for (std::size_t y = 0; y < image.desc().extent.height; ++y) {
        std::byte* const row = &image.bytes()[y * width * texel];
        for (std::size_t x = 0; x < width / 2; ++x)
            std::swap_ranges(row + x * texel, row + (x + 1) * texel, row + (width - 1 - x) * texel);
    }
}

[[noreturn]] void refuse_deep() { fail(ErrorCode::unsupported, "deep OpenEXR cannot be read; flatten it"); }

}  // namespace

Decoded decode_exr(std::span<const std::byte> bytes, const ImageLayout& layout) try {
    constexpr std::uint32_t deep = 0x800;
    constexpr std::uint32_t multipart = 0x1000;
    const std::uint32_t flags = ByteReader(bytes, "OpenEXR").read<std::array<std::uint32_t, 2>>()[1];
    if ((flags & (deep | multipart)) == deep) refuse_deep();
    MemoryStream stream(bytes);
    Imf::MultiPartInputFile parts = opened(stream);
    const Selection selection =
        layout.exr_layer ? find_layer(parts, *layout.exr_layer) : Selection{0, channels_of(parts.header(0))};
    const Imf::Header& header = parts.header(selection.part);
    if (header.hasType() && Imf::isDeepData(header.type())) refuse_deep();
    const Imath::Box2i window = header.dataWindow();
    const ExrChannels chosen = choose_channels(selection.channels);
    if (chosen.chroma && selection.part > 0)
        fail(ErrorCode::unsupported, "luminance and chroma can be read only from a file's first part");
    const ImageDesc desc = describe(header, chosen);
    check_claim(desc);
    check_chunk(header, desc.extent, bytes.size());

    Imf::InputPart file(parts, selection.part);
    const FormatInfo& format = format_info(desc.format);
    const auto read = [&](std::span<std::byte> texels, const std::vector<std::string>& names, bool one_row) {
        // Headers are read in pieces of a fixed size, which may well pass the end.
        stream.ran_out = false;
        file.setFrameBuffer(frame_buffer(format, texels.data(), names, window, one_row));
        file.readPixels(window.min.y, window.max.y);
        if (stream.ran_out) fail(ErrorCode::file, "bad OpenEXR: the file ends too early");
    };
    if (chosen.chroma || is_doubtful(desc, bytes.size())) {
        std::vector<std::byte> row(desc.packed_size() / desc.extent.height);
        read(row, chosen.chroma ? std::vector<std::string>{"Y"} : chosen.names, true);
    }
    HostImage image(desc);
    if (chosen.chroma) {
        read_chroma(stream, image);
    } else {
        read(image.bytes(), chosen.names, false);
    }
    if (chosen.grey) spread_grey(image);
    Decoded decoded{.image = std::move(image),
                    .encoding = encoding_of(header, chosen),
                    .loss = loss_of(header, chosen, parts.parts() > 1 && !layout.exr_layer)};
    if (chosen.colour) decoded.alpha = Alpha::premultiplied;
    place(decoded, header, chosen);
    // OpenEXR's panorama has +x to the left of the middle, and the one that becomes a cube has it to the right.
    const bool panorama = Imf::hasEnvmap(header) && Imf::envmap(header) == Imf::ENVMAP_LATLONG;
    if (panorama && (layout.shape == Shape::cube || layout.shape == Shape::cube_array)) mirror_rows(decoded.image);
    decoded.image.set_alpha_is_filler(format.is_integer() && format.channels == 4 && chosen.names[3].empty());
    return decoded;
} catch (const Iex::BaseExc& error) {
    fail(ErrorCode::file, "bad OpenEXR, damaged or cut short: {}", error.what());
}

EncodedImage encode_exr(const HostImage& image) {
    const FormatInfo& format = format_info(image.desc().format);
    const bool half = format.type == ChannelType::sfloat && format.bits == 16;
    const ChannelType type = format.type == ChannelType::uint ? format.type : ChannelType::sfloat;
    std::string loss;
    const HostImage stored = with_format(image, format_with(format.channels, half ? 16 : 32, type), loss);
    std::vector<std::string> names{format.channels == 1 ? "Y" : "R", "G", "B", "A"};
    names.resize(format.channels);

    Imf::Header header(static_cast<int>(image.desc().extent.width), static_cast<int>(image.desc().extent.height));
    for (const std::string& name : names)
        header.channels().insert(name, Imf::Channel(pixel_type(format_info(stored.desc().format))));
    Imf::StdOSStream stream;
    {
        Imf::OutputFile file(stream, header);
        file.setFrameBuffer(
            frame_buffer(format_info(stored.desc().format), stored.bytes().data(), names, header.dataWindow()));
        file.writePixels(static_cast<int>(image.desc().extent.height));
    }
    const std::string text = stream.str();
    const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
    return {{bytes.begin(), bytes.end()}, loss.empty() ? "" : loss + "; .ktx2 keeps them"};
}

}  // namespace texelink::io

std::vector<std::string> texelink::exr_layers(const std::filesystem::path& path) try {
    Imf::StdIFStream stream(path.c_str());
    const Imf::MultiPartInputFile file = io::opened(stream);
    const auto is_colour = [](const std::string& name) {
        return name == "R" || name == "G" || name == "B" || name == "A";
    };
    std::vector<std::string> all;
    for (int part = 0; part < file.parts(); ++part) {
        const Imf::Header& header = file.header(part);
        std::vector<std::string> names = io::layer_names(io::channels_of(header));
        const bool has_picture = std::erase_if(names, is_colour) > 0;
        if (file.parts() > 1 && header.hasName()) {
            if (!has_picture && names.size() == 1) names.clear();
            if (has_picture || names.empty()) all.push_back(header.name());
        }
        for (const std::string& name : names) {
            if (std::ranges::count(all, name) == 0) all.push_back(name);
        }
    }
    return all;
} catch (const Iex::BaseExc& error) {
    fail(ErrorCode::file, "{}: bad OpenEXR, damaged or cut short: {}", path.string(), error.what());
}
