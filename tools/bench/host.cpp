// The cpu executor's fixed costs and scaling, and conversion on the host.

#include <cuda_fp8.h>

#include <algorithm>
#include <random>

#include "bench/jobs.hpp"
#include "nothing.comp.spv.hpp"
#include "texelink/inspector.hpp"
#include "texelink/narrow.hpp"

namespace texelink::cli {
namespace {

Measurement cores(const Track& track) {
    const auto with_threads = [&](std::uint32_t count) {
        ContextOptions options = track.options;
        options.cpu_threads = count;
        return Context::create(options);
    };
    std::array contexts{with_threads(2), with_threads(1)};
    JobFrames two(contexts[0], warp_job(), track.frame(1080));
    JobFrames one(contexts[1], warp_job(), track.frame(1080));
    return {"the warp on two threads", "on one", track.race([&] { two.with_kernel(); }, [&] { one.with_kernel(); }),
            disagreement(two.result.download(), one.result.download())};
}

Measurement pixels(const Track& track) {
    const Extent frame = track.frame(1080);
    JobFrames large(track.context, warp_job(), {frame.width * 10 / 3, frame.height * 3});
    JobFrames small(track.context, warp_job(), frame);
    const auto ten_times = [&] {
        for (int i = 0; i < 10; ++i) small.with_kernel();
    };
    Measurement measured{"the warp at ten times the pixels", "ten warps at 1080p",
                         track.race([&] { large.with_kernel(); }, ten_times)};
    large.with_shader();
    measured.disagreement = disagreement(large.result.download(), large.shader_result.download(), 4.5 / 255);
    return measured;
}

Measurement launch(const Track& track) {
    const Kernel kernel = job_kernel(track.context, "nothing");
    const Pipeline shader = Pipeline::create(track.context, {.compute = nothing_comp_spv});
    Renderer renderer = Renderer::create(track.context);
    const auto with_kernel = [&] {
        renderer.begin_frame().compute({}, [&](ComputePass& pass) { pass.launch(kernel, {}); });
    };
    return {"a frame of one empty launch, with its hand-off", "a frame of one empty dispatch",
            track.race(with_kernel, [&] { renderer.begin_frame().dispatch(shader, {}, {}); }, 200)};
}

/// Here the kernel has Vulkan's work to wait for.
Measurement launch_after_shader(const Track& track) {
    const Kernel kernel = job_kernel(track.context, "nothing");
    const Pipeline shader = Pipeline::create(track.context, {.compute = nothing_comp_spv});
    Renderer renderer = Renderer::create(track.context);
    const auto with_kernel = [&] {
        Frame frame = renderer.begin_frame();
        frame.dispatch(shader, {}, {});
        frame.compute({}, [&](ComputePass& pass) { pass.launch(kernel, {}); });
    };
    const auto with_shader = [&] {
        Frame frame = renderer.begin_frame();
        frame.dispatch(shader, {}, {});
        frame.dispatch(shader, {}, {});
    };
    return {"a frame of an empty dispatch and an empty launch", "a frame of two empty dispatches",
            track.race(with_kernel, with_shader, 200)};
}

Measurement closed_inspector(const Track& track) {
    std::array contexts{Context::create(track.options), Context::create(track.options)};
    JobFrames watched(contexts[0], warp_job(), track.frame(270));
    JobFrames alone(contexts[1], warp_job(), track.frame(270));
    LiveInspector inspector(contexts[0]);
    const auto with_inspector = [&] {
        watched.with_kernel();
        inspector.update_window();
        contexts[0].wait();
    };
    const auto without = [&] {
        alone.with_kernel();
        contexts[1].wait();
    };
    // To tell 1% apart, the two take many short turns.
    const Track fine{track.context, track.options, 100 * track.rounds};
    return {"a small frame of the warp, with a closed inspector", "the same in a context that has none",
            fine.race(with_inspector, without), disagreement(watched.result.download(), alone.result.download())};
}

Measurement e4m3(const Track& track) {
    std::vector<float> values((std::size_t{1} << 22) / track.shrink);
    std::mt19937 engine(1);
    std::ranges::generate(values,
                          [&, normal = std::normal_distribution<float>(0, 8)]() mutable { return normal(engine); });
    std::vector<std::byte> ours(values.size());
    std::vector<std::byte> theirs(values.size());
    const auto with_toolkit = [&] {
        std::ranges::transform(values, theirs.begin(), [](float value) {
            return std::byte{__nv_cvt_float_to_fp8(value, __NV_SATFINITE, __NV_E4M3)};
        });
    };
    return {"2^22 normally distributed floats to e4m3, on one host core", "the CUDA toolkit's host routine",
            track.race([&] { narrow::encode(narrow::e4m3, values, ours); }, with_toolkit),
            ours == theirs ? "" : "the codes differ"};
}

}  // namespace

std::vector<Benchmark> host_benchmarks() {
    using enum Benchmark::Needs;
    return {{"cores", cores, cpu, 1.8},
            {"pixels", pixels, cpu, 10.0 / 11},
            {"launch", launch, nothing, 1, 0},
            {"launch-after-shader", launch_after_shader},
            {"inspector", closed_inspector, nothing, 0.99},
            {"e4m3", e4m3, nothing, 10}};
}

}  // namespace texelink::cli
