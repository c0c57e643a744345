// Arithmetic against plain C++ written from the PTX ISA.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "cpu/specs.hpp"
#include "support/text.hpp"

namespace texelink::test {
namespace {

template <class S>
void add_integer_specs(std::vector<Spec>& specs) {
    using U = std::make_unsigned_t<S>;
    constexpr u32 bits = 8 * sizeof(S);
    const std::string type = fmt::format("{}{}", std::is_signed_v<S> ? 's' : 'u', bits);
    const auto add = [&](const std::string& opcode, auto function) {
        specs.push_back(spec(opcode + "." + type, function));
    };
    add("add", [](S a, S b) { return static_cast<U>(static_cast<u64>(a) + static_cast<u64>(b)); });
    add("sub", [](S a, S b) { return static_cast<U>(static_cast<u64>(a) - static_cast<u64>(b)); });
    add("mad.lo",
        [](S a, S b, S c) { return static_cast<U>(static_cast<u64>(a) * static_cast<u64>(b) + static_cast<u64>(c)); });
    add("mul.hi",
        [](S a, S b) { return static_cast<U>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b) >> bits); });
    add("min", [](S a, S b) { return std::min(a, b); });
    add("max", [](S a, S b) { return std::max(a, b); });
    add("sad", [](S a, S b, S c) {
        return static_cast<U>(static_cast<u64>(std::max(a, b)) - static_cast<u64>(std::min(a, b)) +
                              static_cast<u64>(c));
    });
    add("shr", [](S a, u32 n) { return static_cast<S>(static_cast<__int128_t>(a) >> (n < bits ? n : bits)); });
    add("setp.lt", [](S a, S b) { return a < b; });
    add("setp.le", [](S a, S b) { return a <= b; });
    add("setp.gt", [](S a, S b) { return a > b; });
    add("setp.ge", [](S a, S b) { return a >= b; });
    add("setp.eq", [](S a, S b) { return a == b; });
    add("setp.ne", [](S a, S b) { return a != b; });
    add("cvt.rn.f32", [](S a) { return static_cast<float>(a); });
    add("cvt.rn.f64", [](S a) { return static_cast<double>(a); });
    add("cvt.s64", [](S a) { return static_cast<i64>(a); });
    add("cvt.sat.u8", [](S a) { return static_cast<u16>(std::clamp<__int128_t>(a, 0, 255)); });
    specs.push_back(spec(fmt::format("shr.{} 5", type), [](S a) { return static_cast<S>(a >> 5); }));
    specs.push_back(spec(fmt::format("div.{} 7", type), [](S a) { return static_cast<S>(a / 7); }));
    specs.push_back(spec(fmt::format("rem.{} 7", type), [](S a) { return static_cast<S>(a % 7); }));
    specs.push_back(
        spec(fmt::format("mul.lo.{} 8", type), [](S a) { return static_cast<U>(static_cast<u64>(a) * 8); }));
}

