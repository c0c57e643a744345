#include "conformance/probe.hpp"
#include "cpu/run/loaded_module.hpp"
#include "harness/rig.hpp"
#include "images.ptx.hpp"
#include "programs.ptx.hpp"
#include "ptx/signature.hpp"

namespace texelink::test {
namespace {

constexpr std::string_view small = R"(.version 8.0
.target sm_75
.address_size 64
.const .align 4 .b32 table[2][2] = {{1, -0x2}, {010, 0b11}};
.global .f32 ratio = 1.5e1, other = 0f40000000;
.global .u64 where = generic(table)+4;
.func (.param .b32 out) twice(.param .b32 in) { .reg .b32 a; ld.param.b32 a, [in]; add.s32 a, a, a; st.param.b32 [out], a; ret; }
.visible .entry k(.param .u8 flag, .param .u64 .ptr .global .align 16 data, .param .align 16 .b8 blob[20]) .maxntid 8, 4 {
    .reg .v2 .b32 pair; .reg .b64 %rd<3>; .reg .pred %p;
    ld.param.u64 %rd1, [data]; /* two
    lines */
    again: { .param .b32 a; .param .b32 b; st.param.b32 [a], 3; call (b), twice, (a); ld.param.b32 pair.x, [b]; }
    setp.eq.s32 %p, pair.x, 0;
    @%p bra again;
    st.global.v2.b32 [%rd1+-8], pair;
}
)";

/// Whether it loads; anything but success or an Error fails the test by escaping.
bool loads(std::string_view text) {
    try {
        const auto module = std::make_shared<const ptx::Module>(ptx::parse(text, "test.ptx"));
        return cpu::LoadedModule(module).compile(ptx::find_kernel(*module, "")) != nullptr;
    } catch (const Error&) {
        return false;
    }
}

TEST_CASE("declarations are laid out and initialised as PTX says") {
    const ptx::Module module = ptx::parse(small, "test.ptx");
    CHECK(values_of<int>(module.variables[0].initial) == std::vector{1, -2, 8, 3});
    CHECK(values_of<float>(module.variables[1].initial) == std::vector{15.0F});
    CHECK(values_of<float>(module.variables[2].initial) == std::vector{2.0F});
    CHECK(module.variables[3].pointers[0].addend == 4);

    const ptx::Function& kernel = ptx::find_kernel(module, "");
    const ptx::Signature signature = ptx::signature_of(module, kernel);
    CHECK(signature.parameters[1].offset == 8);
    CHECK(signature.parameters[2].offset == 16);
    CHECK(signature.size == 36);
    CHECK(kernel.max_threads == 32);
    CHECK(kernel.instructions.back().location.line == 15);
    CHECK(kernel.instructions.back().operands[0].bits == static_cast<std::uint64_t>(-8));
}

TEST_CASE("truncated or damaged PTX is an error, never a crash") {
    REQUIRE(loads(small));
    for (std::size_t size = 0; size + 1 < small.size(); ++size) CHECK_FALSE(loads(small.substr(0, size)));
    probes::Random random("damage");
    int refused = 0;
    for (int round = 0; round < 4000; ++round) {
        std::string text(small);
        const std::size_t from = random.bits() % text.size();
        text.replace(random.bits() % text.size(), random.bits() % 6, text.substr(from, random.bits() % 6));
        if (!loads(text)) ++refused;
    }
    CHECK(refused > 2000);
}

TEST_CASE("a PTX error names its line and cause") {
    const auto parse = [](const std::string& text) { return [text] { ptx::parse(text, "bad.ptx"); }; };
    check_error(ErrorCode::kernel_source, {"bad.ptx:1", ".version"}, parse("__global__ void k() {}"));
    check_error(ErrorCode::kernel_source, {"bad.ptx:2", "64-bit"}, parse(".version 8.0\n.address_size 32"));
    check_error(ErrorCode::kernel_source, {"bad.ptx:3", "too many values"},
                parse(".version 8.0\n\n.global .b8 a[1] = {1, 2};"));
    check_error(ErrorCode::kernel_source, {"1 GiB"}, parse(".version 8.0 .global .b64 a[4294967296][4294967296];"));
    check_error(ErrorCode::kernel_source, {"variables pass the limit"},
                parse(".version 8.0 .global .b8 a[1000000000], b[1000000000];"));
    const auto body_error = [](const std::string& body) {
        return ptx::parse(".version 8.0 .entry k() {" + body + "}", "k").functions[0].error;
    };
    check_mentions(body_error(".reg .b32 %r<4194305>;"), {"2^22 registers"});
    check_mentions(body_error(std::string(256, '{') + std::string(256, '}')), {"256 deep"});
    CHECK(body_error(".reg .b32 %r<4194304>;" + std::string(255, '{') + std::string(255, '}')) == "");
    check_mentions(body_error("mov.u32 a, 1/0;"), {"divided by zero"});
    check_mentions(body_error("mov.u32 a, -8>>1;"), {"negative constant"});
    check_mentions(body_error("mov.u32 a, " + std::string(100, '~') + "1;"), {"nests too deeply"});
    for (const std::string& text :
         {std::string("\xFF\xFE.\0v\0", 6), std::string("\xFE\xFF\0.", 4), std::string("/\0/\0", 4)})
        check_error(ErrorCode::kernel_source, {"bad.ptx is UTF-16", "UTF-8"}, parse(text));
    check_error(ErrorCode::kernel_source, {"0x7f"}, parse("\177ELF"));
    check_error(ErrorCode::kernel_source, {"bad.ptx", "CR alone"}, parse("// made by hand\r.version 8.0\r"));
    check_error(ErrorCode::kernel_source, {"bad.ptx:3", "64-bit"}, parse("//\r\n.version 8.0\r\n.address_size 32\r\n"));
}

TEST_CASE("a PTX error names the line of its cause, not that of the next token") {
    const std::pair<std::string, std::string> cases[]{
        {".address_size 32", "64-bit"},    {".global .b8 a[1] = {1, 2}", "too many values"},
        {".global .align 3", "alignment"}, {".func f() { ret; } .func f() { ret; }", "defined twice"},
        {".global .b8 a[1.5", "fraction"}, {"/* open", "never ends"},
        {".file 1 \"open", "never ends"},  {"?", "found '?'"},
    };
    for (const auto& [text, cause] : cases) {
        const std::string source = ".version 8.0\n\n" + text + "\n\n// more\n.global .b8 later;\n";
        check_error(ErrorCode::kernel_source, {"bad.ptx:3:", cause}, [&] { ptx::parse(source, "bad.ptx"); });
    }
}

TEST_CASE("kernels are found by the names in their source") {
    const ptx::Module module = ptx::parse(programs_ptx, "programs.cu");
    CHECK(ptx::find_kernel(module, "scale<3>").name == "_Z5scaleILi3EEvPff");
    CHECK(ptx::find_kernel(module, "_Z7collatzPii").name == ptx::find_kernel(module, "collatz").name);
    check_error(ErrorCode::invalid_argument, {"several", "scale<2>", "scale<3>"},
                [&] { ptx::find_kernel(module, "scale"); });
    check_error(ErrorCode::invalid_argument, {"no kernel 'blur'", "collatz"},
                [&] { ptx::find_kernel(module, "blur"); });
    CHECK(ptx::source_name("_ZN2ns12_GLOBAL__N_14blurIfLi2EEEvPT_") == "ns::(anonymous namespace)::blur<float, 2>");
}

TEST_CASE("a handle's type is known from a mangled name, a header's note, or its use") {
    const ptx::Module module = ptx::parse(images_ptx, "images.cu");
    const auto first = [&](std::string_view kernel) {
        return ptx::signature_of(module, ptx::find_kernel(module, kernel)).parameters[0];
    };
    CHECK(first("describe").handle.value().geometry == Geometry::cube_array);
    CHECK(first("add_to").handle.value().format == Format::r32_uint);
    CHECK(first("invert").uses.at(0).geometry == Geometry::d2);
}

}  // namespace
}  // namespace texelink::test
