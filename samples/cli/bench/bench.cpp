// Each job beside its baseline, interleaved in one run, so that the ratio holds on a busy machine.

#include <cuda_fp8.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "cli/bench/viewer_times.hpp"
#include "cli/command.hpp"
#include "common/assets.hpp"
#include "common/text.hpp"
#include "texelink/narrow.hpp"
#include "texelink/render/renderer.hpp"
#include "warp.comp.spv.hpp"
#include "warp.ptx.hpp"

namespace texelink::cli {
namespace {

struct Timing {
    double median = 0;  ///< Milliseconds.
    double spread = 0;  ///< Between the quartiles, as a share of the median.
};

struct Measurement {
    std::string job;
    std::string baseline;
    std::array<Timing, 2> times{};  ///< The job's, then the baseline's.
    std::string disagreement{};
};

/// Each timing covers `batch` calls, and ends when all their work has.
std::array<Timing, 2> race(Context& context, const std::array<std::function<void()>, 2>& sides, std::uint32_t rounds,
                           int batch) {
    constexpr std::uint32_t warm_up = 2;
    std::array<std::vector<double>, 2> samples;
    for (std::uint32_t round = 0; round < warm_up + rounds; ++round) {
        for (const std::size_t side : {round % 2, 1 - round % 2}) {
            const auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < batch; ++i) sides[side]();
            context.wait();
            if (round >= warm_up)
                samples[side].push_back(
                    std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() /
                    batch);
        }
    }
    std::array<Timing, 2> timings;
    for (std::size_t side = 0; side < 2; ++side) {
        std::vector<double>& times = samples[side];
        std::ranges::sort(times);
        timings[side] = {times[rounds / 2], (times[3 * rounds / 4] - times[rounds / 4]) / times[rounds / 2]};
    }
    return timings;
}

HostImage tiled_photo(Extent size) {
    const HostImage photo = read_image(asset_path("chelsea.png"));
    HostImage image({.extent = size});
    for (std::uint32_t y = 0; y < size.height; ++y) {
        for (std::uint32_t x = 0; x < size.width; ++x)
            image.set({x, y}, photo.get({x % photo.desc().extent.width, y % photo.desc().extent.height}));
    }
    return image;
}

/// One warp of a photograph, as a kernel and as a compute shader.
class WarpFrames {
public:
    static constexpr std::int32_t width = 1920;
    static constexpr std::int32_t height = 1080;

    explicit WarpFrames(Context& owner)
        : context(owner),
          result(context.create_image({.extent = {width, height}})),
          // The shader gets images of its own, in the layout that its device likes best.
          shader_result(context.create_image({.extent = {width, height}, .transport = Transport::none})),
          source_(context.create_image(tiled_photo({width, height}))),
          shader_source_(context.create_image(shader_result.desc())),
          kernel_(context.load_module(warp_ptx, "warp.cu").kernel()),
          shader_(Pipeline::create(context, {.compute = warp_comp_spv})),
          renderer_(Renderer::create(context)) {
        shader_source_.upload(source_.download());
        const float c = 0.9F * std::cos(0.2F);
        const float s = 0.9F * std::sin(0.2F);
        constants_.map = {c / width,  -s / width, 0.5F - (c * width - s * height) / (2 * width),
                          s / height, c / height, 0.5F - (s * width + c * height) / (2 * height)};
    }

    Context& context;
    Image result;
    Image shader_result;

    void with_kernel() {
        renderer_.begin_frame().compute({reads(source_), writes(result)}, [&](ComputePass& pass) {
            pass.launch(kernel_, covering(result), source_.texture(), result.surface(), width, height, constants_.map);
        });
    }
    void with_shader() {
        renderer_.begin_frame().dispatch(shader_, {sampled(shader_source_), storage(shader_result)},
                                         covering(result).grid, bytes_of(constants_));
    }

private:
    struct Constants {
        std::array<float, 6> map{};
        std::array<std::int32_t, 2> size{width, height};
    };

