// KTX2 and DDS.

#include <algorithm>

#include "io/fixtures.hpp"
#include "io/texture.hpp"

namespace texelink::test {
namespace {

/// A BC4 block whose texels are all `value`.
std::string flat_block(std::uint8_t value) { return octets({value, 0, 0, 0, 0, 0, 0, 0}); }

/// BC6H in the mode that has one pair of 10-bit colours, with every texel the first.
std::string flat_bc6h(std::uint64_t red, std::uint64_t green, std::uint64_t blue) {
    return packed<std::uint64_t>({3 | red << 5 | green << 15 | blue << 25, 0});
}

struct Shaped {
    std::string file;
    std::string desc;
    std::string texels;
};

std::vector<Shaped> shaped_files() {
    constexpr std::uint32_t r8 = VK_FORMAT_R8_UNORM;
    const std::string grey = dds_masks(0x20000, 8, {0xff, 0, 0, 0});
    const std::string faces = "aaaaAbbbbBccccCddddDeeeeEffffF";
    const std::string faces_by_level = "aaaabbbbccccddddeeeeffffABCDEF";
    return {
        {dx10_file({2, 1, 0, 2}, {61, 2}, "abc"), "2 r8_unorm 1d, 2 levels", "abc"},
        {dx10_file({2}, {61, 2, 0, 2}, "abcd"), "2 r8_unorm 1d_array, 2 layers", "abcd"},
        {dx10_file({3, 1, 0, 2}, {61, 3, 0, 2}, "abcXdefY"), "3x1 r8_unorm 2d_array, 2 layers, 2 levels", "abcdefXY"},
        {dx10_file({2, 2, 0, 2}, {61, 3, 4}, faces), "2x2 r8_unorm cube, 2 levels", faces_by_level},
        {dx10_file({}, {61, 3, 4, 2}, "abcdefghijkl"), "1x1 r8_unorm cube_array, 2 cubes", "abcdefghijkl"},
        {dx10_file({2, 1, 4, 3}, {61, 4}, "abcdefghXYZ"), "2x1x4 r8_unorm 3d, 3 levels", "abcdefghXYZ"},
        {dds_file({2, 2, 0, 2, 0xfe00}, grey, faces), "2x2 r8_unorm cube, 2 levels", faces_by_level},
        {dds_file({1, 1, 3, 2, 0x200000}, grey, "abcX"), "1x1x3 r8_unorm 3d, 2 levels", "abcX"},
        {dds_file({1, 1, 3}, grey, "abc"), "1x1x3 r8_unorm 3d", "abc"},
        {dx10_file({2}, {61, 0, 0, 0}, "ab"), "2x1 r8_unorm 2d", "ab"},
        {ktx2_file({.format = r8, .depth = 3, .key = "KTXorientation", .value = "rdo"}, {"abc"}), "1x1x3 r8_unorm 3d",
         "cba"},
        {ktx2_file({r8, 2, 0}, {"ab", "c"}), "2 r8_unorm 1d, 2 levels", "abc"},
        {ktx2_file({r8, 2, 0, 0, 1}, {"ab"}), "2 r8_unorm 1d_array", "ab"},
        {ktx2_file({r8, 3, 1, 0, 2}, {"abcdef", "XY"}), "3x1 r8_unorm 2d_array, 2 layers, 2 levels", "abcdefXY"},
        {ktx2_file({r8, 1, 1, 0, 0, 6}, {"abcdef"}), "1x1 r8_unorm cube", "abcdef"},
        {ktx2_file({r8, 1, 1, 0, 2, 6}, {"abcdefghijkl"}), "1x1 r8_unorm cube_array, 2 cubes", "abcdefghijkl"},
        {ktx2_file({r8, 2, 1, 4}, {"abcdefgh", "XY", "Z"}), "2x1x4 r8_unorm 3d, 3 levels", "abcdefghXYZ"},
        {ktx2_file({r8, 2, 2, 0, 0, 1, 2}, {zstd_run('a', 3) + zstd_run('b', 1), zstd_run('c', 1)}),
         "2x2 r8_unorm 2d, 2 levels", "aaabc"},
        {ktx2_file({.format = r8, .width = 2, .height = 2, .layers = 2, .key = "KTXorientation", .value = "ru"},
                   {"abcdefgh", "XY"}),
         "2x2 r8_unorm 2d_array, 2 layers, 2 levels", "cdabghefXY"}};
}

TEST_CASE("KTX2 and DDS keep every shape and level, and are errors if cut anywhere") {
    for (const auto& [file, desc, texels] : shaped_files()) {
        INFO(file.substr(1, 3), " ", desc);
        check_holds(decoded(file), desc, texels);
        check_every_cut(file);
    }
    check_every_cut(fixture("bc7.dds"));
    check_holds(decoded(dx10_file({.width = 3, .height = 2, .pitch = 4}, {61}, "abc.def.")), "3x2 r8_unorm 2d",
                "abcdef");
    check_holds(decoded(dx10_file({.width = 3, .height = 2, .pitch = 4}, {61}, "abcdef")), "3x2 r8_unorm 2d", "abcdef");
}

TEST_CASE("packed and three-channel texels keep their values") {
    using Halves = std::initializer_list<std::uint16_t>;
    const auto ktx2 = [](VkFormat format, const std::string& texel) { return ktx2_file({format}, {texel}); };
    const std::vector<Shaped> cases{
        {ktx2(VK_FORMAT_R8G8B8_SRGB, "abc"), "rgba8_srgb", "abc\xff"},
        {ktx2(VK_FORMAT_B8G8R8_UNORM, "abc"), "rgba8_unorm", "cba\xff"},
        {ktx2(VK_FORMAT_R8G8B8_SNORM, "abc"), "rgba8_snorm", "abc\x7f"},
        {ktx2(VK_FORMAT_R8_SRGB, "a"), "rgba8_srgb", octets({'a', 0, 0, 255})},
        {ktx2(VK_FORMAT_R16G16B16_UINT, "abcdef"), "rgba16_uint", "abcdef" + octets({1, 0})},
        {ktx2(VK_FORMAT_R4G4B4A4_UNORM_PACK16, octets({0x34, 0x12})), "rgba8_unorm", octets({17, 34, 51, 68})},
        {ktx2(VK_FORMAT_A2R10G10B10_UNORM_PACK32, words({1U << 30 | 5 << 20 | 6 << 10 | 7})), "bgr10a2_unorm",
         words({1U << 30 | 5 << 20 | 6 << 10 | 7})},
        {dx10_file({}, {6}, packed({2.0F, -3.0F, 4.0F})), "rgba32_float", packed({2.0F, -3.0F, 4.0F, 1.0F})},
        {dx10_file({}, {85}, packed(Halves{31 << 11 | 21 << 5})), "rgba8_unorm", octets({255, 85, 0, 255})},
        {dx10_file({}, {93}, "abcd"), "rgba8_srgb", "cba\xff"},
        {dx10_file({}, {87}, "abcd"), "bgra8_unorm", "abcd"},
        // 1.5, 2 and 0.75.
        {dx10_file({}, {26}, words({(15 << 6 | 32) | 16 << 17 | (14U << 5 | 16) << 22})), "rgba16_float",
         packed(Halves{0x3e00, 0x4000, 0x3a00, 0x3c00})},
        {dx10_file({}, {67}, words({17U << 27 | 96 << 18 | 256 << 9 | 192})), "rgba16_float",
         packed(Halves{0x3e00, 0x4000, 0x3a00, 0x3c00})},
        {dds_file({}, dds_code(words({114})), packed({7.0F})), "r32_float", packed({7.0F})},
        {dds_file({}, dds_masks(0x40, 32, {0xffff, 0xffff0000, 0, 0}), "abcd"), "rg16_unorm", "abcd"},
        {dds_file({}, dds_masks(0x40, 16, {0x7c00, 0x3e0, 0x1f, 0x8000}), octets({31, 0})), "rgba8_unorm",
         octets({0, 0, 255, 255})},
        {dds_file({}, dds_masks(0x80000, 16, {0xff, 0xff00, 0, 0}), "a\x90"), "rg8_snorm", "a\x90"},
        {dds_file({}, dds_masks(2, 8, {0, 0, 0, 0xff}), "a"), "r8_unorm", "a"}};
    for (const auto& [file, format, texel] : cases) check_holds(decoded(file), "1x1 " + format + " 2d", texel);
}

TEST_CASE("plain formats that kernels lack are read into the nearest wider one") {
    using Shorts = std::initializer_list<std::int16_t>;
    const auto ktx2 = [](std::uint32_t format, const std::string& texel) { return ktx2_file({format}, {texel}); };
    const std::string signed_tens = words({1U << 30 | 511 << 20 | 513 << 10});
    const std::vector<Shaped> cases{
        {ktx2(VK_FORMAT_B8G8R8A8_SINT, "abcd"), "rgba8_sint", "cbad"},
        {ktx2(VK_FORMAT_A8B8G8R8_SNORM_PACK32, "abcd"), "rgba8_snorm", "abcd"},
        {ktx2(VK_FORMAT_R8G8_USCALED, "ab"), "rg8_uint", "ab"},
        {ktx2(VK_FORMAT_A2R10G10B10_SINT_PACK32, signed_tens), "rgba16_sint", packed(Shorts{511, -511, 0, 1})},
        {ktx2(VK_FORMAT_A2B10G10R10_SNORM_PACK32, signed_tens), "rgba16_snorm",
         packed(Shorts{0, -32767, 32767, 32767})},
        {ktx2(VK_FORMAT_R10X6G10X6_UNORM_2PACK16, words({0xffc0'003f})), "rg16_unorm", words({0xffff'0000})},
        {ktx2(VK_FORMAT_R12X4_UNORM_PACK16, octets({0x50, 0x55})), "r16_unorm", octets({0x55, 0x55})},
        {ktx2(1000470001, "a"), "r8_unorm", "a"},  // Alpha alone.
        {ktx2(VK_FORMAT_S8_UINT, "a"), "r8_uint", "a"},
        {ktx2(VK_FORMAT_X8_D24_UNORM_PACK32, words({0x333333})), "r32_float", packed({0.2F})},
        {ktx2(VK_FORMAT_D24_UNORM_S8_UINT, words({0xffffff07})), "rg32_float", packed({1.0F, 7.0F})},
        {dx10_file({}, {45}, words({0x07ffffff})), "rg32_float", packed({1.0F, 7.0F})},
        {dx10_file({}, {20}, packed({0.3F}) + words({7})), "rg32_float", packed({0.3F, 7.0F})}};
    for (const auto& [file, format, texel] : cases) check_holds(decoded(file), "1x1 " + format + " 2d", texel);

    for (std::uint32_t format = VK_FORMAT_R4G4_UNORM_PACK8; format <= VK_FORMAT_BC7_SRGB_BLOCK; ++format) {
        if (format < VK_FORMAT_R64_UINT || format > VK_FORMAT_R64G64B64A64_SFLOAT)
            CHECK_NOTHROW(io::stored_format(format));
    }
}

TEST_CASE("DDS headers as older programs wrote them") {
    const std::string red = packed<std::uint16_t>({0xf800, 0, 0, 0});
    const std::vector<Shaped> cases{
        {dds_file({}, dds_code("DXT1").replace(0, 4, words({0})), red), "rgba8_unorm", words({0xff0000ff})},
        // Each has the mask of red where blue is.
        {dds_file({}, dds_masks(0x41, 32, {0x3ff00000, 0xffc00, 0x3ff, 0xc0000000}), words({0xc00003ff})),
         "rgb10a2_unorm", words({0xc00003ff})},
        {dds_file({}, dds_masks(0x41, 32, {0x3ff, 0xffc00, 0x3ff00000, 0xc0000000}), words({0xfff00000})),
         "rgb10a2_unorm", words({0xc00003ff})},
        {dds_file({}, dds_masks(0x41, 16, {0xff, 0, 0, 0xff00}), "ab"), "rgba8_unorm", "aaab"},
        {dds_file({}, dds_masks(0x20001, 8, {0xff, 0, 0, 0xff00}), "ab"), "rgba8_unorm", "aaab"},
        {dds_file({}, dds_masks(0x40, 32, {~0U, 0, 0, 0}), packed({-7.0F})), "r32_float", packed({-7.0F})},
        // X8L8V8U8, L6V5U5 and A2W10V10U10.
        {dds_file({}, dds_masks(0x40000, 32, {0xff, 0xff00, 0xff0000, 0}), octets({0x81, 127, 51, 9})), "rgba32_float",
         packed({-1.0F, 1.0F, 0.2F, 1.0F})},
        {dds_file({}, dds_masks(0x40000, 16, {0x1f, 0x3e0, 0xfc00, 0}),
                  packed<std::uint16_t>({63 << 10 | 3 << 5 | 17})),
         "rgba32_float", packed({-1.0F, 0.2F, 1.0F, 1.0F})},
        {dds_file({}, dds_masks(0x80001, 32, {0x3ff00000, 0xffc00, 0x3ff, 0xc0000000}), words({0xc0000201})),
         "rgba32_float", packed({-1.0F, 0.0F, 0.0F, 1.0F})}};
    for (const auto& [file, format, texel] : cases) check_holds(decoded(file), "1x1 " + format + " 2d", texel);
    check_holds(decoded(dds_file({15, 10}, dds_code("BC7L"), fixture("bc7.dds").substr(148))), "15x10 rgba8_unorm 2d",
                fixture("bc7.dds.bin"));
    // One level too many is counted, and may or may not be stored.
    for (const std::string texels : {"abX.cdY.", "abXcdY"})
        check_holds(decoded(dx10_file({2, 1, 0, 3}, {61, 3, 0, 2}, texels)),
                    "2x1 r8_unorm 2d_array, 2 layers, 2 levels", "abcdXY");
}

TEST_CASE("a KTX2 file's swizzle is applied") {
    const auto with = [](VkFormat format, const std::string& swizzle, const std::string& texel) {
        return ktx2_file({.format = format, .key = "KTXswizzle", .value = swizzle}, {texel});
    };
    const std::vector<Shaped> cases{
        {with(VK_FORMAT_R8G8_UNORM, "rrrg", "ab"), "rgba8_unorm", "aaab"},
        {with(VK_FORMAT_R8G8_UNORM, "rg01", "ab"), "rg8_unorm", "ab"},
        {with(VK_FORMAT_B8G8R8A8_UNORM, "agr1", "bgra"), "rgba8_unorm", "agr\xff"},
        {with(VK_FORMAT_R32_SFLOAT, "0ra1", packed({7.0F})), "rgba32_float", packed({0.0F, 7.0F, 1.0F, 1.0F})},
        {with(VK_FORMAT_BC4_UNORM_BLOCK, "rrr1", flat_block('a')), "rgba8_unorm", "aaa\xff"}};
    for (const auto& [file, format, texel] : cases) check_holds(decoded(file), "1x1 " + format + " 2d", texel);
    check_refused(with(VK_FORMAT_R8_UNORM, "xyzw", "a"), ErrorCode::file, {"swizzle 'xyzw'"});
}

TEST_CASE("supercompressed levels are whole and of the right length, or refused") {
    std::string expected;
    for (std::uint32_t i = 0; i < 512 * 300; ++i) expected += static_cast<char>(pattern(i % 512, i / 512, 0, 2));
    for (const auto& [scheme, name] : {std::pair(2U, "level.zst"), {3U, "level.zlib"}}) {
        const std::string level = fixture(name);
        const auto file = [&, chosen = scheme](std::uint32_t height, const std::string& stream) {
            return ktx2_file({VK_FORMAT_R8_UINT, 512, height, 0, 0, 1, chosen}, {stream});
        };
        check_holds(decoded(file(300, level)), "512x300 r8_uint 2d", expected);
        check_refused(file(299, level), ErrorCode::file, {"more than"});
        check_refused(file(32768, level), ErrorCode::file, {"less than"});
        for (std::size_t size = 0; size < level.size(); ++size)
            check_refused(file(300, level.substr(0, size)), ErrorCode::file, {"ends too early"});
    }
}

TEST_CASE("random BC blocks give what Pillow does") {
    for (const std::string name : {"bc1.dds", "bc2.dds", "bc3.dds", "bc4.dds", "bc5.dds", "bc7.dds"}) {
        INFO(name);
        const HostImage expected({name == "bc4.dds" ? VK_FORMAT_R8_UNORM : VK_FORMAT_R8G8B8A8_UNORM, {15, 10}},
                                 read_file(source_path("io/files/" + name + ".bin")));
        // Only BC7 has exact arithmetic. Direct3D allows the others 3% of the distance between their two colours.
        CHECK(compare(decoded(fixture(name)), expected).largest <= (name == "bc7.dds" ? 0 : 0.034));
    }
}

TEST_CASE("BC blocks worked out from the specification") {
    // Red and blue, of which the first texel takes index 0, the second 1 and the third 3.
    const std::string opaque = packed<std::uint16_t>({0xf800, 0x001f, 0x34, 0});
    const std::string holed = packed<std::uint16_t>({0x001f, 0xf800, 0x34, 0});
    const std::string blue_red = octets({0, 0, 255, 255, 255, 0, 0, 255});
    check_holds(decoded(dds_file({3, 1}, dds_code("DXT1"), holed)), "3x1 rgba8_unorm 2d", blue_red + words({0}));
    check_holds(decoded(ktx2_file({VK_FORMAT_BC1_RGB_UNORM_BLOCK, 3}, {holed})), "3x1 rgba8_unorm 2d",
                blue_red + words({0xff000000}));
    check_holds(decoded(dds_file({}, dds_code("DXT5"), flat_block(9) + opaque)), "1x1 rgba8_unorm 2d",
                words({0x090000ff}));
    check_holds(decoded(dds_file({}, dds_code("BC4S"), flat_block(0x9c))), "1x1 r8_snorm 2d", "\x9c");
    check_holds(decoded(dx10_file({}, {84}, flat_block(0x81) + flat_block(100))), "1x1 rg8_snorm 2d",
                octets({0x81, 100}));
    // An end point e gives the half (64 e + 32) * 31 / 64, or twice that where it has a sign.
    check_holds(decoded(dx10_file({}, {95}, flat_bc6h(495, 528, 1023))), "1x1 rgba16_float 2d",
                packed<std::uint16_t>({0x3c00, 0x3fff, 0x7bff, 0x3c00}));
    check_holds(decoded(dx10_file({}, {96}, flat_bc6h(247, 1024 - 247, 0))), "1x1 rgba16_float 2d",
                packed<std::uint16_t>({0x3bf1, 0xbbf1, 0, 0x3c00}));
}

TEST_CASE("the blends of BC1 to BC5 are rounded to nearest") {
    // Texel k takes index k. Red runs from 255 to 8, and green from 0 to 4.
    const std::string colors = packed<std::uint16_t>({0xf800, 0x0820, 0xe4, 0});
    check_holds(decoded(dds_file({4, 1}, dds_code("DXT1"), colors)), "4x1 rgba8_unorm 2d",
                octets({255, 0, 0, 255, 8, 4, 0, 255, 173, 1, 0, 255, 90, 3, 0, 255}));
    const auto ramp = [](const char* code, std::uint8_t first, std::uint8_t second) {
        return decoded(dds_file({4, 2}, dds_code(code), octets({first, second, 0x88, 0xc6, 0xfa, 0, 0, 0})));
    };
    check_holds(ramp("BC4U", 20, 10), "4x2 r8_unorm 2d", octets({20, 10, 19, 17, 16, 14, 13, 11}));
    check_holds(ramp("BC4U", 10, 22), "4x2 r8_unorm 2d", octets({10, 22, 12, 15, 17, 20, 0, 255}));
    // -128 counts as -127.
    check_holds(ramp("BC4S", 0x80, 0), "4x2 r8_snorm 2d",
                packed<std::int8_t>({-127, 0, -102, -76, -51, -25, -127, 127}));
    // Reserved modes.
    check_holds(decoded(dx10_file({}, {98}, octets({0}) + std::string(15, 'a'))), "1x1 rgba8_unorm 2d", words({0}));
    check_holds(decoded(dx10_file({}, {95}, octets({19}) + std::string(15, 'a'))), "1x1 rgba16_float 2d",
                packed<std::uint16_t>({0, 0, 0, 0x3c00}));
}

TEST_CASE("sRGB blocks keep their codes") {
    for (const auto& [name, dxgi] : {std::pair("bc1.dds", 72U), {"bc2.dds", 75U}, {"bc3.dds", 78U}, {"bc7.dds", 99U}}) {
        check_holds(decoded(fixture(name).replace(128, 4, words({dxgi}))), "15x10 rgba8_srgb 2d",
                    text_of(decoded(fixture(name)).bytes()));
    }
}

TEST_CASE("blocks find their places in a volume of odd size") {
    const ImageDesc desc{VK_FORMAT_R8_UNORM, {61, 58, 3}, Shape::d3, 1, 6};
    probes::Random random("blocks");
    const HostImage noise = random_image(random, {VK_FORMAT_R8_UNORM, {997, 1}});
    std::string blocks;
    std::string expected;
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const auto [width, height, depth] = desc.level_extent(level);
        for (std::uint32_t row = 0; row < height * depth; ++row) {
            const std::size_t across = (width + 3) / 4;
            for (std::size_t x = 0; x < across && row % height % 4 == 0; ++x)
                blocks += flat_block(std::to_integer<std::uint8_t>(noise.bytes()[blocks.size() / 8 % 997]));
            for (std::size_t x = 0; x < width; ++x) expected += blocks[blocks.size() - 8 * (across - x / 4)];
        }
    }
    CHECK(std::ranges::equal(text_of(decoded(dx10_file({61, 58, 3, 6}, {80, 4}, blocks)).bytes()), expected));
}

TEST_CASE("what cannot be read is refused by name") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {ktx2_file({.scheme = 1, .colour_model = 163}, {"a"}), "Basis Universal (ETC1S"},
        {ktx2_file({.scheme = 2, .colour_model = 166}, {"a"}), "Basis Universal (UASTC"},
        {ktx2_file({VK_FORMAT_ASTC_6x6_SRGB_BLOCK}, {"a"}), "ASTC texels (VK_FORMAT_ASTC_6x6_SRGB_BLOCK)"},
        {ktx2_file({VK_FORMAT_R64_SFLOAT}, {"a"}), "64-bit texels (VK_FORMAT_R64_SFLOAT)"},
        {ktx2_file({VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK}, {"a"}), "ETC2"},
        {ktx2_file({.format = VK_FORMAT_R8_UNORM, .depth = 1, .layers = 2}, {"ab"}), "array of 3D"},
        {dx10_file({}, {134}, "a"), "ASTC"},
        {dx10_file({}, {103}, "a"), "video"},
        {dds_file({}, dds_code("UYVY"), "a"), "UYVY"},
        {dds_file({.caps2 = 0xe00}, dds_code("DXT1"), "a"), "2 of its 6 faces"},
        {words({0x5CA1AB13}), "ASTC"},
        {"sB\x13", "Basis Universal"},
        {"\xABKTX 11\xBB", "KTX 1"},
        {"RIFF....WEBP", "WebP"},
        {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"}};
    for (const auto& [file, name] : cases) check_refused(file, ErrorCode::unsupported, {name});
    check_refused(dds_file({}, dds_masks(0x40, 16, {0xf0f, 0, 0, 0}), "ab"), ErrorCode::file, {"f0f"});
    check_error(ErrorCode::invalid_argument, {"VK_FORMAT_B10G11R11_UFLOAT_PACK32"},
                [] { format_info(VK_FORMAT_B10G11R11_UFLOAT_PACK32); });
    check_refused(ktx2_file({VK_FORMAT_R8_UNORM}, {"ab"}), ErrorCode::file, {"level 0 has 2 bytes"});
}

TEST_CASE("a written KTX2 file is laid out as the specification says") {
    const HostImage image({VK_FORMAT_R8G8B8A8_SRGB, {2, 1}, Shape::d1_array, 1, 2},
                          std::as_bytes(std::span("abcdefghXYZW", 12)));
    CHECK(text_of(encode_image("a.ktx2", image).bytes) ==
          "\xABKTX 20\xBB\r\n\x1A\n" + words({43, 1, 2, 0, 0, 1, 1, 2, 0, 128, 92, 220, 24, 0, 0, 0, 0}) +
              packed<std::uint64_t>({248, 8, 8, 244, 4, 4}) + words({92, 0, 0x580002, 0x020101, 0, 4, 0}) +
              words({0x00070000, 0, 0, 255, 0x01070008, 0, 0, 255, 0x02070010, 0, 0, 255, 0x1f070018, 0, 0, 255}) +
              words({19}) + "KTXwriter" + '\0' + "texelink" + octets({0, 0}) + "XYZWabcdefgh");
    const std::string half = text_of(encode_image("a.ktx2", HostImage({VK_FORMAT_R16_SFLOAT})).bytes);
    CHECK(half.substr(104, 44) == words({44, 0, 0x280002, 0x010101, 0, 2, 0, 0xc00f0000, 0, 0xbf800000, 0x3f800000}));
}

TEST_CASE("every format and shape comes back from KTX2 as it was") {
    probes::Random random("ktx2");
    for (const FormatInfo& format : formats()) {
        for (int shape = 0; shape <= static_cast<int>(Shape::cube_array); ++shape) {
            ImageDesc desc = probes::describe(static_cast<Shape>(shape), format.format, {5, 5, 3});
            desc.levels = 3;
            const HostImage image = random_image(random, desc);
            const EncodedImage file = encode_image("a.ktx2", image);
            CHECK(file.loss == "");
            check_holds(decode_image(file.bytes), to_string(desc), text_of(image.bytes()));
        }
    }
}

}  // namespace
}  // namespace texelink::test