EXECUTOR_TEST("integer instructions") {
    std::vector specs{
        spec("mul.wide.s32", [](i32 a, i32 b) { return i64{a} * b; }),
        spec("mul.wide.s32 4", [](i32 a) { return i64{a} * 4; }),
        spec("mul.wide.s32 1", [](i32 a) { return i64{a}; }),
        spec("mad.wide.u32", [](u32 a, u32 b, u64 c) { return u64{a} * b + c; }),
        spec("mul.wide.s16", [](i16 a, i16 b) { return i32{a} * b; }),
        spec("mul24.hi.u32", [](u32 a, u32 b) { return static_cast<u32>(u64{a & 0xffffff} * (b & 0xffffff) >> 16); }),
        spec("add.sat.s32",
             [](i32 a, i32 b) { return static_cast<i32>(std::clamp<i64>(i64{a} + b, INT32_MIN, INT32_MAX)); }),
        spec("mad.hi.sat.s32",
             [](i32 a, i32 b, i32 c) {
                 return static_cast<i32>(std::clamp<i64>((i64{a} * b >> 32) + c, INT32_MIN, INT32_MAX));
             }),
        spec("mad24.hi.sat.s32",
             [](i32 a, i32 b, i32 c) {
                 const i64 product = i64{a << 8 >> 8} * (b << 8 >> 8);
                 return static_cast<i32>(std::clamp<i64>((product >> 16) + c, INT32_MIN, INT32_MAX));
             }),
        spec("abs.s16", [](i16 a) { return static_cast<u16>(std::abs(a)); }),
        spec("neg.s64", [](u64 a) { return 0 - a; }),
        spec("not.b64", [](u64 a) { return ~a; }),
        spec("xor.b16", [](u16 a, u16 b) { return static_cast<u16>(a ^ b); }),
        spec("cnot.b32", [](u32 a) { return a == 0 ? 1 : 0; }),
        spec("lop3.b32 0xca", [](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); }),
        spec("shl.b32", [](u32 a, u32 n) { return n < 32 ? a << n : 0; }),
        spec("shl.b64", [](u64 a, u32 n) { return n < 64 ? a << n : 0; }),
        spec("shl.b64 3", [](u64 a) { return a << 3; }),
        spec("shl.b64 40", [](u64 a) { return a << 40; }),
        spec("shr.s64 45", [](i64 a) { return a >> 45; }),
        spec("shf.l.wrap.b32",
             [](u32 a, u32 b, u32 n) { return static_cast<u32>((u64{b} << 32 | a) << n % 32 >> 32); }),
        spec("shf.r.clamp.b32",
             [](u32 a, u32 b, u32 n) { return static_cast<u32>((u64{b} << 32 | a) >> std::min(n, 32U)); }),
        spec("popc.b64", [](u64 a) { return __builtin_popcountll(a); }),
        spec("clz.b32", [](u32 a) { return a == 0 ? 32 : __builtin_clz(a); }),
        spec("bfind.s32", [](i32 a) { return 30 - __builtin_clrsb(a); }),
        spec("bfe.s32 4, 6", [](u32 a) { return static_cast<i32>(a << 22) >> 26; }),
        spec("bfe.u32",
             [](u32 a, u32 b, u32 c) {
                 u32 field = 0;
                 for (u32 bit = 0; bit < c % 256 && b % 256 + bit < 32; ++bit)
                     field |= (a >> (b % 256 + bit) & 1) << bit;
                 return field;
             }),
        spec("bfe.u32 28, 9", [](u32 a) { return a >> 28; }),
        spec("bfe.u32 3, 5", [](u32 a) { return a / 8 % 32; }),
        spec("bfi.b32 30, 7", [](u32 a, u32 b) { return (b & 0x3fffffff) | a << 30; }),
        spec("bfi.b32 4, 8", [](u32 a, u32 b) { return (b & 0xfffff00f) | (a & 255) << 4; }),
        spec("prmt.b32 0x1574",
             [](u32 a, u32 b) { return (b & 255) | b >> 24 << 8 | (b & 0xff00) << 8 | (a & 0xff00) << 16; }),
        spec("bfi.b64 32, 8", [](u64 a, u64 b) { return (b & ~0xff00000000) | (a & 255) << 32; }),
        spec("prmt.b32 0x8410",
             [](u32 a, u32 b) { return (a & 0xffff) | (b & 255) << 16 | ((a & 128) != 0 ? 0xff000000 : 0); }),
        spec("prmt.b32.f4e", [](u32 a, u32 b, u32 c) { return static_cast<u32>((u64{b} << 32 | a) >> c % 4 * 8); }),
        spec("prmt.b32.b4e",
             [](u32 a, u32 b, u32 c) {
                 return __builtin_bswap32(static_cast<u32>((u64{a} << 32 | b) >> (c % 4 * 8 + 8)));
             }),
        spec("prmt.b32.rc8", [](u32 a, u32 /*b*/, u32 c) { return (a >> c % 4 * 8 & 255) * 0x01010101; }),
        spec("prmt.b32.ecl",
             [](u32 a, u32 /*b*/, u32 c) {
                 return (a & ~0U << c % 4 * 8) | ((a >> c % 4 * 8 & 255) * 0x01010101 & ~(~0U << c % 4 * 8));
             }),
        spec("prmt.b32.ecr",
             [](u32 a, u32 /*b*/, u32 c) {
                 return (a & ~(~0U << c % 4 * 8)) | (a >> c % 4 * 8 & 255) * (0x01010101U << c % 4 * 8);
             }),
        spec("prmt.b32.rc16", [](u32 a, u32 /*b*/, u32 c) { return (a >> c % 2 * 16 & 0xffff) * 0x10001; }),
        spec("slct.b32.s32", [](u32 a, u32 b, i32 c) { return c >= 0 ? a : b; }),
        spec("set.lo.u32.u32", [](u32 a, u32 b) { return a < b ? ~0U : 0; }),
    };
    add_integer_specs<i16>(specs);
    add_integer_specs<u16>(specs);
    add_integer_specs<i32>(specs);
    add_integer_specs<u32>(specs);
    add_integer_specs<i64>(specs);
    add_integer_specs<u64>(specs);
    check_specs(rig, specs);
}

