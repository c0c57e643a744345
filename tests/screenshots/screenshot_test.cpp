// Pictures against committed ones. `scripts/test --update-screenshots` replaces those.

#include <algorithm>
#include <cmath>

#include "base/platform.hpp"
#include "support/rig.hpp"
#include "texelink/io/image_file.hpp"
#include "viewer/viewer.hpp"

namespace texelink::test {
namespace {

struct Shot {
    std::string name;
    std::vector<std::string> settings;
    viewer::Screenshot how{.size = {400, 225}};
};

std::vector<Shot> shots() {
    return {{"scene", {}},
            {"scene-strong-lens", {"distortion=0.9", "aberration=4", "exposure=1", "antialias=off"}},
            {"scene-courtyard-later",
             {"environment=courtyard", "spin=60", "pitch=35", "distortion=-0.3"},
             {.size = {301, 203}, .frames = 4}}};
}

HostImage take(Rig& rig, const Shot& shot, const std::vector<std::string>& more = {}) {
    gallery::SampleInfo sample = gallery::find_sample("scene");
    for (const auto& list : {shot.settings, more}) {
        for (const std::string& setting : list) sample.defaults.assign(setting);
    }
    // As a PNG holds it: sRGB codes.
    HostImage picture = viewer::screenshot(rig.context(), sample, shot.how);
    if (shot.how.panels) return picture;
    return {{.extent = picture.desc().extent}, picture.converted(VK_FORMAT_R8G8B8A8_SRGB).bytes()};
}

/// Empty if the picture matches. Otherwise it and the difference are saved. Rasterisers differ at edges and in mip
/// selection, so 3% of the pixels may be off by more than 8 codes.
std::string mismatch(const std::string& name, const HostImage& picture, const std::string& saved_as) {
    HostImage map(picture.desc());
    const Difference difference =
        compare(picture, read_image(source_path("screenshots/golden/" + name + ".png")), 8.5 / 255, &map);
    if (difference.outliers <= difference.texels * 3 / 100) return "";
    for (std::size_t alpha = 3; alpha < map.bytes().size(); alpha += 4) map.bytes()[alpha] = std::byte{255};
    const std::filesystem::path actual = output_path("screenshots/" + saved_as + ".actual.png");
    write_image(actual, picture);
    write_image(output_path("screenshots/" + saved_as + ".difference.png"), map);
    return fmt::format("{} of {} pixels differ; see {} and the difference beside it", difference.outliers,
                       difference.texels, actual.string());
}

EXECUTOR_TEST("screenshots match their committed images") {
    for (const Shot& shot : shots()) {
        const HostImage picture = take(rig, shot);
        if (rig.target == Target::cpu && !platform::environment("TEXELINK_UPDATE_SCREENSHOTS").empty())
            write_image(source_path("screenshots/golden/" + shot.name + ".png"), picture);
        CHECK(mismatch(shot.name, picture, shot.name + "." + std::string(to_string(rig.context().info().executor))) ==
              "");
    }
}

CPU_TEST("each of the screenshots fails with its kernel off, and leaves its evidence") {
    for (const Shot& shot : shots()) {
        const std::filesystem::path evidence = output_path("screenshots/kernel-off.difference.png");
        std::filesystem::remove(evidence);
        CHECK(mismatch(shot.name, take(rig, shot, {"kernel=off"}), "kernel-off") != "");
        CHECK(std::filesystem::exists(evidence));
    }
}

EXECUTOR_TEST("with a perfect lens, the scene's picture is the film curve of what Vulkan drew") {
    gallery::SampleInfo sample = gallery::find_sample("scene");
    for (const std::string setting : {"distortion=0", "aberration=0", "vignette=0", "exposure=1"})
        sample.defaults.assign(setting);
    const HostImage picture = viewer::screenshot(rig.context(), sample, {.size = {128, 64}});
    sample.defaults.assign("kernel=off");
    const HostImage light = viewer::screenshot(rig.context(), sample, {.size = {128, 64}});
    HostImage expected(picture.desc());
    double brightest = 0;
    for (std::uint32_t i = 0; i < 128 * 64; ++i) {
        Texel texel = light.get({i % 128, i / 128});
        brightest = std::max(brightest, texel[0]);
        for (double& x : std::span(texel).first(3)) x = 2 * x * (5.02 * x + 0.03) / (2 * x * (4.86 * x + 0.59) + 0.14);
        expected.set({i % 128, i / 128}, texel);
    }
    CHECK(brightest > 2);
    CHECK(compare(HostImage({.extent = {128, 64}}, picture.bytes()), HostImage({.extent = {128, 64}}, expected.bytes()),
                  1.5 / 255)
              .outliers == 0);
}

// Text is drawn differently by each version of Dear ImGui, so the panel has no committed image.
CPU_TEST("the panel covers the top left of the picture, and leaves the rest") {
    const Shot plain{"scene", {}, {.size = {640, 560}}};
    Shot with_panel = plain;
    with_panel.how.panels = true;
    HostImage map({.extent = plain.how.size});
    const Difference difference = compare(take(rig, plain), take(rig, with_panel), 2.5 / 255, &map);
    CHECK(difference.outliers > 300 * 400 / 2);
    CHECK(difference.outliers < 300 * 528);
    for (std::uint32_t y = 0; y < 560; ++y) REQUIRE(map.get({320, y})[1] < 2.5 / 255);
}

}  // namespace
}  // namespace texelink::test
