// The viewer's parts, with no window.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "cli/kernel_sample.hpp"
#include "cli/shell.hpp"
#include "double/double.hpp"
#include "gallery/gallery.hpp"
#include "harness/gallery.hpp"
#include "harness/lookups.hpp"
#include "inspector/exports.hpp"
#include "inspector/footprint.hpp"
#include "inspector/screen.hpp"
#include "inspector/sheet.hpp"
#include "inspector/worker.hpp"
#include "support/assets.hpp"
#include "support/text.hpp"
#include "texelink/io/array_file.hpp"
#include "texelink/io/exr_layers.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::test {
namespace {

using namespace inspector;

void put(const std::filesystem::path& path, const std::string& text) {
    write_file(path, std::as_bytes(std::span(text)));
}

/// A source with no sample and no device behind it: one launch, which a control changes and a replay runs.
class RecordedLaunch : public Source {
public:
    [[nodiscard]] std::vector<std::string> subjects() const override { return {"first", "second"}; }
    [[nodiscard]] Subject describe(const std::string& subject) const override {
        return {.name = subject, .defaults = {{{"gain", "", subject == "first" ? 0.25 : 0.125, 0, 5}}}};
    }

    Overview update(const Query& query) override {
        const float gain = query.view.settings["gain"];
        if (gain > 1) throw Error(ErrorCode::invalid_argument, "too much gain");
        if (gain != gain_) ++version_;
        gain_ = gain;
        return {.version = version_, .images = {ramp_, {.name = "unseen"}}, .report = {.picture = "ramp"}};
    }
    HostImage read(const std::string& image) override {
        reads.push_back(image);
        return launch().replay().images[0].contents;
    }
    std::vector<Capture> launches(const std::string& /*image*/) override { return {launch()}; }

    std::vector<std::string> reads;

private:
    [[nodiscard]] Capture launch() const {
        const struct {
            std::uint64_t surface;
            float gain;
        } arguments{1, gain_};
        const auto bytes = bytes_of(arguments).first(12);
        return {.ptx = R"(.version 8.0 .target sm_75 .address_size 64
                    .visible .entry ramp(.param .u64 out, .param .f32 gain) { .reg .b32 %r<3>; .reg .b64 %rd;
                        ld.param.u64 %rd, [out]; ld.param.f32 %r2, [gain]; mov.u32 %r0, %tid.x;
                        cvt.rn.f32.u32 %r1, %r0; mul.f32 %r1, %r1, %r2; shl.b32 %r0, %r0, 2;
                        sust.b.2d.b32.zero [%rd, {%r0, 0}], {%r1}; })",
                .kernel = "ramp",
                .config = {{1}, {4}},
                .arguments = {bytes.begin(), bytes.end()},
                .images = {{.contents = HostImage(ramp_), .writable = true, .surfaces = {{arguments.surface}}}}};
    }

    ImageDesc ramp_{.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 1}, .name = "ramp"};
    float gain_ = -1;
    std::uint64_t version_ = 0;
};

CPU_TEST("the inspector shows, controls and explains a source that has no sample behind it") {
    RecordedLaunch source;
    State state(source.describe("first"));
    // The third texel is half of white, which is bc in sRGB.
    const HostImage view = screenshot(source, rig.context(), rig.options, state,
                                      {.size = {160, 160}, .content = Screenshot::Content::view});
    CHECK(std::lround(255 * view.get({100, 80})[0]) == 0xbc);
    CHECK(source.reads == std::vector<std::string>{"ramp"});

    Screen screen(rig.context(), source, state, nullptr, 1);
    Reader reader(source, rig.options.timeout);
    Result result;
    const auto press = [&](const std::u32string& typed) {
        screen.update({640, 400}, result, {typed});
        result = reader.update(screen.request());
    };
    const auto last_texel = [&] { return result.read("")->get({3, 0})[0]; };
    press({keys::page_down});
    CHECK((result.request.subject == "second" && last_texel() == 0.375));
    press({keys::right});
    CHECK(last_texel() == 0.75);

    for (const std::string setting : {"pick_x=3", "pick_y=0"}) state.look.assign(setting);
    press({});
    REQUIRE((result.picked && result.picked->explanation));
    CHECK(result.picked->explanation->thread == Dim3{3, 0, 0});
    CHECK(result.picked->explanation->result[0] == 0.75);
    CHECK(source.reads.size() == 3);

    state.settings.assign("gain=2");
    press({});
    REQUIRE(result.error);
    check_mentions(result.error->what(), {"too much gain"});
    CHECK(last_texel() == 0.75);
}