float flushed(float value) { return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value; }

template <class T>
T saturated(Wide value) {
    return std::isnan(value)
               ? 0
               : static_cast<T>(std::clamp<Wide>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

/// The float at or below an exact value.
float rounded_down(Wide exact) {
    const auto nearest = static_cast<float>(exact);
    return nearest > exact ? std::nextafter(nearest, -INFINITY) : nearest;
}

template <class F>
void add_float_specs(std::vector<Spec>& specs) {
    const auto add = [&](const std::string& opcode, auto function) {
        specs.push_back(spec(fmt::format("{}.f{}", opcode, 8 * sizeof(F)), function));
    };
    add("add.rn", [](F a, F b) { return a + b; });
    add("sub.rn", [](F a, F b) { return a - b; });
    add("mul.rn", [](F a, F b) { return a * b; });
    add("div.rn", [](F a, F b) { return a / b; });
    add("fma.rn", [](F a, F b, F c) { return std::fma(a, b, c); });
    add("sqrt.rn", [](F a) { return std::sqrt(a); });
    add("rcp.rn", [](F a) { return 1 / a; });
    add("min", [](F a, F b) { return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a; });
    add("max", [](F a, F b) { return std::isnan(a) || b > a || (a == b && !std::signbit(b)) ? b : a; });
    add("setp.le", [](F a, F b) { return a <= b; });
    add("setp.gt", [](F a, F b) { return a > b; });
    add("setp.ne", [](F a, F b) { return std::islessgreater(a, b); });
    add("setp.neu", [](F a, F b) { return a != b; });
    add("setp.ltu", [](F a, F b) { return !(a >= b); });
    add("setp.nan", [](F a, F b) { return std::isunordered(a, b); });
    add("testp.finite", [](F a) { return std::isfinite(a); });
}

EXECUTOR_TEST("float and conversion instructions") {
    std::vector specs{
        spec("mul.rm.f32", [](float a, float b) { return rounded_down(Wide{a} * b); }),
        spec("mul.rp.f32", [](float a, float b) { return -rounded_down(-(Wide{a} * b)); }),
        spec("add.rn.ftz.f32", [](float a, float b) { return flushed(flushed(a) + flushed(b)); }),
        spec("add.rn.sat.f32", [](float a, float b) { return a + b > 0 ? std::min(a + b, 1.0F) : 0; }),
        spec("copysign.f32", [](u32 a, u32 b) { return (a & 0x80000000) | (b & 0x7fffffff); }),
        spec("cvt.rni.f32.f32", [](float a) { return std::nearbyint(a); }),
        spec("cvt.rzi.f32.f32", [](float a) { return std::trunc(a); }),
        spec("cvt.rmi.f32.f32", [](float a) { return std::floor(a); }),
        spec("cvt.rpi.f32.f32", [](float a) { return std::ceil(a); }),
        spec("cvt.rzi.s32.f32", [](float a) { return saturated<i32>(std::trunc(a)); }),
        spec("cvt.rni.u32.f32", [](float a) { return saturated<u32>(std::nearbyint(a)); }),
        spec("cvt.rmi.s16.f32", [](float a) { return saturated<i16>(std::floor(a)); }),
        spec("cvt.rpi.u8.f32", [](float a) { return u16{saturated<std::uint8_t>(std::ceil(a))}; }),
        spec("cvt.rzi.s64.f32", [](float a) { return std::isnan(a) ? INT64_MIN : saturated<i64>(std::trunc(a)); }),
        spec("cvt.rni.u64.f64",
             [](double a) { return std::isnan(a) ? u64{1} << 63 : saturated<u64>(std::nearbyint(a)); }),
        spec("cvt.rm.f32.s32", [](i32 a) { return rounded_down(a); }),
        spec("cvt.rz.f32.u64", [](u64 a) { return rounded_down(a); }),
        spec("cvt.rn.f16.f32", [](float a) { return __half_as_ushort(__float2half_rn(a)); }),
        spec("cvt.rz.f16.f32", [](float a) { return __half_as_ushort(__float2half_rz(a)); }),
        spec("cvt.f32.f16", [](u16 a) { return __half2float(__ushort_as_half(a)); }),
    };
    add_float_specs<float>(specs);
    add_float_specs<double>(specs);
    check_specs(rig, specs);
}

EXECUTOR_TEST("half arithmetic matches the toolkit's host routines") {
    const auto half = [](u32 bits) { return __ushort_as_half(static_cast<u16>(bits)); };
    const auto word = [](__half value) { return __hisnan(value) ? u16{0x7fff} : __half_as_ushort(value); };
    check_specs(rig,
                {
                    spec("add.rn.f16", [=](u16 a, u16 b) { return word(__hadd_rn(half(a), half(b))); }),
                    spec("mul.rn.f16x2",
                         [=](u32 a, u32 b) {
                             return u32{word(__hmul_rn(half(a >> 16), half(b >> 16)))} << 16 |
                                    word(__hmul_rn(half(a), half(b)));
                         }),
                    spec("fma.rn.f16",
                         [=](u16 a, u16 b, u16 c) {
                             return word(__double2half(std::fma(double{half(a)}, double{half(b)}, double{half(c)})));
                         }),
                    spec("setp.gt.f16", [=](u16 a, u16 b) { return __hgt(half(a), half(b)); }),
                });
}

EXECUTOR_TEST("carry chains add, subtract and multiply 128 bits") {
    using Big = __uint128_t;
    const std::vector<std::pair<std::string, std::function<Big(Big, Big)>>> chains{
        {"add.cc.u32 %o0, %i0, %i4; addc.cc.u32 %o1, %i1, %i5; addc.cc.u32 %o2, %i2, %i6; addc.u32 %o3, %i3, %i7;",
         [](Big a, Big b) { return a + b; }},
        {"{ .reg .b64 a, b; mov.b64 a, {%i0, %i1}; mov.b64 b, {%i4, %i5}; sub.cc.u64 a, a, b; mov.b64 {%o0, %o1}, a; }"
         "subc.cc.u32 %o2, %i2, %i6; subc.u32 %o3, %i3, %i7;",
         [](Big a, Big b) { return a - b; }},
        {"mad.lo.cc.u32 %o0, %i0, %i1, %i4; madc.hi.cc.u32 %o1, %i0, %i1, %i5; addc.cc.u32 %o2, %i6, 0; addc.u32 %o3, "
         "%i7, 0;",
         [](Big a, Big b) { return (a & 0xffffffff) * (a >> 32 & 0xffffffff) + b; }},
    };
    probes::Random random("carry");
    for (const auto& [code, exact] : chains) {
        probes::Probe probe{"carry", HostImage({}), code, std::vector<probes::Operands>(500)};
        probes::Outcome expected;
        for (probes::Operands& words : probe.operands) {
            for (u32& value : words) value = static_cast<u32>(operand(random, 4, false));
            const auto numbers = std::bit_cast<std::array<Big, 4>>(words);
            expected.results.push_back(std::bit_cast<probes::Results>(exact(numbers[0], numbers[1])));
        }
        CHECK_MESSAGE(first_difference(probe, run_probe(rig.context(), rig.options, probe), expected) == "",
                      probe.code);
    }
}

/// One instruction that may take and give the carry, and the same in plain arithmetic.
struct CarryForm {
    std::string opcode;  ///< With its .cc, .lo or .hi.
    unsigned bits;
    bool is_signed;

    /// Returns the result and the flag. As on a GPU, a subtraction adds the complement and, but for subc, 1.
    [[nodiscard]] std::pair<u64, bool> apply(u64 a, u64 b, u64 c, bool flag) const {
        const u64 mask = ~u64{0} >> (64 - bits);
        const auto extended = [&](u64 x) {
            const bool negative = is_signed && (x >> (bits - 1) & 1) != 0;
            return negative ? __uint128_t{x} | ~__uint128_t{mask} : __uint128_t{x & mask};
        };
        const bool subtracts = opcode.starts_with("sub");
        const bool carry_in = opcode[3] == 'c' ? flag : subtracts;
        if (opcode.starts_with("mad")) {
            a = static_cast<u64>(extended(a) * extended(b) >> (opcode.find("hi") != std::string::npos ? bits : 0));
            b = c;
        }
        const __uint128_t total = __uint128_t{a & mask} + ((subtracts ? ~b : b) & mask) + (carry_in ? 1 : 0);
        return {static_cast<u64>(total) & mask, opcode.ends_with(".cc") ? total >> bits != 0 : flag};
    }

    /// The flag is set from %i6 beforehand. %o2 gets it through addc, and %o3 through subc.
    [[nodiscard]] std::string code() const {
        const std::string instruction = fmt::format("{}.{}{}", opcode, is_signed ? 's' : 'u', bits);
        const bool three = opcode.starts_with("mad");
        const std::string step =
            bits == 32 ? fmt::format("{} %o0, %i0, %i2{};", instruction, three ? ", %i4" : "")
                       : fmt::format("{} a, a, b{}; mov.b64 {{%o0, %o1}}, a;", instruction, three ? ", c" : "");
        return "{ .reg .b64 a, b, c; mov.b64 a, {%i0, %i1}; mov.b64 b, {%i2, %i3}; mov.b64 c, {%i4, %i5};"
               "add.cc.u32 %o2, %i6, -1;" +
               step + "addc.u32 %o2, 0, 0; subc.u32 %o3, 5, 0; }";
    }
};

EXECUTOR_TEST("every carry form shares one flag, which a subtraction sets when it does not borrow") {
    probes::Random random("carry forms");
    for (const char* opcode : {"add.cc", "addc", "addc.cc", "sub.cc", "subc", "subc.cc", "mad.lo.cc", "mad.hi.cc",
                               "madc.lo", "madc.hi", "madc.lo.cc", "madc.hi.cc"}) {
        for (const CarryForm& form :
             {CarryForm{opcode, 32, false}, {opcode, 32, true}, {opcode, 64, false}, {opcode, 64, true}}) {
            probes::Probe probe{"carry", HostImage({}), form.code(), std::vector<probes::Operands>(256)};
            probes::Outcome expected;
            for (probes::Operands& words : probe.operands) {
                std::array<u64, 3> x{};
                for (u64& value : x) value = operand(random, form.bits / 8, false);
                std::memcpy(words.data(), x.data(), sizeof x);
                words[6] = random.bits() % 2;
                const auto [result, flag] = form.apply(x[0], x[1], x[2], words[6] != 0);
                expected.results.push_back({as<u32>(result), as<u32>(result >> 32), flag ? 1U : 0U, flag ? 5U : 4U});
            }
            CHECK_MESSAGE(first_difference(probe, run_probe(rig.context(), rig.options, probe), expected) == "",
                          probe.code);
        }
    }
}

EXECUTOR_TEST_UNLESS("128-bit division in CUDA C++ is the host's", without_nvrtc()) {
    const Module module = rig.context().load_module(compile_cuda(R"(__global__ void divide(__uint128_t* all) {
        __uint128_t* x = all + 4 * threadIdx.x;
        const __uint128_t a = x[0], b = x[1];
        x[0] = a / b; x[1] = a % b; x[2] = __int128_t(a) / __int128_t(b); x[3] = __int128_t(a) % __int128_t(b); })",
                                                                 "divide.cu", {.flags = {"--device-int128"}}));
    probes::Random random("division");
    const auto number = [&] {
        const __uint128_t high = operand(random, 8, false);
        return (high << 64 | operand(random, 8, false)) >> random.bits() % 3 * 40 | 2;
    };
    std::vector<__uint128_t> operands;
    std::vector<__uint128_t> expected;
    for (int thread = 0; thread < 128; ++thread) {
        const __uint128_t a = number();
        const __uint128_t b = number();
        const auto signed_a = static_cast<__int128_t>(a);
        const auto signed_b = static_cast<__int128_t>(b);
        operands.insert(operands.end(), {a, b, 0, 0});
        expected.insert(expected.end(), {a / b, a % b, static_cast<__uint128_t>(signed_a / signed_b),
                                         static_cast<__uint128_t>(signed_a % signed_b)});
    }
    const Buffer buffer = rig.buffer(operands);
    rig.context().compute({writes(buffer)},
                          [&](ComputePass& pass) { pass.launch(module.kernel(), {{1}, {128}}, buffer.pointer()); });
    CHECK((values_of<__uint128_t>(buffer) == expected));
}

