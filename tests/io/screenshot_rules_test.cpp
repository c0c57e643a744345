// What check_screenshot() lets pass, and what it does not.

#include <cmath>

#include "harness/rig.hpp"
#include "support/process.hpp"
#include "texelink/io/image_file.hpp"
#include "texelink/io/screenshot.hpp"

namespace texelink::test {
namespace {

using Paint = std::function<Texel(std::uint32_t, std::uint32_t)>;

constexpr VkFormat bytes = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkFormat floats = VK_FORMAT_R32G32B32A32_SFLOAT;

Paint flat(double value) {
    return [=](std::uint32_t, std::uint32_t) { return Texel{value, value, value, 1}; };
}

/// `around`, with a square of `colour` whose corner is at (20, 20).
Paint patched(const Paint& around, std::uint32_t side, Texel colour) {
    return [=](std::uint32_t x, std::uint32_t y) { return x - 20 < side && y - 20 < side ? colour : around(x, y); };
}

HostImage painted(VkFormat format, const Paint& paint) {
    HostImage image({.format = format, .extent = {100, 100}});
    for (std::uint32_t i = 0; i < 100 * 100; ++i) image.set({i % 100, i / 100}, paint(i % 100, i / 100));
    return image;
}

/// Makes `golden` the expected image, and returns the message for `picture`.
std::string verdict(const std::string& name, const HostImage& golden, const HostImage& picture,
                    ScreenshotOptions options = {}) {
    const TemporaryFolder folder;
    options.evidence = folder.path / "shot";
    const ScreenshotResult stored =
        check_screenshot(golden, folder.path / name, {.evidence = options.evidence, .update = true});
    CHECK(std::filesystem::exists(folder.path / name) == stored.matches);
    const ScreenshotResult result = stored ? check_screenshot(picture, folder.path / name, options) : stored;
    CHECK(result.matches == result.message.empty());
    return result.message;
}

std::string verdict(const std::string& name, VkFormat format, const Paint& golden, const Paint& picture,
                    const ScreenshotOptions& options = {}) {
    return verdict(name, painted(format, golden), painted(format, picture), options);
}

TEST_CASE("by default one 8-bit code passes, and two in one texel do not") {
    for (const std::string name : {"a.png", "a.exr", "a.ktx2"}) {
        for (const VkFormat format : {bytes, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_B8G8R8A8_UNORM}) {
            for (const int code : {3, 250}) {
                INFO(name, " ", format_info(format).name, " ", code);
                const std::vector codes(256, static_cast<std::uint8_t>(code));
                const HostImage golden({.format = format, .extent = {8, 8}}, std::as_bytes(std::span(codes)));
                HostImage picture = golden;
                picture.bytes()[4 * 19 + 1] = static_cast<std::byte>(code + 1);
                CHECK(verdict(name, golden, picture) == "");
                picture.bytes()[4 * 19 + 1] = static_cast<std::byte>(code + 2);
                check_mentions(verdict(name, golden, picture), {"1 of 64", "(3, 2)", "shot.actual"});
            }
        }
    }
}

TEST_CASE("floats are held to a code when dark and when bright, and ids exactly") {
    CHECK(verdict("a.exr", floats, flat(0.5), flat(0.503)) == "");
    // sRGB code 3 against 0, and a hundredth at 50 times white.
    CHECK(verdict("a.exr", floats, flat(0), flat(0.001)) != "");
    CHECK(verdict("a.exr", floats, flat(50), flat(50.01)) != "");
    for (const ScreenshotOptions& options : {ScreenshotOptions{}, across_rasterisers()}) {
        CHECK(verdict("a.ktx2", VK_FORMAT_R32_UINT, flat(4e9), flat(4e9), options) == "");
        CHECK(verdict("a.ktx2", VK_FORMAT_R32_UINT, flat(4e9), flat(4e9 + 1), options) != "");
        CHECK(verdict("a.png", VK_FORMAT_R16_UINT, flat(300), flat(301), options) != "");
    }
}

TEST_CASE("no option lets a NaN or an infinity pass that the golden lacks") {
    const ScreenshotOptions lax{.tolerance = HUGE_VAL, .outlier_share = 0.9};
    for (const double odd : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
        const Paint spoilt = patched(flat(0.5), 1, {0.5, odd, 0.5, 1});
        check_mentions(verdict("a.exr", floats, flat(0.5), spoilt, lax), {"NaN or an infinity", "(20, 20)"});
        CHECK(verdict("a.exr", floats, spoilt, spoilt) == "");
    }
}

TEST_CASE("a golden is kept exactly, or not at all") {
    for (const auto& [format, value] : std::vector<std::pair<VkFormat, double>>{
             {floats, 2}, {floats, -5}, {floats, 0.3}, {floats, std::nan("")}, {VK_FORMAT_R32_UINT, 70000}})
        check_mentions(verdict("a.png", format, flat(value), flat(value)), {"cannot keep", ".ktx2"});

    HostImage cube({.format = floats, .extent = {8, 8}, .shape = Shape::cube, .levels = 2});
    const HostImage golden = cube;
    CHECK(verdict("a.ktx2", golden, cube) == "");
    cube.set({1, 2, 5, 1}, {1, 0, 0, 0});
    check_mentions(verdict("a.ktx2", golden, cube), {"(1, 2) of slice 5, level 1"});
}

TEST_CASE("across rasterisers an edge may move, but no colour may stray, cluster or drift") {
    const auto edge_at = [](std::uint32_t place) -> Paint {
        return [=](std::uint32_t x, std::uint32_t y) { return flat(x < place ? 0.2 : 0.9)(x, y); };
    };
    const auto said = [&](const Paint& picture) {
        return verdict("a.png", bytes, edge_at(70), picture, across_rasterisers());
    };
    CHECK(said(edge_at(71)) == "");
    check_mentions(said(edge_at(72)), {"has nothing within"});
    check_mentions(said(patched(edge_at(70), 1, {1, 0, 1, 1})), {"has nothing within", "(20, 20)"});
    check_mentions(said(patched(edge_at(70), 17, {0.3, 0.2, 0.2, 1})), {"of the 16x16 texels"});
    check_mentions(verdict("a.png", bytes, flat(0.6), flat(0.6 - 8.0 / 255), across_rasterisers()), {"in the mean"});
}

TEST_CASE("outliers are counted as asked, and what is missing or of another size is said") {
    const TemporaryFolder folder;
    const ScreenshotOptions exact{.tolerance = 0, .outlier_share = 0.01, .evidence = folder.path / "out/shot"};
    for (const std::string name : {"new/shot.png", "new/shot.exr"}) {
        HostImage picture({.extent = {10, 10}});
        check_mentions(check_screenshot(picture, folder.path / name, exact).message, {"does not exist", "shot.actual"});
        CHECK(check_screenshot(picture, folder.path / name, {.update = true}).matches);
        picture.set({1, 1}, {0, 0, 0, 0.25});
        CHECK(check_screenshot(picture, folder.path / name, exact).matches);
        picture.set({7, 2}, {0, 0, 0, 1});
        const ScreenshotResult result = check_screenshot(picture, folder.path / name, exact);
        CHECK((!result && result.difference.outliers == 2));
        check_mentions(result.message, {"2 of 100", "(7, 2)"});
        CHECK(read_image(folder.path / "out/shot.difference.png").get({7, 2}) == Texel{1, 1, 1, 1});
        check_mentions(check_screenshot(HostImage({.extent = {9, 10}}), folder.path / name, exact).message,
                       {"10x10", "9x10"});
    }
    check_error(ErrorCode::invalid_argument, {"outlier share"}, [&] {
        static_cast<void>(check_screenshot(HostImage({}), folder.path / "a.png", {.outlier_share = 1}));
    });
}

}  // namespace
}  // namespace texelink::test
