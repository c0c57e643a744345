// The checked mode between blocks, on surfaces, and against the limits of the PTX's target.

#include "harness/rig.hpp"

namespace texelink::test {
namespace {

/// `body` begins at line 5. %b is the block and %own its word of `data`; %first and %last hold in one block of three.
Kernel kernel_of(Rig& rig, const std::string& body, const std::string& header = ".version 8.0 .target sm_75") {
    const std::string text = header + R"( .global .u32 count; .entry k(.param .u64 data, .param .u64 s, .param .u64 t) {
        .reg .b32 %b, %v, %w, %x; .reg .b64 %d, %own, %s, %t; .reg .pred %first, %last, %p; ld.param.u64 %d, [data];
        ld.param.u64 %s, [s]; ld.param.u64 %t, [t]; mov.u32 %b, %ctaid.x; mad.wide.u32 %own, %b, 4, %d; shl.b32 %x, %b, 2;
        setp.eq.u32 %first, %b, 0; setp.eq.u32 %last, %b, 2; mov.u32 %v, 0;
        )" + body + "\nst.u32 [%own+32], %v; }";
    return rig.context().load_module(text, "k.ptx").kernel();
}

/// Three blocks of one thread, on a buffer of 16 words and a row of four 4-byte texels.
void launch(Rig& rig, const Kernel& kernel, std::uint32_t shared_bytes = 0) {
    const Buffer buffer = rig.buffer(std::vector(16, 0));
    const Image image = rig.context().create_image({.format = VK_FORMAT_R32_UINT, .extent = {4, 1}, .name = "row"});
    rig.context().compute({writes(buffer), writes(image)}, [&](ComputePass& pass) {
        pass.launch(kernel, {{3}, {1}, shared_bytes}, buffer.pointer(), image.surface(), image.texture(point_clamp));
    });
    rig.context().wait();
}

void reports(Rig& rig, const std::string& body, const std::vector<std::string>& parts = {"a race between blocks"}) {
    INFO(body);
    check_error(ErrorCode::kernel_fault, parts, [&] { launch(rig, kernel_of(rig, body)); });
}

void passes(Rig& rig, const std::string& body) {
    INFO(body);
    CHECK_NOTHROW(launch(rig, kernel_of(rig, body)));
}

TEST_CASE("a race between blocks is the same fault whatever the number of threads [cpu]") {
    for (const unsigned threads : {1U, 4U}) {
        Rig rig(Target::cpu, [&](ContextOptions& options) { options.cpu_threads = threads; });
        reports(rig, "ld.u32 %v, [%own+4];\nst.u32 [%own], 1;",
                {"k.ptx:6", "block (1, 0, 0), thread (0, 0, 0): a race between blocks: it writes byte 4 of",
                 "of block (0, 0, 0) read at k.ptx:5"});
    }
}

TEST_CASE("blocks that depend on each other take effect once, and in order [cpu]" * Unless{without_nvrtc()}) {
    std::string printed;
    Rig rig(Target::cpu, [&](ContextOptions& options) {
        options.cpu_threads = 4;
        options.kernel_output = [&](std::string_view text) { printed += text; };
    });
    const Module module = rig.context().load_module(compile_cuda(R"(
        __global__ void count(int* counts, cudaSurfaceObject_t image, float* sum, int first_to_add) {
            const int x = threadIdx.x, y = blockIdx.x;
            counts[y * blockDim.x + x] += 1;
            surf2Dwrite(surf2Dread<int>(image, 4 * x, y) + 1, image, 4 * x, y);
            if (x == 0 && y % 100 == 0) printf("%d ", y);
            if (x == 0 && y >= first_to_add) atomicAdd(sum, 1.0f / (y + 1));
        }
        __global__ void chain(volatile int* links) {
            while (blockIdx.x > 0 && links[blockIdx.x - 1] == 0) {}
            links[blockIdx.x] = blockIdx.x > 0 ? links[blockIdx.x - 1] + 1 : 1;
        })",
                                                                 "order.cu"));
    constexpr std::uint32_t blocks = 300;
    constexpr std::uint32_t threads = 100;
    for (const int first_to_add : {0, 250}) {
        const Buffer counts = rig.buffer(std::vector(std::size_t{blocks} * threads, 41));
        const Buffer sum = rig.buffer(std::vector{0.0F});
        Image image = rig.context().create_image({.format = VK_FORMAT_R32_SINT, .extent = {threads, blocks}});
        image.upload(HostImage(image.desc(), counts.download()));
        printed.clear();
        rig.context().compute({writes(counts), writes(image), writes(sum)}, [&](ComputePass& pass) {
            pass.launch(module.kernel("count"), {{blocks}, {threads}}, counts.pointer(), image.surface(), sum.pointer(),
                        first_to_add);
        });
        const std::vector once(std::size_t{blocks} * threads, 42);
        CHECK(values_of<int>(counts) == once);
        CHECK(values_of<int>(image.download().bytes()) == once);
        CHECK(printed == "0 100 200 ");
        float in_order = 0;
        for (int y = first_to_add; std::cmp_less(y, blocks); ++y) in_order += 1.0F / static_cast<float>(y + 1);
        CHECK(values_of<float>(sum)[0] == in_order);
    }
    const Buffer links = rig.buffer(std::vector(blocks, 0));
    rig.context().compute({writes(links)}, [&](ComputePass& pass) {
        pass.launch(module.kernel("chain"), {{blocks}, {1}}, links.pointer());
    });
    CHECK(values_of<std::uint32_t>(links).back() == blocks);
}

