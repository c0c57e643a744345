#include <cuda_fp16.h>

#include <bit>
#include <cmath>

#include "base/minifloat.hpp"
#include "base/texel_codes.hpp"
#include "conformance/probe.hpp"
#include "harness/rig.hpp"

namespace texelink::test {
namespace {

std::uint32_t packed(std::string_view format, const Texel& value) {
    std::array<std::byte, 4> bytes{};
    encode_texel(format_info(format), value, bytes.data());
    return std::bit_cast<std::uint32_t>(bytes);
}

TEST_CASE("texels are encoded as the Vulkan specification lays them out") {
    CHECK(formats().size() == 41);
    CHECK(packed("rgba8_unorm", {0, 0.5, 1, 7}) == 0xffff8000);
    CHECK(packed("bgra8_unorm", {1, 0, 0, NAN}) == 0x00ff0000);
    CHECK(packed("rgba8_srgb", {0.5, 0.001, -1, 0.5}) == 0x800003bc);
    CHECK(packed("rgba8_snorm", {-2, -0.5, 0.25, 1}) == 0x7f20c081);
    CHECK(packed("rgb10a2_unorm", {1, 0, 0.5, 1.0 / 3}) == (1023U | 512U << 20 | 1U << 30));
    CHECK(packed("rg16_sint", {-40000, 40000}) == 0x7fff8000);
    CHECK(packed("rg16_float", {65520, -0x1p-24}) == 0x80017c00);
    CHECK(packed("r32_uint", {4294967295.0}) == 0xffffffff);
    CHECK(device_format(format_info("rg16_float")) == Format::rg16_float);
    CHECK(device_format(format_info("bgra8_srgb")) == Format::bgra8_srgb);
    CHECK(packed("bgr10a2_unorm", {1, 0, 0.5, 1.0 / 3}) == (512U | 1023U << 20 | 1U << 30));
    CHECK(device_format(format_info("bgr10a2_unorm")) == Format::bgr10a2_unorm);
    CHECK(device_format(format_info("rgb10a2_unorm")) == Format::rgb10a2_unorm);
}

TEST_CASE("halves round as the CUDA toolkit's host routines do") {
    std::size_t wrong = 0;
    for (std::uint32_t bits = 0; bits < 0x7c00; ++bits) {
        const float value = __half2float(__ushort_as_half(static_cast<std::uint16_t>(bits)));
        if (decode_float(bits, f16_layout) != value) ++wrong;
        const auto tie =
            static_cast<float>((value + (bits == 0x7bff ? 65536 : decode_float(bits + 1, f16_layout))) / 2);
        for (const float x : {value, tie, -tie, std::nextafter(tie, 0.0F), std::nextafter(tie, INFINITY)}) {
            const std::array expected{__float2half_rn(x), __float2half_rz(x), __float2half_rd(x), __float2half_ru(x)};
            for (std::size_t mode = 0; mode < 4; ++mode) {
                if (encode_float(x, f16_layout, static_cast<Rounding>(mode)) != __half_as_ushort(expected[mode]))
                    ++wrong;
            }
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("an impossible image is refused with the rule that it breaks") {
    const std::vector<std::pair<ImageDesc, std::string>> cases{
        {{.extent = {0, 4}}, "start at 1"},
        {{.extent = {40000, 4}}, "32768"},
        {{.extent = {4, 4}, .shape = Shape::d1}, "height 1"},
        {{.extent = {4, 4, 2}}, "only a 3D image"},
        {{.extent = {4, 4}, .layers = 2}, "only an array"},
        {{.extent = {4, 8}, .shape = Shape::cube}, "square"},
        {{.extent = {4, 4}, .shape = Shape::cube_array, .layers = 0x2aaaaaab}, "2048"},
        {{.extent = {7, 4}, .levels = 4}, "more levels"},
        {{.extent = {32768, 32768}}, "4095 MiB"},
        {{.format = VK_FORMAT_R8G8B8_UNORM}, "1, 2 or 4 channels"},
    };
    for (const auto& test : cases)
        check_error(ErrorCode::invalid_argument, {test.second}, [&] { validate(test.first); });
    CHECK(ImageDesc{.extent = {5, 5}, .shape = Shape::cube_array, .layers = 2, .levels = 3}.packed_size() ==
          4 * 12 * (25 + 4 + 1));
}

TEST_CASE("compare finds the worst texel, and counts NaN against a number") {
    HostImage a({.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 2}, .shape = Shape::d2_array, .layers = 2, .levels = 2});
    HostImage b = a;
    a.set({0, 0}, {NAN});
    b.set({0, 0}, {NAN});
    b.set({2, 1}, {0.25});
    b.set({1, 0, 1, 1}, {-0.5});
    const Difference difference = compare(a, b, 0.25);
    CHECK(difference.texels == 20);
    CHECK(difference.outliers == 1);
    CHECK(difference.largest == 0.5);
    CHECK(difference.rms == doctest::Approx(std::sqrt(0.3125 / 20)));
    CHECK((difference.worst.x == 1 && difference.worst.slice == 1 && difference.worst.level == 1));
    b.set({0, 0}, {0});
    CHECK(std::isinf(compare(a, b).largest));
}

TEST_CASE("compare takes grey as grey, sRGB by its codes beside unorm, and no opaque alpha into the rms") {
    const auto texel = [](VkFormat format, const Texel& value) {
        HostImage image({.format = format});
        image.set({}, value);
        return image;
    };
    const VkFormat floats = VK_FORMAT_R32G32B32A32_SFLOAT;
    CHECK(compare(texel(floats, {0, 0, 0, 1}), texel(floats, {0.25, 0.25, 0.25, 1})).rms == 0.25);
    CHECK(compare(texel(floats, {0, 0, 0, 0.5}), texel(floats, {0.5, 0, 0, 0.5})).rms == 0.25);
    CHECK(compare(texel(VK_FORMAT_R32_SFLOAT, {0.5}), texel(floats, {0.5, 0.5, 0.5, 1})).largest == 0);
    // The standard's curve gives 0.2 the code 124.
    const HostImage srgb = texel(VK_FORMAT_R8G8B8A8_SRGB, {0.2, 0.2, 0.2, 1});
    CHECK(compare(srgb, texel(VK_FORMAT_R8_UNORM, {124 / 255.0})).largest == 0);
    CHECK(compare(srgb, texel(floats, {0.2, 0.2, 0.2, 1})).largest < 0.002);
}

}  // namespace
}  // namespace texelink::test
