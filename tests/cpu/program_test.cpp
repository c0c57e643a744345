// Whole kernels, as nvcc compiles them, against the same work done plainly on the host.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "cpu/run/loaded_module.hpp"
#include "harness/rig.hpp"
#include "programs.ptx.hpp"

namespace texelink::test {
namespace {

/// Launches with a buffer of `values` as the first argument, and returns what is then in it.
template <class T, class... Arguments>
std::vector<T> run(Rig& rig, const Kernel& kernel, LaunchConfig config, const std::vector<T>& values,
                   const Arguments&... arguments) {
    const Buffer buffer = rig.buffer(values);
    rig.context().compute({writes(buffer)},
                          [&](ComputePass& pass) { pass.launch(kernel, config, buffer.pointer(), arguments...); });
    return values_of<T>(buffer);
}

std::vector<int> counting(std::size_t count, int first = 0) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

void check_divergence(Rig& rig, const Module& module) {
    std::vector<int> expected(1100, -1);
    for (std::size_t i = 0; i < 1001; ++i) {
        expected[i] = 0;
        for (std::uint64_t n = i + 1; n != 1 && (n % 2 == 0 || (3 * n + 1) % 1000 != 0);
             n = n % 2 == 0 ? n / 2 : 3 * n + 1)
            ++expected[i];
    }
    CHECK(run(rig, module.kernel("collatz"), {{11}, {100}}, std::vector(1100, -1), 1001) == expected);
}

void check_barriers(Rig& rig, const Module& module) {
    const std::vector<int> values = counting(3000, -50);
    std::vector<int> sums(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) sums[i] = i % 1000 == 0 ? 0 : sums[i - 1] + values[i];
    CHECK(run(rig, module.kernel("prefix_sums"), {{3}, {1000}, 60000}, values) == sums);

    std::vector<int> reversed = counting(256);
    for (int i = 0; i < 77; ++i) {
        int& value = reversed[static_cast<std::size_t>(76 - i)] = i;
        for (int k = 0; k < i % 5; ++k) value = 3 * value + 77 + k;
    }
    CHECK(run(rig, module.kernel("reverse_some"), {{1}, {256}}, counting(256), 77U) == reversed);

    std::vector flags(33, 0);
    flags[32] = 9;
    CHECK(run(rig, module.kernel("wait_for_flag"), {{1}, {96}}, flags) == std::vector(33, 9));
}

void check_calls(Rig& rig, const Module& module) {
    std::vector<double> expected;
    std::vector<int> expected_counters(70, 100);
    for (int i = 0; i < 70; ++i) {
        int own = 1;
        int low = i;
        double high = 0.5;
        for (int* counter : {i % 4 == 0 ? &own : &expected_counters[static_cast<std::size_t>(i)], &own}) {
            if (i % 3 == 0 || (i % 2 != 0 && counter != &own)) continue;
            high += * counter += 3 * low;
            low = -low;
        }
        expected.push_back(high + low + 3 * own);
    }
    const Buffer results = rig.buffer(std::vector<double>(70));
    const Buffer counters = rig.buffer(std::vector(70, 100));
    rig.context().compute({writes(results), writes(counters)}, [&](ComputePass& pass) {
        pass.launch(module.kernel("call"), {{2}, {35}}, results.pointer(), counters.pointer());
    });
    CHECK(values_of<double>(results) == expected);
    CHECK(values_of<int>(counters) == expected_counters);
}

void check_memory_spaces(Rig& rig, const Module& module) {
    constexpr std::array<std::uint8_t, 12> keys{200, 3, 77, 15, 255, 0, 91, 42, 8, 130, 66, 19};
    rig.context().compute({}, [&](ComputePass& pass) {
        pass.set(module, "offset", -5);
        pass.set_part(module, "weights", 0, std::array{2, 20});
    });
    std::vector<int> expected;
    for (std::size_t i = 0; i < 108; ++i) {
        std::vector<int> chosen;
        for (std::size_t k = 0; k < 4 + i % 9; ++k) chosen.push_back(keys[(k + i) % 12]);
        std::ranges::sort(chosen);
        expected.push_back(chosen[i % chosen.size()] * std::array{2, 20, 100, 1000}[i % 4] - 5);
    }
    CHECK(run(rig, module.kernel("sort_keys"), {{2}, {54}}, std::vector(108, 0), keys) == expected);
}

void check_math(Rig& rig, const Module& module) {
    std::vector<std::array<float, 4>> values(256);
    for (std::size_t i = 0; i < values.size(); ++i) values[i][0] = std::pow(-1.06F, static_cast<float>(i)) / 10;
    const auto results = run(rig, module.kernel("math"), {{1}, {256}}, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double x = values[i][0];
        const std::array exact{std::sin(x), std::exp(static_cast<double>(values[i][0] / 1e5F)),
                               std::pow(std::fabs(x), static_cast<double>(0.3F)), std::atan2(x, 2)};
        // CUDA promises these within 4 units in the last place.
        for (std::size_t k = 0; k < 4; ++k)
            REQUIRE(std::fabs(results[i][k] - exact[k]) <= 0x1p-21 * std::fabs(exact[k]));
    }
}

void check_positions(Rig& rig, const Module& module) {
    std::vector<std::array<std::uint32_t, 4>> expected(24UL * 105);
    for (std::uint32_t i = 0; i < expected.size(); ++i) expected[i] = {i / 105, i % 105, i % 105 % 32, 4};
    CHECK(run(rig, module.kernel("positions"), {{2, 3, 4}, {7, 5, 3}}, decltype(expected)(expected.size())) ==
          expected);
}

void check_all(Rig& rig, std::string_view ptx) {
    const Module module = rig.context().load_module(ptx, "programs.cu");
    for (const auto check :
         {check_divergence, check_barriers, check_calls, check_memory_spaces, check_math, check_positions})
        check(rig, module);
}

EXECUTOR_TEST("kernels with divergence, loops, barriers, calls and every memory space") {
    rig.target == Target::cpu ? for_each_simd_target([&] { check_all(rig, programs_ptx); })
                              : check_all(rig, programs_ptx);
}

EXECUTOR_TEST_UNLESS("the same kernels from NVRTC, with and without optimisation", without_nvrtc()) {
    const std::filesystem::path source = source_path("kernels/programs.cu");
    std::string text;
    std::getline(std::ifstream(source), text, '\0');
    check_all(rig, compile_cuda(text, source));
    check_all(rig, compile_cuda(text, source, {.flags = {"-G"}}));
}

Kernel kernel_of(Rig& rig, const std::string& body, const std::string& before = "",
                 const std::string& target = "sm_75") {
    return rig.context()
        .load_module(".version 8.2\n.target " + target + "\n.address_size 64\n" + before +
                         ".entry k(.param .u64 data) { .reg .b32 %r<4>; .reg .b64 %rd<4>; .reg .pred %p; mov.u32 %r0, "
                         "%tid.x; ld.param.u64 %rd0, [data];\n" +
                         body + "}",
                     "k.ptx")
        .kernel();
}

EXECUTOR_TEST("registers that swap in a divergent loop, guards, and branch tables") {
    const Kernel kernel = kernel_of(rig, R"(
        mad.wide.u32 %rd0, %r0, 4, %rd0; mov.u32 %r1, 10; mov.u32 %r2, 20; rem.u32 %r0, %r0, 3;
        table: .branchtargets done, odd, swap;
        brx.idx %r0, table;
        odd: add.u32 %r1, %r1, 1;
        swap: mov.u32 %r3, %r1; mov.u32 %r1, %r2; mov.u32 %r2, %r3;
        sub.u32 %r0, %r0, 1; setp.ne.u32 %p, %r0, 0; @%p bra swap;
        done: setp.eq.u32 %p, %r2, 11; @!%p mul.lo.u32 %r2, %r2, 2;
        mad.lo.u32 %r1, %r1, 100, %r2; st.global.u32 [%rd0], %r1; ret;)");
    CHECK(run(rig, kernel, {{1}, {6}}, std::vector(6, 0)) == std::vector{1040, 2011, 1040, 1040, 2011, 1040});
}

EXECUTOR_TEST("a function may take and return registers") {
    const std::string function = R"(.func (.reg .b64 sum) scaled(.reg .b32 value, .reg .b32 factor) { .reg .pred big;
        setp.gt.u32 big, value, 1; @big mov.u32 factor, 7; mul.wide.u32 sum, value, factor; ret; }
    )";
    const Kernel kernel = kernel_of(
        rig, "call (%rd1), scaled, (%r0, 0x80000001); mad.wide.u32 %rd0, %r0, 8, %rd0; st.global.u64 [%rd0], %rd1;",
        function);
    CHECK(run(rig, kernel, {{1}, {4}}, std::vector<std::uint64_t>(4)) ==
          std::vector<std::uint64_t>{0, 0x80000001, 14, 21});
}

