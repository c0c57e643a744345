#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStdIO.h>

#include <algorithm>
#include <cmath>

#include "io/byte_reader.hpp"
#include "io/codecs.hpp"
#include "io/exr_channels.hpp"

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

Imf::InputFile opened(Imf::StdISStream& stream) {
#if OPENEXR_VERSION_MINOR >= 3
    // By default the library prints each error as well as throwing it.
    const auto quiet = [](exr_const_context_t, exr_result_t, const char*) {};
    return Imf::InputFile("image", Imf::ContextInitializer().setInputStream(&stream).setErrorHandler(quiet));
#else
    return Imf::InputFile(stream);
#endif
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
    return {format_with(static_cast<std::uint32_t>(chosen.names.size()), halves ? 16 : 32,
                        integers ? ChannelType::uint : ChannelType::sfloat),
            {static_cast<std::uint32_t>(size.x) + 1, static_cast<std::uint32_t>(size.y) + 1}};
}

/// The library makes room for a whole tile or band, with all its channels, before it looks at the data.
void check_chunk(const Imf::Header& header, Extent size, std::size_t file_bytes) {
    std::size_t texel_bytes = 0;
    for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel)
        texel_bytes += channel.channel().type == Imf::HALF ? 2U : 4U;
    Extent chunk{size.width, header.compression() >= Imf::DWAB_COMPRESSION ? 256U : 32U};
    if (header.hasTileDescription()) chunk = {header.tileDescription().xSize, header.tileDescription().ySize};
    const std::size_t claimed = texel_bytes * std::min(chunk.width, size.width) * std::min(chunk.height, size.height);
    if (claimed > std::max<std::size_t>(128 << 20, 1024 * file_bytes)) {
        fail(ErrorCode::file, "bad OpenEXR: a file of {} bytes claims tiles or bands of {} MiB, beyond the limit",
             file_bytes, claimed >> 20);
    }
}

void read_chroma(Imf::StdISStream& stream, HostImage& image) {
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

std::string loss_of(const Imf::Header& header, const ExrChannels& chosen, bool multipart) {
    std::string loss = multipart ? "only the first part is read" : "";
    if (header.hasTileDescription() && header.tileDescription().mode != Imf::ONE_LEVEL)
        add_loss(loss, "only the largest level is read");
    if (!chosen.left_out.empty()) add_loss(loss, "these channels are left out: " + join(chosen.left_out, printable));
    return loss;
}

}  // namespace

Decoded decode_exr(std::span<const std::byte> bytes) try {
    constexpr std::uint32_t deep = 0x800;
    constexpr std::uint32_t multipart = 0x1000;
    const std::uint32_t flags = ByteReader(bytes, "OpenEXR").read<std::array<std::uint32_t, 2>>()[1];
    if ((flags & (deep | multipart)) == deep) fail(ErrorCode::unsupported, "deep OpenEXR cannot be read; flatten it");
    Imf::StdISStream stream;
    stream.str(std::string(as_text(bytes)));
    Imf::InputFile file = opened(stream);
    const Imf::Header& header = file.header();
    const Imath::Box2i window = header.dataWindow();
    std::vector<std::string> all;
    for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel)
        all.emplace_back(channel.name());
    if (all.empty()) fail(ErrorCode::file, "bad OpenEXR: there are no channels");
    const ExrChannels chosen = choose_channels(all);
    const ImageDesc desc = describe(header, chosen);
    check_claim(desc);
    check_chunk(header, desc.extent, bytes.size());

    const FormatInfo& format = format_info(desc.format);
    const auto read = [&](std::span<std::byte> texels, const std::vector<std::string>& names, bool one_row) {
        file.setFrameBuffer(frame_buffer(format, texels.data(), names, window, one_row));
        file.readPixels(window.min.y, window.max.y);
    };
    if (is_doubtful(desc, bytes.size())) {
        std::vector<std::byte> row(desc.packed_size() / desc.extent.height);
        read(row, chosen.chroma ? std::vector<std::string>{"Y"} : chosen.names, true);
    }
    HostImage image(desc);
    chosen.chroma ? read_chroma(stream, image) : read(image.bytes(), chosen.names, false);
    if (chosen.grey) spread_grey(image);
    image.set_alpha_is_filler(format.is_integer() && format.channels == 4 && chosen.names[3].empty());
    return {std::move(image), encoding_of(header, chosen), loss_of(header, chosen, (flags & multipart) != 0)};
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
