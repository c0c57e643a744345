// The conversions and builtins as kernels and shaders.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/narrow_oracle.hpp"
#include "conformance/sweeps.hpp"
#include "double/double.hpp"
#include "harness/rig.hpp"
#include "narrow.ptx.hpp"
#include "narrow_decode.comp.spv.hpp"
#include "narrow_filter1.comp.spv.hpp"
#include "narrow_filter2.comp.spv.hpp"
#include "narrow_filter4.comp.spv.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

using probes::Form;
using Float4 = std::array<float, 4>;

void check_sweep(Rig& rig, decltype(probes::sweep_builtins) sweep, std::size_t at_least) {
    std::size_t passed = 0;
    sweep(rig.context(), rig.options, [&](const probes::Verdict& verdict) {
        if (verdict.skipped) return;
        CHECK_MESSAGE(verdict.problem == "", verdict.name);
        ++passed;
    });
    CHECK(passed >= at_least);
}

EXECUTOR_TEST("each conversion gives the oracle's bits as a kernel, in software and by its instruction") {
    if (rig.target == Target::cuda_double) double_settings().assemble = false;
    check_sweep(rig, probes::sweep_conversions, rig.target == Target::cpu ? 700 : 350);
}

EXECUTOR_TEST("each sad function and HSAIL builtin gives the oracle's result as a kernel") {
    const auto all = [&] { check_sweep(rig, probes::sweep_builtins, 99); };
    rig.target == Target::cpu ? for_each_simd_target(all) : all();
}

std::string call_of(Form form) {
    std::string operands = form.kind == Form::from_f32 ? "x(0), x(1)" : "row[0]";
    if (form.values() == 4) operands += ", x(2), x(3)";
    if (form.kind == Form::from_f16x2 || form.kind == Form::from_bf16x2)
        operands = form.wide() == narrow::f16 ? "F16x2{row[0]}" : "Bf16x2{row[0]}";
    if (form.scaled) operands += form.widens() ? ", scale(8), scale(0)" : ", scale(0)";
    if (has(form.mode, narrow::rs)) operands += ", RandomBits{row[4]}";
    const std::string function =
        form.widens() ? fmt::format("to_{}x2", narrow::info(form.wide()).name) : fmt::format("encode{}", form.values());
    return fmt::format("{}<{}, Mode({})>({}){}", function, narrow::info(form.format).name, static_cast<int>(form.mode),
                       operands, form.widens() ? ".bits" : "");
}

/// Block k runs form k through the public templates. One function for all would take the compiler far longer.
std::string compile_forms(const std::vector<Form>& forms, const CompileOptions& options) {
    std::string functions = R"(#include <texelink/narrow.cuh>
        using namespace texelink::narrow;
        #define x(k) __uint_as_float(row[k])
        #define scale(shift) Scale{(unsigned char)(row[4] >> shift)}
    )";
    std::string kernel = R"(__global__ void forms(const unsigned* rows, unsigned* results) {
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        switch (blockIdx.x) {)";
    for (std::size_t k = 0; k < forms.size(); ++k) {
        functions += fmt::format("__device__ __noinline__ unsigned form{}(const unsigned* row) {{ return {}; }}\n", k,
                                 call_of(forms[k]));
        kernel += fmt::format("case {0}: results[i] = form{0}(rows + 16 * i); break;\n", k);
    }
    return compile_cuda(functions + kernel + "}}", "forms.cu", options);
}

std::size_t count_in(const std::string& text, const std::string& part) {
    std::size_t count = 0;
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
    return count;
}