EXECUTOR_TEST("vectors of registers come in ranges, and pass to and from functions") {
    const std::string function =
        R"(.func (.reg .v2 .b64 sums) add_pairs(.reg .v4 .b16 parts, .reg .b32 more) { .reg .b64 wide;
        cvt.u64.u16 sums.x, parts.x; cvt.u64.u16 wide, parts.y; add.u64 sums.x, sums.x, wide;
        cvt.u64.u16 wide, parts.w; mad.wide.u32 sums.y, more, more, wide; ret; }
    )";
    const Kernel kernel = kernel_of(rig, R"(.reg .v4 .b16 quad<3>; .reg .v2 .b64 pair<2>; .local .v2 .b64 unused, kept;
        mov.b64 quad2, 0x0004000300020001; mov.b64 quad1, 0; call (pair1), add_pairs, (quad2, 0x100000);
        st.local.v2.b64 [kept], pair1; ld.local.v2.b64 pair0, [kept]; st.global.v2.b64 [%rd0], pair0;)",
                                    function);
    CHECK(run(rig, kernel, {}, std::vector<std::uint64_t>(2)) == std::vector<std::uint64_t>{3, (1ULL << 40) + 4});
}

EXECUTOR_TEST("an operand may be a register plus a constant, or a constant expression") {
    const Kernel kernel = kernel_of(rig, R"(
        add.u32 %r1, %r0+5, %r0+-1; st.u32 [%rd0], %r1 + 2*3; mov.u64 %rd1, %rd0+4; st.u32 [%rd1], 2+3*4-WARP_SZ/8;
        st.u32 [%rd0+2*4], (1<<4|3)&~1^256>>1; mov.f32 %r2, -(1.0/4.0); st.u32 [%rd0+(12)], %r2;
        mov.u64 %rd2, 0xffffffff; mov.b64 %rd2, %rd2+1; st.u64 [%rd0+16], %rd2;)");
    CHECK(run(rig, kernel, {}, std::vector(6, 0U)) ==
          std::vector{10U, 10U, 146U, std::bit_cast<unsigned>(-0.25F), 0U, 1U});
}

