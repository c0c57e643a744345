// A frame in which kernels alternate with shaders, by each way to run the kernels' passes.

#include <fmt/format.h>

#include "bench/jobs.hpp"

namespace texelink::cli {
namespace {

constexpr int passes = 8;

enum class Way : std::uint8_t { queue, stream, shader };

/// Warps a photograph again and again: by a shader, then by `way`, and so on in turn.
class Chain {
public:
    Chain(const Track& track, Way way)
        : context_(track.context),
          way_(way),
          kernel_(job_kernel(context_, warp_job().kernel)),
          shader_(Pipeline::create(context_, {.compute = warp_job().shader})),
          renderer_(Renderer::create(context_)),
          constants_(constants_for(track.frame(1080))) {
        // Only the stream needs images that it can share.
        const Transport transport = way == Way::stream ? Transport::automatic : Transport::none;
        photo_ = context_.create_image({.extent = track.frame(1080), .transport = Transport::none});
        photo_.upload(tiled_photo(photo_.extent()));
        for (Image* image : {&between_, &result_})
            *image = context_.create_image({.extent = photo_.extent(), .transport = transport});
    }

    void frame() {
        Frame frame = renderer_.begin_frame();
        // The frame before last has ended by now.
        std::vector<InFlight>& in_flight = in_flight_[frames_++ % in_flight_.size()];
        in_flight.clear();
        const auto launch = [&](ComputePass& pass) {
            pass.launch(kernel_, covering(result_, warp_job().block), between_.texture(), result_.surface(),
                        constants_);
        };
        const std::array uses{reads(between_), writes(result_)};
        for (int i = 0; i < passes; ++i) {
            dispatch(frame, i == 0 ? photo_ : result_, between_);
            switch (way_) {
            case Way::queue: in_flight.push_back(context_.record(frame.commands(), uses, launch)); break;
            case Way::stream: frame.compute(uses, launch); break;
            case Way::shader: dispatch(frame, between_, result_); break;
            }
        }
        frame.submit();
    }

    [[nodiscard]] HostImage result() const { return result_.download(); }

private:
    void dispatch(Frame& frame, const Image& source, const Image& target) const {
        frame.dispatch(shader_, {sampled(source, {.mip_filter = Filter::point}), storage(target)},
                       covering(target, warp_job().shader_block).grid, bytes_of(constants_));
    }

    Context& context_;
    Way way_;
    Kernel kernel_;
    Pipeline shader_;
    Renderer renderer_;
    JobConstants constants_;
    Image photo_;
    Image between_;
    Image result_;
    std::array<std::vector<InFlight>, 2> in_flight_;
    std::size_t frames_ = 0;
};

Measurement race_against(const Track& track, Way way, std::string baseline_name) {
    Chain job(track, Way::queue);
    Chain baseline(track, way);
    const std::array<Timing, 2> times = track.race([&] { job.frame(); }, [&] { baseline.frame(); }, 4);
    // A kernel and a shader may round each pass differently, by a code.
    return {fmt::format("{} warps in the queue, alternating with shaders, at 1080p", passes), std::move(baseline_name),
            times, disagreement(job.result(), baseline.result(), (passes + 0.5) / 255)};
}

}  // namespace

std::vector<Benchmark> queue_benchmarks() {
    const auto stream = [](const Track& track) { return race_against(track, Way::stream, "the same on the stream"); };
    const auto shaders = [](const Track& track) { return race_against(track, Way::shader, "compute shaders alone"); };
    return {{"in-queue", stream, Benchmark::Needs::in_queue, 2},
            {"in-queue-shaders", shaders, Benchmark::Needs::in_queue, 1 / 1.1}};
}

}  // namespace texelink::cli