EXECUTOR_TEST("the float results that the ISA spells out at the ends of the range") {
    const auto gives = [&](const std::string& instruction, u64 a, u64 b, u64 wanted) {
        const std::string code = instruction.ends_with("f64")
                                     ? "mov.b64 %d0, {%i0, %i1};" + instruction + " %d1, %d0; mov.b64 {%o0, %o1}, %d1;"
                                     : instruction + " %o0, %i0, %i2;";
        const probes::Probe probe{instruction, HostImage({}), code, {{as<u32>(a), as<u32>(a >> 32), as<u32>(b)}}};
        const probes::Outcome expected{{{as<u32>(wanted), as<u32>(wanted >> 32)}}};
        CHECK_MESSAGE(first_difference(probe, run_probe(rig.context(), rig.options, probe), expected) == "",
                      instruction);
    };
    gives("div.approx.f32", bits_of(0x1p127F), bits_of(-0x1.8p126F), bits_of(-0.0F));
    gives("div.approx.ftz.f32", bits_of(INFINITY), bits_of(0x1p127F), bits_of(NAN));
    gives("div.approx.f32", bits_of(0x1p127F), bits_of(0x1p126F), bits_of(2.0F));
    gives("div.full.f32", bits_of(0x1p127F), bits_of(0x1p127F), bits_of(1.0F));
    gives("abs.f64", 0xfff4000000000123, 0, 0xfff4000000000123);
    gives("abs.f64", bits_of(-0x1p-1070), 0, bits_of(0x1p-1070));
    gives("rcp.approx.ftz.f64", bits_of(-0x1p-1023), 0, bits_of(-HUGE_VAL));
    gives("rcp.approx.ftz.f64", bits_of(-0x1p1023), 0, bits_of(-0.0));
    gives("rcp.approx.ftz.f64", bits_of(4.0) | 0xffffffff, 0, bits_of(0.25));
    gives("rcp.approx.ftz.f64", 0xfff8000000000000, 0, 0x7fffffff00000000);
    gives("rsqrt.approx.ftz.f64", bits_of(0x1p-1024), 0, bits_of(HUGE_VAL));
    gives("rsqrt.approx.ftz.f64", bits_of(4.0) | 0xffffffff, 0, bits_of(0.5));
}