TEST_CASE("the templates give the same bits in software and by cvt [cpu]" * Unless{without_nvrtc()}) {
    // No one target has every instruction, which the checked mode would report.
    Rig rig(Target::cpu, [](ContextOptions& options) { options.checked = false; });
    constexpr std::uint32_t count = 128;
    const std::vector<Form> forms = probes::narrow_forms();
    std::vector<probes::Operands> rows;
    std::vector<unsigned> expected;
    for (const Form form : forms) {
        for (const probes::Operands& row : probes::narrow_operands(form, count))
            expected.push_back(probes::narrow_result(form, rows.emplace_back(row)));
    }
    const Buffer in = rig.buffer(rows);
    for (const bool native : {false, true}) {
        const std::string ptx = compile_forms(forms, {.defines = {native ? "TEXELINK_NATIVE_CVT=6" : "UNUSED"}});
        // f16 and bf16 have no packed rm or rp.
        CHECK(count_in(ptx, ".reg .b32 result") == (native ? forms.size() - 4 : 0));
        const Buffer out = rig.context().create_buffer({.size = 4 * rows.size()});
        const Kernel kernel = rig.context().load_module(ptx).kernel();
        rig.context().compute({reads(in), writes(out)}, [&](ComputePass& pass) {
            pass.launch(kernel, {{static_cast<std::uint32_t>(forms.size())}, {count}}, in.pointer(), out.pointer());
        });
        const std::vector<unsigned> got = values_of<unsigned>(out);
        const auto at = static_cast<std::size_t>(std::ranges::mismatch(got, expected).in1 - got.begin());
        if (at < got.size()) FAIL_CHECK(probes::name_of(forms[at / count]), " native: ", native);
    }
}

TEST_CASE("ptxas accepts each instruction that the header chooses for a target" *
          Unless{either(without_nvrtc(), without_program("ptxas"))}) {
    using namespace narrow::detail;
    for (const auto& [target, newest] :
         {std::pair{"80", sm_80}, {"89", sm_89}, {"120f", blackwell}, {"100a", blackwell}}) {
        const bool random = std::string_view(target) == "100a";
        std::vector<Form> forms;
        for (const Form form : probes::narrow_forms()) {
            if (native_on(form) <= newest || (random && native_on(form) == stochastic)) forms.push_back(form);
        }
        const std::size_t native = forms.size();
        forms.push_back({Form::from_f32, narrow::ue5m3, narrow::rn, false});
        const std::string ptx = compile_forms(forms, {.flags = {fmt::format("-arch=compute_{}", target)}});
        CHECK(count_in(ptx, ".reg .b32 result") == native);
        write_file(output_path("forms.ptx"), std::as_bytes(std::span(ptx)));
        const ProcessResult result = run_process(
            {"ptxas", "-O0", fmt::format("-arch=sm_{}", target), output_path("forms.ptx"), "-o", "/dev/null"});
        CHECK_MESSAGE(result.status == 0, std::string(target), result.errors);
    }
}

TEST_CASE("what has no meaning is a compile error" * Unless{without_nvrtc()}) {
    const auto refused = [](const std::string& call, const std::string& part) {
        check_error(ErrorCode::kernel_source, {part}, [&] {
            compile_cuda(
                "#include <texelink/hsail.cuh>\n#include <texelink/narrow_image.cuh>\nusing namespace "
                "texelink;\n__global__ void k() { " +
                call + "; }");
        });
    };
    refused("narrow::encode2<narrow::ue5m3, narrow::relu>(1.f, 2.f)", "no such conversion");
    refused("hsail::imagefence()", "deleted");
}

std::vector<probes::Results> run_code(Rig& rig, const std::string& code, const std::vector<probes::Operands>& rows) {
    const probes::Outcome outcome = probes::run_probe(rig.context(), rig.options, {"code", HostImage({}), code, rows});
    REQUIRE(outcome.error == "");
    return outcome.results;
}

CPU_TEST_UNLESS("stochastic rounding reproduces a B200's results, on the host and by cvt", without_data()) {
    std::size_t matched = 0;
    for (const std::string& line : split(read_text_file(data_path("numeric/rs_b200_vectors.csv")), '\n')) {
        const std::vector<std::string> fields = split(line, ',');
        if (fields.size() != 7 || fields[0] == "format") continue;
        probes::Operands x{};
        for (std::size_t k = 0; k < 6; ++k) x[k] = static_cast<std::uint32_t>(std::stoul(fields[k + 1], nullptr, 16));
        const auto encode =
            std::array{narrow::encode4<narrow::e4m3>, narrow::encode4<narrow::e5m2>,
                       narrow::encode4<narrow::e2m1>}[index_of(fields[0], {"e4m3x4", "e5m2x4", "e2m1x4"}, "format")];
        const auto values = values_of<float>(std::as_bytes(std::span(x)));
        CHECK(encode(values[0], values[1], values[2], values[3], {x[4]}) == x[5]);
        const std::string code =
            fmt::format(fmt::runtime(fields[0] == "e2m1x4" ? "{} %s0, {}; cvt.u32.u16 %o0, %s0;" : "{} %o0, {};"),
                        "cvt.rs.satfinite." + fields[0] + ".f32", "{%i0, %i1, %i2, %i3}, %i4");
        if (run_code(rig, code, {x})[0][0] == x[5]) ++matched;
    }
    CHECK(matched == 160);
}

