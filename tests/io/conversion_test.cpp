// What a change of format or shape keeps, and that nothing is lost in silence.

#include <cmath>

#include "io/fixtures.hpp"
#include "texelink/io/array_file.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;

template <class T>
HostImage row_of(std::string_view format, const std::vector<T>& values) {
    const FormatInfo& info = format_info(format);
    return image_of({info.format, {static_cast<std::uint32_t>(values.size() * sizeof(T) / info.texel_bytes()), 1}},
                    values);
}

template <class T>
std::vector<T> codes_as(const HostImage& image, std::string_view format) {
    return values_of<T>(convert_image(image, {.format = format_info(format).format}).bytes());
}

std::vector<std::byte> bytes_of(const std::string& text) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
    return {bytes.begin(), bytes.end()};
}

using Bytes = std::vector<std::uint8_t>;
using Shorts = std::vector<std::uint16_t>;

TEST_CASE("a loss throws unless the caller takes an account of it, and rounding does not") {
    const auto refused = [](const HostImage& image, std::string_view format, const std::string& cause) {
        const ImageLayout layout{.format = format_info(format).format};
        check_error(ErrorCode::invalid_argument, {"would be lost", cause}, [&] { convert_image(image, layout); });
        std::string loss;
        convert_image(image, layout, &loss);
        check_mentions(loss, {cause});
    };
    refused(row_of("r32_float", std::vector{1.01F}), "r8_unorm", "clamped");
    refused(row_of("r32_float", std::vector<float>{NAN}), "r16_uint", "NaN");
    refused(row_of("r32_float", std::vector{65520.0F}), "r16_float", "overflow");
    refused(row_of("r32_uint", std::vector{(1U << 24) + 1}), "r32_float", "integers that were rounded");
    refused(row_of("r8_unorm", Bytes{200}), "r8_sint", "clamped");
    refused(row_of("rgba8_uint", Bytes{1, 2, 3, 4}), "rgb10a2_unorm", "clamped");
    refused(row_of("rgba8_unorm", Bytes{9, 9, 8, 255}), "r8_unorm", "channels");
    refused(row_of("rgba8_unorm", Bytes{9, 9, 9, 254}), "r8_unorm", "channels");
    refused(row_of("rgba8_unorm", Bytes{9, 8, 7, 255}), "rg8_unorm", "channels");
    refused(row_of("rg8_unorm", Bytes{9, 8}), "r8_unorm", "channels");
    CHECK(codes_as<std::uint8_t>(row_of("r32_float", std::vector{1.001F, -0.001F, 0.3F}), "r8_unorm") ==
          Bytes{255, 0, 77});
    CHECK(codes_as<std::uint16_t>(row_of("r32_float", std::vector{65519.0F}), "r16_float") == Shorts{0x7bff});
    CHECK(codes_as<std::uint8_t>(row_of("rgba8_unorm", Bytes{9, 9, 9, 255}), "r8_uint") == Bytes{9});

    const HostImage levels({.extent = {2, 2}, .shape = Shape::cube, .levels = 2});
    check_error(ErrorCode::invalid_argument, {"largest level"}, [&] { convert_image(levels, {.shape = Shape::d2}); });
    CHECK(convert_image(levels, {.shape = Shape::d2, .levels = 1}).desc().extent == Extent{2, 12});
}

TEST_CASE("reading and writing refuse a loss, and leave the old file") {
    const fs::path path = output_path("files/loss.png");
    write_image(path, row_of("r8_unorm", Bytes{7}));
    const HostImage bright = row_of("r32_float", std::vector{50.0F});
    check_error(ErrorCode::invalid_argument, {"loss.png", "clamped"}, [&] { write_image(path, bright); });
    CHECK(values_of<std::uint8_t>(read_image(path).bytes()) == Bytes{7});
    write_image(path, HostImage({.extent = {2, 2}, .shape = Shape::cube}));
    CHECK(read_image(path).desc().extent == Extent{2, 12});
    check_error(ErrorCode::invalid_argument, {"mixed.exr", "left out: Z", "ImageSource"},
                [] { read_image(source_path("io/files/mixed.exr")); });

    const auto doubles = [](double value) { return bytes_of(npy_file("'<f8'", "(1,)", packed({value}))); };
    CHECK(values_of<float>(decode_image(doubles(0.1)).bytes()) == std::vector{0.1F});
    check_error(ErrorCode::invalid_argument, {"too large"}, [&] { decode_image(doubles(1e39)); });
}

