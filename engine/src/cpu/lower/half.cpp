// Arithmetic on f16 and bf16, alone or in pairs.

#include <algorithm>
#include <cmath>

#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

constexpr std::uint32_t half_sign = 0x8000;
constexpr std::uint32_t half_magnitude = 0x7fff;

/// The bits of Op::flags.
enum Flag : std::uint8_t { ftz = 1, sat = 2, relu = 4, keeps_nan = 8, xor_sign = 16 };

/// Rounded to odd, so that rounding it again is right.
double fused(double a, double b, double c) {
    const double product = a * b;
    const double sum = product + c;
    const double from_c = sum - product;
    const double lost = (product - (sum - from_c)) + (c - from_c);
    const bool nudge = std::isfinite(sum) && lost != 0 && (std::bit_cast<std::uint64_t>(sum) & 1) == 0;
    return nudge ? std::nextafter(sum, lost * HUGE_VAL) : sum;
}

struct HalfOp {
    std::string_view opcode;
    std::size_t sources;
    double (*apply)(double, double, double);
    /// f32 has more than twice the digits of f16, so rounding its result again is right.
    std::optional<Lanewise> through_f32{};
};

// clang-format off
constexpr auto half_ops = std::to_array<HalfOp>({
    {"add", 2, [](double a, double b, double) { return a + b; }, f_add},
    {"sub", 2, [](double a, double b, double) { return a - b; }, f_sub},
    {"mul", 2, [](double a, double b, double) { return a * b; }, f_mul},
    {"fma", 3, fused},
    {"neg", 1, [](double a, double, double) { return -a; }},
    {"abs", 1, [](double a, double, double) { return std::fabs(a); }},
    {"min", 2, [](double a, double b, double) { return std::isnan(a) || below(b, a) ? b : a; }},
    {"max", 2, [](double a, double b, double) { return std::isnan(a) || below(a, b) ? b : a; }},
    {"tanh", 1, [](double a, double, double) { return std::tanh(a); }},
    {"ex2", 1, [](double a, double, double) { return std::exp2(a); }},
});
// clang-format on

/// Op::variant indexes `half_ops`.
std::uint64_t one_half(const Operands& in, const Op& op) {
    const FloatLayout layout = op.type.kind == ptx::Type::Kind::bfloat ? bf16_layout : f16_layout;
    const auto has = [&](Flag flag) { return (op.flags & flag) != 0; };
    const auto flushed = [&](std::uint64_t bits) {
        const bool subnormal = (bits & half_magnitude) >> layout.mantissa_bits == 0;
        const std::uint32_t kept = has(ftz) && subnormal ? half_sign : half_sign | half_magnitude;
        return static_cast<std::uint32_t>(bits & kept);
    };
    const auto at = [&](std::size_t i) {
        const std::uint32_t bits = flushed(in[i]);
        return decode_float(has(xor_sign) ? bits & half_magnitude : bits, layout);
    };
    double result = half_ops[op.variant].apply(at(0), at(1), at(2));
    if (has(keeps_nan) && std::isunordered(at(0), at(1))) result = NAN;
    if (has(xor_sign) && ((in[0] ^ in[1]) & half_sign) != 0) result = -result;
    if (has(sat)) result = result > 0 ? std::fmin(result, 1) : 0;
    if (has(relu) && result <= 0) result = 0;
    return flushed(encode_float(result, layout));
}

Slot in_f32(Decoder& decoder, Lanewise kind, Slot a, Slot b) {
    const Slot wide_a = decoder.op(f16_to_f32, a);
    const Slot wide_b = decoder.op(f16_to_f32, b);
    return decoder.op(f32_to_f16, decoder.op(kind, wide_a, wide_b));
}

}  // namespace

bool below(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

bool lower_half(Decoder& decoder) {
    const ptx::Type type = decoder.peek_type();
    const auto* entry = std::ranges::find(half_ops, decoder.instruction().opcode, &HalfOp::opcode);
    if (!type.is_float() || (!type.pair && type.bits != 16) || entry == half_ops.end()) return false;
    decoder.take_type();
    decoder.expect_operands(entry->sources + 1);
    decoder.take_any({"rn", "approx"});
    std::uint8_t flags = 0;
    for (const auto& [name, flag] :
         {std::pair{"ftz", ftz}, {"sat", sat}, {"relu", relu}, {"NaN", keeps_nan}, {"xorsign", xor_sign}}) {
        if (decoder.take(name)) flags |= flag;
    }
    if ((flags & xor_sign) != 0) decoder.take("abs");
    const Op scalar{.scalar = one_half,
                    .type = {type.kind, 16},
                    .variant = static_cast<std::uint8_t>(entry - half_ops.begin()),
                    .flags = flags};
    const bool vectorised = entry->through_f32 && scalar.type == ptx::f16 && flags == 0;
    Slot packed = decoder.constant(0);
    for (std::uint32_t shift = 0; shift < type.bits; shift += 16) {
        std::vector<Value> sources;
        for (std::size_t i = 1; i <= entry->sources; ++i)
            sources.push_back(decoder.narrow(decoder.op_imm(shr_u, decoder.read(i, type).low, shift)));
        const Slot half = vectorised ? in_f32(decoder, *entry->through_f32, sources[0].low, sources[1].low)
                                     : decoder.scalar(scalar, sources).low;
        packed = decoder.op(bit_or, packed, decoder.op_imm(shl, half, shift));
    }
    decoder.write(packed, type);
    return true;
}

}  // namespace texelink::cpu
