// The benchmarks that need a GPU, run on the driver's double for their calls and their results.

#include <algorithm>

#include "bench/race.hpp"
#include "double/double.hpp"
#include "harness/in_queue.hpp"

namespace texelink::test {
namespace {

cli::Measurement trial(Rig& rig, std::string_view name) {
    const std::vector<cli::Benchmark> all = cli::interop_benchmarks();
    return std::ranges::find(all, name, &cli::Benchmark::name)->measure({rig.context(), rig.options, 1, 24});
}

DOUBLE_TEST("the GPU benchmarks and their hand-written baselines keep the rules, and agree") {
    for (const std::string name :
         {"round-trip", "staging", "typed", "encode", "tensor", "waits", "handoff-16", "wrapped"})
        CHECK_MESSAGE(trial(rig, name).disagreement == "", name);
    CHECK(double_settings().calls["cuMemHostRegister"] == 2);
    double_settings().failures["cuMemHostRegister"] = CUDA_ERROR_INVALID_VALUE;
    check_mentions(trial(rig, "staging").baseline, {"host transport", "cannot pin"});
}

BOTH_DOUBLES_TEST("the benchmarks of kernels in the queue keep the rules, and agree with their baselines") {
    for (const cli::Benchmark& benchmark : cli::queue_benchmarks()) {
        const std::size_t before = kernel_launch_double().launches;
        CHECK_MESSAGE(benchmark.measure({rig.context(), rig.options, 1, 24}).disagreement == "", benchmark.name);
        // Eight a frame, in a round that warms up and one that is timed, of four frames each.
        CHECK(kernel_launch_double().launches - before == 8 * 2 * 4);
    }
}

}  // namespace
}  // namespace texelink::test
