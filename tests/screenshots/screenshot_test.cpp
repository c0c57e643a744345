// Pictures against committed ones. `scripts/test --update-screenshots` replaces those.

#include <algorithm>
#include <cmath>

#include "support/gallery.hpp"
#include "texelink/io/image_file.hpp"
#include "texelink/io/screenshot.hpp"

namespace texelink::test {
namespace {

struct Shot {
    std::string sample;
    std::string variant{};
    std::vector<std::string> settings{};
    viewer::Screenshot how{.size = {320, 200}};

    [[nodiscard]] std::string name() const { return variant.empty() ? sample : sample + "-" + variant; }
};

/// Each sample as it opens, then in other settings.
std::vector<Shot> shots() {
    std::vector<Shot> list;
    for (const gallery::Sample& sample : gallery::samples()) list.push_back({sample.name});
    list.insert(
        list.end(),
        {
            {"scene", "strong-lens", {"distortion=0.9", "aberration=4", "exposure=1", "antialias=off", "bloom=0"}},
            {"scene",
             "courtyard-later",
             {"environment=courtyard", "spin=60", "pitch=35", "distortion=-0.3"},
             {.size = {301, 203}, .frames = 4}},
            {"address-modes", "point", {"u=clamp", "v=border", "filter=point", "texels=6"}},
            {"surface-bounds", "zero", {"loads=zero", "stores=zero", "x=-16", "y=40"}},
            {"surface-bounds", "trap", {"loads=trap", "stores=trap"}},
            {"narrow-formats", "sheet", {"show=all", "gain=-3"}},
            {"narrow-formats", "nvfp4", {"format=e2m1", "block=nvfp4", "round=rz"}},
            {"cube-probes", "seams", {"seams=on", "roughness=6", "yaw=-12"}},
            {"layers", "between", {"layer=1.5", "palette=0", "colours=5", "filter=point"}},
            {"gather", "coarse", {"map=128", "gathers=3", "split=0.3", "yaw=50"}},
            {"lod", "gradient", {"method=grad", "mip=linear", "bias=-1.5"}},
            {"volume", "voxels", {"voxels=32", "filter=point", "cut=0", "cells=1.5"}},
            {"motion", "shifted", {"x=-7", "y=4", "approach=0", "pitch=70"}},
        });
    return list;
}

HostImage take(Rig& rig, const Shot& shot, const std::vector<std::string>& more = {}) {
    viewer::State state = state_of(shot.sample, shot.settings);
    for (const std::string& setting : more) state.settings.assign(setting);
    return viewer::screenshot(rig.context(), rig.options, state, shot.how);
}

/// Empty if the picture matches.
std::string mismatch(const std::string& name, const HostImage& picture, const std::string& saved_as) {
    return check_screenshot(picture, source_path("screenshots/golden/" + name + ".png"),
                            {.evidence = output_path("screenshots/" + saved_as)})
        .message;
}

EXECUTOR_TEST("screenshots match their committed images") {
    for (const Shot& shot : shots()) {
        const HostImage picture = take(rig, shot);
        CHECK(mismatch(shot.name(), picture,
                       shot.name() + "." + std::string(to_string(rig.context().info().executor))) == "");
    }
}

CPU_TEST("a screenshot fails in another setting, and leaves its evidence") {
    const std::filesystem::path evidence = output_path("screenshots/other.difference.png");
    for (const Shot& shot : shots()) {
        if (shot.variant.empty()) continue;
        std::filesystem::remove(evidence);
        CHECK(mismatch(shot.sample + "-" + shot.variant, take(rig, {shot.sample, {}, {}, shot.how}), "other") != "");
        CHECK(std::filesystem::exists(evidence));
    }
    CHECK(mismatch("scene", take(rig, {"scene"}, {"kernel=off"}), "other") != "");
}

TEST_CASE("the screenshot helper counts outliers, and says what is missing or of another size") {
    const std::filesystem::path folder = output_path("helper/x").parent_path();
    std::filesystem::remove_all(folder);
    const ScreenshotOptions exact{.tolerance = 0, .outlier_share = 0.01, .evidence = folder / "out/shot"};
    for (const std::string name : {"new/shot.png", "new/shot.exr"}) {
        HostImage picture({.format = VK_FORMAT_R16G16B16A16_SFLOAT, .extent = {10, 10}});
        check_mentions(check_screenshot(picture, folder / name, exact).message, {"does not exist", "shot.actual"});
        CHECK(check_screenshot(picture, folder / name, {.update = true}).matches);
        picture.set({1, 1}, {0.25, 0, 0, 0});
        CHECK(check_screenshot(picture, folder / name, exact).matches);
        picture.set({7, 2}, {0, 0, 0, 1});
        const ScreenshotResult result = check_screenshot(picture, folder / name, exact);
        CHECK(!result);
        check_mentions(result.message, {"2 of 100", "(7, 2)"});
        CHECK(read_image(folder / "out/shot.difference.png").get({7, 2}) == Texel{1, 1, 1, 1});
        check_mentions(check_screenshot(HostImage({.extent = {9, 10}}), folder / name, exact).message,
                       {"10x10", "9x10"});
    }
    check_error(ErrorCode::invalid_argument, {"outlier share"},
                [&] { static_cast<void>(check_screenshot(HostImage({}), folder / "a.png", {.outlier_share = 1})); });
}

}  // namespace
}  // namespace texelink::test
