// The lane-wise ops as graphs.

#include "cpu/jit/translation.hpp"

namespace texelink::cpu::jit {
namespace {

constexpr std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }

// Integers.

Value less_u(Value a, Value b) { return ~at_least_u(a, b); }

Value multiply_high(Value a, Value b, Step multiply_even) {
    const auto odd = [](Value value) { return value.uniform() ? value : make(Step::shr_pairs_by, {value}, 32); };
    const Value even = make(Step::shr_pairs_by, {make(multiply_even, {a, b})}, 32);
    return make(Step::odd_lanes, {even, make(multiply_even, {odd(a), odd(b)})});
}

/// The quotient of two doubles never rounds up to a whole number here.
Value reciprocal(Value a) {
    Graph& graph = *a.graph();
    const Value rounder = double_constant(graph, 0x1p52);
    Pairs pairs = to_pairs(a, graph.constant(0x43300000));
    for (Value& pair : pairs) {
        const Value quotient =
            make(Step::d_div, {double_constant(graph, all_bits), make(Step::d_sub, {pair, rounder})});
        pair = make(Step::d_add, {d_round(quotient, Toward::down), rounder});
    }
    return to_words(pairs)[0] | equal(a, 0);
}

Value add_bytes(Value bytes, Value sum) {
    return sum + make(Step::sum_half_pairs, {make(Step::sum_byte_pairs, {bytes, 0x01010101}), 0x00010001});
}

// Floats.

Value extreme(Value a, Value b, bool largest) {
    if (a.constant()) std::swap(a, b);
    if (std::max(a.most(), b.most()) <= infinity_bits) return largest ? max_u(a, b) : min_u(a, b);
    const auto x86 = largest ? f_max : f_min;
    // Against most constants the CPU's own rule gives the same.
    const std::uint32_t known = b.constant().value_or(nan_bits);
    if ((known & ~sign_bit) <= infinity_bits && known != (largest ? sign_bit : 0)) return x86(a, b);
    const Value left = select(is_nan(a), b, a);
    const Value right = select(is_nan(b), left, b);
    return canonical(largest ? x86(left, right) & x86(right, left) : x86(left, right) | x86(right, left));
}

/// Highest power first.
Value polynomial(Value x, std::initializer_list<float> coefficients) {
    Value sum = *coefficients.begin();
    for (const float coefficient : std::span(coefficients).subspan(1)) sum = f_fma(sum, x, coefficient);
    return sum;
}

Value power_of_two(Value exponent) { return (exponent + 127) << 23; }

/// A NaN passes through the limits and the series.
Value exp2(Value a) {
    const Value x = f_min(129.0F, f_max(-152.0F, a));
    const Value whole = f_round(x, Toward::nearest);
    const Value fraction = polynomial(f_sub(x, whole), {1.5252734e-5F, 1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F,
                                                        5.5504109e-2F, 2.4022651e-1F, 6.9314718e-1F, 1.0F});
    const Value exponent = truncate(whole);
    const Value half = shr_s(exponent, 1);
    return canonical(f_mul(f_mul(fraction, power_of_two(half)), power_of_two(exponent - half)));
}

Value log2(Value a) {
    const Value small = f_holds(a, Relation::less, 0x1p-126F);
    const Value bits = select(small, f_mul(a, 0x1p24F), a);
    const Value exponent = shr_s(bits - 0x3f3504f3, 23);
    const Value factor = bits - (exponent << 23);
    const Value t = f_div(f_sub(factor, 1.0F), f_add(factor, 1.0F));
    const Value series =
        f_mul(t, polynomial(f_mul(t, t), {0.32059890F, 0.41219858F, 0.57707802F, 0.96179669F, 2.8853901F}));
    Value result = f_add(series, to_float(exponent - (small & 24)));
    result = select(equal(a, infinity_bits), a, result);
    result = select(f_holds(a, Relation::equal, 0.0F), sign_bit | infinity_bits, result);
    return canonical(result | ~f_holds(0.0F, Relation::at_most, a));
}

Value turns(Value radians) {
    const Value count = f_mul(radians, 0.15915494F);
    return f_sub(count, f_round(count, Toward::nearest));
}

Value sine_of_turns(Value t) {
    return canonical(f_mul(t, polynomial(f_mul(t, t), {3.8199526F, -15.094643F, 42.058694F, -76.705860F, 81.605249F,
                                                       -41.341702F, 6.2831853F})));
}

Value sine(Value a) {
    const Value t = turns(a);
    const Value folded = f_sub(0.5F, magnitude(t)) | (t & sign_bit);
    const Value plain = select(f_holds(a, Relation::equal, 0.0F), a, t);
    return sine_of_turns(select(f_holds(0.25F, Relation::less, magnitude(t)), folded, plain));
}

Value approximate_quotient(Value a, Value b) {
    const Value huge = f_holds(0x1p126F, Relation::less, magnitude(b));
    return canonical(f_div(a, select(huge, (b & sign_bit) | infinity_bits, b)));
}

// Conversions.

Value unsigned_to_float(Value a) {
    if (a.most() < sign_bit) return to_float(a);
    return f_fma(to_float(a >> 16), 65536.0F, to_float(a & 0xffff));
}

Value to_signed(Value a) {
    if (a.most() < bits_of(0x1p31F)) return truncate(a);
    return truncate(nan_to_zero(a)) ^ f_holds(0x1p31F, Relation::at_most, a);
}

/// `convert` gives the sign bit alone for a number from 2^31 on.
Value to_unsigned(Value a, Step convert) {
    const Value x = a.most() <= infinity_bits ? a : f_max(a, 0.0F);
    const Value low = make(convert, {x});
    if (low.most() < sign_bit) return low;
    const Value high = make(convert, {f_sub(x, 0x1p31F)});
    return low | ((high | shr_s(high, 31)) & shr_s(low, 31));
}

/// NaNs may have any bits here, since every result is canonical or no float.
std::optional<Value> of_floats(Lanewise kind, Value a, Value b, Value c) {
    switch (kind) {
    case Lanewise::f_add: return canonical(f_add(a, b));
    case Lanewise::f_sub: return canonical(f_sub(a, b));
    case Lanewise::f_mul: return canonical(f_mul(a, b));
    case Lanewise::f_fma: return canonical(f_fma(a, b, c));
    case Lanewise::f_div: return canonical(f_div(a, b));
    case Lanewise::f_div_approx: return approximate_quotient(a, b);
    case Lanewise::f_sqrt: return canonical(make(Step::f_sqrt, {a}));
    case Lanewise::f_min: return extreme(a, b, false);
    case Lanewise::f_max: return extreme(a, b, true);
    case Lanewise::f_neg: return canonical(a ^ sign_bit);
    case Lanewise::f_abs: return canonical(magnitude(a));
    case Lanewise::f_saturate: return f_min(f_max(a, 0.0F), 1.0F);
    case Lanewise::f_eq: return f_holds(a, Relation::equal, b);
    case Lanewise::f_lt: return f_holds(a, Relation::less, b);
    case Lanewise::f_le: return f_holds(a, Relation::at_most, b);
    case Lanewise::f_differ: return f_holds(a, Relation::differ, b);
    case Lanewise::f_ordered: return f_holds(a, Relation::ordered, b);
    case Lanewise::f_nearest: return canonical(f_round(a, Toward::nearest));
    case Lanewise::f_trunc: return canonical(f_round(a, Toward::zero));
    case Lanewise::f_floor: return canonical(f_round(a, Toward::down));
    case Lanewise::f_ceil: return canonical(f_round(a, Toward::up));
    case Lanewise::f_exp2: return exp2(a);
    case Lanewise::f_log2: return log2(a);
    case Lanewise::f_sin: return sine(a);
    case Lanewise::f_cos: return sine_of_turns(f_sub(0.25F, magnitude(turns(a))));
    case Lanewise::f32_to_s32: return to_signed(a);
    case Lanewise::f32_to_u32: return to_unsigned(a, Step::truncate);
    case Lanewise::nearest_u32: return to_unsigned(a, Step::nearest);
    // The canonical NaN becomes the canonical half.
    case Lanewise::f32_to_f16: return make(Step::to_half, {canonical(a)});
    default: return std::nullopt;
    }
}

std::optional<Value> of_bits(Lanewise kind, Value a, Value b, Value c) {
    switch (kind) {
    case Lanewise::copy: return a;
    case Lanewise::add: return a + b;
    case Lanewise::sub: return a - b;
    case Lanewise::mul: return a * b;
    case Lanewise::mad: return a * b + c;
    case Lanewise::mul_high_u: return multiply_high(a, b, Step::mul_even_u);
    case Lanewise::mul_high_s: return multiply_high(a, b, Step::mul_even_s);
    case Lanewise::min_s: return min_s(a, b);
    case Lanewise::min_u: return min_u(a, b);
    case Lanewise::max_s: return max_s(a, b);
    case Lanewise::max_u: return max_u(a, b);
    case Lanewise::bit_and: return a & b;
    case Lanewise::bit_or: return a | b;
    case Lanewise::bit_xor: return a ^ b;
    case Lanewise::shl: return a << b;
    case Lanewise::shr_u: return a >> b;
    case Lanewise::shr_s: return shr_s(a, b);
    case Lanewise::select: return select(a, b, c);
    case Lanewise::eq: return equal(a, b);
    case Lanewise::ne: return ~equal(a, b);
    case Lanewise::lt_s: return less_s(a, b);
    case Lanewise::ge_s: return ~less_s(a, b);
    case Lanewise::lt_u: return less_u(a, b);
    case Lanewise::ge_u: return at_least_u(a, b);
    case Lanewise::f_flush: return flush(a);
    case Lanewise::s32_to_f32: return to_float(a);
    case Lanewise::u32_to_f32: return unsigned_to_float(a);
    case Lanewise::f16_to_f32: return canonical(make(Step::from_half, {a & 0xffff}));
    case Lanewise::byte_distances: return make(Step::sub_bytes, {a, b}) | make(Step::sub_bytes, {b, a});
    case Lanewise::add_bytes: return add_bytes(a, b);
    case Lanewise::reciprocal_u: return reciprocal(a);
    default: return std::nullopt;
    }
}

std::optional<Results> results_of(Lanewise kind, std::span<const Value> given) {
    std::array<Value, 6> in{};
    std::ranges::copy(given, in.begin());
    if (is_wide(kind)) return translate_wide(kind, in);
    if (const std::optional<Value> result = of_bits(kind, in[0], in[1], in[2])) return Results{*result};
    if (const std::optional<Value> result = of_floats(kind, numeric(in[0]), numeric(in[1]), numeric(in[2])))
        return Results{*result};
    return std::nullopt;
}

}  // namespace

bool translates(Lanewise kind) {
    static const auto known = [] {
        std::array<bool, 256> table{};
        Graph graph;
        std::array<Value, 6> in;
        in.fill(graph.add({.step = Step::input}));
        for (std::size_t i = 0; i < table.size(); ++i) table[i] = results_of(static_cast<Lanewise>(i), in).has_value();
        return table;
    }();
    return known[static_cast<std::size_t>(kind)];
}

Results translate_lanewise(Lanewise kind, std::span<const Value> in) { return results_of(kind, in).value(); }

}  // namespace texelink::cpu::jit
