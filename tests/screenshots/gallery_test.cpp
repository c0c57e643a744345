// Each sample's values, against what its subject says they must be.

#include "harness/gallery.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "conformance/narrow_oracle.hpp"
#include "double/double.hpp"
#include "gallery/gallery.hpp"
#include "support/quantizer.hpp"

namespace texelink::test {
namespace {

void for_each_texel(const HostImage& image, const std::function<void(std::uint32_t, std::uint32_t)>& visit) {
    for (std::uint32_t y = 0; y < image.desc().extent.height; ++y) {
        for (std::uint32_t x = 0; x < image.desc().extent.width; ++x) visit(x, y);
    }
}

double mean_red(const HostImage& image, std::uint32_t level, std::uint32_t first_slice = 0, std::uint32_t slices = 1) {
    const Extent size = image.desc().level_extent(level);
    const std::uint32_t count = size.width * size.height * slices;
    double sum = 0;
    for (std::uint32_t i = 0; i < count; ++i)
        sum += image.get(
            {i % size.width, i / size.width % size.height, first_slice + i / size.width / size.height, level})[0];
    return sum / count;
}

EXECUTOR_TEST("scene: with a perfect lens, the picture is the film curve of the light") {
    const auto result =
        draw_sample(rig, "scene", {"distortion=0", "aberration=0", "vignette=0", "exposure=1", "bloom=0"}, {128, 64});
    const HostImage& picture = *result.read("picture");
    HostImage expected(picture.desc());
    double brightest = 0;
    for_each_texel(picture, [&](std::uint32_t x, std::uint32_t y) {
        Texel texel = result.read("light")->get({x, y});
        brightest = std::max(brightest, texel[0]);
        for (double& v : std::span(texel).first(3)) v = 2 * v * (5.02 * v + 0.03) / (2 * v * (4.86 * v + 0.59) + 0.14);
        expected.set({x, y}, texel);
    });
    CHECK(brightest > 2);
    CHECK(compare(HostImage({.extent = {128, 64}}, picture.bytes()), HostImage({.extent = {128, 64}}, expected.bytes()),
                  1.5 / 255)
              .outliers == 0);
}

EXECUTOR_TEST("scene: each level of the bloom holds the same light as the first") {
    const auto result = draw_sample(rig, "scene", {"threshold=0.25"}, {256, 128});
    const double first = mean_red(*result.read("bloom"), 0);
    CHECK(first > 0.02);
    for (std::uint32_t level = 1; level < 6; ++level)
        CHECK(mean_red(*result.read("bloom"), level) == doctest::Approx(first).epsilon(0.03).scale(0));
}

CPU_TEST("cameras: each cell of the sheet is its camera's layer, and every camera sees the table") {
    const auto result = draw_sample(rig, "cameras", {"show=color"}, {128, 72});
    const HostImage& picture = *result.read("picture");
    std::size_t wrong = 0;
    for_each_texel(picture, [&](std::uint32_t x, std::uint32_t y) {
        wrong += picture.get({x, y}) != result.read("color")->get({x % 16, y % 9, y / 9 * 8 + x / 16}) ? 1 : 0;
    });
    CHECK(wrong == 0);
    for (std::uint32_t camera = 0; camera < 64; ++camera) {
        CHECK(result.read("ids")->get({8, 4, camera})[0] > 0);
        // It is 0.7 m from the middle of the table, and the china stands within 0.4 m of that.
        CHECK(std::abs(result.read("depth")->get({8, 5, camera})[0] - 0.7) < 0.4);
    }
}

EXECUTOR_TEST("address-modes: each pixel reads the texel that its modes name, on both sides") {
    const auto addressed = [](double coordinate, const std::string& mode) {
        const int index = static_cast<int>(std::floor(8 * coordinate));
        const int lap = (index + 64) % 16;
        if (mode == "border") return index >= 0 && index < 8 ? index : -1;
        if (mode == "mirror") return std::min(lap, 15 - lap);
        return mode == "wrap" ? lap % 8 : std::clamp(index, 0, 7);
    };
    for (const auto& modes :
         std::vector<std::array<std::string, 2>>{{"wrap", "mirror"}, {"clamp", "border"}, {"mirror", "clamp"}}) {
        const auto result =
            draw_sample(rig, "address-modes",
                        {"u=" + modes[0], "v=" + modes[1], "filter=point", "texels=8", "border=white", "span=3.1416"});
        const Extent size = result.find("cuda")->extent;
        std::array<std::size_t, 2> wrong{};
        for_each_texel(*result.read("cuda"), [&](std::uint32_t x, std::uint32_t y) {
            const int i = addressed(0.5 + 3.1416 * (x + 0.5 - size.width / 2.0) / size.height, modes[0]);
            const int j = addressed(0.5 + 3.1416 * ((y + 0.5) / size.height - 0.5), modes[1]);
            const Texel expected =
                std::min(i, j) < 0
                    ? Texel{1, 1, 1, 1}
                    : result.read("card")->get({static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j)});
            for (const std::size_t side : {0U, 1U}) {
                if (std::fabs(result.read(side == 0 ? "cuda" : "vulkan")->get({x, y})[0] - expected[0]) > 1e-6)
                    ++wrong.at(side);
            }
        });
        CHECK(wrong[0] == 0);
        // A GPU's sampler may round a point within 1/256 of a texel's edge either way.
        CHECK(wrong[1] <= 2 * size.width + 2 * size.height);
    }
}

EXECUTOR_TEST("surface-bounds: what is outside is dropped, clamped, or a trap with its thread") {
    for (const bool clamp : {false, true}) {
        const std::string mode = clamp ? "clamp" : "zero";
        const auto result =
            draw_sample(rig, "surface-bounds", {"loads=" + mode, "stores=" + mode, "x=60", "y=-3", "size=8"});
        for_each_texel(*result.read("loaded"), [&](std::uint32_t x, std::uint32_t y) {
            const Texel nearest = result.read("image")->get({std::min(60 + x, 63U), std::max(y, 3U) - 3});
            REQUIRE(result.read("loaded")->get({x, y}) == (clamp || (x < 4 && y >= 3) ? nearest : Texel{}));
        });
        for_each_texel(*result.read("stored"), [&](std::uint32_t x, std::uint32_t y) {
            const Texel texel = result.read("stored")->get({x, y});
            const bool in_window = x >= 60 && y < 5;
            REQUIRE((texel != result.read("image")->get({x, y})) == in_window);
            REQUIRE((texel[0] == 1 && texel[2] == 0) == (clamp && in_window && (x == 63 || y == 0)));
        });
    }
    const auto trapped = draw_sample(rig, "surface-bounds", {"loads=trap", "x=60", "y=0", "size=8"});
    check_mentions(trapped.report.alert, {"thread (4, 0, 0)", "x = 256 bytes, y = 0"});
    CHECK(trapped.machine.executor == ExecutorKind::cpu);
    CHECK(trapped.notice.empty() == (rig.target == Target::cpu));
    CHECK(draw_sample(rig, "surface-bounds", {"loads=trap", "stores=trap", "x=8", "y=8"}).report.alert == "");
}

EXECUTOR_TEST("narrow-formats: each tile of the sheet holds its format's codes and values") {
    const auto result =
        draw_sample(rig, "narrow-formats", {"show=all", "round=rz", "relu=on", "offset=0.05"}, {200, 120});
    std::array<int, narrow::format_count> seen{};
    for_each_texel(*result.read("codes"), [&](std::uint32_t x, std::uint32_t y) {
        const Texel codes = result.read("codes")->get({x, y});
        if (static_cast<int>(codes[3]) % 256 == 0) return;
        const auto format = static_cast<narrow::Format>(static_cast<int>(codes[3]) % 256 - 1);
        const unsigned expected =
            probes::narrow_code(format, result.read("original")->get({x, y})[1], narrow::rz | narrow::relu);
        REQUIRE(codes[1] == expected);
        REQUIRE(result.read("decoded")->get({x, y})[1] == probes::narrow_value(format, expected));
        ++seen.at(format);
    });
    CHECK(std::ranges::min(seen) > 1000);
    const auto clipped = draw_sample(rig, "narrow-formats", {"format=e2m1", "gain=20"}, {200, 120});
    const inspector::BitFields green = clipped.report.bits(100, 10).at(1);
    CHECK(green.sign + " " + green.exponent + " " + green.mantissa == "0 11 1");
    check_error(ErrorCode::invalid_argument, {"ue5m3 has no rs"},
                [&] { draw_sample(rig, "narrow-formats", {"format=ue5m3", "round=rs"}); });
}

EXECUTOR_TEST("narrow-formats: the kernels find the scale for NVFP4 that the host does") {
    const auto result = draw_sample(rig, "narrow-formats", {"format=e2m1", "block=nvfp4"}, {96, 150});
    Quantizer quantizer = make_quantizer({.format = "e2m1", .block = "nvfp4"});
    fit_to(quantizer, values_of<float>(result.read("original")->bytes()));
    // The first block of the tile's first row.
    const auto scale = static_cast<unsigned char>(result.read("scales")->get({8, 8})[1]);
    const auto code = static_cast<unsigned>(result.read("codes")->get({8, 8})[1]);
    CHECK(quantizer.decode(code, scale) > 0);
    CHECK(result.read("decoded")->get({8, 8})[1] == quantizer.decode(code, scale));
}

EXECUTOR_TEST("cube-probes: faces meet, the sun is where it should be, and only seamless filtering crosses an edge") {
    const auto result = draw_sample(rig, "cube-probes", {}, {64, 64});
    const HostImage& probes = *result.read("probes");
    // Towards (-0.66, 0.6, 0.452), on face -x.
    CHECK(probes.get({107, 5, 1})[0] > 10);
    double across_edge = 0;
    for (std::uint32_t y = 0; y < 128; ++y)
        across_edge += std::fabs(probes.get({127, y, 10})[2] - probes.get({0, y, 6})[2]) / 128;
    CHECK(across_edge < 0.02);
    // Each face keeps exactly its own light if nothing crosses its edges.
    const auto apart = draw_sample(rig, "cube-probes", {"seams=on", "blur=0"}, {64, 64});
    CHECK(mean_red(*apart.read("probes"), 6, 1) == doctest::Approx(mean_red(probes, 0, 1)).epsilon(0.01).scale(0));
    CHECK(mean_red(probes, 6, 1) < 0.95 * mean_red(probes, 0, 1));
    CHECK(mean_red(probes, 6, 0, 6) == doctest::Approx(mean_red(probes, 0, 0, 6)).epsilon(0.05).scale(0));
}

EXECUTOR_TEST("layers: each layer is its own Julia set, and a layer past the end is the last") {
    const auto last = draw_sample(rig, "layers", {"layer=5", "palette=3"});
    CHECK(compare(*last.read(""), *draw_sample(rig, "layers", {"layer=8", "palette=5"}).read("")).outliers == 0);
    CHECK(compare(*last.read(""), *draw_sample(rig, "layers", {"layer=4", "palette=3"}).read("")).outliers > 5000);
    for (std::uint32_t layer = 0; layer < 6; ++layer) {
        const double angle = 1.75 + 0.3 * layer;
        double x = 3.2 * (100.5 / 480 - 0.5);
        double y = 2.6 * (90.5 / 400 - 0.5);
        int steps = 0;
        for (; x * x + y * y < 256; ++steps)
            std::tie(x, y) = std::pair(x * x - y * y + 0.7885 * std::cos(angle), 2 * x * y + 0.7885 * std::sin(angle));
        CHECK(std::fabs(last.read("sets")->get({100, 90, layer})[0] -
                        std::sqrt((steps + 2 - std::log2(std::log2(x * x + y * y))) / 48)) < 1e-3);
    }
}

EXECUTOR_TEST("gather: the filter is the mean of bilinear comparisons") {
    const auto result = draw_sample(rig, "gather", {"split=0", "gathers=2"}, {160, 100});
    const auto lit = [&](double i, double j, double depth) {
        const bool outside = std::min(i, j) < 0 || std::max(i, j) > 255;
        return outside ||
               depth <=
                   result.read("shadow map")->get({static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j)})[0];
    };
    std::array<int, 3> kinds{};
    for_each_texel(*result.read("sunlit"), [&](std::uint32_t x, std::uint32_t y) {
        const Texel place = result.read("places")->get({x, y});
        double sum = 0;
        for (int k = 0; k < 36; ++k) {
            const double u = 256 * place[0] - 0.5 + k % 3 - 1;
            const double v = 256 * place[1] - 0.5 + (k / 3 % 3 - 1);
            const double i = std::floor(u) + (k / 9 & 1);
            const double j = std::floor(v) + (k / 18 & 1);
            if (lit(i, j, place[2])) sum += (1 - std::fabs(u - i)) * (1 - std::fabs(v - j)) / 9;
        }
        REQUIRE(std::fabs(result.read("sunlit")->get({x, y})[0] - sum) < 1e-4);
        ++kinds.at((sum > 0.01 ? 1U : 0U) + (sum > 0.99 ? 1U : 0U));
    });
    CHECK(std::ranges::min(kinds) > 500);
}