CPU_TEST("the half, bfloat16 and paired instructions of newer GPUs") {
    const auto half = [](u32 bits) { return __ushort_as_half(static_cast<u16>(bits)); };
    const auto word = [](__half value) { return __hisnan(value) ? u16{0x7fff} : __half_as_ushort(value); };
    const auto brain = [](u32 bits) { return as<float>(u64{bits} << 16); };
    // Rounded to odd in f32, which makes the second rounding right.
    const auto fused = [=](u16 a, u16 b, u16 c) {
        const __float128 product = static_cast<__float128>(brain(a)) * brain(b);
        const __float128 sum = product + brain(c);
        const auto near = static_cast<float>(sum);
        const __float128 lost = (sum - near) + (product - (sum - brain(c))) + (brain(c) - (sum - product));
        const bool nudge = std::isfinite(near) && lost != 0 && bits_of(near) % 2 == 0;
        return __bfloat16_as_ushort(
            __float2bfloat16_rn(nudge ? std::nextafter(near, lost > 0 ? INFINITY : -INFINITY) : near));
    };
    check_specs(
        rig,
        {
            spec("fma.rn.bf16", fused),
            spec("add.u16x2", [](u32 a, u32 b) { return ((a + b) & 0xffff) | ((a >> 16) + (b >> 16)) << 16; }),
            spec("max.u16x2",
                 [](u32 a, u32 b) { return std::max(a & 0xffff, b & 0xffff) | std::max(a >> 16, b >> 16) << 16; }),
            spec("min.s16x2.relu",
                 [](u32 a, u32 b) {
                     const auto least = [&](int shift) {
                         return static_cast<u32>(std::max<int>(std::min(as<i16>(a >> shift), as<i16>(b >> shift)), 0));
                     };
                     return least(0) | least(16) << 16;
                 }),
            spec("max.s32.relu", [](i32 a, i32 b) { return std::max({a, b, 0}); }),
            spec("add.rn.bf16", [=](u16 a, u16 b) { return fused(a, 0x3f80, b); }),
            spec("sub.sat.f16", [=](u16 a, u16 b) { return word(__hadd(__hsub_sat(half(a), half(b)), half(0))); }),
            spec("max.NaN.f16", [=](u16 a, u16 b) { return word(__hmax_nan(half(a), half(b))); }),
            spec("min.f16", [=](u16 a, u16 b) { return word(__hmin(half(a), half(b))); }),
            spec("setp.leu.bf16", [=](u16 a, u16 b) { return !(brain(a) > brain(b)); }),
            spec("set.lt.u32.f16x2",
                 [=](u32 a, u32 b) {
                     return (half(a) < half(b) ? 0xffffU : 0) | (half(a >> 16) < half(b >> 16) ? 0xffff0000 : 0);
                 }),
            spec("set.ge.f16.f16", [=](u16 a, u16 b) { return word(half(a) >= half(b) ? 1.0F : 0.0F); }),
        },
        "sm_90");
}