CPU_TEST("PTX 9.4 runs as LLVM writes it") {
    const Module module = rig.context().load_module(R"(.version 9.4
        .target sm_107f
        .address_size 64
        .func (.param .b32 result) scaled(.param .b32 a, .param .b32 b, .param .b16 scale) {
            .reg .b16 %rs<3>; .reg .b32 %r<4>;
            ld.param::func.b32 %r1, [a]; ld.param::func.b32 %r2, [b]; ld.param::func.b16 %rs1, [scale];
            { .reg .b8 %b8_scale; cvt.u8.u16 %b8_scale, %rs1;
              cvt.rn.satfinite.scaled::n1::ue8m0.ue5m3x2.f32 %rs2, %r1, %r2, %b8_scale; }
            cvt.u32.u16 %r3, %rs2; st.param::func.b32 [result], %r3; ret;
        }
        .entry k(.param .u64 out) {
            .reg .b64 %rd; .reg .b32 %r<3>; .reg .b16 %rs<2>;
            { .param .b32 a; .param .b32 b; .param .b16 s; .param .b32 r;
              st.param.b32 [a], 0f40080000; st.param.b32 [b], 0f40180000; st.param.b16 [s], 0x1280;
              call.uni (r), scaled, (a, b, s); ld.param.b32 %r0, [r]; }
            mov.b16 %rs0, 0xfe01; mov.b16 %rs1, 0x707f;
            cvt.rn.satfinite.scaled::n2::ue8m0.bf16x2.ue5m3x2 %r1, %rs0, %rs1;
            ld.param::entry.u64 %rd, [out]; st.global.v2.b32 [%rd], {%r0, %r1};
        }
        .entry relu() { .reg .b16 h; .reg .b32 r; cvt.rn.relu.ue5m3x2.f32 h, r, r; }
        .entry open() { .reg .b16 h; .reg .b32 r; cvt.rn.e4m3x2.f32 h, r, r; })");
    const Buffer out = rig.context().create_buffer({.size = 8});
    rig.context().compute({writes(out)},
                          [&](ComputePass& pass) { pass.launch(module.kernel("k"), {}, out.pointer()); });
    CHECK(values_of<unsigned>(out) == std::vector{0x787aU, 0x40603700U});
    check_error(ErrorCode::kernel_source, {"cvt.rn.relu.ue5m3x2.f32", "rn, rz, rp, satfinite"},
                [&] { static_cast<void>(module.kernel("relu")); });
    check_error(ErrorCode::kernel_source, {"needs .satfinite"}, [&] { static_cast<void>(module.kernel("open")); });
}

EXECUTOR_TEST("a module's variants give the same results, and a GPU gets the closest") {
    REQUIRE(std::size(narrow_ptx) == 3);
    CHECK(narrow_ptx[0].find("e4m3x2") == std::string_view::npos);
    check_mentions(std::string(narrow_ptx[1]), {"cvt.rn.satfinite.relu.e4m3x2.f32"});
    check_mentions(std::string(narrow_ptx[2]), {"cvt.rn.satfinite.e2m1x2.f32", "cvt.rs.satfinite.e5m2x4.f32"});
    if (rig.target != Target::cuda)
        CHECK(rig.context().load_module(narrow_ptx).target() == (rig.target == Target::cpu ? "sm_75" : "sm_89"));
    if (rig.target == Target::cuda_double)
        check_error(ErrorCode::unsupported, {"built for sm_100a", "sm_90"},
                    [&] { static_cast<void>(rig.context().load_module(std::span(narrow_ptx).last(1))); });
    const Buffer in = rig.buffer(std::vector{-1.0F, 3.0F, 0.5F, 1.9F});
    for (std::size_t i = 0; i < 3; ++i) {
        if (!rig.context().can_run(std::array{"sm_75", "sm_89", "sm_100a"}[i])) continue;
        const Buffer out = rig.context().create_buffer({.size = 16});
        const Kernel kernel = rig.context().load_module(narrow_ptx[i]).kernel("pack");
        rig.context().compute({reads(in), writes(out)},
                              [&](ComputePass& pass) { pass.launch(kernel, {}, in.pointer(), out.pointer()); });
        CHECK(values_of<unsigned>(out) == std::vector{0x0044U, 0xa5U, 0xbc42383fU, 0x7884U});
    }
}

