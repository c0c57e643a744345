// Machine code against the handlers, which the other tests hold to oracles, on seeded kernels.

#include <cmath>

#include "cpu/jit/runner.hpp"
#include "harness/instruction_sets.hpp"
#include "harness/lookups.hpp"

namespace texelink::test {
namespace {

using cpu::jit::Policy;
using probes::Random;
using probes::word;

const char* without_generator() {
#ifdef __SANITIZE_THREAD__
    return "ThreadSanitizer cannot see into machine code";
#else
    return cpu::jit::can_generate() ? nullptr : "there is no code generator for this CPU";
#endif
}

/// The checked mode would leave loads and stores to their handlers.
void unchecked(ContextOptions& options) { options.checked = false; }

template <class Result>
struct BothWays {
    template <class Action>
    explicit BothWays(Action action) {
        cpu::jit::policy() = Policy::never;
        expected = action();
        cpu::jit::policy() = Policy::always;
        cpu::jit::tally().as_code = 0;
        cpu::jit::tally().handed_back = 0;
        for_each_instruction_set([&] { got.push_back(action()); });
        all_code = cpu::jit::tally().as_code > 0 && cpu::jit::tally().handed_back == 0;
    }

    Result expected;
    std::vector<Result> got;  ///< For each instruction set.
    bool all_code = false;
};

/// Returns whether machine code did all the work.
bool compare_ways(Rig& rig, const probes::Probe& probe) {
    const BothWays<probes::Outcome> both([&] { return run_probe(rig.context(), rig.options, probe); });
    INFO(probe.name, ": ", probe.code);
    REQUIRE((probe.may_fault || both.expected.error.empty()));
    for (const probes::Outcome& got : both.got) {
        REQUIRE(got.error == both.expected.error);
        REQUIRE(first_difference(probe, got, both.expected) == "");
    }
    return both.all_code;
}

std::uint32_t awkward_word(Random& random) {
    constexpr auto edges = std::to_array<std::uint32_t>(
        {0,          1,          2,          7,          31,         32,         33,
         255,        0x3c00,     0x7c01,     0xffff,     0x7fffff,   0x800000,   0x3f000000,
         0x3f800000, 0x437f0000, 0x477fe000, 0x4b000000, 0x4effffff, 0x4f000000, 0x4f7fffff,
         0x4f800000, 0x7e800001, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7ff00000, 0x7fffffff});
    switch (random.between(0, 5)) {
    case 0: return random.pick(edges);
    case 1: return random.pick(edges) ^ 0x80000000;
    case 2: return word(random.between(-40, 40));
    case 3: return word(random.real(-4, 4));
    case 4: return word(static_cast<float>(random.between(-600, 600)) / 2);
    default: return random.bits();
    }
}

// D is the result, and A, B and C are operands.
// clang-format off
constexpr auto instructions = std::to_array<std::string_view>({
    "add.u32 D, A, B", "sub.u32 D, A, B", "mul.lo.u32 D, A, B", "mad.lo.s32 D, A, B, C", "mul.hi.u32 D, A, B",
    "mul.hi.s32 D, A, B", "min.s32 D, A, B", "min.u32 D, A, B", "max.s32 D, A, B", "max.u32 D, A, B", "div.u32 D, A, B",
    "rem.s32 D, A, B", "and.b32 D, A, B", "or.b32 D, A, B", "xor.b32 D, A, B", "not.b32 D, A", "shl.b32 D, A, B",
    "shr.u32 D, A, B", "shr.s32 D, A, B", "and.b32 D, A, 255", "shr.u32 D, A, 20", "bfe.s32 D, A, B, C", "prmt.b32 D, A, B, C",
    "vabsdiff4.u32.u32.u32.add D, %i0, %i1, %i2", "set.lt.u32.s32 D, A, B", "set.ge.u32.u32 D, A, B", "set.ne.u32.u32 D, A, B",
    "setp.lo.u32 %p, A, B; selp.b32 D, B, C, %p", "setp.ge.s32 %p, A, B; selp.b32 D, 0, C, %p",
    "add.f32 D, A, B", "sub.f32 D, A, B", "mul.f32 D, A, B", "fma.rn.f32 D, A, B, C", "fma.rm.f32 D, A, B, C", "div.rn.f32 D, A, B",
    "div.approx.f32 D, A, B", "sqrt.rn.f32 D, A", "rsqrt.approx.ftz.f32 D, A", "min.f32 D, A, B", "max.f32 D, A, B",
    "max.f32 D, A, 0f00000000", "min.f32 D, A, 0f00000000", "neg.f32 D, A", "abs.f32 D, A", "mul.ftz.f32 D, A, B",
    "cvt.sat.f32.f32 D, A", "cvt.sat.f32.f32 D, A; mul.f32 D, D, 0f437f0000", "ex2.approx.f32 D, A", "lg2.approx.f32 D, A",
    "sin.approx.f32 D, A", "cos.approx.f32 D, A", "cvt.rni.f32.f32 D, A", "cvt.rzi.f32.f32 D, A", "cvt.rmi.f32.f32 D, A",
    "cvt.rpi.f32.f32 D, A", "cvt.rn.f32.s32 D, A", "cvt.rn.f32.u32 D, A", "cvt.rzi.s32.f32 D, A", "cvt.rzi.u32.f32 D, A",
    "cvt.rni.u32.f32 D, A", "cvt.rni.s32.f32 D, A", "set.eq.u32.f32 D, A, B", "set.ltu.u32.f32 D, A, B", "set.ne.u32.f32 D, A, B",
    "set.nan.u32.f32 D, A, B", "setp.le.f32 %p, A, B; selp.b32 D, A, C, %p",
    "cvt.rn.f16.f32 %s0, A; cvt.u32.u16 D, %s0", "cvt.u16.u32 %s0, A; cvt.f32.f16 D, %s0", "fma.rn.f16x2 D, %i3, %i4, %i5",
    "mov.b64 %d0, {%i6, %i7}; mul.wide.s32 %d1, A, B; add.u64 %d0, %d0, %d1; mov.b64 {D, %i7}, %d0",
    "mov.b64 %d0, {%i6, %i7}; cvt.u64.u32 %d1, A; sub.u64 %d0, %d0, %d1; mov.b64 {%i6, D}, %d0",
    "cvt.f64.f32 %d0, A; cvt.f64.f32 %d1, B; fma.rn.f64 %d0, %d0, %d1, %d0; cvt.rn.f32.f64 D, %d0",
    "mov.b64 %d0, {%i6, %i7}; cvt.f64.f32 %d1, A; add.f64 %d0, %d0, %d1; mov.b64 {%i6, D}, %d0",
    "mov.b64 %d0, {%i6, %i7}; cvt.rn.f64.s32 %d1, A; div.rn.f64 %d0, %d0, %d1; mov.b64 {D, %i7}, %d0",
    "mov.b64 %d0, {%i6, %i7}; cvt.f64.f32 %d1, A; mul.f64 %d0, %d0, %d1; sub.f64 %d0, %d0, %d1; sqrt.rn.f64 %d0, %d0; mov.b64 {%i6, D}, %d0",
    "mov.b64 %d0, {%i6, %i7}; cvt.rmi.f64.f64 %d1, %d0; set.lt.u32.f64 D, %d1, %d0", "mov.b64 %d0, {%i6, %i7}; cvt.rn.f32.f64 D, %d0",
    "cvt.f64.f32 %d0, A; mov.b64 {%i6, D}, %d0", "cvt.f64.f32 %d0, A; cvt.f64.f32 %d1, B; set.geu.u32.f64 D, %d1, %d0",
    "mov.b64 %d0, {%i6, %i7}; cvt.rn.f64.s64 %d0, %d0; mov.b64 {D, %i7}, %d0", "mov.b64 %d0, {%i7, %i6}; cvt.rn.f64.u64 %d0, %d0; mov.b64 {%i6, D}, %d0",
    "mov.b64 %d0, {%i6, %i7}; cvt.rni.f64.f64 %d0, %d0; mov.b64 {%i6, D}, %d0", "mov.b64 %d0, {%i6, %i7}; cvt.rn.f32.u64 D, %d0",
    "cvt.rzi.s64.f32 %d0, A; mov.b64 {D, %i7}, %d0", "mov.b64 %d0, {%i6, %i7}; cvt.rni.u64.f64 %d0, %d0; mov.b64 {%i6, D}, %d0", "add.rz.f32 D, A, B",
    "cvt.f64.f32 %d0, A; cvt.f64.f32 %d1, B; min.f64 %d0, %d0, %d1; mov.b64 {%i6, D}, %d0", "mov.b64 %d0, {%i6, %i7}; cvt.f64.f32 %d1, B; max.f64 %d0, %d0, %d1; mov.b64 {%i6, D}, %d0",
});
// clang-format on

/// Twelve registers vary, two are uniform and two are constants, until they are overwritten.
std::string arithmetic(Random& random, std::uint32_t threads, int length) {
    std::string code = "ld.param.u32 %number, [count];";
    for (int i = 12; i < 14; ++i) code += fmt::format("xor.b32 %i{}, %number, {};", i, threads ^ awkward_word(random));
    std::int32_t latest = 0;
    for (int step = 0; step < length; ++step) {
        code += fmt::format("mov.b32 %i{}, {};", random.between(14, 15), awkward_word(random));
        const std::int32_t result = random.between(0, 12);
        for (const char letter : random.pick(instructions)) {
            const std::int32_t source = random.between(0, 2) == 0 ? latest : random.between(0, 15);
            const bool names_one = letter >= 'A' && letter <= 'D';
            code += names_one ? fmt::format("%i{}", letter == 'D' ? result : source) : std::string(1, letter);
        }
        code += ";";
        if (random.between(0, 2) > 0) code += fmt::format("mad.lo.u32 %o{0}, %o{0}, 33, %i{1};", step % 4, result);
        latest = result;
    }
    return code;
}

TEST_CASE("machine code gives the handlers' bits for seeded arithmetic" * Unless{without_generator()}) {
    Rig rig(Target::cpu, unchecked);
    Random random("generated arithmetic");
    for (int round = 0; round < 500; ++round) {
        probes::Probe probe{"arithmetic", HostImage({.extent = {1, 1}})};
        probe.operands.resize(200);
        for (probes::Operands& operands : probe.operands)
            std::ranges::generate(operands, [&] { return awkward_word(random); });
        probe.code = arithmetic(random, 200, round % 10 == 0 ? 150 : 12);
        CHECK(compare_ways(rig, probe));
    }
}

Sampler any_sampler(Random& random, const FormatInfo& format, const probes::ShapeForm& shape) {
    const auto filter = [&] { return random.between(0, 3) == 0 ? Filter::point : Filter::linear; };
    Sampler sampler{
        .filter = filter(),
        .mip_filter = filter(),
        .normalized = shape.cube || random.between(0, 3) > 0,
        .border = {0.25F, 1, 0.5F, 0.75F},
        .bias = random.pick(std::array{0.0F, 0.4F}),
        .min_lod = random.pick(std::array{0.0F, 0.0F, 0.3F}),
        .seamless = random.between(0, 1) == 0,
        .read_element = format.type == ChannelType::unorm && format.bits != 10 && random.between(0, 7) == 0};
    if (format.is_integer() || sampler.read_element) sampler.border = {};
    constexpr std::array modes{AddressMode::clamp, AddressMode::border, AddressMode::wrap, AddressMode::mirror};
    for (AddressMode& mode : sampler.address) mode = random.pick(std::span(modes).first(sampler.normalized ? 4 : 2));
    return sampler;
}

/// Points that lie close together inside the image, or anywhere inside, or anywhere at all.
enum class Spread : std::uint8_t { close, inside, wild };

probes::Operands any_point(Random& random, Spread spread, std::array<float, 3> scale, bool integers) {
    probes::Operands operands{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const float reach = std::array{0.02F, 0.2F, 2.5F}.at(static_cast<std::size_t>(spread));
        const float place = random.real(0.5F - reach, 0.5F + reach) * scale[axis];
        operands[axis] = integers ? word(static_cast<std::int32_t>(std::floor(place))) : word(place);
        if (spread == Spread::wild && random.between(0, 7) == 0) operands[axis] = awkward_word(random);
        operands[5 + axis] = word(random.between(-8, 7));
    }
    const bool wild = spread == Spread::wild;
    operands[3] = word(wild ? random.between(-1, 4) : 1);
    operands[4] = integers ? word(random.between(-1, 3)) : word(wild ? random.real(-1, 5) : random.real(0, 0.5F));
    return operands;
}

TEST_CASE("machine code gives the handlers' bits for seeded fetches of every format and shape" *
          Unless{without_generator()}) {
    Rig rig(Target::cpu, unchecked);
    Random random("generated fetches");
    for (std::size_t round = 0; round < 30 * formats().size(); ++round) {
        const FormatInfo& format = formats()[round % formats().size()];
        if (format.is_integer() && round >= 6 * formats().size()) continue;
        const probes::ShapeForm shape =
            random.between(0, 2) == 0 ? probes::form_of(Shape::d2) : random.pick(probes::shape_forms);
        const Extent size =
            shape.cube ? Extent{16, 16} : random.pick(std::array<Extent, 3>{{{37, 21, 12}, {16, 16, 16}, {4, 1, 1}}});
        const ImageDesc desc = probes::describe(shape.shape, format.format, size, random.pick(std::array{1U, 3U}));
        probes::Probe probe{fmt::format("round {}, {}", round, format.name),
                            random_image(random, desc, random.pick(std::array{1, 3, 24}))};
        probe.sampler = any_sampler(random, format, shape);

        std::string opcode = random.pick(std::array{"tex", "tex", "tex.level", "tex.level", "tld4.r", "tld4.g"});
        if (opcode.starts_with("tld4") && shape.axes != 2) opcode = "tex";
        const bool integers = !shape.cube && opcode.starts_with("tex") && random.between(0, 5) == 0;
        const bool gives_integers = format.is_integer() || probe.sampler.read_element;
        // One coordinate may be uniform.
        if (!integers && random.between(0, 3) == 0)
            probe.code = fmt::format("mov.b32 %i{}, 0f3f000000;", random.between(0, 2));
        probe.code += fmt::format("{}.{}.v4.{}.{} {{%o0, %o1, %o2, %o3}}, [HANDLE, {}]", opcode, shape.ptx,
                                  gives_integers ? "u32" : "f32", integers ? "s32" : "f32", coordinates(shape));
        if (opcode == "tex.level") probe.code += ", %i4";
        if (!shape.cube && random.between(0, 5) == 0)
            probe.code += std::array{", {%i5}", ", {%i5, %i6}", ", {%i5, %i6, %i7, %i7}"}.at(shape.axes - 1);
        probe.code += fmt::format("; mov.b32 %o{}, 0;", random.between(0, 3)).substr(0, round % 3 == 0 ? 99 : 1);

        const Spread spread = random.pick(std::array{Spread::close, Spread::inside, Spread::wild});
        std::array<float, 3> scale{1, 1, 1};
        if (integers || !probe.sampler.normalized)
            scale = {static_cast<float>(size.width), static_cast<float>(size.height), static_cast<float>(size.depth)};
        if (shape.cube) scale[round % 3] = round % 2 == 0 ? 5.0F : -5.0F;
        while (probe.operands.size() < 150) probe.operands.push_back(any_point(random, spread, scale, integers));
        const bool crosses_seams =
            shape.cube && probe.sampler.seamless && (spread == Spread::wild || probe.code.starts_with("mov"));
        const bool all_code = compare_ways(rig, probe);
        CHECK_MESSAGE((all_code || crosses_seams), probe.name, ": ", probe.code);
    }
}

TEST_CASE("machine code gives the handlers' bits for floats at the ends of their range, and for ties" *
          Unless{without_generator()}) {
    Rig rig(Target::cpu, unchecked);
    Random random("generated blends");
    const std::vector<std::vector<std::uint32_t>> floats{{0, 0x80000000},
                                                         {0x3f800001, 0x3f800002, 0xbf800003, 0, 0x80000001},
                                                         {0x7f7fffff, 0xff7fffff, 0x3f800000},
                                                         {0x7f800000, 0x7f800001, 0},
                                                         {0x00800001, 0x80000001, 0x20000000}};
    const std::vector<std::vector<std::uint32_t>> halves{
        {0, 0x8000}, {0x3c01, 0x3c02, 0xbc03, 1}, {0x7bff, 0xfbff, 0x8001}, {0x7c00, 0x7c01, 0}, {1, 2, 0x83ff, 0x400}};
    for (std::size_t round = 0; round < 120; ++round) {
        const bool half = round % 2 == 0;
        const probes::ShapeForm& shape = probes::form_of(round / 2 % 2 == 0 ? Shape::d2 : Shape::d3);
        const ImageDesc desc =
            probes::describe(shape.shape, half ? VK_FORMAT_R16G16_SFLOAT : VK_FORMAT_R32_SFLOAT, {8, 8, 8});
        const std::vector<std::uint32_t>& choices = (half ? halves : floats)[round / 4 % 5];
        std::vector<std::uint32_t> texels(desc.packed_size() / 4);
        for (std::uint32_t& texel : texels) texel = random.pick(choices) | (half ? random.pick(choices) << 16 : 0);
        probes::Probe probe{fmt::format("round {}", round), image_of(desc, texels)};
        probe.sampler.filter = round < 100 ? Filter::linear : Filter::point;
        const bool gathers = round >= 80 && shape.axes == 2 && round < 100;
        probe.code = fmt::format("{}.{}.v4.f32.f32 {{%o0, %o1, %o2, %o3}}, [HANDLE, {}];", gathers ? "tld4.r" : "tex",
                                 shape.ptx, coordinates(shape));
        const auto quarter = [&] { return word(static_cast<float>(random.between(0, 32)) / 32); };
        while (probe.operands.size() < 256) probe.operands.push_back({quarter(), quarter(), quarter()});
        const bool ordinary = round / 4 % 5 < 3;
        CHECK((compare_ways(rig, probe) || !ordinary));
    }
}

struct Width {
    std::string_view type;
    std::string_view registers;
    std::uint32_t bytes;
};
// clang-format off
constexpr auto widths = std::to_array<Width>({
    {"b8", "%s0", 1}, {"b16", "%s0", 2}, {"b32", "%o0", 4}, {"b64", "%d0", 8}, {"v2.b8", "{%s0, %s1}", 2},
    {"v4.b8", "{%s0, %s1, %s2, %s3}", 4}, {"v2.b16", "{%s0, %s1}", 4}, {"v4.b16", "{%s0, %s1, %s2, %s3}", 8},
    {"v2.b32", "{%o0, %o1}", 8}, {"v4.b32", "{%o0, %o1, %o2, %o3}", 16}, {"v2.b64", "{%d0, %d1}", 16},
    {"v4.b64", "{%d0, %d1, %d1, %d0}", 32},
});
// clang-format on

constexpr std::string_view spread_data =
    "cvt.u16.u32 %s0, %o0; cvt.u16.u32 %s1, %o1; cvt.u16.u32 %s2, %o2; cvt.u16.u32 %s3, %o3;"
    "mov.b64 %d0, {%o0, %o1}; mov.b64 %d1, {%o2, %o3};";
constexpr std::string_view collect_data =
    "mov.b32 %i8, {%s0, %s1}; mov.b32 %i9, {%s2, %s3}; mad.lo.u32 %o0, %o0, 3, %i8; mad.lo.u32 %o1, %o1, 3, %i9;"
    "mad.lo.u64 %d0, %d1, 3, %d0; mov.b64 {%i8, %i9}, %d0; mad.lo.u32 %o2, %o2, 3, %i8; mad.lo.u32 %o3, %o3, 3, %i9;";

/// One of `count` places for a thread: in a row, in pairs, backwards, all the same, or anywhere.
std::uint32_t place_of(Random& random, std::size_t pattern, std::uint32_t thread, std::uint32_t count) {
    return std::array{thread, thread / 2, count - 1 - thread % count, count - 1, random.bits()}.at(pattern % 5) % count;
}

TEST_CASE("machine code loads, stores and faults as the handlers do" * Unless{without_generator()}) {
    Rig rig(Target::cpu, unchecked);
    Random random("generated accesses");
    constexpr std::uint32_t size = 1024;
    for (std::size_t round = 0; round < widths.size() * 6 * 10; ++round) {
        const Width& width = widths[round % widths.size()];
        const std::string_view space = std::array{"global", "shared", "local"}.at(round / widths.size() % 3);
        const bool generic = round / widths.size() % 6 >= 3;
        const auto access = [&](bool stores, std::int32_t distance) {
            const std::string place = fmt::format("[%address + {}]", distance * static_cast<std::int32_t>(width.bytes));
            const std::string form = fmt::format("{}{}.{}", generic ? "" : ".", generic ? "" : space, width.type);
            return stores ? fmt::format("st{} {}, {};", form, place, width.registers)
                          : fmt::format("ld{} {}, {};", form, width.registers, place);
        };
        // Each thread has an offset, a reason to sit out, and data. Threads overwrite and read each other's places.
        std::string code = fmt::format(R"(.version 8.8 .target sm_100 .address_size 64
            .entry k(.param .u64 threads, .param .u64 global) {{
            .reg .b32 %i<16>, %o<4>; .reg .b16 %s<4>; .reg .b64 %d<2>, %address, %own; .reg .pred %p;
            .shared .align 32 .b8 shared[{0}]; .local .align 32 .b8 local[{0}];
            ld.param.u64 %own, [threads]; mov.u32 %i0, %tid.x; mad.wide.u32 %own, %i0, 32, %own;
            ld.global.v2.b32 {{%i0, %i1}}, [%own]; ld.global.v4.b32 {{%o0, %o1, %o2, %o3}}, [%own + 16];
            setp.eq.u32 %p, %i1, 0; @%p ret;)",
                                       size);
        code += space == "global" ? "ld.param.u64 %address, [global];" : fmt::format("mov.u64 %address, {};", space);
        if (generic) code += fmt::format("cvta.{}.u64 %address, %address;", space);
        code += fmt::format("mad.wide.s32 %address, %i0, 1, %address; {}", spread_data);
        code += access(true, -1) + std::string(collect_data) + access(true, 1) + std::string(collect_data) +
                access(true, 0);
        for (const std::int32_t distance : {1, -1, 0}) code += access(false, distance) + std::string(collect_data);
        code += "st.global.v4.b32 [%own + 16], {%o0, %o1, %o2, %o3}; }";

        const std::uint32_t threads = random.pick(std::array{5U, 64U, 100U});
        const bool sparse = random.between(0, 2) == 0;
        const std::size_t pattern = random.bits();
        std::vector<std::uint32_t> start(8 * std::size_t{threads});
        std::ranges::generate(start, [&] { return random.bits(); });
        for (std::uint32_t thread = 0; thread < threads; ++thread) {
            const std::span own = std::span(start).subspan(std::size_t{8} * thread);
            const bool sits_out = sparse && thread > 0 && (thread / 16 == 1 || random.between(0, 2) == 0);
            if (!sits_out) own[0] = (1 + place_of(random, pattern, thread, size / width.bytes - 2)) * width.bytes;
            own[1] = sits_out ? 0 : 1;
        }
        const bool faults = random.between(0, 5) == 0;
        if (faults)
            start[0] =
                random.pick(std::array{0U, size - width.bytes, 0x80000000U, width.bytes > 1 ? width.bytes + 1 : size});

        const Module module = rig.context().load_module(code);
        const BothWays<std::pair<std::vector<std::uint32_t>, std::string>> both([&] {
            const Buffer own = rig.buffer(start);
            const Buffer global = rig.buffer(std::vector<std::uint32_t>(size / 4));
            std::string error;
            try {
                rig.context().compute({writes(own), writes(global)}, [&](ComputePass& pass) {
                    pass.launch(module.kernel(), {{1}, {threads}}, own.pointer(), global.pointer());
                });
                rig.context().wait();
            } catch (const Error& fault) {
                // The rest has addresses, which are never the same twice.
                const std::string text = fault.what();
                error = text.substr(0, text.find("0x"));
            }
            std::vector<std::uint32_t> after = values_of<std::uint32_t>(own);
            std::ranges::copy(values_of<std::uint32_t>(global), std::back_inserter(after));
            return std::pair(after, error);
        });
        INFO("round ", round, ": ", code);
        for (const auto& [after, error] : both.got) {
            REQUIRE(error == both.expected.second);
            REQUIRE(after == both.expected.first);
        }
        CHECK(both.expected.second.empty() == !faults);
        CHECK(both.all_code == !faults);
    }
}

TEST_CASE("machine code reaches surfaces as the handlers do" * Unless{without_generator()}) {
    Rig rig(Target::cpu, unchecked);
    Random random("generated surfaces");
    for (std::size_t round = 0; round < 400; ++round) {
        const Width& width = widths[round % (widths.size() - 1)];
        const probes::ShapeForm shape = random.pick(std::span(probes::shape_forms).first(5));
        const std::string_view bounds = random.pick(std::array{"trap", "clamp", "zero"});
        const ImageDesc desc = probes::describe(shape.shape, VK_FORMAT_R8G8B8A8_UINT, {75, 6, 4}, 2);
        probes::Probe probe{fmt::format("round {}", round), random_image(random, desc)};
        probe.surface = true;
        probe.level = random.pick(std::array{0U, 1U});
        const std::string form = fmt::format("b.{}.{}.{}", shape.ptx, width.type, bounds);
        const std::string place = fmt::format("[HANDLE, {}]", coordinates(shape));
        probe.code =
            fmt::format("mov.b32 %o0, %i4; mov.b32 %o1, %i5; mov.b32 %o2, %i6; mov.b32 %o3, %i7; {}", spread_data);
        probe.code += fmt::format("suld.{0} {1}, {2}; {3} {4} sust.{0} {2}, {1};", form, width.registers, place,
                                  collect_data, spread_data);

        const bool strays = random.between(0, 1) == 0;
        const std::size_t pattern = random.bits();
        const auto near = [&](std::uint32_t inside) {
            return strays && random.between(0, 9) == 0 ? word(random.between(-2, 90)) : inside;
        };
        for (std::uint32_t thread = 0; thread < 30; ++thread) {
            const std::uint32_t x = near(place_of(random, pattern, thread, 37 * 4 / width.bytes)) * width.bytes;
            probe.operands.push_back(
                {x, near(thread / 16), near(1), near(2), random.bits(), random.bits(), random.bits(), random.bits()});
        }
        probe.may_fault = strays && bounds == "trap";
        CHECK((compare_ways(rig, probe) || probe.may_fault));
    }
}

TEST_CASE("threads that pass a fetch by in a route read nothing outside even the smallest image" *
          Unless{without_generator()}) {
    Rig rig(Target::cpu, unchecked);
    const Module module = rig.context().load_module(R"(.version 8.0 .target sm_75 .address_size 64
        .entry k(.param .u64 image, .param .u64 out) {
        .reg .b32 %t, %x, %v<4>; .reg .b64 %image, %out; .reg .pred %p;
        ld.param.u64 %image, [image]; ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; setp.lt.u32 %p, %t, 32;
        mul.lo.u32 %x, %t, 77777; cvt.rn.f32.u32 %x, %x; mov.b32 %v0, 0; @%p bra PAST;
        tex.2d.v4.f32.f32 {%v0, %v1, %v2, %v3}, [%image, {%x, %x}];
        PAST: mov.u32 %x, %ctaid.x; mad.lo.u32 %t, %x, 64, %t; mad.wide.u32 %out, %t, 4, %out; st.global.b32 [%out], %v0; })");
    const Image image =
        rig.context().create_image(image_of({.format = VK_FORMAT_R32_SFLOAT, .extent = {1, 1}}, std::vector{2.0F}));
    constexpr std::uint32_t blocks = 64;
    for_each_instruction_set([&] {
        const Buffer out = rig.buffer(std::vector<float>(std::size_t{blocks} * 64));
        cpu::jit::tally().routes = 0;
        rig.context().compute({reads(image), writes(out)}, [&](ComputePass& pass) {
            pass.launch(module.kernel(), {{blocks}, {64}},
                        image.texture({.filter = Filter::linear, .normalized = false}), out.pointer());
        });
        const std::vector<float> got = values_of<float>(out);
        for (std::size_t i = 0; i < got.size(); ++i) REQUIRE(got[i] == (i % 64 < 32 ? 0 : 2));
        CHECK(cpu::jit::tally().routes > 0);
    });
}

/// A kernel of labelled parts that branch ahead, and back while a thread has fuel. Conditions hold for a whole launch,
/// for a block, for most threads or for few. Threads also overwrite each other, which shows the order of the stores.
std::string branching_kernel(Random& random) {
    std::string code = R"(.version 8.0 .target sm_75 .address_size 64
        .entry k(.param .u64 out, .param .u32 choice) {
        .reg .b32 %v<6>, %thread, %block, %choice, %fuel, %t; .reg .b64 %own, %common, %at; .reg .pred %p, %q;
        .local .align 4 .b8 mine[16];
        ld.param.u64 %common, [out]; ld.param.u32 %choice, [choice]; mov.u32 %thread, %tid.x; mov.u32 %block, %ctaid.x;
        mad.wide.u32 %common, %block, 1024, %common; mad.wide.u32 %own, %thread, 8, %common;
        st.local.v4.b32 [mine], {%thread, %block, 2, 3}; and.b32 %fuel, %thread, 3; setp.lt.u32 %q, %thread, 20;
        mad.lo.u32 %v0, %block, 977, %thread; mul.lo.u32 %v1, %v0, 0x9e3779b1; mov.b32 %v2, %block; mov.b32 %v3, 5;
        mov.b32 %v4, %choice; mov.b32 %v5, %thread;)";
    // clang-format off
    constexpr auto steps = std::to_array<std::string_view>({
        "mad.lo.u32 D, A, 33, B;", "add.u32 D, D, 7;", "xor.b32 D, A, B;", "mov.b32 D, A;", "mov.b32 D, 9;", "mul.f32 D, A, B;",
        "mov.b32 %t, A; mov.b32 A, B; mov.b32 B, %t;", "@%q add.u32 D, A, B;", "setp.lt.u32 %q, A, B;", "selp.b32 D, A, B, %q;",
        "st.global.b32 [%own], A;", "st.global.b32 [%common + 1000], A;", "ld.global.b32 D, [%common + 1000];", "ld.global.b32 D, [%own];",
        "mov.u64 %at, mine; and.b32 %t, A, 3; mad.wide.u32 %at, %t, 4, %at; ld.local.b32 D, [%at]; st.local.b32 [%at], B;",
        "fma.rz.f32 D, A, B, D;"});
    constexpr auto conditions = std::to_array<std::string_view>({
        "and.b32 %t, %choice, N; setp.eq.u32 %p, %t, 0;", "and.b32 %t, %block, N; setp.ne.u32 %p, %t, 0;",
        "and.b32 %t, A, N; setp.eq.u32 %p, %t, 0;", "setp.lt.u32 %p, %thread, N;", "setp.ge.u32 %p, %block, N;",
        "mad.lo.u32 %t, %block, 5, N; setp.eq.u32 %p, %t, %thread;", "setp.lt.u32 %p, A, B;", "not.pred %p, %q;"});
    // clang-format on
    const auto append = [&](std::string_view text) {
        const std::array names{random.between(0, 5), random.between(0, 5), 0, random.between(0, 5)};
        for (const char letter : text) {
            if (letter >= 'A' && letter <= 'D') {
                code += fmt::format("%v{}", names.at(static_cast<std::size_t>(letter - 'A')));
            } else {
                code += letter == 'N' ? std::to_string(random.between(1, 20)) : std::string(1, letter);
            }
        }
    };
    const std::int32_t parts = random.between(2, 12);
    for (std::int32_t part = 0; part < parts; ++part) {
        code += fmt::format("\nL{}:", part);
        for (std::int32_t count = random.between(0, 3); count > 0; --count) append(random.pick(steps));
        append(random.pick(conditions));
        const std::int32_t ahead = std::min(parts, part + random.between(1, 4));
        switch (random.between(0, 9)) {
        case 0: code += "@%p ret;"; break;
        case 1: code += fmt::format("bra L{};", ahead); break;
        case 2:
            code +=
                fmt::format("sub.u32 %fuel, %fuel, 1; setp.gt.s32 %p, %fuel, 0; @%p bra L{};", random.between(0, part));
            break;
        default: code += fmt::format("@%p bra L{};", ahead);
        }
    }
    code += fmt::format("\nL{}:", parts);
    for (int i = 1; i < 6; ++i) code += fmt::format("mad.lo.u32 %v0, %v0, 33, %v{};", i);
    return code + "st.global.b32 [%own + 4], %v0; }";
}

TEST_CASE("routes give the scheduler's results for seeded branches and loops" * Unless{without_generator()}) {
    Rig rig(Target::cpu, unchecked);
    Random random("generated routes");
    constexpr std::uint32_t blocks = 24;
    constexpr int rounds = 250;
    int routed = 0;
    for (int round = 0; round < rounds; ++round) {
        const std::string code = branching_kernel(random);
        const Module module = rig.context().load_module(code);
        const std::uint32_t threads = random.pick(std::array{7U, 64U, 100U});
        cpu::jit::tally().routes = 0;
        const BothWays<std::vector<std::uint32_t>> both([&] {
            const Buffer out = rig.buffer(std::vector<std::uint32_t>(std::size_t{blocks} * 256));
            rig.context().compute({writes(out)}, [&](ComputePass& pass) {
                for (const std::uint32_t choice : {0U, 13U})
                    pass.launch(module.kernel(), {{blocks}, {threads}}, out.pointer(), choice);
            });
            return values_of<std::uint32_t>(out);
        });
        INFO("round ", round, ": ", code);
        for (const std::vector<std::uint32_t>& got : both.got) REQUIRE(got == both.expected);
        routed += cpu::jit::tally().routes > 0 ? 1 : 0;
    }
    CHECK(routed > rounds * 3 / 4);
}

}  // namespace
}  // namespace texelink::test
