// Arithmetic on f32 and f64.

#include <cmath>

#include "cpu/lower/floats.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

constexpr std::uint32_t sign_bit = 1U << 31;

struct FloatOp {
    std::string_view opcode;
    std::size_t sources;
    Lanewise single;
    std::optional<Lanewise> twice{};  ///< For f64.
    bool rounds = false;              ///< It may name a rounding.
    bool reciprocal = false;          ///< The result is 1 over the op's.
};

// The .approx forms of div, rcp, sqrt, rsqrt and tanh give the rounded result where PTX promises only an error bound.
constexpr auto float_ops = std::to_array<FloatOp>({
    {.opcode = "add", .sources = 2, .single = f_add, .twice = d_add, .rounds = true},
    {.opcode = "sub", .sources = 2, .single = f_sub, .twice = d_sub, .rounds = true},
    {.opcode = "mul", .sources = 2, .single = f_mul, .twice = d_mul, .rounds = true},
    {.opcode = "div", .sources = 2, .single = f_div, .twice = d_div, .rounds = true},
    {.opcode = "fma", .sources = 3, .single = f_fma, .twice = d_fma, .rounds = true},
    {.opcode = "mad", .sources = 3, .single = f_fma, .twice = d_fma, .rounds = true},
    {.opcode = "sqrt", .sources = 1, .single = f_sqrt, .twice = d_sqrt, .rounds = true},
    {.opcode = "rcp", .sources = 1, .single = copy, .twice = copy, .rounds = true, .reciprocal = true},
    {.opcode = "rsqrt", .sources = 1, .single = f_sqrt, .twice = d_sqrt, .rounds = true, .reciprocal = true},
    {.opcode = "min", .sources = 2, .single = f_min, .twice = d_min},
    {.opcode = "max", .sources = 2, .single = f_max, .twice = d_max},
    {.opcode = "neg", .sources = 1, .single = f_neg, .twice = f_neg},
    {.opcode = "abs", .sources = 1, .single = f_abs, .twice = f_abs},
    {.opcode = "tanh", .sources = 1, .single = d_tanh},
    {.opcode = "ex2", .sources = 1, .single = f_exp2},
    {.opcode = "lg2", .sources = 1, .single = f_log2},
    {.opcode = "sin", .sources = 1, .single = f_sin},
    {.opcode = "cos", .sources = 1, .single = f_cos},
});

bool lies_from_zero_to_one(const Builder& builder, Slot value) {
    const Op* maker = builder.maker_of(value);
    if (maker != nullptr && maker->is(f_flush)) maker = builder.maker_of(maker->in[0]);
    return maker != nullptr && maker->is(f_saturate);
}

/// Whether a * b + c is known to stay within half of c, which is positive.
bool stays_near_addend(const Builder& builder, const std::vector<Value>& in) {
    const auto b = std::bit_cast<float>(builder.constant_value(in[1].low).value_or(nan_bits));
    const auto c = std::bit_cast<float>(builder.constant_value(in[2].low).value_or(nan_bits));
    return c >= 1 && c < 0x1p126F && std::fabs(b) <= c / 2 && lies_from_zero_to_one(builder, in[0].low);
}

/// fma.rm for such operands, which is how the math library finds a whole part. It needs no change of the CPU's
/// rounding: the step from the nearest result to c is exact, so a second fma has the sign of the error.
Value fused_down(Decoder& decoder, const std::vector<Value>& in) {
    const Word a(decoder, in[0].low);
    const Word b(decoder, in[1].low);
    const Word c(decoder, in[2].low);
    const Word nearest = a.op(f_fma, b, c);
    const Word error = a.op(f_fma, b, c.op(f_sub, nearest));
    return decoder.narrow((nearest + error.sign()).slot());
}

/// add.rz, which is how the math library rounds halves away from zero. With the larger operand first, the error of the
/// nearest sum is exact. Where that points toward zero, or the sum has overflowed, the result is one step smaller.
Value sum_toward_zero(Decoder& decoder, const std::vector<Value>& in) {
    const Word a(decoder, in[0].low);
    const Word b(decoder, in[1].low);
    const Word b_is_larger = (a & ~sign_bit).op(lt_s, b & ~sign_bit);
    const Word nearest = a.op(f_add, b);
    const Word error = b_is_larger.pick(a, b).op(f_sub, nearest.op(f_sub, b_is_larger.pick(b, a)));
    return decoder.narrow((nearest + (error ^ (nearest & sign_bit)).op(f_lt, 0)).slot());
}

Value in_f32(Decoder& decoder, Lanewise kind, const std::vector<Value>& in, Rounding rounding) {
    if (kind == copy) return in[0];
    if (is_wide(kind)) return decoder.apply(f64_to_f32, {decoder.apply(kind, {decoder.apply(f32_to_f64, in)})});
    if (kind == f_fma && rounding == Rounding::down && stays_near_addend(decoder.builder(), in))
        return fused_down(decoder, in);
    if (kind == f_add && rounding == Rounding::zero) return sum_toward_zero(decoder, in);
    return decoder.apply(kind, in, rounding);
}

Slot flushed(Decoder& decoder, Slot value) {
    const std::optional<std::uint32_t> known = decoder.builder().constant_value(value);
    return known && (*known & f32_infinity) != 0 ? value : decoder.op(f_flush, value);
}