EXECUTOR_TEST("lod: looking straight down, the level is that of the texels a pixel") {
    for (const std::string method : {"level", "grad"}) {
        const auto result = draw_sample(
            rig, "lod", {"method=" + method, "mip=linear", "pitch=90", "yaw=0", "height=1.5", "bias=0.5"}, {64, 128});
        CHECK(std::fabs(mean_red(*result.read("levels"), 0) - (std::log2(512 * 1.5 / 128) + 0.5)) < 0.02);
    }
    CHECK(mean_red(*draw_sample(rig, "lod", {"method=none"}).read("levels"), 0) == 0);
}

EXECUTOR_TEST("volume: voxels hold the gyroid, and a ray that is cut away sees only the backdrop") {
    const auto result = draw_sample(rig, "volume", {"voxels=32", "cells=1", "yaw=0", "pitch=0", "cut=-1"}, {64, 64});
    for (std::uint32_t i = 0; i < 512; ++i) {
        const TexelIndex at{12 + i % 8, 12 + i / 8 % 8, 12 + i / 64};
        const auto angle = [](std::uint32_t index) { return std::numbers::pi * ((index + 0.5) / 16 - 1); };
        const double sheet = std::sin(angle(at.x)) * std::cos(angle(at.y)) +
                             std::sin(angle(at.y)) * std::cos(angle(at.slice)) +
                             std::sin(angle(at.slice)) * std::cos(angle(at.x));
        REQUIRE(std::fabs(result.read("volume")->get(at)[3] - std::clamp(1.7 - 4.2 * std::fabs(sheet), 0.0, 1.0)) <
                0.003);
    }
    CHECK(result.read("")->get({32, 32})[0] < 0.04);
    // The sheet passes through the middle, where it is orange.
    const Texel middle =
        draw_sample(rig, "volume", {"cells=1", "yaw=0", "pitch=0", "cut=0"}, {64, 64}).read("")->get({32, 32});
    CHECK(middle[0] > 3 * middle[2]);
}

