// Pictures against committed ones. `scripts/test --update-screenshots` replaces those.

#include <algorithm>
#include <cmath>

#include "base/platform.hpp"
#include "support/gallery.hpp"
#include "texelink/io/image_file.hpp"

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

/// As a PNG holds it: codes, whatever their curve.
HostImage take(Rig& rig, const Shot& shot, const std::vector<std::string>& more = {}) {
    viewer::State state = state_of(shot.sample, shot.settings);
    for (const std::string& setting : more) state.settings.assign(setting);
    HostImage picture = viewer::screenshot(rig.context(), rig.options, state, shot.how);
    if (picture.desc().format == VK_FORMAT_R8G8B8A8_UNORM) return picture;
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
            write_image(source_path("screenshots/golden/" + shot.name() + ".png"), picture);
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

}  // namespace
}  // namespace texelink::test
