// Arithmetic on f32 and f64. Rounding to nearest in f32 is vectorised; the rest goes a lane at a time.

#include <cmath>

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

constexpr std::uint64_t double_nan = 0xfff8000000000000;

/// Applies a generic lambda in the op's type, under the rounding mode that run_scalar has set.
template <class Function>
std::uint64_t in_type(const Operands& in, const Op& op) {
    if (op.type == ptx::f64) {
        const auto at = [&](std::size_t i) { return std::bit_cast<double>(in[i]); };
        const double result = Function{}(at(0), at(1), at(2));
        return std::isnan(result) ? double_nan : std::bit_cast<std::uint64_t>(result);
    }
    const auto at = [&](std::size_t i) { return std::bit_cast<float>(static_cast<std::uint32_t>(in[i])); };
    const float result = Function{}(at(0), at(1), at(2));
    return std::isnan(result) ? nan_bits : std::bit_cast<std::uint32_t>(result);
}

template <class Function>
constexpr ScalarFunction each_lane(Function /*stateless*/) {
    return in_type<Function>;
}

/// A NaN passes unchanged, sign and all.
std::uint64_t absolute_double(const Operands& in, const Op& /*op*/) {
    return std::isnan(std::bit_cast<double>(in[0])) ? in[0] : in[0] & low_mask(63);
}

/// rcp.approx.ftz.f64, or with `Root` rsqrt. Both read and write the upper word alone.
template <bool Root>
std::uint64_t coarse_reciprocal(const Operands& in, const Op& /*op*/) {
    constexpr std::uint64_t upper_word = ~low_mask(32);
    const auto flushed = [](double value) {
        return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0, value) : value;
    };
    const double operand = flushed(std::bit_cast<double>(in[0] & upper_word));
    const double result = flushed(1 / (Root ? std::sqrt(operand) : operand));
    if (std::isnan(result)) return std::uint64_t{nan_bits} << 32;
    return (std::bit_cast<std::uint64_t>(result) + (1ULL << 31)) & upper_word;
}

struct FloatOp {
    std::string_view opcode;
    std::size_t sources;
    std::optional<Lanewise> vector;
    ScalarFunction scalar;
    bool reciprocal = false;  ///< The vector form is 1 over the result of `vector`.
};

// The .approx forms of div, rcp, sqrt and rsqrt give the rounded result wherever PTX promises only an error bound.
// clang-format off
constexpr auto float_ops = std::to_array<FloatOp>({
    {"add", 2, f_add, each_lane([](auto a, auto b, auto) { return a + b; })},
    {"sub", 2, f_sub, each_lane([](auto a, auto b, auto) { return a - b; })},
    {"mul", 2, f_mul, each_lane([](auto a, auto b, auto) { return a * b; })},
    {"div", 2, f_div, each_lane([](auto a, auto b, auto) { return a / b; })},
    {"fma", 3, f_fma, each_lane([](auto a, auto b, auto c) { return std::fma(a, b, c); })},
    {"mad", 3, f_fma, each_lane([](auto a, auto b, auto c) { return std::fma(a, b, c); })},
    {"sqrt", 1, f_sqrt, each_lane([](auto a, auto, auto) { return std::sqrt(a); })},
    {"rcp", 1, copy, each_lane([](auto a, auto, auto) { return 1 / a; }), true},
    {"rsqrt", 1, f_sqrt, each_lane([](auto a, auto, auto) { return 1 / std::sqrt(a); }), true},
    {"neg", 1, f_neg, each_lane([](auto a, auto, auto) { return -a; })},
    {"abs", 1, f_abs, absolute_double},
    {"min", 2, f_min, each_lane([](auto a, auto b, auto) { return std::isnan(a) || below(b, a) ? b : a; })},
    {"max", 2, f_max, each_lane([](auto a, auto b, auto) { return std::isnan(a) || below(a, b) ? b : a; })},
    {"tanh", 1, std::nullopt, each_lane([](auto a, auto, auto) { return std::tanh(a); })},
    {"ex2", 1, f_exp2, nullptr},
    {"lg2", 1, f_log2, nullptr},
    {"sin", 1, f_sin, nullptr},
    {"cos", 1, f_cos, nullptr},
});
// clang-format on

Slot vector_form(Decoder& decoder, Lanewise kind, bool reciprocal, const std::vector<Value>& in) {
    if (in.size() == 3) return decoder.op(kind, in[0].low, in[1].low, in[2].low);
    if (in.size() == 2) return decoder.op(kind, in[0].low, in[1].low);
    const Slot result = kind == copy ? in[0].low : decoder.op(kind, in[0].low);
    return reciprocal ? decoder.op(f_div, decoder.constant(std::bit_cast<std::uint32_t>(1.0F)), result) : result;
}

void lower_arithmetic(Decoder& decoder, const FloatOp& entry) {
    const ptx::Type type = decoder.take_type();
    if (type != ptx::f32 && (type != ptx::f64 || entry.scalar == nullptr)) decoder.refuse();
    decoder.expect_operands(entry.sources + 1);
    const bool rounds = entry.scalar != nullptr && entry.vector != f_abs;
    const Rounding rounding =
        rounds ? decoder.take_rounding().value_or(Rounding::nearest_even) : Rounding::nearest_even;
    const bool approximate = decoder.take_any({"approx", "full"}) == "approx";
    const bool flush = decoder.take("ftz");
    if (flush && type == ptx::f64) {
        if (!entry.reciprocal) decoder.refuse("it has no .ftz form of this");
        const Op coarse{.scalar = entry.opcode == "rsqrt" ? coarse_reciprocal<true> : coarse_reciprocal<false>};
        decoder.write(decoder.scalar(coarse, std::array{decoder.read(1, type)}), type);
        return;
    }
    const std::optional<Lanewise> vector = approximate && entry.vector == f_div ? f_div_approx : entry.vector;

    std::vector<Value> sources;
    for (std::size_t i = 1; i <= entry.sources; ++i) {
        sources.push_back(decoder.read(i, type));
        if (flush) sources.back().low = decoder.op(f_flush, sources.back().low);
    }
    const bool vectorised = type == ptx::f32 && rounding == Rounding::nearest_even && vector;
    Value result = vectorised ? decoder.narrow(vector_form(decoder, *vector, entry.reciprocal, sources))
                              : decoder.scalar({.scalar = entry.scalar, .type = type, .rounding = rounding}, sources);
    if (type == ptx::f32 && entry.sources == 2 && decoder.take("NaN")) {
        const Slot ordered = decoder.op(f_ordered, sources[0].low, sources[1].low);
        result.low = decoder.op(select, ordered, result.low, decoder.constant(nan_bits));
    }
    if (flush) result.low = decoder.op(f_flush, result.low);
    if (type == ptx::f32 && decoder.take("sat")) result.low = decoder.op(f_saturate, result.low);
    decoder.write(result, type);
}

void lower_copysign(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(3);
    const Value sign = decoder.read(1, type);
    Value result = decoder.read(2, type);
    Slot& top = type.bits == 64 ? result.high : result.low;
    const Slot sign_word = type.bits == 64 ? sign.high : sign.low;
    top = decoder.op(select, decoder.constant(1U << 31), sign_word, top);
    decoder.write(result, type);
}

}  // namespace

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