EXECUTOR_TEST("isspacep tells constants from global memory, and lop3 gives a predicate") {
    const Kernel kernel = kernel_of(rig, R"(.reg .pred %q; cvta.const.u64 %rd1, fixed; cvta.global.u64 %rd2, changing;
        isspacep.const %p, %rd1; @%p st.u32 [%rd0], 1; isspacep.global %p, %rd1; @%p st.u32 [%rd0+4], 1;
        isspacep.const %p, %rd2; @%p st.u32 [%rd0+8], 1; isspacep.global %p, %rd2; @%p st.u32 [%rd0+12], 1;
        lop3.and.b32 %r1|%q, 6, 12, 15, 0x80, %p; @%q st.u32 [%rd0+16], %r1;
        lop3.or.b32 _|%q, 1, 2, 3, 0x80, !%p; @%q st.u32 [%rd0+20], 1;)",
                                    ".const .u32 fixed; .global .u32 changing;");
    CHECK(run(rig, kernel, {}, std::vector(6, 0)) == std::vector{1, 0, 0, 1, 4, 0});
}

EXECUTOR_TEST("a depth reference is refused in the kernel that can reach it, and in no other") {
    const std::string fetch = " {%r0, %r1, %r2, %r3}, [%rd0, {%r0, %r1}]";
    const auto refused = [&](const std::string& body, const std::string& before = "") {
        check_error(ErrorCode::unsupported, {"k.ptx:", "depth reference", "compare()"},
                    [&] { kernel_of(rig, body, before); });
    };
    refused("tex.2d.v4.f32.f32" + fetch + ", %r2;");
    refused("tex.level.2d.v4.f32.f32" + fetch + ", %r2, {1, 1}, %r3;");
    refused("tex.grad.2d.v4.f32.f32" + fetch + ", {%r0, %r1}, {%r2, %r3}, %r3;");
    const std::string function =
        ".func shadow() { .reg .b32 %r<4>; .reg .b64 %rd0; tld4.r.2d.v4.f32.f32" + fetch + ", %r2; }";
    refused("call shadow;", function);
    CHECK_NOTHROW(kernel_of(rig, "tex.level.2d.v4.f32.f32" + fetch + ", %r2;", function));
}

