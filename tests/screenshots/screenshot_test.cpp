// Pictures against committed ones. `scripts/test --update-screenshots` replaces those.

#include <algorithm>
#include <regex>

#include "base/platform.hpp"
#include "double/double.hpp"
#include "gallery/gallery.hpp"
#include "harness/gallery.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/screenshot.hpp"

namespace texelink::test {
namespace {

struct Shot {
    std::string sample;
    std::string variant{};
    std::vector<std::string> settings{};
    inspector::Screenshot how{.size = {320, 200}};

    [[nodiscard]] std::string name() const { return variant.empty() ? sample : sample + "-" + variant; }
};

/// Each sample as it opens, then in other settings.
std::vector<Shot> shots() {
    std::vector<Shot> list;
    for (const stage::Sample& sample : gallery::samples()) list.push_back({sample.subject.name});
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

HostImage take(Rig& rig, const Shot& shot, std::string_view other_ptx = {}) {
    stage::Sample sample = sample_of(shot.sample);
    if (!other_ptx.empty()) sample.kernels.built = other_ptx;
    inspector::State state(sample.subject);
    for (const std::string& setting : shot.settings) state.settings.assign(setting);
    return screenshot_of(rig, sample, state, shot.how);
}

/// Whether Vulkan's driver is the one that drew the committed images.
bool has_their_rasteriser(Rig& rig) {
    return read_text_file(source_path("screenshots/golden/rasteriser.txt")) ==
           rig.context().info().vulkan_driver + '\n';
}

ScreenshotResult against_golden(const Shot& shot, const HostImage& picture, const std::string& saved_as, bool strict) {
    ScreenshotOptions options{.evidence = output_path("screenshots/" + saved_as)};
    if (!strict) options = across_rasterisers(options);
    // Glints smaller than a pixel, and motion vectors that tie, come and go with the rasteriser.
    if (!strict && (shot.sample == "scene" || shot.sample == "motion")) options.outlier_reach *= 2;
    return check_screenshot(picture, source_path("screenshots/golden/" + shot.name() + ".png"), options);
}

/// Empty if the picture matches.
std::string mismatch(Rig& rig, const Shot& shot) {
    const bool strict = rig.target != Target::cuda && has_their_rasteriser(rig);
    const std::string saved_as = fmt::format("{}.{}", shot.name(), to_string(rig.context().info().executor));
    return against_golden(shot, take(rig, shot), saved_as, strict).message;
}

EXECUTOR_TEST("screenshots match their committed images") {
    if (platform::environment("TEXELINK_UPDATE_SCREENSHOTS") == "1") {
        const std::string driver = rig.context().info().vulkan_driver + '\n';
        write_file(source_path("screenshots/golden/rasteriser.txt"), std::as_bytes(std::span(driver)));
    }
    for (const Shot& shot : shots()) CHECK(mismatch(rig, shot) == "");
}

TEST_CASE("the main job: scene, on shared images, under the oldest driver [cuda double]" *
          Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cuda_double, [](ContextOptions& options) {
        options.transport = Transport::shared;
        double_settings().release = driver_series.front();
    });
    CHECK(mismatch(rig, {"scene"}) == "");
    std::map<std::string, int>& calls = double_settings().calls;
    CHECK(rig.context().info().wait == WaitMode::stream);
    CHECK(calls["cuLaunchKernel"] > 0);
    CHECK(calls["cuExternalMemoryGetMappedMipmappedArray"] > 0);
    CHECK(calls["cuMipmappedArrayCreate"] == 0);
}

TEST_CASE("the main job: scene, on shared images [cuda]" * Unless{without(Target::cuda)}) {
    Rig rig(Target::cuda, [](ContextOptions& options) { options.transport = Transport::shared; });
    CHECK(mismatch(rig, {"scene"}) == "");
}

/// Faults of the kind that kernels really have: what they read from an image has two channels, or two bytes of a word,
/// in the wrong order, and a surface access has the wrong rule for its bounds.
std::string mutated(std::string_view ptx) {
    static const std::array<std::pair<std::regex, std::string>, 3> faults{{
        {std::regex(R"(((?:tex|tld4|suld)\.[\w.]+\s+\{)(%\w+), (%\w+))"), "$1$3, $2"},
        {std::regex(R"(suld\.[\w.]+\.b32\.\w+\s+\{(%\w+)\}[^;]*;)"), "$& prmt.b32 $1, $1, 0, 0x3201;"},
        {std::regex(R"(\.trap\b)"), ".zero"},
    }};
    std::string text;
    for (const std::string& line : split(ptx, '\n')) {
        std::string changed = line;
        if (line.find('[') != std::string::npos && line.find('{') != std::string::npos) {
            for (const auto& [pattern, fault] : faults) changed = std::regex_replace(changed, pattern, fault);
        }
        text += changed + '\n';
    }
    return text;
}

CPU_TEST("each committed image fails its sample with a fault in the kernels, even across rasterisers") {
    const std::filesystem::path evidence = output_path("screenshots/mutant.difference.png");
    for (const Shot& shot : shots()) {
        INFO(shot.name());
        const HostImage picture = take(rig, shot, mutated(sample_of(shot.sample).kernels.built));
        std::filesystem::remove(evidence);
        CHECK(!against_golden(shot, picture, "mutant", true));
        CHECK(std::filesystem::exists(evidence));
        CHECK(!against_golden(shot, picture, "mutant", false));
    }
}

}  // namespace
}  // namespace texelink::test
