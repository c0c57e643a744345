// Arithmetic on f32 and f64. Rounding to nearest in f32 is vectorised; the rest goes a lane at a time.

#include <cmath>

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;
using Operands = std::array<std::uint64_t, 4>;

constexpr std::uint64_t double_nan = 0xfff8000000000000;

/// Applies a generic lambda in the op's type, under the rounding mode that run_scalar has set.
template <class Function>
std::uint64_t in_type(const Operands& x, const Op& op) {
    if (op.type == ptx::f64) {
        const auto at = [&](std::size_t i) { return std::bit_cast<double>(x[i]); };
        const double result = Function{}(at(0), at(1), at(2));
        return std::isnan(result) ? double_nan : std::bit_cast<std::uint64_t>(result);
    }
    const auto at = [&](std::size_t i) { return std::bit_cast<float>(static_cast<std::uint32_t>(x[i])); };
    const float result = Function{}(at(0), at(1), at(2));
    return std::isnan(result) ? 0x7fffffff : std::bit_cast<std::uint32_t>(result);
}

template <class Function>
constexpr ScalarFunction each_lane(Function /*stateless*/) {
    return in_type<Function>;
}

/// A NaN passes unchanged, sign and all.
std::uint64_t absolute_double(const Operands& x, const Op& /*op*/) {
    return std::isnan(std::bit_cast<double>(x[0])) ? x[0] : x[0] & low_mask(63);
}

/// rcp.approx.ftz.f64, or with Op::choice rsqrt. Both read and write the upper word alone.
std::uint64_t coarse_reciprocal(const Operands& x, const Op& op) {
    constexpr std::uint64_t upper_word = ~low_mask(32);
    const auto flushed = [](double value) {
        return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0, value) : value;
    };
    const double operand = flushed(std::bit_cast<double>(x[0] & upper_word));
    const double result = flushed(1 / (op.choice != 0 ? std::sqrt(operand) : operand));
    if (std::isnan(result)) return 0x7fffffff00000000;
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

Slot vector_form(Decoder& d, Lanewise kind, bool reciprocal, const std::vector<Value>& x) {
    if (x.size() == 3) return d.op(kind, x[0].low, x[1].low, x[2].low);
    if (x.size() == 2) return d.op(kind, x[0].low, x[1].low);
    const Slot result = kind == copy ? x[0].low : d.op(kind, x[0].low);
    return reciprocal ? d.op(f_div, d.constant(std::bit_cast<std::uint32_t>(1.0F)), result) : result;
}

void lower_arithmetic(Decoder& d, const FloatOp& entry) {
    const ptx::Type type = d.take_type();
    if (type != ptx::f32 && (type != ptx::f64 || entry.scalar == nullptr)) d.refuse();
    d.expect_operands(entry.sources + 1);
    const bool rounds = entry.scalar != nullptr && entry.vector != f_abs;
    const Rounding rounding = rounds ? d.take_rounding().value_or(Rounding::nearest_even) : Rounding::nearest_even;
    const bool approximate = d.take_any({"approx", "full"}) == 0U;
    const bool flush = d.take("ftz");
    if (flush && type == ptx::f64) {
        if (!entry.reciprocal) d.refuse("it has no .ftz form of this");
        const Op coarse{.choice = entry.opcode == "rsqrt" ? std::uint8_t{1} : std::uint8_t{0},
                        .scalar = coarse_reciprocal};
        d.write(d.scalar(coarse, std::array{d.read(1, type)}), type);
        return;
    }
    const std::optional<Lanewise> vector = approximate && entry.vector == f_div ? f_div_approx : entry.vector;

    std::vector<Value> sources;
    for (std::size_t i = 1; i <= entry.sources; ++i) {
        sources.push_back(d.read(i, type));
        if (flush) sources.back().low = d.op(f_flush, sources.back().low);
    }
    Value result = type == ptx::f32 && rounding == Rounding::nearest_even && vector
                       ? d.narrow(vector_form(d, *vector, entry.reciprocal, sources))
                       : d.scalar({.scalar = entry.scalar, .type = type, .rounding = rounding}, sources);
    if (type == ptx::f32 && entry.sources == 2 && d.take("NaN")) {
        result.low = d.op(select, d.op(f_ordered, sources[0].low, sources[1].low), result.low, d.constant(0x7fffffff));
    }
    if (flush) result.low = d.op(f_flush, result.low);
    if (type == ptx::f32 && d.take("sat")) result.low = d.op(f_saturate, result.low);
    d.write(result, type);
}

void lower_copysign(Decoder& d) {
    const ptx::Type type = d.take_type();
    d.expect_operands(3);
    const Value sign = d.read(1, type);
    Value result = d.read(2, type);
    Slot& top = type.bits == 64 ? result.high : result.low;
    top = d.op(select, d.constant(0x80000000), type.bits == 64 ? sign.high : sign.low, top);
    d.write(result, type);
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