// The test double has the cpu executor's addresses, so this passes there whether or not pointers are translated.
EXECUTOR_TEST("a capture has the present contents of a variable that begins with pointers") {
    const Kernel kernel = kernel_of(rig, R"(ld.global.v2.u64 {%rd1, %rd2}, [state]; ld.u64 %rd1, [%rd1];
        add.u64 %rd2, %rd2, %rd1; st.global.u64 [state+8], %rd2; st.u64 [%rd0], %rd2;)",
                                    ".global .u64 step = 5; .global .align 16 .u64 state[2] = {generic(step), 100};");
    CHECK(run(rig, kernel, {}, std::vector<std::uint64_t>(1))[0] == 105);
    const Buffer buffer = rig.buffer(std::vector<std::uint64_t>(1));
    Capture capture;
    rig.context().compute({writes(buffer)}, [&](ComputePass& pass) {
        pass.capture_next(capture);
        pass.launch(kernel, {}, buffer.pointer());
    });
    CHECK(values_of<std::uint64_t>(capture.replay().buffers[0].contents)[0] == 110);
}

TEST_CASE("another executor's initial pointers become the replay's, and changed ones stay") {
    cpu::LoadedModule loaded(std::make_shared<const ptx::Module>(
        ptx::parse(".version 8.0 .global .u32 x; .global .u64 table[3] = {generic(x), generic(x), 1};", "table")));
    const std::vector<std::uint64_t> first{0x7000, 0x7000, 1};
    std::vector<std::uint64_t> now{0x7000, 0x9000, 2};
    loaded.translate_pointers(1, std::as_bytes(std::span(first)), std::as_writable_bytes(std::span(now)));
    CHECK(now == std::vector<std::uint64_t>{values_of<std::uint64_t>(loaded.variable(1))[0], 0x9000, 2});
}

CPU_TEST("the shared memory that sm_80 reserves is apart from the kernel's own, and counts as initialised") {
    const Kernel kernel = kernel_of(rig, R"(.shared .b32 own[12288]; mov.u32 %r1, %reserved_smem_offset_1;
        st.shared.u32 [own], 7; st.shared.u32 [own+49148], 8; red.shared.and.b32 [%r1], 0; st.shared.u32 [%r1+284], 9;
        ld.shared.u32 %r0, [own]; ld.shared.u32 %r2, [own+49148]; ld.shared.u32 %r3, [%r1+284]; ld.shared.u32 %r1, [%r1];
        st.v4.u32 [%rd0], {%r0, %r1, %r2, %r3};)",
                                    "", "sm_80");
    CHECK(run(rig, kernel, {}, std::vector(4, 1)) == std::vector{7, 0, 8, 9});
}