/// A user's kernel that stores `value`, which may use its parameters.
class LiveKernel {
public:
    explicit LiveKernel(const std::string& value) {
        save(value);
        sample = cli::kernel_sample({.file = path,
                                     .arguments = {"tex:" + asset_path("chelsea.png").string(),
                                                   "surf:out.bin,size=4x4,format=r32_float", "f32:2", "i32:3/4"}});
        request = {sample.subject.name, {sample.subject.defaults, {4, 4}}};
    }

    void save(const std::string& value) {
        put(path,
            "__global__ void __launch_bounds__(256) k(cudaTextureObject_t photo, cudaSurfaceObject_t out, const float "
            "gain, int2 pair) {\n"
            "    surf2Dwrite((float)(" +
                value + "), out, 4 * threadIdx.x, threadIdx.y, cudaBoundaryModeZero);\n}\n");
        ++request.revision;
    }

    std::filesystem::path path = output_path("live.cu");
    stage::Sample sample;
    Request request;
};

double first_value(const Result& result) { return result.read("")->get({})[0]; }

CPU_TEST_UNLESS("a kernel's numbers and samplers are controls, and its last good version outlives errors",
                without_nvrtc()) {
    LiveKernel live("gain * pair.y + (tex2D<float4>(photo, -1, 0).w == 0 ? 100 : 0)");
    stage::Runner runner(rig.context(), rig.options, {live.sample});
    Reader reader(runner, rig.options.timeout);
    CHECK(first_value(reader.update(live.request)) == 8);
    CHECK(reader.update(live.request).report.idle ==
          std::vector<std::string>{"photo.w", "photo.seamless", "photo.mip", "photo.bias"});
    for (const std::string change : {"gain=0.5", "pair.1=6", "photo.u=border"})
        live.request.view.settings.assign(change);
    CHECK(first_value(reader.update(live.request)) == 103);

    int gain = 0;
    for (const auto& [value, part] : {std::pair{"nonsense", "live.cu(2)"}, {"*(volatile int*)8", "live.cu:2"}}) {
        live.save(value);
        live.request.view.settings.assign(fmt::format("gain={}", ++gain));
        const Result result = reader.update(live.request);
        REQUIRE(result.error);
        check_mentions(result.error->what(), {part});
        CHECK(first_value(result) == 100 + 6 * gain);
    }
    live.save("-gain");
    const Result mended = reader.update(live.request);
    CHECK((!mended.error && first_value(mended) == -2));
    CHECK(State(live.sample.subject).controls(mended).size() == 1);
    CHECK(reader.update(live.request).version == mended.version);
}

