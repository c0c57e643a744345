// The types that hold one picture, and NumPy's arrays.

#include <ImfRgbaFile.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "io/fixtures.hpp"
#include "texelink/io/array_file.hpp"

namespace texelink::test {
namespace {

struct Patterned {
    std::string file;
    std::string format;
    std::uint32_t bits;
    std::string channels;  ///< For each of the image's: the pattern's channel, or - for an alpha of 1.
    bool normalized = true;
    double tolerance = 0;
};

std::vector<Patterned> patterned_files() {
    return {{"grey1.png", "r8_unorm", 1, "0"},
            {"grey2.png", "r8_unorm", 2, "0"},
            {"grey4.png", "r8_unorm", 4, "0"},
            {"grey8.png", "r8_unorm", 8, "0"},
            {"grey16.png", "r16_unorm", 16, "0"},
            {"grey-alpha8.png", "rgba8_unorm", 8, "0001"},
            {"grey-alpha16.png", "rgba16_unorm", 16, "0001"},
            {"rgb8.png", "rgba8_unorm", 8, "012-"},
            {"rgb16.png", "rgba16_unorm", 16, "012-"},
            {"rgba8.png", "rgba8_unorm", 8, "0123"},
            {"rgba16.png", "rgba16_unorm", 16, "0123"},
            {"binary.pbm", "r8_unorm", 1, "0"},
            {"text.pbm", "r8_unorm", 1, "0"},
            {"binary.pgm", "r16_unorm", 16, "0"},
            {"text.pgm", "r8_unorm", 4, "0"},
            {"binary.ppm", "rgba8_unorm", 8, "012-"},
            {"text.ppm", "rgba16_unorm", 16, "012-"},
            {"rgba.pam", "rgba8_unorm", 8, "0123"},
            {"grey-alpha.pam", "rgba8_unorm", 8, "0001"},
            {"big.pfm", "rgba32_float", 8, "012-", true, 1e-7},
            {"little.pfm", "r32_float", 8, "0", true, 1e-7},
            {"runs.hdr", "rgba32_float", 8, "012-", true, 1.0 / 128},
            {"rgba.dds", "rgba8_unorm", 8, "0123"},
            {"rgb.dds", "rgba8_unorm", 8, "012-"},
            {"grey.dds", "r8_unorm", 8, "0"},
            {"grey-alpha.dds", "rgba8_unorm", 8, "0001"},
            {"uint8.npy", "rgba8_unorm", 8, "012-"},
            {"uint16-big-fortran.npy", "rgba16_unorm", 16, "0123"},
            {"bool.npy", "r8_unorm", 1, "0"},
            {"float16.npy", "rg16_float", 8, "01", false},
            {"int64.npy", "r32_sint", 8, "0", false},
            {"float64-version2.npy", "r32_float", 8, "0", false},
            {"no.exr", "r16_float", 8, "0", false},
            {"rle.exr", "r16_float", 8, "0", false},
            {"zips.exr", "r16_float", 8, "0", false},
            {"piz.exr", "r16_float", 8, "0", false},
            {"pxr24.exr", "r16_float", 8, "0", false},
            {"b44.exr", "r32_float", 8, "0", false},
            {"tiled-window.exr", "rgba16_float", 8, "012-", false},
            {"grey-alpha.exr", "rgba16_float", 8, "0001", false},
            {"mixed.exr", "rgba32_float", 8, "0123", false},
            {"xyz.exr", "rgba32_float", 8, "012-", false},
            {"uv.exr", "rg32_uint", 8, "01", false},
            {"passes.exr", "rgba16_float", 8, "012-", false},
            {"parts.exr", "r16_float", 8, "0", false}};
}

std::string loss_of(const std::string& file) {
    ImageSource source;
    decoded(file, {}, &source);
    return source.loss;
}

std::string big_endian(std::uint32_t value) {
    std::string bytes = words({value});
    std::ranges::reverse(bytes);
    return bytes;
}

std::string png_claiming(std::uint32_t width, std::uint32_t height) {
    std::string file = fixture("rgba8.png").replace(16, 8, big_endian(width) + big_endian(height));
    return file.replace(29, 4,
                        big_endian(static_cast<std::uint32_t>(crc32(0, reinterpret_cast<Bytef*>(&file[12]), 17))));
}

std::string png_chunk(const std::string& type, const std::string& contents) {
    const std::string body = type + contents;
    const auto sum = crc32(0, reinterpret_cast<const Bytef*>(body.data()), static_cast<uInt>(body.size()));
    return big_endian(static_cast<std::uint32_t>(contents.size())) + body + big_endian(static_cast<std::uint32_t>(sum));
}

std::string jpeg_claiming(const std::string& name, const std::string& marker, std::uint32_t side) {
    std::string file = fixture(name);
    return file.replace(file.find(marker) + 5, 4, big_endian(side << 16 | side));
}

std::string exr_claiming(std::uint32_t width, std::uint32_t height) {
    std::string file = fixture("piz.exr");
    return file.replace(file.find("dataWindow") + 21, 16, words({0, 0, width - 1, height - 1}));
}

TEST_CASE("files that other programs wrote hold the pattern that they were given") {
    for (const Patterned& given : patterned_files()) {
        INFO(given.file);
        const HostImage image = decoded(fixture(given.file));
        REQUIRE(to_string(image.desc()) == "9x5 " + given.format + " 2d");
        const double top = given.normalized ? (1U << given.bits) - 1 : 1;
        double largest = 0;
        for (std::uint32_t i = 0; i < 45; ++i) {
            for (std::size_t c = 0; c < given.channels.size(); ++c) {
                const auto from = static_cast<std::uint32_t>(given.channels[c] - '0');
                const double expected = given.channels[c] == '-' ? 1 : pattern(i % 9, i / 9, from, given.bits) / top;
                largest = std::max(largest, std::abs(image.get({i % 9, i / 9})[c] - expected));
            }
        }
        CHECK(largest <= given.tolerance);
    }
}

TEST_CASE("a PNG's palette and transparent colour become RGBA") {
    for (const std::uint32_t bits : {1U, 2U, 4U, 8U}) {
        std::string expected;
        for (std::uint32_t i = 0; i < 45; ++i) {
            const std::uint32_t index = pattern(i % 9, i / 9, 0, bits);
            expected += words({index | (255 - index) << 8 | 7 << 16 | index / 2 << 24});
        }
        check_holds(decoded(fixture(fmt::format("palette{}.png", bits))), "9x5 rgba8_unorm 2d", expected);
    }
    const HostImage grey = decoded(fixture("keyed-grey4.png"));
    CHECK(grey.get({0, 0}) == Texel{1.0 / 15, 1.0 / 15, 1.0 / 15, 0});
    CHECK(grey.get({1, 0}) == Texel{14.0 / 15, 14.0 / 15, 14.0 / 15, 1});
    const HostImage colour = decoded(fixture("keyed-rgb8.png"));
    CHECK((colour.get({0, 0})[3] == 0 && colour.get({1, 0})[3] == 1));
}

TEST_CASE("a PNG is turned as its EXIF says, tells of further frames, and is refused if its alpha is damaged") {
    const std::string file = fixture("grey8.png");
    const auto with = [&](const std::string& chunk) { return std::string(file).insert(file.size() - 12, chunk); };
    // 6 is a quarter turn clockwise, which brings the bottom left corner to the top left.
    const HostImage turned = decoded(with(png_chunk("eXIf", exif_segment(6, true).substr(6))));
    CHECK(turned.desc().extent == Extent{5, 9});
    CHECK(turned.get({0, 0})[0] == pattern(0, 4, 0, 8) / 255.0);
    check_mentions(loss_of(with(png_chunk("fdAT", "frame"))), {"first picture"});
    std::string keyed = fixture("keyed-rgb8.png");
    ++keyed[keyed.find("tRNS") + 5];
    check_refused(keyed, ErrorCode::file, {"tRNS"});
}

TEST_CASE("a JPEG with a trailer in place of its end marker is read, if its scans are whole") {
    const std::string trailer = std::string(64, '\0') + "vendor data";
    for (const std::string name : {"baseline.jpg", "progressive.jpg"}) {
        INFO(name);
        const std::string file = fixture(name);
        ImageSource source;
        const HostImage image = decoded(file.substr(0, file.size() - 2) + trailer, {}, &source);
        CHECK(std::ranges::equal(image.bytes(), decoded(file).bytes()));
        check_mentions(source.loss, {"end marker"});
        CHECK(loss_of(file + trailer) == "");
    }
    const std::string baseline = fixture("baseline.jpg");
    check_mentions(loss_of(baseline.substr(0, baseline.size() - 2) + trailer + "\xff\xd8"), {"end marker"});
    check_refused(baseline.substr(0, baseline.size() - 60) + std::string(4096, '\0'), ErrorCode::file, {"too early"});
    const std::string progressive = fixture("progressive.jpg");
    check_refused(progressive.substr(0, progressive.rfind("\xff\xc4")) + trailer, ErrorCode::file, {"too early"});
}

TEST_CASE("JPEG gives what Pillow does") {
    for (const std::string name : {"baseline.jpg", "progressive.jpg", "grey.jpg", "cmyk.jpg", "turned.jpg"}) {
        INFO(name);
        const ImageDesc desc{name == "grey.jpg" ? VK_FORMAT_R8_UNORM : VK_FORMAT_R8G8B8A8_UNORM,
                             name == "turned.jpg" ? Extent{5, 9} : Extent{9, 5}};
        const HostImage image = decoded(fixture(name));
        REQUIRE(to_string(image.desc()) == to_string(desc));
        CHECK(compare(image, {desc, read_file(source_path("io/files/" + name + ".bin"))}).largest < 1.5 / 255);
        CHECK(loss_of(fixture(name)).empty() == (name != "cmyk.jpg"));
    }
}

TEST_CASE("EXIF's eight orientations, in either byte order and cut anywhere") {
    const auto with = [](const std::string& segment) {
        const auto length = static_cast<std::uint8_t>(segment.size() + 2);
        return decoded(fixture("grey.jpg").insert(2, octets({0xff, 0xe1, 0, length}) + segment));
    };
    const HostImage stored = decoded(fixture("grey.jpg"));
    // The standard says at which sides the first row and the first column are seen.
    const std::array<std::string, 8> sides{"tl", "tr", "br", "bl", "lt", "rt", "rb", "lb"};
    for (std::uint8_t value = 1; value <= 8; ++value) {
        const HostImage seen = with(exif_segment(value, value % 3 == 0));
        REQUIRE(seen.desc().extent == (value < 5 ? Extent{9, 5} : Extent{5, 9}));
        for (std::uint32_t i = 0; i < 45; ++i) {
            const TexelIndex at{i % seen.desc().extent.width, i / seen.desc().extent.width};
            const std::array distances{at.y, seen.desc().extent.height - 1 - at.y, at.x,
                                       seen.desc().extent.width - 1 - at.x};
            const auto from = [&](std::size_t which) {
                return distances.at(std::string("tblr").find(sides.at(value - 1U)[which]));
            };
            CHECK(seen.get(at) == stored.get({from(1), from(0)}));
        }
    }
    const std::string segment = exif_segment(6, false);
    for (std::size_t size = 0; size < segment.size(); ++size)
        CHECK(with(segment.substr(0, size)).desc().extent.width == (size < 38 ? 9 : 5));
    CHECK(compare(with(exif_segment(9, false)), stored).outliers == 0);
}

TEST_CASE("OpenEXR says what it leaves out, and turns luminance and chroma into RGB") {
    check_mentions(loss_of(fixture("tiled-window.exr")), {"place at -3, 10"});
    check_mentions(loss_of(fixture("mixed.exr")), {"left out: Z"});
    check_mentions(loss_of(fixture("passes.exr")), {"View.AO.R"});
    check_mentions(loss_of(fixture("parts.exr")), {"first part"});
    check_refused(fixture("no.exr").replace(5, 1, octets({8})), ErrorCode::unsupported, {"deep"});

    // The last is large and flat, so that it must prove itself first.
    const std::string path = output_path("files/flat.exr");
    for (const auto& [channels, compression, side] : {std::tuple(Imf::WRITE_YCA, Imf::B44A_COMPRESSION, 32),
                                                      {Imf::WRITE_RGBA, Imf::DWAA_COMPRESSION, 32},
                                                      {Imf::WRITE_RGBA, Imf::DWAB_COMPRESSION, 32},
                                                      {Imf::WRITE_RGBA, Imf::ZIP_COMPRESSION, 1500}}) {
        {
            const Imath::Box2i window({-4, 6}, {side - 5, side + 5});
            Imf::Header header(window, window);
            header.compression() = compression;
            Imf::RgbaOutputFile file(path.c_str(), header, channels);
            const std::vector row(static_cast<std::size_t>(side), Imf::Rgba(0.75F, 0.5F, 0.25F, 0.5F));
            file.setFrameBuffer(&row[4], 1, 0);
            file.writePixels(side);
        }
        const auto last = static_cast<std::uint32_t>(side - 1);
        const Texel texel = read_image(path).get({last, last});
        for (std::size_t c = 0; c < 4; ++c) CHECK(std::abs(texel[c] - Texel{0.75, 0.5, 0.25, 0.5}[c]) < 0.01);
    }
}

TEST_CASE("Radiance: both kinds of run, every direction, and what is refused") {
    const HostImage planes =
        decoded(hdr_file("-Y 1 +X 8", octets({2, 2, 0, 8, 136, 128, 2, 64, 32, 134, 0, 136, 1, 135, 130, 1, 0})));
    CHECK(planes.get({0, 0}) == Texel{2, 1, 1.0 / 64, 1});
    CHECK(planes.get({6, 0}) == Texel{2, 0, 1.0 / 64, 1});
    CHECK(planes.get({7, 0}) == Texel{0, 0, 0, 1});
    const HostImage repeated =
        decoded(hdr_file("-Y 1 +X 260", octets({3, 0, 0, 136, 1, 1, 1, 2, 1, 1, 1, 1, 5, 0, 0, 136})));
    CHECK((repeated.get({258, 0})[0] == 3 && repeated.get({259, 0})[0] == 5));

    std::string rows;
    for (std::uint8_t value = 1; value <= 6; ++value) rows += octets({value, 0, 0, 136});
    for (const auto& [line, expected] : {std::pair("-Y 2 +X 3", "123456"),
                                         {"-Y 2 -X 3", "321654"},
                                         {"+Y 2 +X 3", "456123"},
                                         {"+Y 2 -X 3", "654321"},
                                         {"+X 3 -Y 2", "135246"},
                                         {"+X 3 +Y 2", "246135"},
                                         {"-X 3 -Y 2", "531642"},
                                         {"-X 3 +Y 2", "642531"}}) {
        const HostImage image = decoded(hdr_file(line, rows));
        std::string seen;
        for (std::uint32_t i = 0; i < 6; ++i) seen += fmt::format("{:.0f}", image.get({i % 3, i / 3})[0]);
        CHECK(seen == expected);
    }
    CHECK(decoded("#?RGBE\r\nFORMAT=32-bit_rle_rgbe\r\n\r\n-Y 2 +X 3\r\n" + rows).get({2, 1})[0] == 6);
    check_refused("#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n", ErrorCode::unsupported, {"xyze"});
    check_refused(hdr_file("-Y 1 +X 8", octets({2, 2, 0, 8, 137, 1})), ErrorCode::file, {"run of 9"});
    check_refused(hdr_file("-Y 1 +X 2", octets({1, 1, 1, 1})), ErrorCode::file, {"run does not fit"});
    check_refused(hdr_file("-Y 1 +Y 1", rows), ErrorCode::file, {"twice"});
}

TEST_CASE("PNM: comments, line ends, odd maxima and bad samples") {
    check_holds(decoded("P2#a\r\n3 #b\r1\r\n1000\r\n0 500#c\n1000"), "3x1 r16_unorm 2d",
                packed<std::uint16_t>({0, 32768, 65535}));
    check_holds(decoded("P5\r\n2 1\r\n255\r\nab"), "2x1 r8_unorm 2d", "ab");
    check_holds(decoded("P5\r2 1\r255\r\nb"), "2x1 r8_unorm 2d", "\nb");
    check_holds(decoded("P5 2 1 255\n #"), "2x1 r8_unorm 2d", " #");
    check_refused("P5 1 1 96\na", ErrorCode::file, {"97 is above", "96"});
    check_refused("P5 1 1 0\na", ErrorCode::file, {"1 to 65535"});
    check_refused("P6 1 -1 255\nabc", ErrorCode::file, {"'-1'", "height"});
    check_refused("Pf 1 1 0\nabcd", ErrorCode::file, {"byte order"});
}

TEST_CASE("PNM: samples start after the blanks and comments that end a header, and may themselves look like them") {
    for (const std::string end : {" \n", "\t \r\n", "#c\n", " # c\n", "\n# c\n# d\n", "\n\n", " "}) {
        for (const std::string after : {"", "\n"})
            check_holds(decoded(fmt::format("P5 2 1 255{}ab{}", end, after)), "2x1 r8_unorm 2d", "ab");
    }
    check_holds(decoded("Pf\n1 1\n-1.0 \n" + packed({1.5F})), "1x1 r32_float 2d", packed({1.5F}));
    for (const std::string samples : {"#\na", "\n\na", " \n "}) {
        for (const std::string after : {"", "\n"})
            check_holds(decoded(fmt::format("P5 3 1 255\n{}{}", samples, after)), "3x1 r8_unorm 2d", samples);
    }
    check_refused("P5 2 1 255 \nabcd", ErrorCode::file, {"in doubt"});
    check_refused("P2 2 1 255 200 20", ErrorCode::file, {"cut short", "20"});
}

TEST_CASE("a second image in a file is not dropped in silence") {
    for (const std::string name :
         {"binary.pgm", "text.pgm", "rgba.pam", "little.pfm", "runs.hdr", "bool.npy", "rgb.dds"}) {
        INFO(name);
        CHECK(loss_of(fixture(name) + "\r\n") == "");
        check_mentions(loss_of(fixture(name) + fixture(name)), {"only the first image"});
    }
}

TEST_CASE("NumPy: three axes are a volume when one is asked for") {
    const std::string wide = npy_file("'|u1'", "(2, 1, 5)", "abcdefghij");
    check_holds(decoded(wide, {.shape = Shape::d3}), "5x1x2 r8_unorm 3d", "abcdefghij");
    check_holds(decoded(wide, {.shape = Shape::d2_array}), "5x1 r8_unorm 2d_array, 2 layers", "abcdefghij");
    const std::string narrow = npy_file("'|u1'", "(2, 2, 2)", "aecgbfdh", "True");
    check_holds(decoded(narrow, {.shape = Shape::d3}), "2x2x2 r8_unorm 3d", "abcdefgh");
    check_holds(decoded(narrow, {.shape = Shape::d3, .extent = Extent{2, 1, 2}}), "2x1x2 rg8_unorm 3d", "abcdefgh");
}

TEST_CASE("NumPy: the axes may be in another order, in a file that is read or written") {
    using enum TensorLayout;
    const std::string planes = npy_file("'|u1'", "(2, 2, 1, 3)", "abcABCdefDEF");
    const HostImage batch = decoded(planes, {.axes = chw});
    check_holds(batch, "3x1 rg8_unorm 2d_array, 2 layers", "aAbBcCdDeEfF");
    const HostArray written = decode_array(encode_image("batch.npy", batch, chw).bytes);
    CHECK(written.shape == std::vector<std::size_t>{2, 2, 1, 3});
    CHECK(text_of(written.bytes) == "abcABCdefDEF");
    check_holds(decoded(npy_file("'|u1'", "(3, 1, 2)", "abcdef", "True"), {.axes = chw}), "2x1 rgba8_unorm 2d",
                "abc\xff"
                "def\xff");
    check_holds(decoded(npy_file("'|u1'", "(2, 1, 2)", "abcd"), {.axes = nhw}), "2x1 r8_unorm 2d_array, 2 layers",
                "abcd");
    check_refused(npy_file("'|u1'", "(1, 1, 5)", "abcde"), ErrorCode::unsupported, {"layout=chw"});
    const auto invalid = ErrorCode::invalid_argument;
    check_error(invalid, {"(N, H, W)"}, [&] { decoded(planes, {.axes = nhw}); });
    check_error(invalid, {"this is PNG"}, [] { decoded(fixture("rgb8.png"), {.axes = chw}); });
    check_error(invalid, {"a.png", ".npy"}, [&] { encode_image("a.png", batch, chw); });
    check_error(invalid, {"one channel"}, [&] { encode_image("a.npy", batch, nhw); });
}

TEST_CASE("NumPy: layers, narrowing, and what is not an image") {
    const HostImage layers = decoded(fixture("layers-fortran.npy"));
    REQUIRE(to_string(layers.desc()) == "9x2 rg16_sint 2d_array, 3 layers");
    for (std::uint32_t i = 0; i < 54; ++i)
        CHECK(layers.get({i % 9, i / 9 % 2, i / 18})[1] == pattern(i % 9, i / 9, 1, 8));
    CHECK(to_string(decoded(fixture("layers-fortran.npy"), {.shape = Shape::d3}).desc()) == "9x2x3 rg16_sint 3d");
    check_holds(decoded(npy_file("'<i8'", "(2L,)", packed<std::int64_t>({-1, 5}))), "2x1 r32_sint 2d", words({~0U, 5}));
    check_mentions(loss_of(npy_file("'<f8'", "(1, 3)", packed({0.1, 0.5, 1e300}))), {"2 float64"});
    const auto refused = ErrorCode::unsupported;
    check_refused(npy_file("'<i8'", "(1,)", packed({1LL << 31})), refused, {"2147483648", "32 bits"});
    check_refused(npy_file("'<c8'", "(1,)", "abcdefgh"), refused, {"complex"});
    check_refused(npy_file("'|O'", "(1,)", "abcdefgh"), refused, {"pickled"});
    check_refused(npy_file("[('a', '<f4')]", "(1,)", "abcd"), refused, {"structured"});
    check_refused(npy_file("'|u1'", "(3, 1, 5)", std::string(15, 'a')), refused,
                  {"(3, 1, 5)", "5 channels", "shape=3d"});
    check_refused(npy_file("'|u1'", "()", "a"), ErrorCode::file, {"no axes"});
}

TEST_CASE("a written .npy is the file that NumPy wrote") {
    CHECK(text_of(encode_image("a.npy", decoded(fixture("float16.npy"))).bytes) == fixture("float16.npy"));
    const HostImage cube({VK_FORMAT_B8G8R8A8_UNORM, {1, 1}, Shape::cube},
                         std::as_bytes(std::span("abcdefghijklmnopqrstuvw")));
    check_mentions(text_of(encode_image("a.npy", cube).bytes), {"'|u1'", "(6, 1, 1, 4)", "\ncbadgfeh"});
}

TEST_CASE("pictures cut short anywhere are errors") {
    for (const Patterned& given : patterned_files()) {
        INFO(given.file);
        std::string file = fixture(given.file);
        // Text has no end but its last number, and the second part is not read.
        if (given.file.starts_with("text.")) file.resize(file.find_last_of(' ', file.find_last_not_of(" \n")) + 2);
        if (given.file != "parts.exr" && file.size() < 800) check_every_cut(file);
    }
    for (const std::string name : {"baseline.jpg", "progressive.jpg"}) check_every_cut(fixture(name));
}

TEST_CASE("headers past the limits, or far beyond their files, are refused") {
    for (const std::uint32_t side : {32769U, 2000000000U, 16000U}) {
        INFO(side);
        const auto sized = [&](const char* text) { return fmt::format(fmt::runtime(text), side); };
        const bool allowed = side == 16000;
        for (const std::string& file :
             {sized("P6 {0} {0} 255\nabc"), sized("P1 {0} {0} 1"), sized("PF {0} {0} -1\nabcd"),
              hdr_file(sized("-Y {0} +X {0}"), "abcd"), npy_file("'<f4'", sized("({0}, {0}, 4)"), "abcd"),
              dx10_file({side, side}, {.format = 2}, "abcd"),
              ktx2_file({VK_FORMAT_R32G32B32A32_SFLOAT, side, side}, {"abcd"}),
              jpeg_claiming("baseline.jpg", "\xff\xc0", std::min(side, 65000U)),
              jpeg_claiming("progressive.jpg", "\xff\xc2", std::min(side, 65000U)), png_claiming(side, side)}) {
            check_refused(file, ErrorCode::file, {allowed ? "bad " : "32768 texels at most"});
        }
        check_refused(exr_claiming(side, side), ErrorCode::file, {});
    }
    const std::string arithmetic = jpeg_claiming("grey.jpg", "\xff\xc0", 16000);
    check_refused(std::string(arithmetic).replace(arithmetic.find("\xff\xc0"), 2, "\xff\xc9"), ErrorCode::file,
                  {"512 a byte"});
    check_refused(png_claiming(32768, 32768), ErrorCode::file, {"4095 MiB"});
    std::string one_tile = fixture("tiled-window.exr");
    one_tile.replace(one_tile.find("dataWindow") + 21, 16, words({0, 0, 15999, 15999}));
    one_tile.replace(one_tile.find("tiledesc") + 13, 8, words({16000, 16000}));
    check_refused(one_tile, ErrorCode::file, {"1464 MiB"});
    check_refused(exr_claiming(32769, 5), ErrorCode::file, {"32768 texels at most"});
    check_refused(dx10_file({}, {.format = 61, .flags = 4, .layers = 0x80000000}, "a"), ErrorCode::file, {"2048"});
    check_refused(dx10_file({.levels = ~0U}, {.format = 61}, "a"), ErrorCode::file, {"levels"});
}

TEST_CASE("a large, flat PNG proves itself and is read") {
    HostImage flat({.extent = {2100, 2100}});
    flat.set({2099, 2099}, {1, 0, 1, 1});
    CHECK(std::ranges::equal(decode_image(encode_image("a.png", flat).bytes).bytes(), flat.bytes()));
}

}  // namespace
}  // namespace texelink::test