EXECUTOR_TEST("lanes of a warp exchange values, even from the two sides of a branch") {
    std::string target = "sm_75";
    const auto check = [&](const std::string& body, const std::function<int(int lane, int first)>& expected) {
        const Kernel kernel =
            kernel_of(rig, "mad.wide.u32 %rd0, %r0, 4, %rd0; " + body + " st.global.u32 [%rd0], %r1;", "", target);
        std::vector<int> values;
        for (int thread = 0; thread < 64; ++thread) values.push_back(expected(thread % 32, thread / 32 * 32));
        CHECK_MESSAGE(run(rig, kernel, {{1}, {64}}, std::vector(64, 0)) == values, body);
    };
    check("shfl.sync.up.b32 %r1, %r0, 3, 0x1800, -1;",
          [](int lane, int first) { return first + (lane % 8 < 3 ? lane : lane - 3); });
    check("shfl.sync.down.b32 %r1|%p, %r0, 5, 0x101f, -1; @!%p mov.u32 %r1, -1;",
          [](int lane, int first) { return lane % 16 < 11 ? first + lane + 5 : -1; });
    check("shfl.sync.idx.b32 %r1, %r0, 9, 0x181f, -1;", [](int lane, int first) { return first + lane / 8 * 8 + 1; });
    check(R"(and.b32 %r2, %r0, 1; setp.eq.u32 %p, %r2, 0; @%p bra even;
             add.u32 %r2, %r0, 100; shfl.sync.bfly.b32 %r1, %r2, 1, 31, -1; shfl.sync.bfly.b32 %r3, 0, 1, 31, -1; bra done;
             even: shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1; shfl.sync.bfly.b32 %r3, 7, 1, 31, -1; done: add.u32 %r1, %r1, %r3;)",
          [](int lane, int first) { return first + (lane ^ 1) + (lane % 2 == 0 ? 100 : 7); });
    check("setp.lt.u32 %p, %r0, 35; vote.sync.ballot.b32 %r1, !%p, -1;",
          [](int, int first) { return first == 0 ? 0 : ~7; });
    for (const std::string mode : {"all", "any", "uni"}) {
        check("setp.gt.u32 %p, %r0, 35; vote.sync." + mode + ".pred %p, %p, -1; selp.u32 %r1, 1, 0, %p;",
              [&](int, int first) { return mode == (first == 0 ? "uni" : "any") ? 1 : 0; });
    }
    check("and.b32 %r2, %r0, 3; match.any.sync.b32 %r1, %r2, -1;",
          [](int lane, int) { return static_cast<int>(0x11111111U << lane % 4); });
    check("min.u32 %r2, %r0, 32; match.all.sync.b32 %r1, %r2, -1;", [](int, int first) { return first == 0 ? 0 : -1; });
    check("mov.u32 %r1, %lanemask_le;", [](int lane, int) { return static_cast<int>((2ULL << lane) - 1); });
    if (rig.target != Target::cpu) return;
    // PTX leaves a shuffle from a lane outside the mask open, and NVIDIA's reduction sample needs 0.
    check("mov.u32 %r1, %laneid; setp.lt.u32 %p, %r1, 8; @%p shfl.sync.down.b32 %r1, %r0, 4, 31, 0xff;",
          [](int lane, int first) {
              if (lane >= 8) return lane;
              return lane < 4 ? first + lane + 4 : 0;
          });
    target = "sm_80";
    check("redux.sync.add.s32 %r1, %r0, -1;", [](int, int first) { return 32 * first + 496; });
    check("sub.s32 %r2, %r0, 5; redux.sync.min.s32 %r1, %r2, -1;", [](int, int first) { return first - 5; });
    for (const auto& [body, part] : {std::pair{"bar.warp.sync 1;", "not in its own member mask"},
                                     {"setp.eq.u32 %p, %r0, 3; @%p bar.sync 0; @!%p bar.warp.sync -1;", "deadlock"}}) {
        const Kernel kernel = kernel_of(rig, body);
        check_error(ErrorCode::kernel_fault, {part}, [&] { run(rig, kernel, {{1}, {32}}, std::vector(1, 0)); });
    }
}