CPU_TEST_UNLESS("an endless kernel holds up neither a save nor the end", without_nvrtc()) {
    const std::string endless =
        "[&] { while (tex2D<float4>(photo, 0, 0).w > 0) asm volatile(\"membar.cta;\"); return 1; }()";
    LiveKernel live(endless);
    stage::Runner runner(rig.context(), rig.options, {live.sample});
    Worker worker(runner, rig.options.timeout, {});
    const auto get_stuck = [&] {
        worker.ask(live.request);
        while (worker.busy_milliseconds() < 700) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    };
    get_stuck();
    live.save("7");
    while (worker.latest()->request != live.request) {
        worker.ask(live.request);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    CHECK((!worker.latest()->error && first_value(*worker.latest()) == 7));
    live.save(endless);
    get_stuck();
}

TEST_CASE("the figures of a difference are its own") {
    const auto sheet = [](const std::vector<float>& values) {
        return Sheet(std::make_shared<HostImage>(image_of({VK_FORMAT_R32_SFLOAT, {4, 1}}, values)), {});
    };
    const Sheet first = sheet({-5, 10, NAN, 1});
    const Sheet second = sheet({-4, 8, NAN, NAN});
    const Statistics found =
        statistics_of(difference_of(first, second, Metric::absolute), Channels::rgb, Region::of(first));
    CHECK((found.shown.lowest == 0 && found.shown.highest == 2 && found.shown.mean() == 1));
    CHECK((found.shown.nan == 1 && found.shown.negative == 0));
    CHECK(found.histogram[0][48] == 1);
    for (const auto& [metric, left, right] :
         {std::tuple{Metric::signs, -1.0, 2.0}, {Metric::relative, 0.25, 0.25}, {Metric::squared, 1.0, 4.0}}) {
        const Sheet difference = difference_of(first, second, metric);
        CHECK((difference.value_at(0, 0)[0] == left && difference.value_at(1, 0)[0] == right));
    }

    const Agreement all = agreement_of(first, second, Channels::rgb, Region::of(first));
    CHECK((all.differing == 3 && all.unmatched == 1 && all.shown.mean() == 0.5 && all.shown.worst[0] == 1));
    CHECK(all.shown.psnr(all.peak) == doctest::Approx(10 * std::log10(64 / 2.5)));
    const Agreement part = agreement_of(first, second, Channels::rgb, Region::of(first, {0, 0, 1, 9}));
    CHECK((part.texels == 1 && part.shown.rms() == 1 && part.peak == 4));

    // Three equal steps of a factor of 10, which a linear histogram would crowd at its start.
    const Ruler ruler = statistics_of(sheet({1, 10, 100, 1000}), Channels::rgb, Region::of(first), Spacing::log).ruler;
    CHECK(ruler.share_of(10) == doctest::Approx(1.0 / 3));
    CHECK(ruler.value_at(2.0 / 3) == doctest::Approx(100));
}

/// The viewer on a source, with keys for input.
class Keyboard {
public:
    Keyboard(Rig& rig, const stage::Sample& sample, std::vector<std::string> files = {})
        : state(sample.subject),
          runner_(rig.context(), rig.options, {sample}),
          screen_(rig.context(), runner_, state, nullptr, 1),
          reader_(runner_, rig.options.timeout) {
        state.files = std::move(files);
        press(U"");
    }

    void press(const std::u32string& keys) {
        for (const std::u32string& typed : {keys, std::u32string(), std::u32string()}) {
            screen_.update({900, 500}, result, {typed});
            Request request = screen_.request();
            request.revision = runner_.revision(request.subject);
            result = reader_.update(request);
        }
    }
    void show(const std::vector<std::string>& settings) {
        for (const std::string& setting : settings) state.look.assign(setting);
        press(U"");
    }
    [[nodiscard]] Sheet sheet() const { return result.sheet(state.look.image, state.look).value(); }

    State state;
    Result result;

private:
    stage::Runner runner_;
    Screen screen_;
    Reader reader_;
};

/// With a later time than any file that it replaces.
void put_floats(const std::string& path, const std::vector<std::size_t>& shape, const std::vector<float>& values) {
    static int saves = 0;
    const auto bytes = std::as_bytes(std::span(values));
    write_file(path, encode_array({DataType::f32, shape, {bytes.begin(), bytes.end()}}));
    std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) + std::chrono::seconds(++saves));
}

CPU_TEST("a tensor of any rank takes any shape, layout and type, is searched, and follows its file") {
    const std::string path = output_path("tensor.npy");
    std::vector<float> values(2UL * 5 * 3 * 6);
    std::iota(values.begin(), values.end(), 0.0F);
    values[100] = NAN;
    values[170] = INFINITY;
    put_floats(path, {1, 2, 5, 3, 6}, values);
    Keyboard viewer(rig, {files_only()}, {path});
    const Look& look = viewer.state.look;
    CHECK((viewer.result.layers("", 0) == 10 && viewer.sheet().size() == Extent{6, 3}));
    for (const auto& [key, layer, x, y] : {std::tuple{U"j", 5, 4, 1},
                                           {U"j", 9, 2, 1},
                                           {U"j", 5, 4, 1},
                                           {U"J", 9, 2, 1},
                                           {U"k", 9, 5, 2},
                                           {U"k", 9, 4, 2}}) {
        viewer.press(key);
        CHECK(std::tuple(look.layer, look.pick_x, look.pick_y) == std::tuple(layer, x, y));
    }
    CHECK(viewer.sheet().tensor()->place_text({4, 2}) == "[0, 1, 4, 2, 4]");

    // Each value is its own index. The upper half of the float 1 is 1 as a bf16, and 1.875 as a half.
    const std::vector<std::pair<std::vector<std::string>, Texel>> cases{
        {{"layer=1", "layout=nhwc"}, {25, 0, 0, 1}},
        {{"shape=(-1, 5, 4, 3)"}, {75, 76, 77, 1}},
        {{"shape=3x3x4x5", "layout=nchw"}, {66, 86, 106, 1}},
        {{"layout=hw", "view=tiles"}, {6, 0, 0, 1}},
        {{"shape=-1x2", "layout=wc", "view=picture"}, {34, 35, 0, 1}},
        {{"layer=0", "shape=2x2", "layout=hw", "type=bf16"}, {1, 0, 0, 1}},
        {{"type=f16"}, {1.875, 0, 0, 1}},
        {{"shape=2x6", "type=e4m3"}, {1.875, 0, 0, 1}},
    };
    for (const auto& [settings, expected] : cases) {
        viewer.show(settings);
        CHECK_MESSAGE(viewer.sheet().value_at(1, 1) == expected, settings[0]);
        CHECK(viewer.sheet().pixels()->get({1, 1}) == expected);
    }
    CHECK(values_of<float>(decode_array(as_npy(viewer.sheet())).bytes).at(7) == 1.875F);
    viewer.show({"shape=9x99"});
    check_mentions(viewer.result.error.value().what(), {"tensor.npy", "9x99", "720 elements"});

    viewer.show({"shape=", "layout=", "type="});
    put(path, "half a file");
    viewer.press(U"");
    CHECK((viewer.result.error && viewer.sheet().value_at(1, 0)[0] == 1));
    put_floats(path, {}, {0.1F});
    viewer.press(U"");
    CHECK((!viewer.result.error && decode_image(as_exr(viewer.sheet())).get({})[0] == 0.1F));
}

