// Chooses benchmarks, and reports them.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "bench/jobs.hpp"
#include "bench/race.hpp"
#include "cli/command.hpp"
#include "cli/viewer_times.hpp"
#include "support/scoped_variable.hpp"
#include "support/text.hpp"
#include "texelink/error.hpp"

namespace texelink::cli {
namespace {

/// Empty if it can run.
std::string obstacle(const Benchmark& benchmark, const ContextInfo& machine) {
    using enum Benchmark::Needs;
    const bool on_cpu = machine.executor == ExecutorKind::cpu;
    if (benchmark.needs == in_queue && !machine.in_queue)
        return "it needs --in-queue, and a driver that has that link: " + machine.in_queue_reason;
    if (benchmark.needs == cpu && !on_cpu) return "it is for the cpu executor";
    if (benchmark.needs >= gpu && on_cpu) return "it needs a GPU";
    if (benchmark.needs == stream_waits && machine.wait != WaitMode::stream)
        return "the host waits: " + machine.wait_reason;
    return "";
}

double speed_of(const Measurement& measured) { return measured.times[1].median / measured.times[0].median; }

Json entry_of(const Benchmark& benchmark, const Measurement& measured) {
    return {{"name", benchmark.name},
            {"job", measured.job},
            {"baseline", measured.baseline},
            {"milliseconds", measured.times[0].median},
            {"spread", measured.times[0].spread},
            {"baseline_milliseconds", measured.times[1].median},
            {"baseline_spread", measured.times[1].spread},
            {"speed_ratio", speed_of(measured)},
            {"goal", benchmark.goal > 0 ? Json(benchmark.goal) : Json()},
            {"outputs_agree", measured.disagreement.empty()}};
}

void show(const Benchmark& benchmark, const Measurement& measured) {
    fmt::print("\n{}: {:.2f} times the baseline's speed{}; {}\n", benchmark.name, speed_of(measured),
               benchmark.goal > 0 ? fmt::format(" (goal {:.3g})", benchmark.goal) : "",
               measured.disagreement.empty() ? "outputs agree" : "OUTPUTS DISAGREE: " + measured.disagreement);
    for (const std::size_t side : {0U, 1U}) {
        fmt::print("  {:9.3f} ms {:4.0f}%  {}\n", measured.times[side].median, 100 * measured.times[side].spread,
                   side == 0 ? measured.job : measured.baseline);
    }
}

}  // namespace

int bench(const Common& common, const BenchCommand& command) {
    std::vector<Benchmark> benchmarks = shader_benchmarks();
    const std::size_t shader_count = benchmarks.size();
    for (const auto more : {arithmetic_benchmarks, checked_benchmarks, host_benchmarks, scaling_benchmarks,
                            startup_benchmarks, interop_benchmarks, queue_benchmarks, scene_benchmarks})
        std::ranges::copy(more(), std::back_inserter(benchmarks));
    const Keys all = names_of(benchmarks) + Keys{"viewer"};
    std::vector<bool> chosen(all.size(), command.names.empty());
    for (const std::string& name : command.names) {
        if (name == "shaders") {
            std::fill_n(chosen.begin(), shader_count, true);
        } else {
            chosen[index_of(name, all + Keys{"shaders"}, "benchmark")] = true;
        }
    }

    // The viewer's time for a saved kernel must include the compiler's.
    const ScopedVariable uncached("TEXELINK_KERNEL_CACHE", "off");
    Context context = Context::create(common.context);
    const ContextInfo& machine = context.info();
    Json report = to_json(machine);
    if (!common.json) {
        fmt::print(
            "{} executor ({}); Vulkan on {}, {}\nMedians of {} rounds, with the spread between their quartiles\n",
            to_string(machine.executor), machine.executor_device, machine.vulkan_device, machine.vulkan_driver,
            command.rounds);
    }
    int status = 0;
    double product = 1;
    std::size_t measured_count = 0;
    for (std::size_t i = 0; i < benchmarks.size(); ++i) {
        Benchmark& benchmark = benchmarks[i];
        if (!chosen[i]) continue;
        if (machine.executor == ExecutorKind::cuda) benchmark.goal = benchmark.goal_on_gpu;
        std::string reason = obstacle(benchmark, machine);
        Measurement measured;
        try {
            if (reason.empty()) measured = benchmark.measure({context, common.context, command.rounds, command.shrink});
        } catch (const Error& error) {
            if (error.code() != ErrorCode::unsupported) throw;
            reason = error.what();
        }
        if (!reason.empty()) {
            report["skipped"].push_back({{"name", benchmark.name}, {"reason", reason}});
            if (!common.json) fmt::print("\n{}: not measured, as {}\n", benchmark.name, reason);
            continue;
        }
        if (measured.goal > 0) benchmark.goal = measured.goal;
        if (!measured.disagreement.empty()) status = 1;
        report["benchmarks"].push_back(entry_of(benchmark, measured));
        if (!common.json) show(benchmark, measured);
        // A run that is stopped keeps what it has measured. main() reports an output that cannot be written.
        static_cast<void>(std::fflush(stdout));

        product *= speed_of(measured);
        if (++measured_count != shader_count || i + 1 != shader_count) continue;
        const double mean = std::pow(product, 1.0 / static_cast<double>(shader_count));
        report["shaders_mean_ratio"] = mean;
        if (!common.json)
            fmt::print("\nshaders: the geometric mean of those is {:.2f} (goal {})\n", mean,
                       uses_avx512(context) ? 2.5 : 2.0);
    }
    if (chosen.back()) {
        report["viewer"] = time_viewer(common, command.rounds, command.shrink);
        report["viewer_files"] = time_large_files(common, command.shrink);
    }
    if (common.json) print(report);
    return status;
}

}  // namespace texelink::cli