EXECUTOR_TEST("motion: a known shift is recovered") {
    const auto result = draw_sample(rig, "motion", {"approach=0", "objects=0", "x=5", "y=-3", "pitch=80"}, {320, 256});
    int right = 0;
    for_each_texel(*result.read("vectors"), [&](std::uint32_t x, std::uint32_t y) {
        const Texel vector = result.read("vectors")->get({x, y});
        if (vector[0] == 5 && vector[1] == -3) ++right;
    });
    // Of 80; the rest are flat paint.
    CHECK(right >= 72);
}

CPU_TEST("every sample is opaque, even at one pixel") {
    for (const stage::Sample& sample : gallery::samples())
        CHECK_MESSAGE(draw_sample(rig, sample.subject.name, {}, {1, 1}).read("")->get({})[3] == 1, sample.subject.name);
}

/// Sees, through Vulkan's loader, how often this thread has waited by each mark and each render pass.
namespace waits {

thread_local int count = 0;
thread_local std::vector<int> by_step;
PFN_vkGetInstanceProcAddr next_loader;
PFN_vkGetDeviceProcAddr next_device_loader;
PFN_vkWaitSemaphores next_wait;
PFN_vkCmdWriteTimestamp next_stamp;
PFN_vkCmdBeginRendering next_rendering;

template <class Function>
PFN_vkVoidFunction before(PFN_vkVoidFunction real, Function& next, std::type_identity_t<Function> own) {
    next = reinterpret_cast<Function>(real);
    return reinterpret_cast<PFN_vkVoidFunction>(own);
}

PFN_vkVoidFunction device_function(VkDevice owner, const char* text) {
    const std::string_view name = text;
    const PFN_vkVoidFunction real = next_device_loader(owner, text);
    if (name == "vkWaitSemaphores") {
        return before(real, next_wait, [](VkDevice device, const VkSemaphoreWaitInfo* info, std::uint64_t time) {
            ++count;
            return next_wait(device, info, time);
        });
    }
    if (name == "vkCmdWriteTimestamp") {
        return before(real, next_stamp, [](auto... arguments) {
            by_step.push_back(count);
            next_stamp(arguments...);
        });
    }
    if (name == "vkCmdBeginRendering") {
        return before(real, next_rendering, [](auto... arguments) {
            by_step.push_back(count);
            next_rendering(arguments...);
        });
    }
    return real;
}

void watch(ContextOptions& options) {
    next_loader = options.vulkan_loader;
    options.vulkan_loader = [](VkInstance instance, const char* name) {
        const PFN_vkVoidFunction real = next_loader(instance, name);
        const bool loader = std::string_view(name) == "vkGetDeviceProcAddr";
        return loader ? before(real, next_device_loader, device_function) : real;
    };
}

/// From the sample's first step to its last, once its objects exist and with no result reused.
int between_steps(Context& context, const stage::Sample& sample, const std::vector<std::string>& settings = {}) {
    inspector::View view{sample.subject.defaults, {48, 32}};
    for (const std::string& setting : settings) view.settings.assign(setting);
    stage::Stage stage(context);
    stage.use(std::make_shared<const stage::Program>(stage::Program{context.load_module(sample.kernels.built), {}}));
    context.observe([](ComputePass&, std::string_view) { by_step.push_back(count); });
    for (int round = 0; round < 2; ++round) {
        by_step.clear();
        stage.forget();
        stage.begin(false);
        sample.draw(stage, view);
        context.wait();
    }
    REQUIRE(by_step.size() >= 4);
    return by_step.back() - by_step.front();
}

}  // namespace waits