CPU_TEST("the layers of an OpenEXR file are listed, and read when they are opened") {
    const std::string path = source_path("io/files/passes.exr");
    CHECK(exr_layers(source_path("io/files/parts.exr")) == std::vector<std::string>{"first", "second"});
    CHECK(exr_layers(source_path("io/files/mixed.exr")) == std::vector<std::string>{"Z"});
    Keyboard viewer(rig, {files_only()}, {path});
    CHECK((viewer.result.entries.size() == 3 && viewer.result.contents.size() == 1));
    viewer.press(U"i");
    CHECK(viewer.result.label(viewer.state.look.image) == "passes.exr: View.AO");
    CHECK(compare(viewer.sheet().image(), read_image(path, {.exr_layer = "View.AO"})).outliers == 0);
}

TEST_CASE("rows of texels are read as single ones are, in every format") {
    probes::Random random("rows");
    for (const FormatInfo& format : formats()) {
        const Sheet sheet(std::make_shared<const HostImage>(probes::random_image(random, {format.format, {40, 1}})),
                          {});
        for_each_run(sheet, Region::of(sheet), [&](int, int, std::span<const Texel> run) {
            for (std::uint32_t i = 0; i < 4 * run.size(); ++i) {
                const double expected = sheet.image().get({i / 4})[i % 4];
                const double found = run[i / 4][i % 4];
                CHECK_MESSAGE((std::isnan(expected)
                                   ? std::isnan(found)
                                   : found == doctest::Approx(expected).epsilon(1e-7).scale(0) || found == expected),
                              format.name);
            }
        });
    }
}

TEST_CASE("a narrow preview has the values that the quantize command's kernels give") {
    const Shell shell;
    probes::Random random("narrow");
    const ImageDesc desc{.format = VK_FORMAT_B8G8R8A8_UNORM, .extent = {7, 5}, .shape = Shape::d2_array, .layers = 3};
    const auto image = std::make_shared<const HostImage>(probes::random_image(random, desc));
    write_image(shell / "in.ktx2", *image);
    const std::vector<std::pair<Narrowing, std::string>> cases{{{"e2m1", "", "nvfp4"}, "--block nvfp4"},
                                                               {{"e3m2", "rs", "mx"}, "--round rs --block mx"},
                                                               {{"e4m3", "rz", "none", 7}, "--round rz --scale 7"}};
    for (const auto& [choice, options] : cases) {
        shell.succeeds(
            fmt::format("texelink quantize in.ktx2 --executor cpu --to {} {} -o out.ktx2", choice.format, options));
        const Sheet expected(std::make_shared<const HostImage>(read_image(shell / "out.ktx2")), {.layer = 1});
        CHECK_MESSAGE(
            compare(*narrowed(Sheet(image, {.layer = 1}), choice).sheet.pixels(), *expected.pixels()).outliers == 0,
            options);
    }
}

