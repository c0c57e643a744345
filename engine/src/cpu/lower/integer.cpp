// Integer arithmetic.

#include "cpu/lower/integer.hpp"

#include <bit>

namespace texelink::cpu {
namespace {

using enum Lanewise;

Value sum(Decoder& decoder, Value a, Value b, ptx::Type type, bool subtract = false) {
    const std::optional<std::uint64_t> left = decoder.known(a);
    const std::optional<std::uint64_t> right = decoder.known(b);
    if (type.bits == 64 && left && right) return decoder.constant64(subtract ? *left - *right : *left + *right);
    if (type.bits == 64) return decoder.op64(subtract ? sub64 : add64, a, b);
    return decoder.narrow(decoder.op(subtract ? sub : add, a.low, b.low));
}

/// The sum of an add, sub or mad, with the carry that its opcode takes in and that `.cc` gives out.
///
/// There is one flag, and a GPU subtracts by adding the complement. So after a subtraction the flag is set when there
/// was no borrow, and nvcc's 128-bit division mixes sub.cc with addc on that understanding.
Value chained_sum(Decoder& decoder, Value a, Value b, ptx::Type type, bool subtract = false) {
    const ptx::Type plain{ptx::Type::Kind::unsigned_int, type.bits};
    const auto wrapped = [&](Value before, Value after) {
        return subtract ? integer_less(decoder, before, after, plain) : integer_less(decoder, after, before, plain);
    };
    const Slot complement = decoder.constant(subtract ? 1 : 0);
    Value result = sum(decoder, a, b, type, subtract);
    Slot overflowed = wrapped(a, result);
    if (decoder.instruction().opcode.ends_with('c')) {
        const Value partial = result;
        const Slot incoming = decoder.op(bit_xor, decoder.builder().get(decoder.carry()), complement);
        result = sum(decoder, partial, decoder.narrow(incoming), type, subtract);
        overflowed = decoder.op(bit_or, overflowed, wrapped(partial, result));
    }
    if (decoder.take("cc")) {
        const Slot outgoing = decoder.op_imm(bit_and, overflowed, 1);
        decoder.builder().set(decoder.carry(), decoder.op(bit_xor, outgoing, complement));
    }
    return result;
}

/// Of two s32.
Value saturated_sum(Decoder& decoder, Value first, Value second, bool subtract = false) {
    const Word a(decoder, first.low);
    const Word b(decoder, second.low);
    const Word wrapped = subtract ? a - b : a + b;
    const Word may_overflow = subtract ? a ^ b : ~(a ^ b);
    const Word overflowed = (may_overflow & (a ^ wrapped)).sign();
    return decoder.narrow(overflowed.pick(a.sign() ^ 0x7fffffff, wrapped).slot());
}

template <bool Subtract>
void lower_add(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 3);
    if (type == ptx::s32 && decoder.take("sat")) {
        decoder.write(saturated_sum(decoder, decoder.read(1, type), decoder.read(2, type), Subtract), type);
    } else {
        decoder.write(chained_sum(decoder, decoder.read(1, type), decoder.read(2, type), type, Subtract), type);
    }
}

/// The whole product of two extended 32-bit values.
Value product(Decoder& decoder, Slot a, Slot b, bool is_signed) {
    const std::uint32_t factor = decoder.builder().constant_value(b).value_or(0);
    if (factor < 0x80000000 && std::has_single_bit(factor)) {
        const auto shift = static_cast<std::uint32_t>(std::countr_zero(factor));
        return {decoder.op_imm(shl, a, shift), decoder.op_imm(is_signed ? shr_s : shr_u, a, 32 - shift)};
    }
    return {decoder.op(mul, a, b), decoder.op(is_signed ? mul_high_s : mul_high_u, a, b)};
}

/// The upper half of the product of two 64-bit values, by long multiplication.
Value upper_product(Decoder& decoder, Value a, Value b, bool is_signed) {
    const auto plus = [&](Value total, Slot word) { return decoder.op64(add64, total, decoder.narrow(word)); };
    const Slot carried = product(decoder, a.low, b.low, false).high;
    const Value first = plus(product(decoder, a.low, b.high, false), carried);
    const Value second = plus(product(decoder, a.high, b.low, false), first.low);
    const Value upper = plus(plus(product(decoder, a.high, b.high, false), first.high), second.high);
    if (!is_signed) return upper;
    const Value less_b = decoder.op64(sub64, upper, both_words(decoder, bit_and, sign_of(decoder, a, ptx::b64), b));
    return decoder.op64(sub64, less_b, both_words(decoder, bit_and, sign_of(decoder, b, ptx::b64), a));
}

enum class Part : std::uint8_t { low, high, wide };

Value multiply(Decoder& decoder, Value a, Value b, ptx::Type type, Part part) {
    if (type.bits == 64 && part == Part::wide) decoder.malformed("cannot widen 64 bits");
    if (type.bits == 64 && part == Part::high) return upper_product(decoder, a, b, type.is_signed());
    if (type.bits == 64) {
        const Value low = product(decoder, a.low, b.low, false);
        const Slot cross = decoder.op(add, decoder.op(mul, a.low, b.high), decoder.op(mul, a.high, b.low));
        return {low.low, decoder.op(add, low.high, cross)};
    }
    if (part == Part::low) return decoder.narrow(product(decoder, a.low, b.low, false).low);
    const Value whole =
        product(decoder, decoder.extend32(a.low, type), decoder.extend32(b.low, type), type.is_signed());
    if (part == Part::wide) return whole;
    return decoder.narrow(type.bits == 32 ? whole.high : decoder.op_imm(shr_u, whole.low, type.bits));
}

template <bool Add>
void lower_multiply(Decoder& decoder) {
    const std::optional<Part> mode =
        decoder.take_choice<Part>({{"lo", Part::low}, {"hi", Part::high}, {"wide", Part::wide}});
    if (!mode) decoder.malformed("needs .lo, .hi or .wide");
    const Part part = *mode;
    const ptx::Type type = integer_type(decoder, Add ? 4 : 3);
    const ptx::Type result{type.kind, static_cast<std::uint8_t>(part == Part::wide ? 2 * type.bits : type.bits)};
    const bool plain_mad = decoder.instruction().opcode == "mad" && decoder.instruction().modifiers.size() == 2;
    if (plain_mad && part == Part::low && type.bits <= 32) {
        decoder.write(decoder.op(mad, decoder.read(1, type).low, decoder.read(2, type).low, decoder.read(3, type).low),
                      type);
        return;
    }
    const Value value = multiply(decoder, decoder.read(1, type), decoder.read(2, type), type, part);
    if (Add && part == Part::high && type == ptx::s32 && decoder.take("sat")) {
        decoder.write(saturated_sum(decoder, value, decoder.read(3, type)), type);
        return;
    }
    decoder.write(Add ? chained_sum(decoder, value, decoder.read(3, result), result) : value, result);
}

template <bool Add>
void lower_multiply24(Decoder& decoder) {
    const bool high = decoder.take_any({"lo", "hi"}) == "hi";
    const ptx::Type type = integer_type(decoder, Add ? 4 : 3);
    const auto factor = [&](std::size_t i) { return decoder.extend32(decoder.read(i, type).low, {type.kind, 24}); };
    const Value whole = product(decoder, factor(1), factor(2), type.is_signed());
    const Slot value =
        high ? decoder.op(bit_or, decoder.op_imm(shr_u, whole.low, 16), decoder.op_imm(shl, whole.high, 16))
             : whole.low;
    if (Add && high && type == ptx::s32 && decoder.take("sat")) {
        decoder.write(saturated_sum(decoder, decoder.narrow(value), decoder.read(3, type)), type);
        return;
    }
    decoder.write(Add ? decoder.op(add, value, decoder.read(3, type).low) : value, type);
}

struct Division {
    Value quotient;
    Value remainder;
};

/// Multiplies by a reciprocal, which is worked out only once where the divisor is the same in all threads. The quotient
/// that this gives is at most 1 short.
Division divide_words(Decoder& decoder, Word a, Word b) {
    const std::uint32_t known = decoder.builder().constant_value(b.slot()).value_or(0);
    const Word reciprocal = known != 0 ? b.constant(~0U / known) : b.op(reciprocal_u);
    const Word quotient = a.op(mul_high_u, reciprocal);
    const Word remainder = a - quotient * b;
    const Word is_short = remainder.op(ge_u, b);
    return {decoder.narrow((quotient - is_short).slot()), decoder.narrow((remainder - (is_short & b)).slot())};
}

Division divide_unsigned(Decoder& decoder, Value a, Value b, ptx::Type type) {
    if (type.bits < 64) return divide_words(decoder, Word(decoder, a.low), Word(decoder, b.low));
    const Value quotient = decoder.apply(div_u64, {a, b});
    return {quotient, sum(decoder, a, multiply(decoder, quotient, b, type, Part::low), type, true)};
}

/// The operands come extended.
Division divide_signed(Decoder& decoder, Value a, Value b, ptx::Type type) {
    const auto negated_where = [&](Value sign, Value value) {
        return sum(decoder, both_words(decoder, bit_xor, value, sign), sign, type, true);
    };
    const Value a_sign = sign_of(decoder, a, type);
    const Value b_sign = sign_of(decoder, b, type);
    const Value a_size = negated_where(a_sign, a);
    const Value b_size = negated_where(b_sign, b);
    const Division sizes = divide_unsigned(decoder, a_size, b_size, type);
    return {negated_where(both_words(decoder, bit_xor, a_sign, b_sign), sizes.quotient),
            negated_where(a_sign, sizes.remainder)};
}

template <Value Division::* Result>
void lower_divide(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 3);
    const Value a = decoder.extend64(decoder.read(1, type), type);
    const Value b = decoder.extend64(decoder.read(2, type), type);
    const auto divide = type.is_signed() ? divide_signed : divide_unsigned;
    const Value result = divide(decoder, a, b, type).*Result;
    // PTX leaves division by zero to the machine, and NVIDIA's gives all ones.
    const Slot by_zero = decoder.op_imm(eq, type.bits == 64 ? decoder.op(bit_or, b.low, b.high) : b.low, 0);
    decoder.write(both_words(decoder, bit_or, result, {by_zero, by_zero}), type);
}

