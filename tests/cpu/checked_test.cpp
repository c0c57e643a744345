// The checked mode: what it reports, and what it lets pass.

#include "harness/rig.hpp"

namespace texelink::test {
namespace {

/// 64 threads run `body`, from line 5. %own is a thread's word of shared memory, %other that of one in the other warp.
void run_shared(Rig& rig, const std::string& body) {
    const Module module = rig.context().load_module(R"(.version 8.0 .target sm_75 .address_size 64
        .entry k(.param .u64 data) { .reg .b32 %t, %own, %other, %v; .reg .b64 %d; .reg .pred %first, %p; .shared .b32 words[64], flag;
        mov.u32 %t, %tid.x; setp.lt.u32 %first, %t, 32; mov.u32 %v, words; mad.lo.u32 %own, %t, 4, %v;
        xor.b32 %other, %t, 32; mad.lo.u32 %other, %other, 4, %v; ld.param.u64 %d, [data];
        )" + body + "\nst.u32 [%d], %v; }",
                                                    "k.ptx");
    const Buffer buffer = rig.buffer(std::vector{0});
    rig.context().compute({writes(buffer)},
                          [&](ComputePass& pass) { pass.launch(module.kernel(), {{3}, {64}}, buffer.pointer()); });
}

CPU_TEST("races between warps and uninitialised reads are faults with both lines") {
    const auto reports = [&](const std::string& body, const std::vector<std::string>& parts) {
        check_error(ErrorCode::kernel_fault, parts, [&] { run_shared(rig, body); });
    };
    const std::string write = "st.shared.u32 [%own], %t;\n";
    const std::string read = "ld.shared.u32 %v, [%other];\n";
    reports(write + read, {"k.ptx:6", "it reads byte 128 (byte 128 of 'words')",
                           "thread (32, 0, 0) of another warp wrote at k.ptx:5"});
    reports(write + "bar.warp.sync -1;" + read, {"race"});
    reports(write + "bar.sync 0;" + read + write, {"k.ptx:7", "it writes", "read at k.ptx:6"});
    reports("st.shared.u32 [flag], %t;", {"it writes", "of 'flag'", "wrote at k.ptx:5"});
    reports(write + "atom.shared.add.u32 %v, [%other], 1;", {"it updates"});
    reports(write + "selp.u32 %v, 1, 2, %first; bar.sync %v, 32;" + read, {"race"});
    reports(read, {"k.ptx:7", "uses byte 128", "uninitialised when it was read at k.ptx:5"});
    reports(read + "add.u32 %v, %v, 1; setp.eq.u32 %p, %v, 0; mov.u32 %v, 0;\n@%p exit;",
            {"k.ptx:7, exit", "read at k.ptx:5"});
    reports(".local .b32 kept;" + read +
                "st.local.u32 [kept], %v; bar.sync 0; ld.local.u32 %v, [kept]; st.shared.u32 [%own], %v; ld.shared.u32 "
                "%v, [%own];",
            {"read at k.ptx:5"});
    reports("st.shared.u16 [%own], 1; ld.shared.u32 %v, [%own];", {"byte 2 ", "uninitialised"});
    reports("red.shared.add.u32 [flag], 1;", {"uninitialised"});
    // What an earlier block left there counts for nothing.
    reports("mov.u32 %v, %ctaid.x; setp.eq.u32 %p, %v, 0; @%p " + write + "ld.shared.u32 %v, [%own];",
            {"block (1, 0, 0)", "uninitialised"});

    const auto handing_over = [&](const std::string& fence) {
        return "st.shared.u32 [flag], 0; bar.sync 0; @!%first bra WAIT;" + write + fence +
               "st.volatile.shared.u32 [flag], 1; exit; WAIT: ld.volatile.shared.u32 %v, [flag]; setp.eq.u32 %p, %v, "
               "0; @%p bra WAIT;" +
               read;
    };
    reports(handing_over(""), {"race"});
    const auto between = [&](const std::string& barrier) { return write + barrier + read; };
    for (const std::string& fine :
         {between("bar.sync 0;"), between("bar.sync 3, 64;"), handing_over("membar.cta;"),
          read + "setp.lt.u32 %p, %t, 99; selp.u32 %v, 1, %v, %p;",
          std::string("st.shared.u32 [flag], 7; bar.sync 0; atom.shared.add.u32 %v, [flag], 1;"),
          std::string("mov.u32 %v, words; add.u32 %v, %v, %t; st.shared.u8 [%v+1], %t;")})
        CHECK_NOTHROW(run_shared(rig, fine));
}

CPU_TEST("of several loads from one address, each is checked at its own offset, and the gaps between them are not") {
    const auto reports = [&](const std::string& body, const std::vector<std::string>& parts) {
        check_error(ErrorCode::kernel_fault, parts, [&] { run_shared(rig, body); });
    };
    // Thread 3 reads words 2, 3 and 40, and thread 50 writes one.
    const std::string reads =
        R"(setp.ne.u32 %p, %t, 3; @%p bra READ; ld.shared.u32 %v, [%own]; ld.shared.u32 %other, [%own - 4];
        add.u32 %v, %v, %other; ld.shared.u32 %other, [%own + 148]; add.u32 %v, %v, %other; READ:
        )";
    const auto write = [](int word) {
        return fmt::format("setp.eq.u32 %p, %t, 50; @%p st.shared.u32 [words + {}], 1;", 4 * word);
    };
    const auto fill_all_but = [](int word) {
        return fmt::format("setp.ne.u32 %p, %t, {}; @%p st.shared.u32 [%own], 0; bar.sync 0;", word);
    };
    for (const int word : {2, 3, 40}) {
        const std::string byte = fmt::format("byte {} ", 4 * word);
        reports(fill_all_but(64) + write(word) + reads, {"race", "it reads " + byte});
        reports(fill_all_but(64) + reads + write(word), {"race", "it writes " + byte});
        reports(fill_all_but(word) + reads, {"uninitialised", byte});
    }
    for (const int word : {1, 4, 39, 41}) {
        CHECK_NOTHROW(run_shared(rig, fill_all_but(64) + write(word) + reads + write(word)));
        CHECK_NOTHROW(run_shared(rig, fill_all_but(word) + reads));
    }
}