TEST_CASE("the sRGB curve applies between sRGB and floats, and nowhere else") {
    const Bytes codes{128, 64, 0, 255};
    CHECK(codes_as<std::uint8_t>(row_of("rgba8_unorm", codes), "rgba8_srgb") == codes);
    CHECK(codes_as<std::uint8_t>(row_of("rgba8_srgb", codes), "bgra8_unorm") == Bytes{0, 64, 128, 255});
    CHECK(codes_as<std::uint16_t>(row_of("rgba8_srgb", codes), "rgba16_unorm") == Shorts{0x8080, 0x4040, 0, 0xffff});
    CHECK(values_of<std::uint8_t>(row_of("rgba8_unorm", codes).converted(VK_FORMAT_R8G8B8A8_SRGB).bytes()) == codes);
    CHECK(codes_as<float>(row_of("rgba8_srgb", codes), "rgba32_float")[0] == doctest::Approx(0.2158605));
    const HostImage light = row_of("r32_float", std::vector{0.2F});
    CHECK(codes_as<std::uint8_t>(light, "rgba8_srgb") == Bytes{124, 124, 124, 255});
    CHECK(codes_as<std::uint8_t>(light, "rgba8_unorm") == Bytes{51, 51, 51, 255});
    CHECK(values_of<std::uint16_t>(decode_image(encode_image("a.png", light).bytes).bytes()) == Shorts{13107});
}

TEST_CASE("grey stays grey, codes stay codes, and a missing alpha is opaque") {
    for (const char* from : {"r8_unorm", "r8_uint"}) {
        for (const char* to : {"rgba8_unorm", "rgba8_srgb", "bgra8_unorm"})
            CHECK(codes_as<std::uint8_t>(row_of(from, Bytes{128}), to) == Bytes{128, 128, 128, 255});
    }
    CHECK(codes_as<std::uint8_t>(row_of("r8_unorm", Bytes{128}), "rgba8_uint") == Bytes{128, 128, 128, 255});
    const std::vector<std::uint32_t> packed_texel{700U | 300U << 10 | 1023U << 20 | 2U << 30};
    CHECK(codes_as<std::uint16_t>(row_of("rgb10a2_unorm", packed_texel), "rgba16_uint") == Shorts{700, 300, 1023, 2});
    CHECK(codes_as<std::uint32_t>(row_of("rgba16_uint", Shorts{700, 300, 1023, 2}), "rgb10a2_unorm") == packed_texel);
    CHECK(codes_as<std::int16_t>(row_of("r8_snorm", Bytes{0x80}), "r16_sint")[0] == -128);

    const HostImage rgb = decoded(npy_file("'<i4'", "(1, 1, 3)", packed({200, 100, 50})));
    CHECK(codes_as<std::uint8_t>(rgb, "rgba8_unorm") == Bytes{200, 100, 50, 255});
    CHECK(codes_as<std::uint8_t>(stack_images(std::vector{rgb}), "rgba8_srgb") == Bytes{200, 100, 50, 255});
    CHECK(values_of<std::uint16_t>(decode_image(encode_image("a.png", rgb).bytes).bytes()) ==
          Shorts{200, 100, 50, 65535});
    const HostImage rgba = decoded(npy_file("'<i4'", "(1, 1, 4)", packed({200, 100, 50, 1})));
    CHECK(codes_as<std::uint8_t>(rgba, "rgba8_unorm") == Bytes{200, 100, 50, 1});
}

