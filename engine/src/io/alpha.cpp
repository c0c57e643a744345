// Between colour that is multiplied by alpha, as in OpenEXR, and colour that is not, as in PNG.

#include <algorithm>

#include "base/fail.hpp"
#include "io/codecs.hpp"
#include "texelink/io/files.hpp"

namespace texelink {
namespace {

bool is_opaque(const HostImage& image) {
    const FormatInfo& format = format_info(image.desc().format);
    for (std::size_t at = 0; at < image.bytes().size(); at += format.texel_bytes()) {
        if (decode_texel(format, &image.bytes()[at])[3] != 1) return false;
    }
    return true;
}

}  // namespace

std::optional<Alpha> alpha_of_output(const std::filesystem::path& path) {
    if (extension_of(path) == ".png") return Alpha::straight;
    if (extension_of(path) == ".exr") return Alpha::premultiplied;
    return std::nullopt;
}

io::Decoded io::with_alpha(Decoded decoded, std::optional<Alpha> wanted) {
    HostImage& image = decoded.image;
    const FormatInfo& stored = format_info(image.desc().format);
    if (!wanted || !decoded.alpha || wanted == decoded.alpha) return decoded;
    if (stored.channels < 4 || stored.is_integer() || is_opaque(image)) return decoded;

    // Products need finer steps than codes have, and quotients a wider range than halves.
    const bool multiplies = wanted == Alpha::premultiplied;
    if (multiplies || stored.type == ChannelType::sfloat) image = image.converted(VK_FORMAT_R32G32B32A32_SFLOAT);
    const FormatInfo& format = format_info(image.desc().format);
    std::size_t hidden = 0;
    std::size_t clamped = 0;
    for (std::size_t at = 0; at < image.bytes().size(); at += format.texel_bytes()) {
        Texel texel = decode_texel(format, &image.bytes()[at]);
        const auto [red, green, blue, alpha] = texel;
        if (alpha == 0 && (red != 0 || green != 0 || blue != 0)) ++hidden;
        if (alpha == 0 && !multiplies) continue;
        if (format.type != ChannelType::sfloat && std::max({red, green, blue}) > alpha) ++clamped;
        for (std::size_t c = 0; c < 3; ++c) texel[c] = multiplies ? texel[c] * alpha : texel[c] / alpha;
        encode_texel(format, texel, &image.bytes()[at]);
    }
    if (hidden > 0) {
        add_loss(decoded.loss, fmt::format("{} texels have colour but no alpha, which {}", hidden,
                                           multiplies ? "premultiplying makes black" : "straight alpha hides"));
    }
    if (clamped > 0)
        add_loss(decoded.loss, fmt::format("{} texels are brighter than their alpha, and were clamped", clamped));
    decoded.alpha = wanted;
    return decoded;
}

}  // namespace texelink