CPU_TEST("an unsupported instruction is refused before it runs, by name and line, in its kernel alone") {
    const auto refused = [&](const std::string& body, const std::vector<std::string>& parts,
                             const std::string& before = "") {
        check_error(ErrorCode::unsupported, parts, [&] { kernel_of(rig, body, before); });
    };
    refused("\n\nwgmma.fence.sync.aligned;", {"k.ptx:7", "wgmma.fence.sync.aligned", "kernel 'k'", "tensor cores"});
    refused("add.wobble.u32 %r0, %r0, %r0;", {"k.ptx:5", ".wobble"});
    refused("mov.u32 %r0, %clusterid.x;", {"%clusterid.x"});
    refused("barrier.cluster.arrive;", {"barrier.cluster.arrive", "no clusters"});
    refused("call cudaLaunchDeviceV2;", {"cudaLaunchDeviceV2", "cannot launch"}, ".extern .func cudaLaunchDeviceV2();");
    refused("call malloc;", {"'malloc'"}, ".extern .func malloc();");
    refused("tex.2d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [%rd0, %rd1, {%r0, %r1}];",
            {"miscompiles", "Use [texture, coordinates]"});
    refused("sust.p.2d.b16.trap [%rd0, {%r0, %r1}], {%r2};", {"ptxas rejects", "Use sust.p with b32"});
    // An empty modifier stands for none of the real ones.
    refused("prmt..b32 %r0, %r0, %r1, %r2;", {"prmt..b32"});
    refused("{ .reg .pred q; bar.red..u32 %r0, 0, q; }", {"bar.red..u32"});
    check_error(ErrorCode::kernel_source, {"lacks a comparison"},
                [&] { kernel_of(rig, "{ .reg .pred q; setp..u32 q, %r0, %r1; }"); });
    check_error(ErrorCode::kernel_source, {"k.ptx:5", "'%r9', which is not a declared register"},
                [&] { kernel_of(rig, "mov.u32 %r9, 1;"); });
    check_error(ErrorCode::kernel_source, {"k.ptx:6", "expected ';'"}, [&] { kernel_of(rig, "mov.u32 %r1, 1\nret;"); });

    const Module module =
        rig.context().load_module(".version 8.0 .target sm_75 .entry good() { ret; } .entry bad() { ret ret; }");
    CHECK(module.kernel("good").name() == "good");
    kernel_of(rig, "txq.array_size.b32 %r1, [%rd0];");
    CHECK(rig.logged("driver cannot load"));
}

CPU_TEST("a bad access is diagnosed with its kernel, source line and thread, and the context goes on") {
    const Module module = rig.context().load_module(programs_ptx);
    const Kernel store = module.kernel("store_at");
    const std::vector<int> values(40);
    check_error(ErrorCode::kernel_fault, {"kernel 'store_at'", "programs.cu:", "thread (10, 0, 0)", "at byte 160 of"},
                [&] { run(rig, store, {{3}, {32}}, values, 30LL); });
    check_error(ErrorCode::kernel_fault, {"at byte -4 of"}, [&] { run(rig, store, {{1}, {32}}, values, -1LL); });
    check_error(ErrorCode::kernel_fault, {"outside the memory"},
                [&] { run(rig, store, {{1}, {32}}, values, 1LL << 30); });

    const auto faults = [&](const std::string& body, const std::vector<std::string>& parts) {
        check_error(ErrorCode::kernel_fault, parts, [&] { run(rig, kernel_of(rig, body), {{1}, {64}}, values); });
    };
    faults("st.global.u32 [%rd0+2], 1;", {"misaligned"});
    faults("mov.u64 %rd0, 0; st.u32 [%rd0], 1;", {"null pointer"});
    faults(".shared .b8 s[32]; mov.u32 %r1, s; add.u32 %r1, %r1, %r0; st.shared.u8 [%r1], 1;",
           {"thread (32, 0, 0)", "32 bytes of shared memory"});
    faults(".local .b32 l[2]; st.local.u32 [l+8], 1;", {"local memory"});
    faults("setp.eq.u32 %p, %r0, 5; @%p trap;", {"thread (5, 0, 0)", "trapped"});
    faults("setp.lt.u32 %p, %r0, 32; @%p bar.sync 0; @!%p bar.sync 1;", {"deadlock"});

    const Buffer buffer = rig.buffer(values);
    check_error(ErrorCode::kernel_fault, {"may only read"}, [&] {
        rig.context().compute({reads(buffer)},
                              [&](ComputePass& pass) { pass.launch(store, {}, buffer.pointer(), 0LL); });
    });
    CHECK(run(rig, store, {{1}, {40}}, values, 0LL) == std::vector(40, 1));
}