CPU_TEST("blocks race in buffers and variables, byte by byte") {
    reports(rig, "st.u32 [%own+4], 1;\nld.u32 %v, [%own];", {"k.ptx:6", "it reads byte 4", "wrote at k.ptx:5"});
    reports(rig, "st.u32 [%d], %b;", {"it writes byte 0", "wrote at"});
    reports(rig, "ld.global.u32 %v, [count]; add.u32 %v, %v, 1; st.global.u32 [count], %v;", {"variable 'count'"});
    reports(rig, "@%first st.v4.u32 [%d], {1, 2, 3, 4}; @%last ld.u8 %v, [%d+13];", {"it reads byte 13"});
    reports(rig, "@%first st.u8 [%d+2], 1; @%last ld.u32 %v, [%d];", {"it reads byte 2"});
    passes(rig, "ld.u32 %v, [%own]; st.u32 [%own], %b; ld.u32 %w, [%d+16]; add.u32 %v, %v, %w;");
    passes(rig, "mad.wide.u32 %d, %b, 1, %d; ld.u8 %v, [%d]; st.u8 [%d], %b;");
    passes(rig, "st.u32 [%d], 7;");
    passes(rig, "@%first st.u32 [%d+4], 1; ld.v2.u32 {%v, %w}, [%d];");
}

CPU_TEST("atomics race with plain stores and with reads of a sum, and not with each other") {
    reports(rig, "@%first st.u32 [%d], 0; red.add.u32 [%d], 1;", {"it updates", "wrote at"});
    reports(rig, "red.add.u32 [%d], 1; @%last ld.u32 %v, [%d];", {"it reads", "updated at"});
    passes(rig, "atom.add.u32 %v, [%d], 1; red.max.u32 [%d], %b; ld.volatile.u32 %v, [%d];");
    passes(rig, "ld.u32 %v, [%d]; add.u32 %w, %v, 3; atom.cas.b32 %v, [%d], %v, %w;");
    passes(rig, "atom.add.u32 %v, [%d], 1; setp.eq.u32 %p, %v, 2; @%p st.u32 [%d], 0;");
}

CPU_TEST("a fence and a flag order blocks") {
    const std::string store = "st.u32 [%own], %b;";
    const std::string ticket = "atom.global.inc.u32 %w, [count], 9; setp.eq.u32 %p, %w, 2;";
    const std::string sum_up = "@%p ld.u32 %v, [%d+4]; @%p st.u32 [%d], %v; @%p st.global.u32 [count], 0;";
    passes(rig, store + "membar.gl;" + ticket + sum_up);
    passes(rig, store + "atom.acq_rel.gpu.global.inc.u32 %w, [count], 9; setp.eq.u32 %p, %w, 2;" + sum_up);
    reports(rig, store + ticket + sum_up);
    reports(rig, store + "membar.cta;" + ticket + sum_up);
    reports(rig, "membar.gl;" + store + ticket + sum_up);
    reports(rig, store + "membar.gl; red.global.add.u32 [count], 1; mov.pred %p, %last;" + sum_up);
    passes(rig, R"(LOCK: atom.global.cas.b32 %w, [count], 0, 1; setp.ne.u32 %p, %w, 0; @%p bra LOCK; membar.gl;
        ld.u32 %v, [%d]; add.u32 %v, %v, 1; st.u32 [%d], %v; membar.gl; atom.global.exch.b32 %w, [count], 0;)");
}

