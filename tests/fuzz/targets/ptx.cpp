// The parser, signatures, and the cpu executor's decoding of each kernel. Nothing is run.
//
// Sources: ptx/body.cpp ptx/declarations.cpp ptx/lexer.cpp ptx/module.cpp ptx/parser.cpp ptx/signature.cpp
// Sources: cpu/lower/builder.cpp cpu/lower/call_graph.cpp cpu/lower/calls.cpp cpu/lower/compare.cpp
// Sources: cpu/lower/control.cpp cpu/lower/convert.cpp cpu/lower/decoder.cpp cpu/lower/float.cpp cpu/lower/half.cpp
// Sources: cpu/lower/image.cpp cpu/lower/integer.cpp cpu/lower/memory.cpp cpu/lower/narrow.cpp cpu/lower/packed.cpp
// Sources: cpu/lower/warp.cpp cpu/atomics.cpp cpu/barriers.cpp cpu/bindings.cpp cpu/image_ops.cpp cpu/ops.cpp
// Sources: cpu/printing.cpp cpu/texture_rules.cpp cpu/warp.cpp base/format.cpp base/image_desc.cpp base/minifloat.cpp
// Sources: base/narrow_names.cpp base/platform.cpp base/sampler_rules.cpp cpu/lower/liveness.cpp
// Sources: base/error.cpp base/format_names.cpp
// Libraries: -ldl

#include "cpu/simd/ops.hpp"
#include "fuzz/target.hpp"
#include "ptx/signature.hpp"

namespace texelink {

// In place of the vector code, which takes long to build.
cpu::Handler cpu::lanewise_handler(Lanewise /*op*/) { return nullptr; }
cpu::MaskHandlers cpu::mask_handlers() { return {}; }
cpu::MemoryHandlers cpu::memory_handlers() { return {}; }
cpu::Handler cpu::texture_handler() { return nullptr; }

std::vector<std::string> fuzz::seeds() {
    const std::string head = ".version 8.0\n.target sm_75\n.address_size 64\n";
    const auto kernel = [&](const char* before, const char* body) {
        return head + before +
               ".visible .entry _Z1kPfi(.param .u64 .ptr .global .align 4 a, .param .align 4 .b8 b[4]) .maxntid 64, 1, "
               "1 {\n"
               ".reg .b32 %r<9>; .reg .b64 %d<4>; .reg .b16 %h<3>; .reg .pred %p, %q; ld.param.u64 %d0, [a];\n" +
               body + "}\n";
    };
    return {
        kernel(".file 1 \"a\\303.cu\"\n",
               ".loc 1 2 3, function_name $s, inlined_at 1 4 5\nL: mov.u32 %r0, %tid.x; setp.lt.and.f32 %p|%q, %r0, "
               "0f3f800000, !%q;"
               "T: .branchtargets L, E; @%p brx.idx %r0, T; { .reg .v2 .f32 v; mov.b64 {v.x, v.y}, %d0; } E: ret;"),
        kernel(".extern .shared .align 16 .b8 s[]; .const .f64 c[2][2] = {{1.5, -2}, {0d3ff0000000000000, 0x7U}}; "
               ".global .u64 p = generic(c)+8;"
               ".global .u8 m[2] = {0xff(c), 0xff00(generic(c))};\n",
               "ld.volatile.shared.v4.u32 {%r0, %r1, _, %r3}, [s+16]; atom.acq_rel.gpu.cas.b64 %d1, [%d0+-8], %d2, "
               "0b11; red.add.noftz.f16x2 [p], %r1;"
               "bar.red.popc.u32 %r0, 1, 64, %p; barrier.arrive 2, 32; cvta.to.global.u64 %d1, %d0; membar.gl; "
               "shfl.sync.up.b32 %r0|%p, %r1, 1, 0, -1;"),
        kernel(".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 v); .func (.reg .b32 o) f(.param .b64 "
               "x) { .local .b8 l[8]; .reg .b64 t;"
               "alloca.u64 t, 8; mov.u64 t, f; P: .callprototype (.reg .b32 _) _ (.param .b64 _); call (o), t, (x), P; "
               "} .func g(); .alias g, f;\n",
               "{ .param .b64 x; .param .b32 y; st.param.b64 [x], %d0; call.uni (y), vprintf, (x, x); call (%r0), f, "
               "(x); }"),
        kernel(".global .samplerref z = {filter_mode = linear}; .global .texref t; .section .debug_str { $s: .b8 0 }\n",
               "// texelink: texture 1 0 0 %d0\ntex.grad.a2d.v4.f32.f32 {%r0, %r1, %r2, %r3}|%p, [%d0, {%r0, %r1, %r2, "
               "%r3}], {%r0, %r1}, {%r2, %r3}, {1, 2};"
               "tld4.g.cube.v4.u32.f32 {%r0, %r1, %r2, %r3}, [t, {%r0, %r1, %r2, %r2}]; sust.b.2d.v2.b16.clamp [%d0, "
               "{%r0, %r1}], {%h0, %h1};"
               "sured.b.max.1d.s32.trap [%d0, {%r0}], %r1; txq.level.width.b32 %r0, [%d0], %r1;"),
        kernel("",
               "cvt.rn.satfinite.relu.e4m3x2.f32 %h0, %r0, %r1; cvt.rs.f16x2.f32 %r0, %r1, %r2, %r3; "
               "cvt.rzi.sat.s16.f64 %h0, %d1; fma.rn.relu.bf16x2 %r0, %r1, %r2, %r3;"
               "vabsdiff4.u32.u32.u32.add %r0.b31, %r1.b7654, %r2, %r3; madc.hi.cc.u64 %d1, %d1, %d2, 7; lop3.b32 %r0, "
               "%r1, %r2, %r3, 0x96;"
               "prmt.b32.f4e %r0, %r1, %r2, %r3; set.neu.u32.f16x2 %r0, %r1, %r2; dp2a.lo.s32.u32 %r0, %r1, %r2, %r3; "
               "div.rz.ftz.f32 %r0, %r1, 2.0;"),
    };
}

void fuzz::run(std::span<const std::byte> input) {
    const auto module = std::make_shared<const ptx::Module>(
        ptx::parse({reinterpret_cast<const char*>(input.data()), input.size()}, "input"));
    const std::vector<std::uint64_t> addresses(module->variables.size(), 1ULL << 40);
    for (const ptx::Function& function : module->functions) {
        // As Module::kernel() requires.
        if (function.entry && function.defined && ptx::signature_of(*module, function).size < 32765)
            cpu::compile(module, function, addresses);
    }
}

}  // namespace texelink
