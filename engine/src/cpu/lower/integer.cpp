// Integer arithmetic.

#include "cpu/lower/integer.hpp"

#include <algorithm>
#include <limits>

namespace texelink::cpu {
namespace {

using enum Lanewise;

// One lane each. Operands come extended to 64 bits.

// PTX leaves division by zero to the machine, and NVIDIA's gives all ones.
std::uint64_t divide(const Operands& x, const Op& op) {
    if (x[1] == 0) return ~0ULL;
    if (!op.type.is_signed()) return x[0] / x[1];
    return x[1] == ~0ULL ? 0 - x[0] : static_cast<std::uint64_t>(as_signed(x[0]) / as_signed(x[1]));
}

std::uint64_t remainder(const Operands& x, const Op& op) { return x[1] == 0 ? ~0ULL : x[0] - divide(x, op) * x[1]; }

std::uint64_t multiply_high64(const Operands& x, const Op& op) {
    const auto high = static_cast<std::uint64_t>(static_cast<__uint128_t>(x[0]) * x[1] >> 64);
    if (!op.type.is_signed()) return high;
    return high - (as_signed(x[0]) < 0 ? x[1] : 0) - (as_signed(x[1]) < 0 ? x[0] : 0);
}

std::uint64_t add_saturated(const Operands& x, const Op& op) {
    using Limits = std::numeric_limits<std::int32_t>;
    return static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(as_signed(op.choice != 0 ? x[0] - x[1] : x[0] + x[1]), Limits::min(), Limits::max()));
}

// Lowering.

Value sum(Decoder& d, Value a, Value b, ptx::Type type, bool subtract = false) {
    if (type.bits == 64) return d.op64(subtract ? sub64 : add64, a, b);
    return d.narrow(d.op(subtract ? sub : add, a.low, b.low));
}

/// The sum of an add, sub or mad, with the carry that its opcode takes in and that `.cc` gives out.
///
/// There is one flag, and a GPU subtracts by adding the complement. So after a subtraction the flag is set when there
/// was no borrow, and nvcc's 128-bit division mixes sub.cc with addc on that understanding.
Value chained_sum(Decoder& d, Value a, Value b, ptx::Type type, bool subtract = false) {
    const ptx::Type plain{ptx::Type::Kind::unsigned_int, type.bits};
    const auto wrapped = [&](Value before, Value after) {
        return subtract ? integer_less(d, before, after, plain) : integer_less(d, after, before, plain);
    };
    const Slot complement = d.constant(subtract ? 1 : 0);
    Value result = sum(d, a, b, type, subtract);
    Slot overflowed = wrapped(a, result);
    if (d.instruction().opcode.ends_with('c')) {
        const Value partial = result;
        const Slot incoming = d.op(bit_xor, d.builder().get(d.carry()), complement);
        result = sum(d, partial, d.narrow(incoming), type, subtract);
        overflowed = d.op(bit_or, overflowed, wrapped(partial, result));
    }
    if (d.take("cc")) {
        const Slot outgoing = d.op(bit_and, overflowed, d.constant(1));
        d.builder().set(d.carry(), d.op(bit_xor, outgoing, complement));
    }
    return result;
}

/// For the .sat of mad.hi.s32 and mad24.hi.s32.
Value saturated_sum(Decoder& d, Value a, Value b) {
    return d.scalar({.scalar = add_saturated}, std::array{d.extend64(a, ptx::s32), d.extend64(b, ptx::s32)});
}

template <bool Subtract>
void lower_add(Decoder& d) {
    const ptx::Type type = integer_type(d, 3);
    if (type == ptx::s32 && d.take("sat")) {
        d.write(each_lane(d, add_saturated, type, 2, Subtract ? 1 : 0), type);
    } else {
        d.write(chained_sum(d, d.read(1, type), d.read(2, type), type, Subtract), type);
    }
}

/// The whole product of two extended 32-bit values.
Value product(Decoder& d, Slot a, Slot b, bool is_signed) {
    const std::uint32_t factor = d.builder().constant_value(b).value_or(0);
    if (factor < 0x80000000 && std::has_single_bit(factor)) {
        const auto shift = static_cast<std::uint32_t>(std::countr_zero(factor));
        return {d.op(shl, a, d.constant(shift)), d.op(is_signed ? shr_s : shr_u, a, d.constant(32 - shift))};
    }
    return {d.op(mul, a, b), d.op(is_signed ? mul_high_s : mul_high_u, a, b)};
}

enum class Part : std::uint8_t { low, high, wide };

Value multiply(Decoder& d, Value a, Value b, ptx::Type type, Part part) {
    if (type.bits == 64 && part == Part::wide) d.malformed("cannot widen 64 bits");
    if (type.bits == 64 && part == Part::high)
        return d.scalar({.scalar = multiply_high64, .type = type}, std::array{a, b});
    if (type.bits == 64) {
        const Value low = product(d, a.low, b.low, false);
        return {low.low, d.op(add, low.high, d.op(add, d.op(mul, a.low, b.high), d.op(mul, a.high, b.low)))};
    }
    if (part == Part::low) return d.narrow(product(d, a.low, b.low, false).low);
    const Value whole = product(d, d.extend32(a.low, type), d.extend32(b.low, type), type.is_signed());
    if (part == Part::wide) return whole;
    return d.narrow(type.bits == 32 ? whole.high : d.op(shr_u, whole.low, d.constant(type.bits)));
}

template <bool Add>
void lower_multiply(Decoder& d) {
    const std::optional<std::size_t> mode = d.take_any({"lo", "hi", "wide"});
    if (!mode) d.malformed("needs .lo, .hi or .wide");
    const auto part = static_cast<Part>(*mode);
    const ptx::Type type = integer_type(d, Add ? 4 : 3);
    const ptx::Type result{type.kind, static_cast<std::uint8_t>(part == Part::wide ? 2 * type.bits : type.bits)};
    if (Add && part == Part::low && type.bits <= 32 && d.instruction().modifiers.size() == 2 &&
        d.instruction().opcode == "mad") {
        d.write(d.op(mad, d.read(1, type).low, d.read(2, type).low, d.read(3, type).low), type);
        return;
    }
    const Value value = multiply(d, d.read(1, type), d.read(2, type), type, part);
    if (Add && part == Part::high && type == ptx::s32 && d.take("sat")) {
        d.write(saturated_sum(d, value, d.read(3, type)), type);
        return;
    }
    d.write(Add ? chained_sum(d, value, d.read(3, result), result) : value, result);
}

template <bool Add>
void lower_multiply24(Decoder& d) {
    const bool high = d.take_any({"lo", "hi"}) == 1U;
    const ptx::Type type = integer_type(d, Add ? 4 : 3);
    const auto factor = [&](std::size_t i) { return d.extend32(d.read(i, type).low, {type.kind, 24}); };
    const Value whole = product(d, factor(1), factor(2), type.is_signed());
    const Slot value =
        high ? d.op(bit_or, d.op(shr_u, whole.low, d.constant(16)), d.op(shl, whole.high, d.constant(16))) : whole.low;
    if (Add && high && type == ptx::s32 && d.take("sat")) {
        d.write(saturated_sum(d, d.narrow(value), d.read(3, type)), type);
        return;
    }
    d.write(Add ? d.op(add, value, d.read(3, type).low) : value, type);
}

template <bool Largest>
void lower_extreme(Decoder& d) {
    const ptx::Type type = integer_type(d, 3);
    const Value a = d.read(1, type);
    const Value b = d.read(2, type);
    if (type.bits == 64) {
        d.write(d.select(integer_less(d, a, b, type), Largest ? b : a, Largest ? a : b, type), type);
        return;
    }
    constexpr std::array kinds = Largest ? std::array{max_u, max_s} : std::array{min_u, min_s};
    d.write(d.op(kinds[type.is_signed() ? 1 : 0], d.extend32(a.low, type), d.extend32(b.low, type)), type);
}

template <bool Absolute>
void lower_negate(Decoder& d) {
    const ptx::Type type = integer_type(d, 2);
    const Value a = d.read(1, type);
    const Value negated = sum(d, d.constant64(0), a, type, true);
    d.write(Absolute ? d.select(integer_less(d, a, d.constant64(0), type), negated, a, type) : negated, type);
}

void lower_sad(Decoder& d) {
    const ptx::Type type = integer_type(d, 4);
    const Value a = d.read(1, type);
    const Value b = d.read(2, type);
    const Value distance =
        d.select(integer_less(d, a, b, type), sum(d, b, a, type, true), sum(d, a, b, type, true), type);
    d.write(sum(d, distance, d.read(3, type), type), type);
}

/// add, min and max on pairs of half-words; and min and max with .relu.
bool lower_pair_or_relu(Decoder& d) {
    constexpr auto opcodes = std::to_array<std::string_view>({"add", "min", "max"});
    const auto which = static_cast<std::size_t>(std::ranges::find(opcodes, d.instruction().opcode) - opcodes.begin());
    if (which == opcodes.size()) return false;
    const std::optional<std::size_t> pair = d.take_any({"u16x2", "s16x2"});
    const bool relu = which > 0 && d.take("relu");
    if (!pair && !relu) return false;
    const ptx::Type type =
        pair ? ptx::Type{*pair == 0 ? ptx::Type::Kind::unsigned_int : ptx::Type::Kind::signed_int, 16} : d.take_type();
    if (!pair && type != ptx::s32) d.refuse();
    d.expect_operands(3);
    const auto part = [&](std::uint32_t shift) {
        const auto source = [&](std::size_t i) {
            return d.extend32(d.op(shr_u, d.read(i, ptx::b32).low, d.constant(shift)), type);
        };
        const Slot result = d.op(std::array{add, min_s, max_s}[which], source(1), source(2));
        return d.op(shl, relu ? d.op(max_s, result, d.constant(0)) : result, d.constant(shift));
    };
    d.write(pair ? d.op(select, d.constant(0xffff), part(0), part(16)) : part(0), ptx::b32);
    return true;
}

constexpr auto lowerings = std::to_array<Lowering>({
    {"add", lower_add<false>},
    {"addc", lower_add<false>},
    {"sub", lower_add<true>},
    {"subc", lower_add<true>},
    {"mul", lower_multiply<false>},
    {"mad", lower_multiply<true>},
    {"madc", lower_multiply<true>},
    {"mul24", lower_multiply24<false>},
    {"mad24", lower_multiply24<true>},
    {"div", lower_each_lane<divide, 2>},
    {"rem", lower_each_lane<remainder, 2>},
    {"min", lower_extreme<false>},
    {"max", lower_extreme<true>},
    {"neg", lower_negate<false>},
    {"abs", lower_negate<true>},
    {"sad", lower_sad},
});

}  // namespace

bool lower_integer(Decoder& decoder) {
    return !decoder.peek_type().is_float() && (lower_pair_or_relu(decoder) || lower_from(lowerings, decoder));
}

}  // namespace texelink::cpu