CPU_TEST_UNLESS("a filter's footprint is grouped, its taps are followed, and its buffers are shown", without_nvrtc()) {
    const std::string kernel = output_path("filter.cu");
    const std::string photo = output_path("photo.npy");
    const std::string weights = output_path("weights.npy");
    put(kernel, R"(__global__ void k(cudaTextureObject_t in, const float* weights, cudaSurfaceObject_t out) {
        float sum = tex2D<float>(in, 0.5f, 0.5f);
        for (int i = 0; i < 9; ++i) sum += weights[i] * tex2D<float>(in, i % 3, i / 3 + 0.5f);
        surf2Dwrite(sum, out, 0, 0); })");
    put_floats(photo, {4, 4}, std::vector<float>(16, 1));
    put_floats(weights, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
    Keyboard viewer(rig, cli::kernel_sample({.file = kernel,
                                             .arguments = {"tex:" + photo + ",coords=texel,address=border",
                                                           "in:" + weights, "surf:out.exr,size=1x1,format=r32_float"},
                                             .block = "1"}));
    CHECK(names_of(viewer.result.thumbnails) == std::vector<std::string>{photo, weights, "out.exr"});
    viewer.show({"pick_x=0", "pick_y=0"});
    const Explanation explanation = viewer.result.picked->explanation.value();
    const std::vector<ResourceGroup> groups = grouped(explanation);
    REQUIRE(groups.size() == 3);
    CHECK(names_of(groups[0].lines) == std::vector<std::string>{"filter.cu:2", "filter.cu:3"});
    // Each sample lies between two columns, and the first of each row is half on the border.
    const Footprint footprint = footprint_of(explanation, groups[0].lines.at(1).accesses);
    CHECK((footprint.summary == "9 samples, 9 texels" && footprint.outside == 1.5));
    CHECK((footprint.texels.at(0).weight == 1 && footprint.texels.at(2).weight == 0.5));
    CHECK(footprint_of(explanation, groups[1].accesses).summary == "9 loads, 36 bytes");

    viewer.state.lead = Lead{viewer.result.picked->origins.at(0).value(), Shape::d2, {2, 1}};
    viewer.press(U"");
    CHECK(viewer.result.picked->pick == Pick{photo, {2, 1}});
    viewer.press(U"u");
    CHECK(viewer.result.picked->pick == Pick{"out.exr", {}});

    CHECK(first_value(viewer.result) == 1 + 45 - 6);
    put_floats(weights, {3, 3}, {0, 0, 0, 0, 0, 0, 0, 7, 0});
    viewer.show({"image=" + weights});
    CHECK((first_value(viewer.result) == 8 && viewer.sheet().value_at(1, 2)[0] == 7));
}

TEST_CASE("saving a kernel, or a header that it includes, is noticed once") {
    put(output_path("watched.cu"), "#include \"watched.h\"\n");
    put(output_path("watched.h"), "");
    const stage::KernelFile file{output_path("watched.cu")};
    stage::SaveWatcher watcher;
    unsigned revision = watcher.revision(file);
    for (const char* name : {"watched.h", "watched.cu"}) {
        std::filesystem::last_write_time(output_path(name),
                                         std::filesystem::last_write_time(output_path(name)) + std::chrono::seconds(1));
        CHECK(watcher.revision(file) == ++revision);
        CHECK(watcher.revision(file) == revision);
    }
}

CPU_TEST_UNLESS("each of the gallery's kernel files compiles when it is saved, to the same picture", without_nvrtc()) {
    for (const stage::Sample& sample : gallery::samples()) {
        RunningSample running(rig, sample, {96, 64});
        const Result built = running.update();
        running.request.revision = 1;
        const Result saved = running.update();
        CHECK_MESSAGE(!saved.error, std::string(saved.error ? saved.error->what() : ""));
        CHECK(saved.version == 2);
        CHECK_MESSAGE(compare(*built.read(""), *saved.read(""), 0.02).outliers <= 6, sample.subject.name);
    }
}

DOUBLE_TEST("after a fault on the GPU the viewer carries on with the cpu executor, and says so") {
    double_settings().failures["cuEventQuery"] = CUDA_ERROR_ILLEGAL_ADDRESS;
    const Result result = RunningSample(rig, sample_of("layers"), {64, 64}).update();
    CHECK((!result.error && result.read("") != nullptr && result.machine.executor == ExecutorKind::cpu));
    check_mentions(result.notice, {"cpu executor", "CUDA_ERROR_ILLEGAL_ADDRESS", "write_sets"});
}