CPU_TEST("the GLSL decoder agrees on every code") {
    Renderer renderer = Renderer::create(rig.context());
    const Pipeline pipeline = Pipeline::create(rig.context(), {.compute = narrow_decode_comp_spv});
    const Buffer out = rig.context().create_buffer({.size = 4UL << 16});
    for (const narrow::Format format : narrow::formats) {
        renderer.begin_frame().dispatch(pipeline, {storage(out)}, {256}, bytes_of(int{format}));
        std::vector<std::uint32_t> expected;
        for (unsigned code = 0; code < 65536; ++code) {
            const auto value = static_cast<float>(probes::narrow_value(format, code));
            expected.push_back(std::isnan(value) ? 0x7fffffff : probes::word(value));
        }
        CHECK_MESSAGE((values_of<std::uint32_t>(out) == expected), std::string(narrow::info(format).name));
    }
}

/// Linear filtering with wrap, of a texel's channel as `value` gives it.
double filtered(const ImageDesc& desc, const Float4& at, const std::function<double(std::size_t)>& value) {
    const std::array<int, 3> size{5, 4, static_cast<int>(desc.slice_count())};
    double sum = 0;
    for (int tap = 0; tap < 8; ++tap) {
        double weight = 1;
        int index = 0;
        for (std::size_t axis = 3; axis-- > 0;) {
            const double place = axis < 2 || desc.shape == Shape::d3 ? double{at[axis]} * size[axis] - 0.5 : at[axis];
            const double texel = std::floor(place) + (tap >> axis & 1);
            weight *= 1 - std::fabs(place - texel);
            index = index * size[axis] + (static_cast<int>(texel) + 10 * size[axis]) % size[axis];
        }
        sum += weight * value(static_cast<std::size_t>(index));
    }
    return sum;
}

void check_narrow_image(Rig& rig, narrow::Format format, VkFormat stored, Shape shape,
                        std::span<const std::uint32_t> shader) {
    Context& context = rig.context();
    const ImageDesc desc = probes::describe(shape, stored, {5, 4, 3});
    const std::uint32_t channels = format_info(stored).channels;
    probes::Random random(narrow::info(format).name);
    std::vector<Float4> values(20UL * desc.slice_count());
    for (Float4& texel : values) std::ranges::generate(texel, [&] { return random.real(-7, 7); });
    std::vector<Float4> points(200);
    for (Float4& at : points)
        at = {random.real(-1, 2), random.real(-1, 2),
              shape == Shape::d3 ? random.real(-1, 2) : static_cast<float>(random.bits() % desc.layers)};

    const Image image = context.create_image(desc);
    const Buffer in = rig.buffer(values);
    const Buffer loaded = rig.buffer(values);
    const Buffer where = rig.buffer(points);
    const Buffer by_kernel = rig.buffer(points);
    const Buffer by_shader = rig.buffer(points);
    const Module module = context.load_module(narrow_ptx);
    const auto kernel = [&](const std::string& start, std::size_t nth) {
        std::vector<std::string> names = module.kernel_names();
        std::erase_if(names, [&](const std::string& name) {
            return !name.starts_with(start) || name.find(fmt::format("{}>", nth)) == std::string::npos;
        });
        return module.kernel(names.at(0));
    };
    Renderer renderer = Renderer::create(context);
    Frame frame = renderer.begin_frame();
    frame.compute({writes(image), reads(in), writes(loaded), reads(where), writes(by_kernel)}, [&](ComputePass& pass) {
        pass.launch(kernel(fmt::format("fill<{},", int{format}), static_cast<std::size_t>(shape)),
                    {{1}, {5, 4, desc.slice_count()}}, image.surface(), in.pointer(), loaded.pointer());
        pass.launch(kernel("filter<", static_cast<std::size_t>(shape)), {{1}, {200}}, image.texture(linear_wrap),
                    format, where.pointer(), by_kernel.pointer());
    });
    const Pipeline pipeline = Pipeline::create(context, {.compute = shader});
    frame.dispatch(pipeline, {sampled(image, linear_wrap), storage(where), storage(by_shader)}, {200},
                   bytes_of(std::array<std::uint32_t, 2>{format, channels}));
    frame.submit();

    const HostImage codes = image.download();
    for (std::size_t c = 0; c < 4; ++c) {
        const auto code = [&](std::size_t i) { return probes::narrow_code(format, values[i][c], narrow::rn); };
        const auto value = [&](std::size_t i) {
            return c < channels ? probes::narrow_value(format, code(i)) : std::array{0, 0, 0, 1}[c];
        };
        const std::vector<Float4> again = values_of<Float4>(loaded);
        for (std::uint32_t i = 0; i < values.size(); ++i) {
            if (c < channels) REQUIRE(codes.get({i % 5, i / 5 % 4, i / 20})[c] == code(i));
            REQUIRE(again[i][c] == value(i));
        }
        for (const Buffer* results : {&by_kernel, &by_shader}) {
            const std::vector<Float4> got = values_of<Float4>(*results);
            for (std::size_t i = 0; i < points.size(); ++i)
                REQUIRE(std::fabs(got[i][c] - filtered(desc, points[i], value)) < 3e-5);
        }
    }
}

