// The cpu executor on all cores against one. The kernels work in host memory, so Vulkan's device makes no difference.

#include <algorithm>

#include "bench/race.hpp"
#include "scaling.ptx.hpp"
#include "support/text.hpp"

namespace texelink::cli {
namespace {

constexpr std::uint32_t row_length = 4096;

/// A context, and rows of floats that a kernel of scaling.cu fills there.
class Side {
public:
    Side(const ContextOptions& options, std::string_view kernel, std::uint32_t rows)
        : values(std::size_t{row_length} * rows),
          context_(Context::create(options)),
          kernel_(context_.load_module(scaling_ptx, "scaling.cu").kernel(kernel)),
          memory_(
              context_.wrap({.address = values.data(), .format = VK_FORMAT_R32_SFLOAT, .extent = {row_length, rows}})) {
    }

    void run() {
        const LaunchConfig config = covering(Extent{static_cast<std::uint32_t>(values.size())}, {256});
        context_.compute({writes(memory_)},
                         [&](ComputePass& pass) { pass.launch(kernel_, config, memory_.pointer()); });
    }

    /// The executor's name begins with their number.
    [[nodiscard]] int threads() const { return std::stoi(context_.info().executor_device); }

    std::vector<float> values;

private:
    Context context_;
    Kernel kernel_;
    CudaMemory memory_;
};

/// The goal is three quarters of a core's speed for each thread, up to 16 of them.
Measurement on_all_cores(const Track& track, std::string_view kernel, std::uint32_t rows, std::string_view about,
                         bool has_goal) {
    ContextOptions alone = track.options;
    alone.cpu_threads = 1;
    rows /= track.shrink * track.shrink;
    Side all(track.options, kernel, rows);
    Side one(alone, kernel, rows);
    return {.job = fmt::format("{}, on {} threads", about, all.threads()),
            .baseline = "on one",
            .times = track.race([&] { all.run(); }, [&] { one.run(); }),
            .disagreement = all.values == one.values ? "" : "the values differ",
            .goal = has_goal ? 0.75 * std::min(all.threads(), 16) : 0};
}

Measurement arithmetic(const Track& track) {
    return on_all_cores(track, "iterate", 512, "600 float operations for each of 2^21 values", true);
}

Measurement memory(const Track& track) {
    return on_all_cores(track, "scale_and_add", 16384, "a load and a store of each float in 256 MiB", false);
}

}  // namespace

std::vector<Benchmark> scaling_benchmarks() {
    return {{"all-cores", arithmetic, Benchmark::Needs::cpu}, {"all-cores-memory", memory, Benchmark::Needs::cpu}};
}

}  // namespace texelink::cli