TEST_CASE("a size implies its shape, and never scrambles rows or slices") {
    CHECK(ImageLayout{.extent = Extent{4, 3, 2}}.applied_to({}).shape == Shape::d3);
    CHECK(ImageLayout{.layers = 2}.applied_to({}).shape == Shape::d2_array);
    const HostImage flat({.extent = {6, 8}});
    check_error(ErrorCode::invalid_argument, {"scramble the rows"},
                [&] { convert_image(flat, {.extent = Extent{8, 6}}); });
    const HostImage volume = convert_image(flat, {.extent = Extent{6, 4, 2}});
    CHECK(to_string(volume.desc()) == "6x4x2 rgba8_unorm 3d");
    check_error(ErrorCode::invalid_argument, {"scramble the slices"},
                [&] { convert_image(volume, {.extent = Extent{6, 2, 4}}); });
    const HostImage row = row_of("r8_uint", Bytes{0, 1, 2, 3, 4, 5});
    CHECK(convert_image(row, {.extent = Extent{2, 3}}).get({1, 2})[0] == 5);
}

TEST_CASE("a large file is refused by its size or its first bytes, before it is read") {
    // It is sparse, and past the limit of read_file(), which would give another message.
    const fs::path path = output_path("files/sparse.bin");
    write_file(path, {});
    fs::resize_file(path, 5ULL << 30);
    check_error(ErrorCode::invalid_argument, {"takes 16 bytes", "there are 5368709120"},
                [&] { read_image(path, {.format = VK_FORMAT_R8_UNORM, .extent = Extent{4, 4}}); });
    check_error(ErrorCode::invalid_argument, {"format and a size"}, [&] { read_image(path); });
    fs::remove(path);
}

TEST_CASE("any use of a HostImage that was moved from throws") {
    std::vector<HostImage> images{HostImage({}), HostImage({})};
    HostImage& gone = images[0];
    images[1] = std::move(images[0]);
    const std::vector<std::function<void()>> uses{[&] { static_cast<void>(gone.desc()); },
                                                  [&] { static_cast<void>(gone.bytes()); },
                                                  [&] { static_cast<void>(gone.get({})); },
                                                  [&] { gone.set({}, {}); },
                                                  [&] { static_cast<void>(gone.converted(VK_FORMAT_R8_UNORM)); },
                                                  [&] { compare(images[1], gone); },
                                                  [&] { convert_image(gone, {}); },
                                                  [&] { stack_images(images); },
                                                  [&] { write_image(output_path("files/gone.bin"), gone); }};
    for (const auto& use : uses) check_error(ErrorCode::invalid_argument, {"moved from"}, use);
    gone = images[1];
    CHECK(gone.bytes().size() == 4);
}

TEST_CASE("a .npy file as a plain array keeps its element type, in C order") {
    const HostArray turned = decode_array(bytes_of(fixture("layers-fortran.npy")));
    REQUIRE(turned.shape == std::vector<std::size_t>{3, 2, 9, 2});
    const std::vector<std::int16_t> values = values_of<std::int16_t>(turned.bytes);
    for (std::uint32_t i = 0; i < 108; ++i) CHECK(values[i] == pattern(i / 2 % 9, i / 18, i % 2, 8));
    const HostArray big = decode_array(bytes_of(npy_file("'>i8'", "(1,)", std::string("\1\0\0\0\0\0\0\2", 8))));
    CHECK(values_of<std::int64_t>(big.bytes) == std::vector<std::int64_t>{(1LL << 56) + 2});
    CHECK(text_of(encode_array(decode_array(bytes_of(fixture("float16.npy"))))) == fixture("float16.npy"));
    check_mentions(text_of(encode_array(big)), {"'<i8'", "(1,)"});
    const std::string huge = npy_file("'<f8'", "(2147483648, 2147483648, 2147483648, 4)", "abcdefgh");
    check_error(ErrorCode::file, {}, [&] { decode_array(bytes_of(huge)); });
}

}  // namespace
}  // namespace texelink::test
