#include <cmath>
#include <numbers>

#include "io/fixtures.hpp"

namespace texelink::test {
namespace {

HostImage letters(std::uint32_t width, const std::string& text) {
    return {{VK_FORMAT_R8_UINT, {width, static_cast<std::uint32_t>(text.size()) / width}},
            std::as_bytes(std::span(text))};
}

TEST_CASE("strips, crosses and six images become the same cube") {
    const std::string faces = "abcdefghijklmnopqrstuvwx";
    const std::vector<HostImage> flats{
        letters(2, faces), letters(12, "abefijmnqruvcdghklopstwx"),
        letters(8, std::string("..ij....") + "..kl...." + "efqrabuv" + "ghstcdwx" + "..mn...." + "..op...."),
        letters(6, std::string("..ij..") + "..kl.." + "efqrab" + "ghstcd" + "..mn.." + "..op.." + "..xw.." + "..vu..")};
    for (const HostImage& flat : flats)
        check_holds(convert_image(flat, {.shape = Shape::cube}), "2x2 r8_uint cube", faces);
    std::vector<HostImage> six;
    for (std::size_t face = 0; face < 6; ++face)
        six.push_back(convert_image(letters(2, faces.substr(4 * face, 4)), {.levels = 2}));
    const HostImage cube = convert_image(stack_images(six), {.shape = Shape::cube});
    // The means of 97 to 100 and so on lie halfway, and go to the even code.
    check_holds(cube, "2x2 r8_uint cube, 2 levels", faces + "bfjnrv");
    CHECK(to_string(stack_images(std::vector{cube, cube}).desc()) == "2x2 r8_uint cube_array, 2 cubes, 2 levels");
    CHECK(convert_image(flats[2], {.shape = Shape::cube, .levels = all_levels}).desc().levels == 2);

    six[4] = letters(1, "a");
    check_error(ErrorCode::invalid_argument, {"number 5 is 1x1"}, [&] { stack_images(six); });
    check_error(ErrorCode::invalid_argument, {"cross", "2:1"},
                [&] { convert_image(letters(5, faces + "y"), {.shape = Shape::cube}); });
}

TEST_CASE("a panorama of its own directions becomes a cube in which they are found by Vulkan's rule") {
    HostImage panorama({VK_FORMAT_R32G32B32A32_SFLOAT, {128, 64}});
    for (std::uint32_t y = 0; y < 64; ++y) {
        for (std::uint32_t x = 0; x < 128; ++x) {
            const double east = (x + 0.5 - 64) / 64 * std::numbers::pi;
            const double north = (32 - 0.5 - y) / 64 * std::numbers::pi;
            panorama.set({x, y},
                         {std::sin(east) * std::cos(north), std::sin(north), std::cos(east) * std::cos(north), 1});
        }
    }
    for (const std::uint32_t side : {32U, 11U, 50U}) {
        const HostImage cube = convert_image(
            panorama, {.shape = Shape::cube, .extent = side == 32 ? std::nullopt : std::optional(Extent{side})});
        REQUIRE(cube.desc().extent == Extent{side, side});
        double largest = 0;
        for (std::uint32_t i = 0; i < 6 * side * side; ++i) {
            const TexelIndex at{i % side, i / side % side, i / side / side};
            const auto [x, y, z, alpha] = cube.get(at);
            const std::array<std::array<double, 3>, 6> rule{
                {{-z, -y, x}, {z, -y, -x}, {x, z, y}, {x, -z, -y}, {x, -y, z}, {-x, -y, -z}}};
            const auto [s, t, major] = rule.at(at.slice);
            REQUIRE(major > 0.5);
            largest = std::max({largest, std::abs((s / major + 1) / 2 * side - at.x - 0.5),
                                std::abs((t / major + 1) / 2 * side - at.y - 0.5)});
        }
        CHECK(largest < 0.1);
    }
}

TEST_CASE("a small cube keeps a panorama's sun, and integers are never mixed") {
    HostImage sky({VK_FORMAT_R32_SFLOAT, {64, 32}});
    sky.set({36, 13}, {1000});
    CHECK(convert_image(sky, {.shape = Shape::cube, .extent = Extent{1}}).get({0, 0, 4})[0] > 1);
    const HostImage labels = convert_image(letters(4, "azazzaza"), {.shape = Shape::cube, .extent = Extent{5}});
    CHECK(text_of(labels.bytes()).find_first_not_of("az") == std::string::npos);
}

}  // namespace
}  // namespace texelink::test
