#include "io/exr_placement.hpp"

#include <cstring>

#include "base/fail.hpp"
#include "io/codecs.hpp"

namespace texelink::io {

void put_in_frame(Decoded& decoded, ExrWindow data, ExrWindow display, bool opaque) {
    // No data vouches for a frame's size, so it has a lower limit than an image.
    constexpr std::int64_t most_side = 32768;
    constexpr std::int64_t most_bytes = 1024 << 20;
    if (data == display) return;
    const FormatInfo& format = format_info(decoded.image.desc().format);
    const std::size_t texel = format.texel_bytes();
    const std::int64_t width = display.right - display.left + 1;
    const std::int64_t height = display.bottom - display.top + 1;
    const bool inside = data.left >= display.left && data.top >= display.top && data.right <= display.right &&
                        data.bottom <= display.bottom;
    if (!inside || width > most_side || height > most_side || width * height * format.texel_bytes() > most_bytes) {
        add_loss(decoded.loss, fmt::format("the image is the data window, whose place at {}, {} in a frame of {}x{} is "
                                           "not kept",
                                           data.left - display.left, data.top - display.top, width, height));
        return;
    }

    HostImage frame({format.format, {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)}});
    if (opaque) {
        frame.set({}, {0, 0, 0, 1});
        for (std::size_t at = texel; at < frame.bytes().size(); at += texel)
            std::memcpy(&frame.bytes()[at], frame.bytes().data(), texel);
    }
    const Extent size = decoded.image.desc().extent;
    const std::size_t pitch = size.width * texel;
    for (std::uint32_t y = 0; y < size.height; ++y) {
        const auto start = static_cast<std::size_t>((data.top - display.top + y) * width + data.left - display.left);
        std::memcpy(&frame.bytes()[start * texel], &decoded.image.bytes()[y * pitch], pitch);
    }
    decoded.image = std::move(frame);
}

HostImage cube_of_envmap(const HostImage& strip) {
    const VkFormat format = strip.desc().format;
    const std::uint32_t side = strip.desc().extent.width;
    if (strip.desc().extent.height != 6 * side)
        fail(ErrorCode::file, "bad OpenEXR: a cube map is six times as high as wide, not {}", to_string(strip.desc()));
    HostImage cube({format, {side, side}, Shape::cube});
    const std::size_t face_bytes = cube.bytes().size() / 6;
    for (std::size_t face = 0; face < 6; ++face) {
        const bool faces_y = face / 2 == 1;
        HostImage stored({format, {side, side}}, strip.bytes().subspan(face * face_bytes, face_bytes));
        const HostImage turned = upright(std::move(stored), {.mirror_x = !faces_y, .mirror_y = faces_y});
        std::memcpy(&cube.bytes()[face * face_bytes], turned.bytes().data(), face_bytes);
    }
    return cube;
}

}  // namespace texelink::io
