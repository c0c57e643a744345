#pragma once

#include <optional>

#include "bench/job.cuh"
#include "bench/race.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::cli {

/// Something that both a kernel of jobs.cu and a compute shader do.
struct Job {
    std::string_view name;
    std::string_view about;
    std::string_view kernel;
    std::span<const std::uint32_t> shader;
    HostImage (*source)(Extent frame);
    Sampler sampler{};
    VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    Dim3 block{16, 16};
    Dim3 shader_block{16, 16};    ///< As in the shader: of five shapes, the fastest on lavapipe.
    bool texel_a_block = false;   ///< Whether a block makes one texel, from 16x16 pixels of the frame.
    double codes = 1;             ///< How far the two may differ, in 255ths.
    double outliers = 0;          ///< The share of texels that may differ by more.
    std::optional<float> gain{};  ///< What the kernel takes in place of the JobConstants.
};

/// Of the cpu executor.
bool uses_avx512(const Context& context);
const Job& warp_job();
const Job& job_named(std::string_view name);
JobConstants constants_for(Extent target);
Kernel job_kernel(Context& context, std::string_view name);

/// A job's images, and one frame of it by either means.
class JobFrames {
public:
    JobFrames(Context& context, const Job& job, Extent frame);

    void with_kernel();
    void with_shader();

    Image result;
    Image shader_result;

private:
    const Job& job_;
    Image source_;
    Image shader_source_;
    Kernel kernel_;
    Pipeline shader_;
    Renderer renderer_;
    JobConstants constants_;
};

}  // namespace texelink::cli
