// Sources: io/dds.cpp io/stored_format.cpp io/unpack.cpp
// Sources: io/decoded.cpp base/format.cpp base/host_image.cpp base/image_desc.cpp base/minifloat.cpp
// Sources: base/blocks.cpp base/bptc.cpp base/engine_format.cpp base/error.cpp base/format_names.cpp

#include "fuzz/target.hpp"
#include "io/layouts.hpp"
#include "io/texture.hpp"

namespace texelink::fuzz {

std::vector<std::string> seeds() {
    using namespace test;
    return {
        dds_file({.width = 5, .height = 3, .levels = 2}, dds_code("DXT1"), std::string(24, 97)),
        dds_file({.width = 2, .pitch = 8}, dds_masks(0x40, 24, {0xff0000, 0xff00, 0xff, 0}), "abcdefgh"),
        dds_file({.caps2 = 0xfe00}, dds_masks(0x20001, 8, {0xf, 0, 0, 0xf0}), "abcdef"),
        dds_file({.depth = 2, .levels = 2, .caps2 = 0x200000}, dds_masks(0x80000, 16, {0xff, 0xff00, 0, 0}), "abcdef"),
        dx10_file({.width = 2, .levels = 2}, {.format = 61, .layers = 2}, "abcdef"),
        dx10_file({}, {.format = 67, .dimension = 2}, "abcd"),
        dx10_file({.width = 5}, {.format = 84}, std::string(32, 97)),
        dx10_file({.height = 6}, {.format = 96}, std::string(32, 97)),
        dx10_file({}, {.format = 98, .flags = 4}, std::string(96, 97))};
}

void run(std::span<const std::byte> input) {
    io::StoredTexture texture = io::parse_dds(input);
    io::unpacked(texture);
}

}  // namespace texelink::fuzz
