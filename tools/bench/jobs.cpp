// Jobs, each as a kernel and as a compute shader.

#include "bench/jobs.hpp"

#include <algorithm>
#include <cmath>

#include "blur.comp.spv.hpp"
#include "cube.comp.spv.hpp"
#include "flip.comp.spv.hpp"
#include "gather.comp.spv.hpp"
#include "grade.comp.spv.hpp"
#include "histogram.comp.spv.hpp"
#include "jobs.ptx.hpp"
#include "mandelbrot.comp.spv.hpp"
#include "march.comp.spv.hpp"
#include "match.comp.spv.hpp"
#include "median.comp.spv.hpp"
#include "noise.comp.spv.hpp"
#include "readme.comp.spv.hpp"
#include "support/assets.hpp"
#include "support/text.hpp"
#include "texelink/io/image_file.hpp"
#include "tone_map.comp.spv.hpp"
#include "trilinear.comp.spv.hpp"
#include "warp.comp.spv.hpp"
#include "warp_and_sums.comp.spv.hpp"
#include "warp_floats.comp.spv.hpp"

namespace texelink::cli {
namespace {

template <class Value>
HostImage filled(const ImageDesc& desc, Value value_at) {
    HostImage image(desc);
    for (std::uint32_t slice = 0; slice < desc.slice_count(); ++slice) {
        for (std::uint32_t y = 0; y < desc.extent.height; ++y) {
            for (std::uint32_t x = 0; x < desc.extent.width; ++x) image.set({x, y, slice}, value_at(x, y, slice));
        }
    }
    return image;
}

template <VkFormat Format>
HostImage photo_as(Extent frame) {
    return tiled_photo(frame).converted(Format);
}

HostImage panorama(Extent frame) {
    const HostImage sky = read_image(asset_path("courtyard.exr"));
    const Extent size = sky.desc().extent;
    return filled({.format = VK_FORMAT_R16G16B16A16_SFLOAT, .extent = frame},
                  [&](std::uint32_t x, std::uint32_t y, std::uint32_t /*slice*/) {
                      Texel light = sky.get({x % size.width, y % size.height});
                      for (double& channel : light) channel = std::max(channel, 0.0);
                      return light;
                  });
}

HostImage mip_chain(Extent /*frame*/) { return convert_image(tiled_photo({1024, 1024}), {.levels = all_levels}); }

HostImage cube_faces(Extent /*frame*/) {
    return {{.extent = {512, 512}, .shape = Shape::cube}, tiled_photo({512, 6 * 512}).bytes()};
}

HostImage cloud(Extent /*frame*/) {
    return filled({.format = VK_FORMAT_R8_UNORM, .extent = {128, 128, 128}, .shape = Shape::d3}, [](double x, double y,
                                                                                                    double z) {
        const double billow = std::sin(x / 9 + z / 14) * std::sin(y / 7 - x / 23) + std::sin(z / 11 + y / 17) / 2;
        return Texel{std::clamp(billow, 0.0, 1.0) * 0.8};
    });
}

/// Four green values a word: of the photograph, and of the same moved by (2, -1).
HostImage frame_pair(Extent frame) {
    const HostImage photo = tiled_photo(frame);
    const auto word = [&](std::size_t x, std::size_t y) {
        double value = 0;
        for (std::size_t k = 4; k-- > 0;)
            value = 256 * value +
                    std::to_integer<int>(photo.bytes()[(4 * (y * frame.width + x + k) + 1) % photo.bytes().size()]);
        return value;
    };
    return filled({.format = VK_FORMAT_R32G32_UINT, .extent = {frame.width / 4, frame.height}},
                  [&](std::size_t x, std::size_t y, std::size_t /*slice*/) {
                      return Texel{word(4 * x + 2, y), word(4 * x, y + 1)};
                  });
}

constexpr Sampler by_texel{.filter = Filter::point, .mip_filter = Filter::point, .normalized = false};

// Texture units differ in how they round weights and levels, so filtered results differ by a few codes. Where a
// rounding decides a gather's footprint or a loop's length, a few texels differ by much.
// clang-format off
const auto jobs = std::to_array<Job>({
    {.name = "warp", .about = "RGBA8 bilinear warp", .kernel = "warp", .shader = warp_comp_spv, .source = tiled_photo, .shader_block = {8, 8}, .codes = 3},
    {.name = "tone-map", .about = "RGBA16F tone map", .kernel = "tone_map", .shader = tone_map_comp_spv, .source = panorama, .sampler = by_texel, .shader_block = {32, 8}},
    {.name = "float-warp", .about = "RGBA32F bilinear warp", .kernel = "warp_floats", .shader = warp_floats_comp_spv, .source = photo_as<VK_FORMAT_R32G32B32A32_SFLOAT>, .format = VK_FORMAT_R32G32B32A32_SFLOAT},
    {.name = "trilinear", .about = "RGBA8 plane, through its mips", .kernel = "trilinear", .shader = trilinear_comp_spv, .source = mip_chain, .sampler = linear_wrap, .codes = 4},
    {.name = "cube", .about = "RGBA8 seamless cube, as a fisheye", .kernel = "cube", .shader = cube_comp_spv, .source = cube_faces, .codes = 3},
    {.name = "gather", .about = "four gathers of R32F a pixel", .kernel = "gather", .shader = gather_comp_spv, .source = photo_as<VK_FORMAT_R32_SFLOAT>, .shader_block = {8, 8}, .outliers = 0.01},
    {.name = "march", .about = "ray march of an R8 volume, up to 16 steps", .kernel = "march", .shader = march_comp_spv, .source = cloud, .shader_block = {32, 8}, .codes = 5},
    {.name = "blur", .about = "9x9 blur through shared memory", .kernel = "blur", .shader = blur_comp_spv, .source = tiled_photo, .sampler = by_texel},
    {.name = "match", .about = "SAD of 16x16 blocks at 64 shifts", .kernel = "match", .shader = match_comp_spv, .source = frame_pair, .sampler = by_texel, .format = VK_FORMAT_R32_UINT, .block = {8, 8}, .texel_a_block = true, .codes = 0},
    {.name = "mandelbrot", .about = "a divergent loop of up to 255 steps", .kernel = "mandelbrot", .shader = mandelbrot_comp_spv, .source = tiled_photo, .shader_block = {8, 8}, .outliers = 0.01},
    {.name = "readme", .about = "the README's tone map, to sRGB", .kernel = "tonemap", .shader = readme_comp_spv, .source = panorama, .format = VK_FORMAT_R8G8B8A8_SRGB, .shader_block = {32, 8}, .gain = 1.5F},
    {.name = "grade", .about = "a colour grade with sinf, expf and logf", .kernel = "grade", .shader = grade_comp_spv, .source = tiled_photo, .sampler = by_texel, .shader_block = {32, 8}},
    {.name = "median", .about = "3x3 median, by sorting a local array", .kernel = "median", .shader = median_comp_spv, .source = photo_as<VK_FORMAT_R32_SFLOAT>, .sampler = by_texel, .shader_block = {32, 8}},
    {.name = "noise", .about = "value noise from a 64-bit hash", .kernel = "noise", .shader = noise_comp_spv, .source = tiled_photo, .shader_block = {32, 8}},
});
const Job warp_and_sums{.name = "warp-sums", .about = "the warp, then 200 multiply-adds", .kernel = "warp_and_sums", .shader = warp_and_sums_comp_spv, .source = tiled_photo, .shader_block = {8, 8}, .codes = 3};
// clang-format on

/// A job from one buffer to another, in blocks of 256 threads. The source holds a photograph.
struct BufferJob {
    std::string_view name;  ///< Also the kernel's.
    std::string_view about;
    std::span<const std::uint32_t> shader;
    std::uint32_t pixels_a_thread = 1;
};

const auto buffer_jobs = std::to_array<BufferJob>({
    {"flip", "a copy between buffers, indexed by i % w and i / w", flip_comp_spv},
    {"histogram", "a histogram, with shared and global atomics", histogram_comp_spv, 16},
});

Measurement measure(const Job& job, const Track& track) {
    JobFrames frames(track.context, job, track.frame(1080));
    const std::array times = track.race([&] { frames.with_kernel(); }, [&] { frames.with_shader(); });
    const HostImage theirs = frames.shader_result.download();
    const HostImage ours(theirs.desc(), frames.result.download().bytes());
    return {std::string(job.about) + ", with its hand-off", "the same as a compute shader", times,
            disagreement(ours, theirs, (job.codes + 0.5) / 255, job.outliers)};
}

Measurement measure(const BufferJob& job, const Track& track) {
    Context& context = track.context;
    const Extent frame = track.frame(1080);
    const HostImage photo = tiled_photo(frame);
    const BufferDesc shared{.size = photo.bytes().size()};
    const BufferDesc own{.size = shared.size, .transport = Transport::none};
    Buffer source = context.create_buffer(shared);
    Buffer shader_source = context.create_buffer(own);
    source.upload(photo.bytes());
    shader_source.upload(photo.bytes());
    const Buffer result = context.create_buffer(shared);
    const Buffer shader_result = context.create_buffer(own);

    const Kernel kernel = job_kernel(context, job.name);
    const Pipeline shader = Pipeline::create(context, {.compute = job.shader});
    Renderer renderer = Renderer::create(context);
    const JobConstants constants = constants_for(frame);
    const LaunchConfig config = covering(Extent{frame.width * frame.height / job.pixels_a_thread}, {256});
    const auto with_kernel = [&] {
        renderer.begin_frame().compute({reads(source), writes(result)}, [&](ComputePass& pass) {
            pass.launch(kernel, config, source.pointer(), result.pointer(), constants.width, constants.height);
        });
    };
    const auto with_shader = [&] {
        renderer.begin_frame().dispatch(shader, {read_only(shader_source), storage(shader_result)}, config.grid,
                                        bytes_of(constants));
    };
    const std::array times = track.race(with_kernel, with_shader);
    return {std::string(job.about) + ", with its hand-off", "the same as a compute shader", times,
            result.download() == shader_result.download() ? "" : "the buffers differ"};
}

struct Goal {
    double with_avx2 = 1.2;
    double with_avx512 = with_avx2;
};

template <class AnyJob>
Benchmark benchmark_of(const AnyJob& job, Goal goal) {
    const auto measure_job = [&job, goal](const Track& track) {
        Measurement measured = measure(job, track);
        measured.goal = uses_avx512(track.context) ? goal.with_avx512 : goal.with_avx2;
        return measured;
    };
    return {job.name, measure_job, Benchmark::Needs::cpu};
}

}  // namespace

bool uses_avx512(const Context& context) { return context.info().executor_device.find("AVX3") != std::string::npos; }

const Job& warp_job() { return jobs.front(); }

const Job& job_named(std::string_view name) { return jobs[index_of(name, names_of(jobs), "job")]; }

Kernel job_kernel(Context& context, std::string_view name) {
    return context.load_module(jobs_ptx, "jobs.cu").kernel(name);
}

JobConstants constants_for(Extent target) {
    const float c = 0.9F * std::cos(0.2F);
    const float s = 0.9F * std::sin(0.2F);
    const auto width = static_cast<float>(target.width);
    const auto height = static_cast<float>(target.height);
    // clang-format off
    return {c / width, -s / width, 0.5F - (c * width - s * height) / (2 * width),
            s / height, c / height, 0.5F - (s * width + c * height) / (2 * height),
            static_cast<int>(target.width), static_cast<int>(target.height)};
    // clang-format on
}

JobFrames::JobFrames(Context& context, const Job& job, Extent frame)
    : job_(job),
      kernel_(job_kernel(context, job.kernel)),
      shader_(Pipeline::create(context, {.compute = job.shader})),
      renderer_(Renderer::create(context)),
      constants_(constants_for(frame)) {
    // The shader gets images of its own, in the layout that its device likes best.
    const auto make_both = [&](ImageDesc desc, Image& shared, Image& own) {
        shared = context.create_image(desc);
        desc.transport = Transport::none;
        if (desc.format == VK_FORMAT_R8G8B8A8_SRGB) desc.format = VK_FORMAT_R8G8B8A8_UNORM;
        own = context.create_image(desc);
    };
    const HostImage contents = job.source(frame);
    make_both(contents.desc(), source_, shader_source_);
    source_.upload(contents);
    shader_source_.upload(contents);
    if (job.texel_a_block) frame = {frame.width / 16, frame.height / 16};
    make_both({.format = job.format, .extent = frame}, result, shader_result);
}

void JobFrames::with_kernel() {
    const LaunchConfig config{covering(result, job_.texel_a_block ? Dim3{} : job_.block).grid, job_.block};
    renderer_.begin_frame().compute({reads(source_), writes(result)}, [&](ComputePass& pass) {
        const Argument last = job_.gain ? Argument(*job_.gain) : Argument(constants_);
        pass.launch(kernel_, config, source_.texture(job_.sampler), result.surface(), last);
    });
}

void JobFrames::with_shader() {
    Sampler sampler = job_.sampler;
    sampler.normalized = true;
    if (source_.desc().levels == 1) sampler.mip_filter = Filter::point;
    renderer_.begin_frame().dispatch(shader_, {sampled(shader_source_, sampler), storage(shader_result)},
                                     covering(result, job_.texel_a_block ? Dim3{} : job_.shader_block).grid,
                                     bytes_of(constants_));
}

std::vector<Benchmark> shader_benchmarks() {
    std::vector<Benchmark> all;
    for (const Job& job : jobs) all.push_back(benchmark_of(job, &job == &warp_job() ? Goal{2.5, 3} : Goal{}));
    for (const BufferJob& job : buffer_jobs) all.push_back(benchmark_of(job, {}));
    return all;
}

std::vector<Benchmark> arithmetic_benchmarks() { return {benchmark_of(warp_and_sums, {1.5, 2})}; }

}  // namespace texelink::cli