EXECUTOR_TEST("a picked pixel is traced to the launch that wrote it, among several") {
    RunningSample scene(rig, sample_of("scene"), {128, 64});
    scene.request.images = {"bloom"};
    scene.request.pick = Pick{"bloom", {5, 3, 0, 2}};
    const Result result = scene.update();
    REQUIRE((result.picked && result.picked->explanation));
    const Explanation& found = *result.picked->explanation;
    CHECK(found.kernel == "spread");
    CHECK(found.thread == Dim3{5, 3, 0});
    CHECK(std::ranges::count(found.accesses, 3.0, &ImageAccess::level) == 4);
    CHECK(found.result[0] == doctest::Approx(result.read("bloom")->get({5, 3, 0, 2})[0]).epsilon(0.01));
    scene.request.pick = {"light", {64, 30}};
    CHECK(scene.update().picked->explanation->kernel == "shade");
    scene.request.pick = {"shadows", {}};
    CHECK(!scene.update().picked->explanation);
}

EXECUTOR_TEST("a pixel that depends on a pass's scratch memory is explained") {
    RunningSample narrow(rig, sample_of("narrow-formats"), {64, 64});
    for (const std::string change : {"format=e2m1", "block=nvfp4"}) narrow.request.view.settings.assign(change);
    narrow.request.images = {"decoded"};
    narrow.request.pick = Pick{"decoded", {20, 20}};
    const Result result = narrow.update();
    REQUIRE((result.picked && result.picked->explanation));
    CHECK(result.picked->explanation->result == result.read("decoded")->get({20, 20}));
}

EXECUTOR_TEST("an explanation has the stages of a fetch") {
    const Module module = rig.context().load_module(R"(.version 8.0 .target sm_75 .address_size 64
        .visible .entry k(.param .u64 flat, .param .u64 cube, .param .u64 out) { .reg .b32 %r<7>; .reg .b64 %rd<3>;
            ld.param.u64 %rd0, [flat]; ld.param.u64 %rd1, [cube]; ld.param.u64 %rd2, [out];
            tex.level.cube.v4.f32.f32 {%r4, %r1, %r2, %r3}, [%rd1, {0.0, -2.0, 1.0, 0.0}], 0.25;
            tex.2d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [%rd0, {1.0625, 0.125}]; add.f32 %r0, %r0, %r4;
            mov.u32 %r5, %tid.x; mov.u32 %r6, %ctaid.x; mad.lo.s32 %r5, %r6, 4, %r5; mad.lo.s32 %r5, %r5, -4, 28;
            sust.b.2d.b32.zero [%rd2, {%r5, 0}], {%r0}; })");
    const Image flat = rig.context().create_image(
        image_of({.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 2}}, std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8}));
    const Image cube = rig.context().create_image(
        {.format = VK_FORMAT_R32_SFLOAT, .extent = {8, 8}, .shape = Shape::cube, .levels = 2});
    const Image out = rig.context().create_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {9, 1}});
    Capture capture;
    rig.context().compute({reads(flat), reads(cube), writes(out)}, [&](ComputePass& pass) {
        pass.capture_next(capture);
        pass.launch(module.kernel(), {{2}, {4}},
                    flat.texture({.address = {AddressMode::wrap, AddressMode::border}, .border = {16}}), cube.texture(),
                    out.surface());
    });
    CHECK(!explain(capture, 2, {8, 0}));
    check_error(ErrorCode::invalid_argument, {"9"}, [&] { static_cast<void>(explain(capture, 2, {9, 0})); });
    const Explanation found = explain(capture, 2, {1, 0}).value();
    CHECK((found.block == Dim3{1, 0, 0} && found.thread == Dim3{2, 0, 0}));
    REQUIRE(found.accesses.size() == 3);
    check_mentions(to_string(found.accesses[0]),
                   {"face -y, level 0.25", "y  2.000 texels", "(3, 1) -y level 0, weight 48/256", "(1, 1) -y level 1"});
    // x is 4.25 texels, between the last and the first; y is 0.25, between the border and row 0.
    check_mentions(
        to_string(found.accesses[1]),
        {"x  4.250 texels; wrap: 3 and 0 at 192/256", "border: outside and 0 at 192/256", "border, weight 16/256: 16",
         "(3, 0), weight 48/256: 4", "(0, 0), weight 144/256: 1", "gives 5.3125"});
    CHECK(found.accesses[2].coordinates == std::vector{1.0, 0.0});
    CHECK(found.result[0] == out.download().get({1, 0})[0]);
}