CPU_TEST("races are found among very many reads, and where threads go to different spaces") {
    const auto reports = [&](const std::string& body, const std::vector<std::string>& parts) {
        check_error(ErrorCode::kernel_fault, parts, [&] { run_shared(rig, body); });
    };
    reports(R"(.reg .b32 %i, %w; st.shared.u32 [%own], 0; st.shared.u32 [flag], 0; bar.sync 0;
        ld.shared.u32 %v, [%other]; mov.u32 %i, 0;
        AGAIN: ld.shared.u32 %w, [flag]; add.u32 %v, %v, %w; add.u32 %i, %i, 1; setp.lt.u32 %p, %i, 40000; @%p bra AGAIN;
        st.shared.u32 [%own], %v;)",
            {"k.ptx:8", "it writes byte 0 ", "thread (32, 0, 0) of another warp read at k.ptx:6"});
    reports(
        R"(.reg .b64 %a; cvt.u64.u32 %a, %own; cvta.shared.u64 %a, %a; setp.eq.u32 %p, %t, 40; selp.b64 %a, %a, %d, %p;
        st.u32 [%a], 1;
        ld.shared.u32 %v, [%other];)",
        {"k.ptx:7", "thread (8, 0, 0): a race", "thread (40, 0, 0) of another warp wrote at k.ptx:6"});
}

CPU_TEST("barriers that can never open are deadlocks that name both sides") {
    const auto reports = [&](const std::string& body, const std::vector<std::string>& parts) {
        check_error(ErrorCode::kernel_fault, parts, [&] { run_shared(rig, body); });
    };
    reports("@%first bar.sync 1, 64;\n@!%first bar.sync 2;",
            {"k.ptx:5", "deadlock", "barrier 1 for 64 threads", "thread (32, 0, 0) waits at barrier 2 at k.ptx:6"});
    reports("setp.eq.u32 %p, %t, 3; @%p bar.warp.sync -1; bar.sync 0;", {"deadlock", "mask 0xffffffff"});
    reports("bar.sync 16;", {"0 to 15"});
    reports("bar.sync 1, 48;", {"whole warps"});
}

CPU_TEST_UNLESS("a fetch of a texel that its own launch wrote is a fault with both lines", without_nvrtc()) {
    const Module module = rig.context().load_module(compile_cuda(R"(
        __global__ void shift(cudaTextureObject_t in, cudaSurfaceObject_t out, float by, float level) {
            const int x = blockIdx.x * blockDim.x + threadIdx.x;
            const float value = tex1DLod<float>(in, (x + 0.5f - by) / 4096, level);
            surf1Dwrite(value + 1, out, 4 * x);
        }
        __global__ void row(cudaTextureObject_t in, float* out) {
            out[threadIdx.x] = 1;
            __syncthreads();
            out[64] = tex1Dfetch<float>(in, 5);
        })",
                                                                 "in-place.cu"));
    const Image image =
        rig.context().create_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {4096}, .shape = Shape::d1, .levels = 2});
    const auto shift = [&](float by, float level) {
        rig.context().compute({writes(image)}, [&](ComputePass& pass) {
            for (int i = 0; i < 2; ++i)
                pass.launch(module.kernel("shift"), {{128}, {32}}, image.texture(), image.surface(), by, level);
        });
    };
    shift(0, 0);
    CHECK(image.download().get({77})[0] == 2);
    shift(0.5F, 1);
    check_error(ErrorCode::kernel_fault, {"in-place.cu:4", "samples a texel", "wrote at", "in-place.cu:5"},
                [&] { shift(0.5F, 0); });
    const Buffer buffer = rig.buffer(std::vector(65, 0.0F));
    check_error(ErrorCode::kernel_fault, {"in-place.cu:10", "in-place.cu:8"}, [&] {
        rig.context().compute({writes(buffer)}, [&](ComputePass& pass) {
            pass.launch(module.kernel("row"), {{1}, {64}}, buffer.texture(VK_FORMAT_R32_SFLOAT), buffer.pointer());
        });
    });
    check_error(ErrorCode::invalid_argument, {"compute-sanitizer"},
                [] { Context::create({.executor = ExecutorKind::cuda, .checked = true}); });
}

}  // namespace
}  // namespace texelink::test