    Image source_;
    Image shader_source_;
    Kernel kernel_;
    Pipeline shader_;
    Renderer renderer_;
    Constants constants_;
};

Measurement warp(Context& context, const ContextOptions& /*options*/, std::uint32_t rounds) {
    WarpFrames frames(context);
    Measurement measured{"1080p RGBA8 bilinear warp, with its hand-off", "the same as a compute shader",
                         race(context, {[&] { frames.with_kernel(); }, [&] { frames.with_shader(); }}, rounds, 1)};

    // Each side rounds its weights to 8 bits, and lavapipe also rounds between its two blends.
    const Difference difference = compare(frames.result.download(), frames.shader_result.download(), 3.5 / 255);
    if (difference.outliers > 0)
        measured.disagreement =
            fmt::format("{} texels differ, by up to {:.0f} codes", difference.outliers, 255 * difference.largest);
    return measured;
}

Measurement handoff(Context& context, const ContextOptions& /*options*/, std::uint32_t rounds) {
    const HostImage photo = tiled_photo({3840, 2160});
    const Image large = context.create_image(photo);
    const Image small = context.create_image(tiled_photo({256, 256}));
    const auto round_trip = [&](const Image& image) {
        return [&] { context.compute({writes(image)}, [](ComputePass&) {}); };
    };
    Measurement measured{fmt::format("{} hand-off of a 4K image, there and back", to_string(large.transport())),
                         "the same at 256x256",
                         race(context, {round_trip(large), round_trip(small)}, rounds,
                              large.transport() == Transport::shared ? 200 : 4)};
    if (!std::ranges::equal(large.download().bytes(), photo.bytes())) measured.disagreement = "the image changed";
    return measured;
}

/// Frames with work on both sides, since a waiting stream is reported to slow Vulkan down.
Measurement waits(Context& context, const ContextOptions& options, std::uint32_t rounds) {
    ContextOptions by_host = options;
    by_host.wait = WaitMode::host;
    Context other = Context::create(by_host);
    std::array loops{WarpFrames(context), WarpFrames(other)};
    const auto frames = [](WarpFrames& loop) {
        return [&loop] {
            for (int i = 0; i < 20; ++i) {
                loop.with_shader();
                loop.with_kernel();
            }
            loop.context.wait();
        };
    };
    Measurement measured{"20 frames of a shader and a kernel at 1080p, with stream waits", "the same with host waits",
                         race(context, {frames(loops[0]), frames(loops[1])}, rounds, 1)};
    if (compare(loops[0].result.download(), loops[1].result.download()).outliers > 0)
        measured.disagreement = "the images differ";
    return measured;
}

Measurement e4m3(Context& context, const ContextOptions& /*options*/, std::uint32_t rounds) {
    std::vector<float> values(std::size_t{1} << 22);
    std::mt19937 engine(1);
    std::ranges::generate(values,
                          [&, normal = std::normal_distribution<float>(0, 8)]() mutable { return normal(engine); });
    std::vector<std::byte> ours(values.size());
    std::vector<std::byte> theirs(values.size());
    const auto with_library = [&] { narrow::encode(narrow::e4m3, values, ours); };
    const auto with_toolkit = [&] {
        std::ranges::transform(values, theirs.begin(), [](float value) {
            return std::byte{__nv_cvt_float_to_fp8(value, __NV_SATFINITE, __NV_E4M3)};
        });
    };
    Measurement measured{"2^22 normally distributed floats to e4m3, on one host core",
                         "the CUDA toolkit's host routine", race(context, {with_library, with_toolkit}, rounds, 1)};
    if (ours != theirs) measured.disagreement = "the codes differ";
    return measured;
}

struct Benchmark {
    std::string_view name;
    Measurement (*measure)(Context&, const ContextOptions&, std::uint32_t rounds);
    bool needs_stream = false;
};

constexpr auto benchmarks =
    std::to_array<Benchmark>({{"warp", warp}, {"handoff", handoff}, {"waits", waits, true}, {"e4m3", e4m3}});

}  // namespace

int bench(const Common& common, const std::vector<std::string>& names, std::uint32_t rounds) {
    std::vector<Benchmark> chosen;
    const Keys all = names_of(benchmarks) + Keys{"viewer"};
    for (const std::string& name : names.empty() ? all : names) {
        if (const std::size_t index = index_of(name, all, "benchmark"); index < benchmarks.size())
            chosen.push_back(benchmarks.at(index));
    }
    Context context = Context::create(common.context);
    const ContextInfo& machine = context.info();
    Json report = to_json(machine);
    if (!common.json) {
        fmt::print(
            "{} executor ({}); Vulkan on {}, {}\nMedians of {} rounds, with the spread between their quartiles\n",
            to_string(machine.executor), machine.executor_device, machine.vulkan_device, machine.vulkan_driver, rounds);
    }
    int status = 0;
    for (const Benchmark& benchmark : chosen) {
        if (benchmark.needs_stream && machine.wait != WaitMode::stream) {
            report["skipped"].push_back({{"name", benchmark.name}, {"reason", machine.wait_reason}});
            if (!common.json)
                fmt::print("\n{}: not measured, as the host waits: {}\n", benchmark.name, machine.wait_reason);
            continue;
        }

        const auto [job, baseline, times, disagreement] = benchmark.measure(context, common.context, rounds);
        const double speed = times[1].median / times[0].median;
        if (!disagreement.empty()) status = 1;
        report["benchmarks"].push_back({{"name", benchmark.name},
                                        {"job", job},
                                        {"baseline", baseline},
                                        {"milliseconds", times[0].median},
                                        {"spread", times[0].spread},
                                        {"baseline_milliseconds", times[1].median},
                                        {"baseline_spread", times[1].spread},
                                        {"speed_ratio", speed},
                                        {"outputs_agree", disagreement.empty()}});
        if (common.json) continue;
        fmt::print("\n{}: {:.2f} times the baseline's speed; {}\n", benchmark.name, speed,
                   disagreement.empty() ? "outputs agree" : "OUTPUTS DISAGREE: " + disagreement);
        for (const std::size_t side : {0U, 1U})
            fmt::print("  {:9.3f} ms {:4.0f}%  {}\n", times[side].median, 100 * times[side].spread,
                       side == 0 ? job : baseline);
    }
    if (names.empty() || std::ranges::count(names, "viewer") > 0) report["viewer"] = time_viewer(common, rounds);
    if (common.json) print(report);
    return status;
}

}  // namespace texelink::cli