EXECUTOR_TEST("an explanation has what the thread read from buffers and variables") {
    const Module module =
        rig.context().load_module(R"(.version 8.0 .target sm_75 .address_size 64 .const .f32 gain = 0.5;
        .visible .entry k(.param .u64 in, .param .u64 out) { .reg .b32 %r<4>; .reg .b64 %rd<2>; .local .b32 kept;
            ld.param.u64 %rd0, [in]; ld.param.u64 %rd1, [out]; mov.u32 %r3, %tid.x; mad.wide.u32 %rd0, %r3, 4, %rd0;
            ld.v2.s16 {%r0, %r1}, [%rd0]; add.s32 %r0, %r0, %r1; st.local.b32 [kept], %r0; ld.local.b32 %r0, [kept];
            cvt.rn.f32.s32 %r0, %r0; ld.const.f32 %r2, [gain]; mul.f32 %r0, %r0, %r2; shl.b32 %r3, %r3, 2;
            sust.b.2d.b32.zero [%rd1, {%r3, 0}], {%r0}; })");
    const Buffer in = rig.buffer(std::vector<std::int16_t>{1, 2, -3, 260});
    const Image out = rig.context().create_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {2, 1}});
    Capture capture;
    rig.context().compute({reads(in), writes(out)}, [&](ComputePass& pass) {
        pass.capture_next(capture);
        pass.launch(module.kernel(), {{1}, {2}}, in.pointer(), out.surface());
    });
    const Explanation found = explain(capture, 0, {1, 0}).value();
    REQUIRE(found.accesses.size() == 3);
    check_mentions(to_string(found.accesses[0]), {"at (byte 4)", "ld.v2.s16", "gives -3 260, from bytes fd ff 04 01"});
    check_mentions(to_string(found.accesses[1]), {"read variable 'gain' at (byte 0)", "gives 0.5,"});
    CHECK(found.result[0] == 128.5);
}

TEST_CASE("a sheet finds each texel of a cube where it put it") {
    probes::Random random("sheet");
    const auto image = std::make_shared<const HostImage>(
        probes::random_image(random, probes::describe(Shape::cube_array, VK_FORMAT_R16_UINT, {8, 8}, 2)));
    const Sheet cross(image, {.layer = 2, .level = 1});
    CHECK(cross.size() == Extent{16, 12});
    CHECK(!cross.texel_at(0, 0));
    for (std::uint32_t face = 0; face < 6; ++face) {
        const TexelIndex texel{1, 2, 12 + face, 1};
        const auto [x, y] = cross.place_of(texel).value();
        CHECK(cross.texel_at(x, y) == texel);
        CHECK(cross.pixels()->get({static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y)}) == image->get(texel));
    }
    for (const auto& [yaw, pitch, face] :
         {std::tuple{0.0F, 0.0F, 4U}, {90.0F, 0.0F, 0U}, {180.0F, 0.0F, 5U}, {0.0F, 90.0F, 2U}})
        CHECK(Sheet(image, {.cube = CubeLayout::around, .yaw = yaw, .pitch = pitch}).texel_at(330, 250) ==
              TexelIndex{4, 4, face});
}

