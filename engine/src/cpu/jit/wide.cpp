// The lane-wise ops on 64 bits as graphs.

#include "cpu/jit/translation.hpp"

namespace texelink::cpu::jit {
namespace {

Value holds(Value a, Relation relation, Value b) {
    return make(Step::d_compare, {a, b}, static_cast<std::uint32_t>(relation));
}

Value nan_as(Value a, std::uint64_t bits) {
    return select(holds(a, Relation::unordered, a), pair_constant(*a.graph(), bits), a);
}
Value one_nan(Value a) { return nan_as(a, 0xfff8000000000000); }

/// Each word is exact as a double, so only their sum rounds. A signed number is first moved up by 2^63.
Value to_double(Value a, bool is_signed) {
    Graph& graph = *a.graph();
    const auto exact = [&](Value word, double start) {
        return make(Step::d_sub, {make(Step::odd_lanes, {word, 0x43300000}), double_constant(graph, 0x1p52 + start)});
    };
    const Value high = exact(make(Step::shr_pairs_by, {a}, 32) ^ (is_signed ? sign_bit : 0), is_signed ? 0x1p31 : 0);
    return make(Step::d_fma, {high, double_constant(graph, 0x1p32), exact(a, 0)});
}

Value to_integer(Value a, bool is_signed) {
    Graph& graph = *a.graph();
    const auto constant = [&](double value) { return double_constant(graph, value); };
    const auto low_word = [&](Value whole) { return make(Step::d_add, {whole, constant(0x1.8p52)}); };
    const Value least = constant(is_signed ? -0x1p63 : 0);
    const Value whole = d_round(select(holds(least, Relation::less, a), a, least), Toward::zero);
    const Value high = d_round(make(Step::d_mul, {whole, constant(0x1p-32)}), Toward::down);
    const Value low = make(Step::d_fma, {high, constant(-0x1p32), whole});
    const Value bits = make(Step::odd_lanes, {low_word(low), make(Step::shl_pairs_by, {low_word(high)}, 32)});
    const Value fits = holds(a, Relation::less, constant(is_signed ? 0x1p63 : 0x1p64));
    const Value saturated = select(fits, bits, pair_constant(graph, is_signed ? ~0ULL >> 1 : ~0ULL));
    return select(holds(a, Relation::ordered, a), saturated, pair_constant(graph, 1ULL << 63));
}

/// A NaN operand is ignored, and -0 is below +0.
Value extreme(Value a, Value b, bool largest) {
    const Value a_wins =
        (largest ? holds(b, Relation::less, a) : holds(a, Relation::less, b)) | holds(b, Relation::unordered, b);
    return one_nan(select(holds(a, Relation::equal, b), largest ? a & b : a | b, select(a_wins, a, b)));
}

std::optional<Value> of_pairs(Lanewise kind, Value a, Value b, Value c) {
    switch (kind) {
    case Lanewise::d_add: return one_nan(make(Step::d_add, {a, b}));
    case Lanewise::d_sub: return one_nan(make(Step::d_sub, {a, b}));
    case Lanewise::d_mul: return one_nan(make(Step::d_mul, {a, b}));
    case Lanewise::d_div: return one_nan(make(Step::d_div, {a, b}));
    case Lanewise::d_fma: return one_nan(make(Step::d_fma, {a, b, c}));
    case Lanewise::d_sqrt: return one_nan(make(Step::d_sqrt, {a}));
    case Lanewise::d_min: return extreme(a, b, false);
    case Lanewise::d_max: return extreme(a, b, true);
    case Lanewise::d_eq: return holds(a, Relation::equal, b);
    case Lanewise::d_lt: return holds(a, Relation::less, b);
    case Lanewise::d_le: return holds(a, Relation::at_most, b);
    case Lanewise::d_differ: return holds(a, Relation::differ, b);
    case Lanewise::d_ordered: return holds(a, Relation::ordered, b);
    case Lanewise::d_nearest: return d_round(a, Toward::nearest);
    case Lanewise::d_trunc: return d_round(a, Toward::zero);
    case Lanewise::d_floor: return d_round(a, Toward::down);
    case Lanewise::d_ceil: return d_round(a, Toward::up);
    case Lanewise::f32_to_f64: return nan_as(make(Step::widen, {a}), 0x7ff8000000000000);
    case Lanewise::f64_to_f32: return canonical(make(Step::narrow, {a}));
    case Lanewise::s64_to_f64: return to_double(a, true);
    case Lanewise::u64_to_f64: return to_double(a, false);
    case Lanewise::f64_to_s64: return to_integer(a, true);
    case Lanewise::f64_to_u64: return to_integer(a, false);
    default: return std::nullopt;
    }
}

}  // namespace

Wide add64(Wide a, Wide b) {
    if (a[0].constant() == 0U || b[0].constant() == 0U) return {a[0] + b[0], a[1] + b[1]};
    const Value low = a[0] + b[0];
    // A mask counts as -1, and the uniform words are added once.
    const auto [rare, often] = a[1].uniform() ? std::pair(a[1], b[1]) : std::pair(b[1], a[1]);
    return {low, (rare + 1) + often + at_least_u(low, a[0])};
}

Wide sub64(Wide a, Wide b) {
    if (b[0].constant() == 0U) return {a[0], a[1] - b[1]};
    return {a[0] - b[0], a[1] - (b[1] + 1) - at_least_u(a[0], b[0])};
}

std::optional<Results> translate_wide(Lanewise kind, std::span<const Value> in) {
    if (kind == Lanewise::add64 || kind == Lanewise::sub64) {
        const auto [low, high] = (kind == Lanewise::add64 ? add64 : sub64)({in[0], in[1]}, {in[2], in[3]});
        return Results{low, high};
    }
    std::array<Pairs, 3> operands{};
    for (std::size_t k = 0; k < operands.size() && in[2 * k].graph() != nullptr; ++k)
        operands[k] = to_pairs(in[2 * k], in[2 * k + 1]);
    Pairs result;
    for (std::size_t half = 0; half < result.size(); ++half) {
        const std::optional<Value> value = of_pairs(kind, operands[0][half], operands[1][half], operands[2][half]);
        if (!value) return std::nullopt;
        result[half] = *value;
    }
    const auto [low, high] = to_words(result);
    return Results{low, high};
}

}  // namespace texelink::cpu::jit
