// The benchmarks that need a GPU, run on the driver's double for their calls and their results.

#include <algorithm>

#include "bench/race.hpp"
#include "double/double.hpp"
#include "harness/rig.hpp"

namespace texelink::test {
namespace {

cli::Measurement trial(Rig& rig, std::string_view name) {
    const std::vector<cli::Benchmark> all = cli::interop_benchmarks();
    return std::ranges::find(all, name, &cli::Benchmark::name)->measure({rig.context(), rig.options, 1, 24});
}

DOUBLE_TEST("the GPU benchmarks and their hand-written baselines keep the rules, and agree") {
    for (const std::string name : {"round-trip", "staging", "typed", "encode", "waits", "handoff-16", "wrapped"})
        CHECK_MESSAGE(trial(rig, name).disagreement == "", name);
    CHECK(double_settings().calls["cuMemHostRegister"] == 2);
    double_settings().failures["cuMemHostRegister"] = CUDA_ERROR_INVALID_VALUE;
    check_mentions(trial(rig, "staging").baseline, {"host transport", "cannot pin"});
}

}  // namespace
}  // namespace texelink::test