struct Modifiers {
    Rounding rounding;
    bool approximate;
    bool flush;
};

Slot lower_single(Decoder& decoder, const FloatOp& entry, std::vector<Value> in, Modifiers with) {
    for (Value& source : in) {
        if (with.flush) source.low = flushed(decoder, source.low);
    }
    const Lanewise kind = with.approximate && entry.single == f_div ? f_div_approx : entry.single;
    Value result = in_f32(decoder, kind, in, with.rounding);
    if (entry.reciprocal)
        result = decoder.apply(f_div, {decoder.constant64(std::bit_cast<std::uint32_t>(1.0F)), result}, with.rounding);
    if (entry.sources == 2 && decoder.take("NaN"))
        result.low =
            decoder.op(select, decoder.op(f_ordered, in[0].low, in[1].low), result.low, decoder.constant(nan_bits));
    if (with.flush) result.low = flushed(decoder, result.low);
    return decoder.take("sat") ? decoder.op(f_saturate, result.low) : result.low;
}

Value in_f64(Decoder& decoder, Lanewise kind, bool reciprocal, const std::vector<Value>& in, Rounding rounding) {
    const auto number = [&](double value) { return decoder.constant64(std::bit_cast<std::uint64_t>(value)); };
    if (kind == f_neg) return decoder.apply(d_mul, {in[0], number(-1)});
    if (kind == f_abs) {
        // A NaN passes unchanged, sign and all.
        const Word is_number(decoder, decoder.apply(d_ordered, {in[0], in[0]}).low);
        return {in[0].low, (Word(decoder, in[0].high) & ~(is_number & sign_bit)).slot()};
    }
    const Value result = kind == copy ? in[0] : decoder.apply(kind, in, rounding);
    return reciprocal ? decoder.apply(d_div, {number(1), result}, rounding) : result;
}

/// rcp.approx.ftz.f64, or rsqrt. Both read and write the upper word alone.
Value coarse_reciprocal(Decoder& decoder, Lanewise kind, Value operand) {
    constexpr std::uint32_t exponent_bits = 0x7ff00000;
    const auto is_tiny = [&](Word upper) { return (upper & exponent_bits).op(eq, 0); };
    const Word given(decoder, operand.high);
    const Value coarse{decoder.constant(0), is_tiny(given).pick(given & sign_bit, given).slot()};
    const Value exact = in_f64(decoder, kind, true, {coarse}, Rounding::nearest_even);
    const Word upper(decoder, exact.high);
    const Word rounded = is_tiny(upper).pick(upper & sign_bit, upper + (Word(decoder, exact.low) >> 31));
    const Word is_number(decoder, decoder.apply(d_ordered, {exact, exact}).low);
    return {decoder.constant(0), is_number.pick(rounded, nan_bits).slot()};
}

void lower_arithmetic(Decoder& decoder, const FloatOp& entry) {
    const ptx::Type type = decoder.take_type();
    if (type != ptx::f32 && (type != ptx::f64 || !entry.twice)) decoder.refuse();
    decoder.expect_operands(entry.sources + 1);
    const std::optional<Rounding> rounding = entry.rounds ? decoder.take_rounding() : std::nullopt;
    const Modifiers with{.rounding = rounding.value_or(Rounding::nearest_even),
                         .approximate = decoder.take_any({"approx", "full"}) == "approx",
                         .flush = decoder.take("ftz")};
    std::vector<Value> in;
    for (std::size_t i = 1; i <= entry.sources; ++i) in.push_back(decoder.read(i, type));
    if (type == ptx::f32) {
        decoder.write(lower_single(decoder, entry, in, with), type);
        return;
    }
    const Lanewise kind = entry.twice.value_or(copy);
    if (with.flush && !entry.reciprocal) decoder.refuse("it has no .ftz form of this");
    decoder.write(with.flush ? coarse_reciprocal(decoder, kind, in[0])
                             : in_f64(decoder, kind, entry.reciprocal, in, with.rounding),
                  type);
}

void lower_copysign(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(3);
    const Value sign = decoder.read(1, type);
    Value result = decoder.read(2, type);
    Slot& top = type.bits == 64 ? result.high : result.low;
    const Slot sign_word = type.bits == 64 ? sign.high : sign.low;
    top = decoder.op(select, decoder.constant(sign_bit), sign_word, top);
    decoder.write(result, type);
}

}  // namespace

Value rounded_to_odd(Decoder& decoder, Lanewise kind, const std::vector<Value>& operands) {
    const Value down = decoder.apply(kind, operands, Rounding::down);
    const Value up = decoder.apply(kind, operands, Rounding::up);
    const Word is_odd = (Word(decoder, down.low) << 31).sign();
    return decoder.select(is_odd.slot(), down, up, is_wide(kind) ? ptx::b64 : ptx::b32);
}

bool lower_float(Decoder& decoder) {
    if (!decoder.peek_type().is_float()) return false;
    for (const FloatOp& entry : float_ops) {
        if (entry.opcode != decoder.instruction().opcode) continue;
        lower_arithmetic(decoder, entry);
        return true;
    }
    return lower_from(std::array{Lowering{"copysign", lower_copysign}}, decoder);
}

}  // namespace texelink::cpu
