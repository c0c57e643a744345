#pragma once

// What the benchmarks share.

#include <array>
#include <functional>
#include <string>

#include "texelink/context.hpp"

namespace texelink::cli {

struct Timing {
    double median = 0;  ///< Milliseconds.
    double spread = 0;  ///< Between the quartiles, as a share of the median.
};

struct Measurement {
    std::string job;
    std::string baseline;
    std::array<Timing, 2> times{};  ///< The job's, then the baseline's.
    std::string disagreement{};
    double goal = 0;  ///< In place of the benchmark's, where it depends on the machine.
};

struct Track {
    Context& context;
    const ContextOptions& options;
    std::uint32_t rounds;
    std::uint32_t shrink = 1;  ///< Divides each side of the images, for a trial run.

    /// Of 16:9, with this many rows.
    [[nodiscard]] Extent frame(std::uint32_t rows) const { return {rows * 16 / 9 / shrink, rows / shrink}; }
    /// Times the job and its baseline in turn, so that the ratio holds on a busy machine. Each timing covers `batch`
    /// calls, and ends when all their work in `context` has.
    [[nodiscard]] std::array<Timing, 2> race(const std::function<void()>& job, const std::function<void()>& baseline,
                                             int batch = 1) const;
};

struct Benchmark {
    enum class Needs : std::uint8_t { nothing, cpu, gpu, stream_waits, in_queue };

    std::string_view name;
    std::function<Measurement(const Track&)> measure;
    Needs needs = Needs::nothing;
    double goal = 0;  ///< The speed to reach, with the baseline as 1.
    double goal_on_gpu = goal;
};

/// A photograph, repeated to fill an RGBA8 image.
HostImage tiled_photo(Extent size);
/// Empty unless more than `share` of the texels differ by more than the tolerance.
std::string disagreement(const HostImage& a, const HostImage& b, double tolerance = 0, double share = 0);

/// Kernels against compute shaders.
std::vector<Benchmark> shader_benchmarks();
/// The same for a job that is mostly arithmetic, and no part of their mean.
std::vector<Benchmark> arithmetic_benchmarks();
/// The checked mode against the plain one.
std::vector<Benchmark> checked_benchmarks();
/// The cpu executor's fixed costs and scaling, and conversion on the host.
std::vector<Benchmark> host_benchmarks();
/// The cpu executor on all cores against one.
std::vector<Benchmark> scaling_benchmarks();
/// The kernel cache against the compiler.
std::vector<Benchmark> startup_benchmarks();
/// The library against the same work done without it.
std::vector<Benchmark> interop_benchmarks();
/// Kernels in the queue against the stream, and against shaders.
std::vector<Benchmark> queue_benchmarks();
/// Batches of cameras, and how scenes scale.
std::vector<Benchmark> scene_benchmarks();

}  // namespace texelink::cli