CPU_TEST("the canvas shows values through the range, marks odd ones, and compares") {
    const auto file = [](const std::string& name, const std::vector<float>& values) {
        write_file(output_path(name), std::as_bytes(std::span(values)));
        return output_path(name).string() + ",format=r32_float,size=4x1";
    };
    State state(files_only());
    state.files = {file("a.bin", {2, 4, NAN, INFINITY}), file("b.bin", {2, 3, 0, 0})};
    const auto shown = [&](const std::vector<std::string>& look) {
        State changed = state;
        for (const std::string& setting : look) changed.look.assign(setting);
        const HostImage view =
            screenshot_of(rig, {files_only()}, changed, {.size = {160, 160}, .content = Screenshot::Content::view});
        std::string colors;
        for (std::uint32_t x = 20; x < 160; x += 40) {
            const Texel color = view.get({x, 80});
            colors += fmt::format("{:02x}{:02x}{:02x} ", std::lround(255 * color[0]), std::lround(255 * color[1]),
                                  std::lround(255 * color[2]));
        }
        return colors;
    };
    // Half of white is bc in sRGB.
    CHECK(shown({"high=4"}) == "bcbcbc ffffff ff00ff 00ffff ");
    CHECK(shown({"fit=on", "exposure=-1"}) == "000000 bcbcbc ff00ff 00ffff ");
    CHECK(shown({"high=4", "with=" + state.files[1]}) == "bcbcbc ffffff 000000 000000 ");
    CHECK(shown({"high=2", "with=" + state.files[1], "compare=difference"}) == "000000 bcbcbc ff00ff 00ffff ");
    CHECK(shown({"high=6", "with=" + state.files[1], "compare=flip", "flipped=on"}).substr(7) ==
          "bcbcbc 000000 000000 ");
    check_error(ErrorCode::invalid_argument, {"has no level 1"}, [&] { shown({"level=1"}); });
    check_error(ErrorCode::invalid_argument, {"unknown image 'c'"}, [&] { shown({"image=c"}); });

    // From -8 to 8, 2 is five eighths and 4 is three quarters. Beyond the edge, the picture is a third as wide.
    CHECK(shown({"display=linear", "low=-8", "high=8", "marks=off"}).starts_with("9f9f9f bfbfbf "));
    CHECK(shown({"high=4", "address=border/off", "border=1"}) == "898989 bcbcbc 00ffff 898989 ");
    CHECK(shown({"high=4", "address=mirror/off", "zoom=40", "x=-2", "y=0.25"}) == "00ffff ff00ff ffffff bcbcbc ");
    CHECK(shown({"high=4", "address=wrap/off", "zoom=40", "x=7", "y=0.25"}) == "ffffff ff00ff 00ffff bcbcbc ");
    CHECK(shown({"high=4", "address=clamp", "zoom=40", "x=0", "y=-7.25"}) == "bcbcbc bcbcbc bcbcbc ffffff ");
    check_error(ErrorCode::invalid_argument, {"e2m1 alone"}, [&] { shown({"narrow=e4m3", "block=nvfp4"}); });

    const Sheet odd(std::make_shared<const HostImage>(image_of({.format = VK_FORMAT_R32_SFLOAT, .extent = {5}},
                                                               std::vector<float>{-1, 3, 4, NAN, INFINITY})),
                    {});
    const Figures found = statistics_of(odd, Channels::rgb, Region::of(odd)).shown;
    CHECK(std::tuple(found.lowest, found.highest, found.mean(), found.nan, found.infinite, found.negative) ==
          std::tuple(-1.0, 4.0, 2.0, 1U, 1U, 1U));
}

TEST_CASE("a dropped file joins the list, and a bad one changes nothing") {
    State state = state_of("lod", {"bias=1"});
    check_mentions(state.drop("nowhere.png"), {"nowhere.png"});
    CHECK(state.files.empty());
    put(output_path("it's a cat.png"), read_text_file(asset_path("chelsea.png")));
    check_mentions(state.drop(output_path("it's a cat.png")), {"451x300"});
    check_mentions(state.render_command({30, 20}),
                   {"texelink render lod --open '", "it'\\''s a cat.png' --size 30x20 --set bias=1 --show 'image="});
}

// Text is drawn differently by each version of Dear ImGui, so the panels have no committed image.
CPU_TEST("the panels stand beside the picture, at any scale") {
    for (const std::uint32_t scale : {1U, 2U}) {
        const HostImage window = screenshot_of(rig, sample_of("volume"), state_of("volume"),
                                               {.size = {700 * scale, 300 * scale},
                                                .content = Screenshot::Content::window,
                                                .scale = static_cast<float>(scale)});
        const std::uint32_t side = scale == 1 ? 320 : 639;
        const HostImage picture = screenshot_of(rig, sample_of("volume"), state_of("volume"),
                                                {.size = {700 * scale - side, 300 * scale - (scale == 1 ? 28 : 55)}});
        const HostImage codes({.extent = picture.desc().extent}, picture.bytes());
        for (std::uint32_t x = 0; x < codes.desc().extent.width; ++x)
            REQUIRE(std::fabs(window.get({side + x, 130})[0] - codes.get({x, 130})[0]) < 1.5 / 255);
    }
}

}  // namespace
}  // namespace texelink::test