template <bool Largest>
void lower_extreme(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 3);
    decoder.write(extreme(decoder, decoder.read(1, type), decoder.read(2, type), type, Largest), type);
}

template <bool Absolute>
void lower_negate(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 2);
    const Value a = decoder.read(1, type);
    const Value negated = sum(decoder, decoder.constant64(0), a, type, true);
    decoder.write(
        Absolute ? decoder.select(integer_less(decoder, a, decoder.constant64(0), type), negated, a, type) : negated,
        type);
}

void lower_sad(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 4);
    const Value a = decoder.read(1, type);
    const Value b = decoder.read(2, type);
    const Value distance = decoder.select(integer_less(decoder, a, b, type), sum(decoder, b, a, type, true),
                                          sum(decoder, a, b, type, true), type);
    decoder.write(sum(decoder, distance, decoder.read(3, type), type), type);
}

std::optional<Lanewise> pair_op(std::string_view opcode) {
    if (opcode == "add") return add;
    if (opcode == "min") return min_s;
    if (opcode == "max") return max_s;
    return std::nullopt;
}

/// add, min and max on pairs of half-words; and min and max with .relu.
bool lower_pair_or_relu(Decoder& decoder) {
    const std::optional<Lanewise> kind = pair_op(decoder.instruction().opcode);
    if (!kind) return false;
    const std::optional<ptx::Type> pair = decoder.take_choice<ptx::Type>(
        {{"u16x2", {ptx::Type::Kind::unsigned_int, 16}}, {"s16x2", {ptx::Type::Kind::signed_int, 16}}});
    const bool relu = kind != add && decoder.take("relu");
    if (!pair && !relu) return false;
    const ptx::Type type = pair ? *pair : decoder.take_type();
    if (!pair && type != ptx::s32) decoder.refuse();
    decoder.expect_operands(3);
    const auto part = [&](std::uint32_t shift) {
        const auto source = [&](std::size_t i) {
            return decoder.extend32(decoder.op_imm(shr_u, decoder.read(i, ptx::b32).low, shift), type);
        };
        const Slot result = decoder.op(*kind, source(1), source(2));
        return decoder.op_imm(shl, relu ? decoder.op_imm(max_s, result, 0) : result, shift);
    };
    decoder.write(pair ? decoder.op(select, decoder.constant(0xffff), part(0), part(16)) : part(0), ptx::b32);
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
    {"div", lower_divide<&Division::quotient>},
    {"rem", lower_divide<&Division::remainder>},
    {"min", lower_extreme<false>},
    {"max", lower_extreme<true>},
    {"neg", lower_negate<false>},
    {"abs", lower_negate<true>},
    {"sad", lower_sad},
});

}  // namespace

Value extreme(Decoder& decoder, Value a, Value b, ptx::Type type, bool largest) {
    if (type.bits == 64)
        return decoder.select(integer_less(decoder, a, b, type), largest ? b : a, largest ? a : b, type);
    const Lanewise of_signed = largest ? max_s : min_s;
    const Lanewise of_unsigned = largest ? max_u : min_u;
    const Lanewise kind = type.is_signed() ? of_signed : of_unsigned;
    return decoder.narrow(decoder.op(kind, decoder.extend32(a.low, type), decoder.extend32(b.low, type)));
}

bool lower_integer(Decoder& decoder) {
    return !decoder.peek_type().is_float() && (lower_pair_or_relu(decoder) || lower_from(lowerings, decoder));
}

}  // namespace texelink::cpu
