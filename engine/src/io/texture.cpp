#include "io/texture.hpp"

#include "io/codecs.hpp"

namespace texelink::io {
namespace {

Decoded decode_texture(const StoredTexture& texture) {
    HostImage image = unpacked(texture);
    image = swizzled(std::move(image), texture.swizzle);
    std::string encoding = texture.format.name + texture.notes;
    if (texture.swizzle != "rgba") encoding += ", swizzle " + texture.swizzle;
    if (texture.alpha == Alpha::premultiplied) encoding += ", premultiplied";
    if (texture.orientation != Orientation{}) encoding += ", turned upright";
    return {.image = upright(std::move(image), texture.orientation),
            .encoding = encoding,
            .loss = texture.loss,
            .alpha = texture.alpha};
}

}  // namespace

Decoded decode_ktx2(std::span<const std::byte> bytes, const ImageLayout& /*layout*/) {
    return decode_texture(parse_ktx2(bytes));
}

Decoded decode_dds(std::span<const std::byte> bytes, const ImageLayout& /*layout*/) {
    return decode_texture(parse_dds(bytes));
}

}  // namespace texelink::io
