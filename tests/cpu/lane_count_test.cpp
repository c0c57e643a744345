// TEXELINK_PROFILE, and that ordinary kernels give it nothing to report.

#include <cstdlib>

#include "harness/rig.hpp"
#include "language.ptx.hpp"

namespace texelink::test {
namespace {

/// Runs kernels in a block of 64 threads, each with two buffers, of which the first has numbers from 0 to 1.
std::string profile_of(std::string_view ptx, const std::vector<std::string>& kernels) {
    std::string logged;
    setenv("TEXELINK_PROFILE", "1", 1);
    std::optional context = Context::create(
        {.executor = ExecutorKind::cpu, .log = [&](LogLevel /*level*/, std::string_view text) { logged = text; }});
    unsetenv("TEXELINK_PROFILE");
    for (const std::string& name : kernels) {
        std::vector<double> doubles;
        std::vector<float> singles;
        for (int i = 1; i <= 64; ++i) singles.push_back(static_cast<float>(doubles.emplace_back(i / 65.0)));
        Buffer in = context->create_buffer({.size = 512});
        in.upload(name.ends_with("<float>") ? std::as_bytes(std::span(singles)) : std::as_bytes(std::span(doubles)));
        const Buffer out = context->create_buffer({.size = 1U << 16});
        const Kernel kernel = context->load_module(ptx, "given").kernel(name);
        context->compute({reads(in), writes(out)},
                         [&](ComputePass& pass) { pass.launch(kernel, {{1}, {64}}, in.pointer(), out.pointer()); });
        context->wait();
    }
    context.reset();
    return logged;
}

TEST_CASE("a profile names what ran a thread at a time, the worst first [cpu]") {
    const std::string report = profile_of(R"(.version 8.0
        .target sm_75
        .address_size 64
        .visible .entry rare(.param .u64 in, .param .u64 out) {
            .reg .b32 %r<2>; .reg .b64 %rd; .reg .pred %p; mov.u32 %r0, %tid.x; setp.lt.u32 %p, %r0, 5;
            @%p vadd.u32.u32.u32 %r0, %r0.b0, %r0;
            fns.b32 %r1, %r0, 0, 1;
            ld.param.u64 %rd, [out]; mad.wide.u32 %rd, %r0, 4, %rd; st.global.u32 [%rd], %r1;
        })",
                                          {"rare", "rare"});
    check_mentions(report, {" 128  fns.b32 in 'rare' at given:7\n", " 10  vadd.u32.u32.u32 in 'rare' at given:6"});
}

TEST_CASE("the math library runs nothing a thread at a time [cpu]") {
    CHECK(profile_of(language_ptx, {"math_library<float>", "math_library<double>", "special_functions"}) ==
          "profile: no instruction ran a thread at a time");
}

TEST_CASE("nor do halves, narrow floats, division, bit counts, shuffles and atomics [cpu]" * Unless{without_nvrtc()}) {
    const std::string source = R"(#include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <cuda_fp8.h>
        __global__ void mixed(const double* in, float* out) {
            const float x = in[threadIdx.x];
            const __half2 h = __floats2half2_rn(x, -x);
            const __nv_bfloat162 b = __floats2bfloat162_rn(x, -x);
            float sum = __low2float(h2exp(__hmax2(__hfma2(h, h, h), h / h))) + __high2float(__habs2(b * b + b));
            sum += float(__nv_fp8_e4m3(x)) + float(__nv_fp8_e5m2(__low2half(h))) + __half2int_rd(__high2half(h));
            const long long n = x * 1e12;
            const int k = threadIdx.x + 1;
            sum += n / k + n % -k + 1000 / k + __mul64hi(n, n << k) + __popcll(n) + __clz(k) + __ffs(k) + __brev(k);
            sum += __shfl_xor_sync(~0u, sum, 1) + __ballot_sync(~0u, x > 0.5f) + __byte_perm(n, k, k);
            sum += __shfl_down_sync(0xffu << (threadIdx.x & 24), sum, 1, 8);
            if (k > 50) return;
            atomicAdd(&out[k % 3], sum + __any_sync(~0u, x > 0.7f));
        })";
    for (const std::string architecture : {"compute_75", "compute_90"}) {
        CHECK(profile_of(compile_cuda(source, "mixed.cu", {.flags = {"-arch=" + architecture}}), {"mixed"}) ==
              "profile: no instruction ran a thread at a time");
    }
}

}  // namespace
}  // namespace texelink::test
