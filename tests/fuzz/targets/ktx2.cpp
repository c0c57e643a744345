// Sources: io/ktx2.cpp io/stored_format.cpp io/unpack.cpp
// Sources: io/decoded.cpp base/format.cpp base/host_image.cpp base/image_desc.cpp base/minifloat.cpp
// Sources: base/blocks.cpp base/bptc.cpp base/engine_format.cpp base/error.cpp base/format_names.cpp
// Libraries: -lzstd -lz

#include "fuzz/target.hpp"
#include "io/layouts.hpp"
#include "io/texture.hpp"

namespace texelink::fuzz {

std::vector<std::string> seeds() {
    using namespace test;
    return {
        ktx2_file({.format = VK_FORMAT_R8G8B8_SRGB, .width = 2, .layers = 2}, {"abcdefghijkl", "abcdef"}),
        ktx2_file({.format = VK_FORMAT_R8_UINT, .faces = 6, .scheme = 2}, {zstd_run(7, 6)}),
        ktx2_file({.format = VK_FORMAT_R8_UNORM, .height = 0, .scheme = 3},
                  {octets({0x78, 1, 1, 1, 0, 0xfe, 0xff, 7, 0, 8, 0, 8})}),
        ktx2_file({.format = VK_FORMAT_B10G11R11_UFLOAT_PACK32, .depth = 2, .key = "KTXorientation", .value = "lui"},
                  {"abcdefgh"}),
        ktx2_file({.format = VK_FORMAT_BC4_UNORM_BLOCK, .width = 3, .key = "KTXswizzle", .value = "rrr1"},
                  {"abcdefgh"})};
}

void run(std::span<const std::byte> input) {
    io::StoredTexture texture = io::parse_ktx2(input);
    // Supercompressed blocks may rightly decode to more than the fuzzer lets a target allocate.
    constexpr std::size_t most_bytes = 256U << 20;
    if (texture.desc.packed_size() <= most_bytes) io::unpacked(texture);
}

}  // namespace texelink::fuzz