TEST_CASE("blocks that store to one place leave the whole value of one of them [cpu]") {
    Rig rig(Target::cpu, [](ContextOptions& options) { options.checked = false; });
    // All of a block's threads store to word 0, and each to a word of its own, the block's number in both halves.
    const Kernel kernel = kernel_of(rig, R"(mov.u32 %r1, %ctaid.x; mul.lo.u32 %r1, %r1, 0x10001; st.u32 [%rd0], %r1;
        mad.wide.u32 %rd1, %r0, 4, %rd0; st.u32 [%rd1+4], %r1;)");
    constexpr unsigned blocks = 4000;
    for (const unsigned word : run(rig, kernel, {{blocks}, {32}}, std::vector(33, ~0U)))
        CHECK((word % 0x10001 == 0 && word / 0x10001 < blocks));
}

TEST_CASE("an endless loop ends in a time-out [cpu]") {
    Rig rig(Target::cpu, [](ContextOptions& options) { options.timeout = std::chrono::seconds(1); });
    const Kernel spin = rig.context().load_module(programs_ptx).kernel("spin");
    check_error(ErrorCode::timeout, {"kernel 'spin'", "programs.cu:", "1 s"},
                [&] { run(rig, spin, {{8}, {32}}, std::vector{0}); });
    CHECK(run(rig, spin, {{8}, {32}}, std::vector{1}) == std::vector{1});
}

CPU_TEST("fns, aliases, and an address that is stored a byte at a time") {
    // The ISA's own examples of fns.
    const Kernel kernel = kernel_of(
        rig, R"(
        fns.b32 %r0, 0xaaaaaaaa, 3, 1; fns.b32 %r1, 0xaaaaaaaa, 3, -1; fns.b32 %r2, 0xaaaaaaaa, 2, 1; fns.b32 %r3, 0xaaaaaaaa, 2, -1;
        st.v4.u32 [%rd0], {%r0, %r1, %r2, %r3};
        fns.b32 %r0, 0xaaaaaaaa, 2, 0; fns.b32 %r1, 0xaaaaaaaa, 0, 4; call (%r2), other; ld.global.u64 %rd1, [packed]; ld.u32 %r3, [%rd1];
        st.v4.u32 [%rd0+16], {%r0, %r1, %r2, %r3};)",
        R"(.global .u32 pair[2] = {5, 6}; .func (.reg .b32 x) nine() { mov.b32 x, 9; } .func (.reg .b32 x) other(); .alias other, nine;
        .global .align 8 .u8 packed[8] = {0xff(generic(pair)+4), 0xff00(pair), 0xff0000(pair), 0xff000000(pair), 0xff00000000(pair),
                                          0xff0000000000(pair), 0xff000000000000(pair), 0xff00000000000000(pair)};)");
    CHECK(run(rig, kernel, {}, std::vector(8, 0)) == std::vector{3, 3, 3, 1, -1, 7, 9, 6});
}

CPU_TEST("an argument that is read through its address has its value, and is checked like other memory") {
    const auto read = [&](std::string_view type, int first, int second) {
        const Module module = rig.context().load_module(fmt::format(R"(.version 8.0 .target sm_75 .address_size 64
            .entry k(.param .u64 out, .param .align 4 .b8 words[12]) {{ .reg .b64 %out, %start, %member; .reg .b32 %v;
            ld.param.u64 %out, [out]; mov.b64 %start, words; add.s64 %member, %start, {1}; bra LATER;
            LATER: ld.param.{0} %v, [%member + {2}]; st.global.u32 [%out], %v; }})",
                                                                    type, first, second));
        const Buffer out = rig.buffer(std::vector{0U});
        rig.context().compute({writes(out)}, [&](ComputePass& pass) {
            pass.launch(module.kernel(), {}, out.pointer(), std::array{0x03020100U, 0x07060504U, 0x8b0a0908U});
        });
        return values_of<std::uint32_t>(out)[0];
    };
    CHECK(read("u32", 12, -8) == 0x07060504);
    CHECK(read("u16", 4, 2) == 0x0706);
    CHECK(read("s8", 8, 3) == 0xffffff8b);
    check_error(ErrorCode::kernel_fault, {"outside"}, [&] { read("u32", 8, 4); });
    check_error(ErrorCode::kernel_fault, {"misaligned"}, [&] { read("u32", 1, 1); });
}

}  // namespace
}  // namespace texelink::test