EXECUTOR_TEST("a kernel stores narrow codes, and kernels and shaders filter them") {
    check_narrow_image(rig, narrow::ue5m3, VK_FORMAT_R8G8B8A8_UINT, Shape::d2, narrow_filter1_comp_spv);
    check_narrow_image(rig, narrow::e2m1, VK_FORMAT_R8_UINT, Shape::d2, narrow_filter1_comp_spv);
    check_narrow_image(rig, narrow::bf16, VK_FORMAT_R16G16_UINT, Shape::d2_array, narrow_filter4_comp_spv);
    check_narrow_image(rig, narrow::e4m3, VK_FORMAT_R8G8B8A8_UINT, Shape::d3, narrow_filter2_comp_spv);
}

EXECUTOR_TEST("packed instructions honour selectors, masks, signs and saturation") {
    const std::vector<std::pair<std::string, std::uint32_t>> cases{
        {"vabsdiff4.u32.s32.s32.add %o0, %i0, %i1, %i2;", 0x11223344 + 255 + 2 + 14 + 4},
        {"vabsdiff4.u32.u32.u32 %o0.b30, %i0.b0123, %i1.b4444, %i2;", 0x0422337b},
        {"vadd4.u32.u32.u32.sat %o0, %i0, %i1, %i2;", 0xffff1206},
        {"vsub4.s32.s32.s32.sat %o0, %i0, %i1, %i2;", 0x80fef2fc},
        {"vavrg2.u32.u32.u32 %o0, %i0, %i1, %i2;", 0x80000903},
        {"vmin2.s32.s32.s32 %o0.h1, %i0, %i1, %i2;", 0x80ff3344},
        {"vmax4.u32.u32.u32 %o0, %i0, %i1, %i2;", 0x80ff1005},
        {"vset4.u32.u32.gt %o0, %i0, %i1, %i2;", 0x01010000},
        {"vset2.s32.s32.le.add %o0, %i0, %i1, %i2;", 0x11223346},
        {"dp4a.s32.u32 %o0, %i0, %i1, 1;", static_cast<std::uint32_t>(1 - 128 * 127 - 1 + 2 * 16 + 5)},
        {"dp2a.hi.u32.s32 %o0, %i0, %i1, 0;", 0x0201 + 0x80ff * 127},
        {"bmsk.wrap.b32 %o0, 60, 40;", 0xf0000000},
        {"bmsk.clamp.b32 %o0, 4, 40;", 0xfffffff0},
        {"szext.wrap.s32 %o0, %i0, 42;", 0xfffffe01},
    };
    for (const auto& [code, expected] : cases)
        CHECK(fmt::format("{} {:x}", code, run_code(rig, code, {{0x80ff0201, 0x7f011005, 0x11223344}})[0][0]) ==
              fmt::format("{} {:x}", code, expected));
}

}  // namespace
}  // namespace texelink::test