CPU_TEST("blocks race in surfaces, also with a fetch that comes first") {
    const std::string store = "\nsust.b.2d.b32.zero [%s, {%x, 0}], {%b};";
    const auto load = [](int step) {
        return fmt::format("add.s32 %w, %x, {}; suld.b.2d.b32.zero {{%v}}, [%s, {{%w, 0}}];", step);
    };
    reports(rig, load(4) + store, {"k.ptx:6", "it writes a texel of", "row", "read at k.ptx:5"});
    reports(rig, load(-4) + store, {"k.ptx:5", "it reads a texel of", "wrote at k.ptx:6"});
    reports(rig, "sust.p.2d.b32.zero [%s, {0, 0}], {%b};");
    reports(rig, "@%first tex.2d.v4.u32.s32 {%v, %w, %w, %w}, [%t, {2, 0}];" + store,
            {"block (2, 0, 0)", "read at k.ptx:5"});
    passes(rig, load(0) + store);
    passes(rig, "sust.b.2d.b32.clamp [%s, {64, 0}], {5}; sured.b.add.2d.u32.trap [%s, {0, 0}], %b;");
}

CPU_TEST("a raw surface access of another size than the texel is legal, and the checked mode reports it") {
    const std::string narrow = "sust.b.2d.b16.trap [%s, {%x, 0}], {1};";
    reports(rig, narrow, {"k.ptx:5", "it writes 2 bytes at a time", "has 4, as r32_uint"});
    reports(rig, "suld.b.2d.v2.b32.trap {%v, %w}, [%s, {0, 0}];", {"it reads 8 bytes"});
    passes(rig, "sust.b.2d.v2.b16.trap [%s, {%x, 0}], {1, 2};");
    Rig unchecked(Target::cpu, [](ContextOptions& options) { options.checked = false; });
    passes(unchecked, narrow);
}

CPU_TEST("the checked mode keeps to the limits of the PTX's target") {
    const Kernel turing = kernel_of(rig, ".shared .b32 word; st.shared.u32 [word], 0;");
    CHECK_NOTHROW(launch(rig, turing, 65536 - 32));
    check_error(ErrorCode::invalid_argument, {"sm_75", "can have 65536"}, [&] { launch(rig, turing, 65536); });
    CHECK_NOTHROW(launch(rig, kernel_of(rig, "", ".version 8.0 .target sm_90"), 200000));
    check_error(ErrorCode::invalid_argument, {"sm_89", "can have 101376"},
                [&] { launch(rig, kernel_of(rig, "", ".version 8.0 .target sm_89"), 200000); });

    const auto unloadable = [&](const Kernel& kernel, const std::vector<std::string>& parts) {
        check_error(ErrorCode::unsupported, parts, [&] { launch(rig, kernel); });
    };
    unloadable(kernel_of(rig, "redux.sync.add.u32 %v, %b, 1;"), {"k.ptx:5", "needs sm_80", "target is sm_75"});
    unloadable(kernel_of(rig, "txq.array_size.b32 %v, [%t];"), {"k.ptx:5", "txq.array_size"});
    unloadable(kernel_of(rig, "", ".version 8.0 .target sm_75 .const .b8 table[65537];"), {"65537 bytes of constant"});
    const Kernel wide =
        rig.context().load_module(".version 8.0 .target sm_75 .entry k(.param .b8 p[4100]) { ret; }").kernel();
    check_error(ErrorCode::unsupported, {"4100 bytes of parameters"}, [&] {
        rig.context().compute({}, [&](ComputePass& pass) { pass.launch(wide, {}, std::array<std::uint8_t, 4100>{}); });
    });
}

}  // namespace
}  // namespace texelink::test
