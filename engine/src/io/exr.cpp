#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "io/codecs.hpp"

namespace texelink::io {
namespace {

Imf::PixelType pixel_type(const FormatInfo& format) {
    if (format.is_integer()) return Imf::UINT;
    return format.bits == 16 ? Imf::HALF : Imf::FLOAT;
}

Imf::FrameBuffer frame_buffer(const HostImage& image, const std::vector<std::string>& names,
                              const Imath::Box2i& window) {
    const FormatInfo& format = format_info(image.desc().format);
    Imf::FrameBuffer buffer;
    for (std::size_t c = 0; c < names.size(); ++c) {
        buffer.insert(
            names[c],
            Imf::Slice::Make(pixel_type(format), &image.bytes()[c * format.bits / 8], window, format.texel_bytes(),
                             std::size_t{format.texel_bytes()} * image.desc().extent.width, 1, 1, c == 3 ? 1.0 : 0.0));
    }
    return buffer;
}

/// The file's channels for each of ours.
std::vector<std::string> channel_names(const Imf::ChannelList& channels) {
    std::vector<std::string> all;
    for (auto channel = channels.begin(); channel != channels.end(); ++channel) all.emplace_back(channel.name());
    const auto has = [&](const char* name) { return channels.findChannel(name) != nullptr; };
    if (all.size() == 1) return all;
    if (all.size() == 2 && has("R") && has("G")) return {"R", "G"};
    if (has("R") || has("G") || has("B")) return {"R", "G", "B", "A"};
    fail(ErrorCode::file, "this OpenEXR file has the channels {}; R, G, B and A, or a single channel, can be read",
         join(all));
}

}  // namespace

HostImage decode_exr(std::span<const std::byte> bytes) {
    try {
        Imf::StdISStream stream;
        stream.str({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
#if OPENEXR_VERSION_MINOR >= 3
        // By default the library prints each error as well as throwing it.
        const auto quiet = [](exr_const_context_t, exr_result_t, const char*) {};
        Imf::InputFile file("image", Imf::ContextInitializer().setInputStream(&stream).setErrorHandler(quiet));
#else
        Imf::InputFile file(stream);
#endif
        const Imath::Box2i window = file.header().dataWindow();
        const std::vector<std::string> names = channel_names(file.header().channels());
        bool halves = true;
        bool integers = true;
        for (const std::string& name : names) {
            const Imf::Channel* channel = file.header().channels().findChannel(name);
            halves &= channel == nullptr || channel->type == Imf::HALF;
            integers &= channel == nullptr || channel->type == Imf::UINT;
        }
        HostImage image({.format = format_with(static_cast<std::uint32_t>(names.size()), halves ? 16 : 32,
                                               integers ? ChannelType::uint : ChannelType::sfloat),
                         .extent = {static_cast<std::uint32_t>(window.size().x) + 1,
                                    static_cast<std::uint32_t>(window.size().y) + 1}});
        file.setFrameBuffer(frame_buffer(image, names, window));
        file.readPixels(window.min.y, window.max.y);
        return image;
    } catch (const Iex::BaseExc& error) {
        fail(ErrorCode::file, "bad OpenEXR: {}", error.what());
    }
}

EncodedImage encode_exr(const HostImage& image) {
    const FormatInfo& format = format_info(image.desc().format);
    const bool half = format.type == ChannelType::sfloat && format.bits == 16;
    const HostImage stored = image.converted(format_with(
        format.channels, half ? 16 : 32, format.type == ChannelType::uint ? format.type : ChannelType::sfloat));
    std::vector<std::string> names{format.channels == 1 ? "Y" : "R", "G", "B", "A"};
    names.resize(format.channels);

    Imf::Header header(static_cast<int>(image.desc().extent.width), static_cast<int>(image.desc().extent.height));
    for (const std::string& name : names)
        header.channels().insert(name, Imf::Channel(pixel_type(format_info(stored.desc().format))));
    Imf::StdOSStream stream;
    {
        Imf::OutputFile file(stream, header);
        file.setFrameBuffer(frame_buffer(stored, names, header.dataWindow()));
        file.writePixels(static_cast<int>(image.desc().extent.height));
    }
    const std::string text = stream.str();
    const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
    const std::size_t rounded = format.type == ChannelType::sint ? compare(image, stored).outliers : 0;
    return {{bytes.begin(), bytes.end()},
            rounded == 0 ? "" : fmt::format("{} texels were rounded to floats; .bin keeps them", rounded)};
}

}  // namespace texelink::io
