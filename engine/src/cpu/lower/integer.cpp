// Integer arithmetic.

#include "cpu/lower/integer.hpp"

#include <algorithm>
#include <limits>

namespace texelink::cpu {
namespace {

using enum Lanewise;

// One lane each. Operands come extended to 64 bits.

// PTX leaves division by zero to the machine, and NVIDIA's gives all ones.
std::uint64_t divide(const Operands& in, const Op& op) {
    if (in[1] == 0) return ~0ULL;
    if (!op.type.is_signed()) return in[0] / in[1];
    return in[1] == ~0ULL ? 0 - in[0] : static_cast<std::uint64_t>(as_signed(in[0]) / as_signed(in[1]));
}

std::uint64_t remainder(const Operands& in, const Op& op) {
    return in[1] == 0 ? ~0ULL : in[0] - divide(in, op) * in[1];
}

std::uint64_t multiply_high64(const Operands& in, const Op& op) {
    const auto high = static_cast<std::uint64_t>(static_cast<__uint128_t>(in[0]) * in[1] >> 64);
    if (!op.type.is_signed()) return high;
    return high - (as_signed(in[0]) < 0 ? in[1] : 0) - (as_signed(in[1]) < 0 ? in[0] : 0);
}

template <bool Subtract>
std::uint64_t add_saturated(const Operands& in, const Op& /*op*/) {
    using Limits = std::numeric_limits<std::int32_t>;
    const std::int64_t exact = as_signed(Subtract ? in[0] - in[1] : in[0] + in[1]);
    return static_cast<std::uint64_t>(std::clamp<std::int64_t>(exact, Limits::min(), Limits::max()));
}

// Lowering.

Value sum(Decoder& decoder, Value a, Value b, ptx::Type type, bool subtract = false) {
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

/// For the .sat of mad.hi.s32 and mad24.hi.s32.
Value saturated_sum(Decoder& decoder, Value a, Value b) {
    return decoder.scalar({.scalar = add_saturated<false>},
                          std::array{decoder.extend64(a, ptx::s32), decoder.extend64(b, ptx::s32)});
}

template <bool Subtract>
void lower_add(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 3);
    if (type == ptx::s32 && decoder.take("sat")) {
        decoder.write(each_lane(decoder, add_saturated<Subtract>, type, 2), type);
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

enum class Part : std::uint8_t { low, high, wide };

Value multiply(Decoder& decoder, Value a, Value b, ptx::Type type, Part part) {
    if (type.bits == 64 && part == Part::wide) decoder.malformed("cannot widen 64 bits");
    if (type.bits == 64 && part == Part::high)
        return decoder.scalar({.scalar = multiply_high64, .type = type}, std::array{a, b});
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

template <bool Largest>
void lower_extreme(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 3);
    const Value a = decoder.read(1, type);
    const Value b = decoder.read(2, type);
    if (type.bits == 64) {
        decoder.write(decoder.select(integer_less(decoder, a, b, type), Largest ? b : a, Largest ? a : b, type), type);
        return;
    }
    constexpr Lanewise of_signed = Largest ? max_s : min_s;
    constexpr Lanewise of_unsigned = Largest ? max_u : min_u;
    const Lanewise kind = type.is_signed() ? of_signed : of_unsigned;
    decoder.write(decoder.op(kind, decoder.extend32(a.low, type), decoder.extend32(b.low, type)), type);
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
