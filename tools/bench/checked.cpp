// What the checked mode costs.

#include "bench/jobs.hpp"

namespace texelink::cli {
namespace {

Measurement measure(const Job& job, const Track& track) {
    const auto make_context = [&](bool checked) {
        ContextOptions options = track.options;
        options.checked = checked;
        return Context::create(options);
    };
    std::array contexts{make_context(true), make_context(false)};
    JobFrames checked(contexts[0], job, track.frame(1080));
    JobFrames plain(contexts[1], job, track.frame(1080));
    const auto run = [](JobFrames& frames, Context& context) {
        frames.with_kernel();
        context.wait();
    };
    return {std::string(job.about) + ", checked", "the same, unchecked",
            track.race([&] { run(checked, contexts[0]); }, [&] { run(plain, contexts[1]); }),
            disagreement(checked.result.download(), plain.result.download())};
}

Benchmark checked_benchmark(std::string_view name, std::string_view job) {
    return {name, [job](const Track& track) { return measure(job_named(job), track); }, Benchmark::Needs::cpu, 1.0 / 3};
}

}  // namespace

std::vector<Benchmark> checked_benchmarks() {
    return {checked_benchmark("checked-warp", "warp"), checked_benchmark("checked-blur", "blur"),
            checked_benchmark("checked-match", "match")};
}

}  // namespace texelink::cli
