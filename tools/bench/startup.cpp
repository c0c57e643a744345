// From CUDA source to the end of its first launch, with the kernel cache and without.

#include "bench/race.hpp"
#include "support/process.hpp"
#include "support/scoped_variable.hpp"
#include "texelink/compiler.hpp"
#include "texelink/error.hpp"

namespace texelink::cli {
namespace {

constexpr std::string_view source = R"(
#include <cuda_fp16.h>
#include <texelink/surface.cuh>
#include <texelink/texture.cuh>

__global__ void grade(texelink::Texture2D<> source, texelink::Surface2D<> target) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const float2 at{(x + 0.5f) / 64, (y + 0.5f) / 64};
    const float4 color = source.sample(float2{at.x + 0.01f * sinf(40 * at.y), at.y});
    const auto curve = [](float value) { return __half2float(__float2half(powf(1 - expf(-2 * value), 1 / 2.2f))); };
    target.store(float4{curve(color.x), curve(color.y), curve(color.z), 1}, x, y);
}
)";

Measurement start_up(const Track& track) {
    if (nvrtc_version().empty()) throw Error(ErrorCode::unsupported, "it needs NVRTC");
    Context& context = track.context;
    const TemporaryFolder cache;
    const Image photo = context.create_image(tiled_photo({64, 64}));
    const std::array results{context.create_image(photo.desc()), context.create_image(photo.desc())};
    const auto start = [&](const Image& result, const std::string& cache_choice) {
        const ScopedVariable choice("TEXELINK_KERNEL_CACHE", cache_choice);
        const Kernel kernel = context.load_module(compile_cuda(source, "grade.cu")).kernel();
        context.compute({reads(photo), writes(result)}, [&](ComputePass& pass) {
            pass.launch(kernel, covering(result), photo.texture(), result.surface());
        });
    };
    return {"a cached module, from its source to the end of its first launch", "the same, compiled by NVRTC",
            track.race([&] { start(results[0], cache.path); }, [&] { start(results[1], "off"); }),
            disagreement(results[0].download(), results[1].download())};
}

}  // namespace

std::vector<Benchmark> startup_benchmarks() { return {{"start-up", start_up}}; }

}  // namespace texelink::cli