TEST_CASE("no sample waits between its steps [cuda double]" * Unless{without(Target::cuda_double)}) {
    Rig rig(Target::cuda_double, waits::watch);
    for (const stage::Sample& sample : gallery::samples())
        CHECK_MESSAGE(waits::between_steps(rig.context(), sample) == 0, sample.subject.name);
    CHECK(waits::between_steps(rig.context(), sample_of("narrow-formats"), {"format=e2m1", "block=nvfp4"}) == 0);

    stage::Sample impatient = sample_of("lod");
    impatient.draw = [](stage::Stage& stage, const inspector::View& view) {
        const Image& picture = stage.picture(view.size);
        Frame frame = stage.renderer().begin_frame();
        frame.mark("twice");
        gallery::draw_backdrop(frame, picture);
        static_cast<void>(picture.download());
        gallery::draw_backdrop(frame, picture);
    };
    CHECK(waits::between_steps(rig.context(), impatient) > 0);
}

DOUBLE_TEST("each step has its time, one that still holds is reused, and a slow one is drafted in a hurry") {
    double_settings().kernel_time = std::chrono::milliseconds(70);
    RunningSample volume(rig, sample_of("volume"), {32, 32});
    const auto steps = [](const inspector::Result& result) {
        std::string text;
        for (const inspector::PassTime& pass : result.report.passes) {
            CHECK((pass.kernels && pass.milliseconds >= 70));
            text += pass.name + (pass.reused ? " reused; " : "; ");
        }
        return text + (result.unfinished ? "unfinished" : "done");
    };
    volume.request.view.settings.assign("voxels=32");
    CHECK(steps(volume.update(true)) == "fill; march; done");
    volume.request.view.settings.assign("cut=0");
    CHECK(steps(volume.update(true)) == "fill reused; march; enlarge; unfinished");
    CHECK(steps(volume.update()) == "fill reused; march; done");
}

}  // namespace
}  // namespace texelink::test