CPU_TEST("instructions whose results are the cpu executor's own") {
    check_specs(rig,
                {
                    spec("div.s32", [](i32 a, i32 b) { return b == 0 ? -1 : static_cast<i32>(i64{a} / b); }),
                    spec("rem.u64", [](u64 a, u64 b) { return b == 0 ? ~u64{0} : a % b; }),
                    spec("neg.f32", [](float a) { return -a; }),
                    spec("cvt.rn.f32.f64", [](double a) { return static_cast<float>(a); }),
                    spec("cvt.rn.bf16.f32", [](float a) { return __bfloat16_as_ushort(__float2bfloat16_rn(a)); }),
                    spec("cvt.rn.f16x2.f32",
                         [](float a, float b) {
                             return u32{__half_as_ushort(__float2half_rn(a))} << 16 |
                                    __half_as_ushort(__float2half_rn(b));
                         }),
                },
                "sm_80");
}

EXECUTOR_TEST("approximate functions keep to the ISA's error bounds, with the same bits on every SIMD target") {
    struct Approximate {
        std::string opcode;
        float low;
        float high;
        std::function<double(double)> exact;
        double absolute;
        double relative;
    };
    constexpr float pi = std::numbers::pi_v<float>;
    for (const Approximate& test :
         std::vector<Approximate>{{"ex2", -140, 127, [](double x) { return std::exp2(x); }, 0x1p-149, 0x1p-22},
                                  {"lg2", 0, 40, [](double x) { return std::log2(x); }, 0x1p-22, 0x1p-22},
                                  {"sin", -pi, pi, [](double x) { return std::sin(x); }, std::exp2(-20.5), 0},
                                  {"cos", -pi, pi, [](double x) { return std::cos(x); }, std::exp2(-20.5), 0},
                                  {"tanh", -10, 10, [](double x) { return std::tanh(x); }, 0, 0x1p-11},
                                  {"rsqrt", 0, 1e6, [](double x) { return 1 / std::sqrt(x); }, 0, std::exp2(-22.4)}}) {
        probes::Random random(test.opcode);
        probes::Probe probe{test.opcode, HostImage({}), test.opcode + ".approx.f32 %o0, %i0;"};
        for (const float edge : {0.0F, -0.0F, 1e-41F, INFINITY, -INFINITY, NAN, -1.0F})
            probe.operands.push_back({probes::word(edge)});
        while (probe.operands.size() < 5000) probe.operands.push_back({probes::word(random.real(test.low, test.high))});
        const probes::Outcome got = run_probe(rig.context(), rig.options, probe);
        REQUIRE(got.error == "");
        for (std::size_t i = 0; i < got.results.size(); ++i) {
            const double exact = test.exact(as<float>(probe.operands[i][0]));
            const double value = as<float>(got.results[i][0]);
            const bool close = std::isfinite(exact)
                                   ? std::fabs(value - exact) <= test.absolute + test.relative * std::fabs(exact)
                                   : bits_of(value) == bits_of(exact);
            if (!close) FAIL(test.opcode, " of ", as<float>(probe.operands[i][0]), " gives ", value, ", not ", exact);
        }
        if (rig.target == Target::cpu)
            for_each_simd_target(
                [&] { CHECK(first_difference(probe, run_probe(rig.context(), rig.options, probe), got) == ""); });
    }
}

}  // namespace
}  // namespace texelink::test
