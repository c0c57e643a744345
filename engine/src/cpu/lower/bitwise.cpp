// Logic, shifts, bit counts, bit fields and byte permutation.

#include <algorithm>

#include "base/bits.hpp"
#include "cpu/lower/integer.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

// Counts.

Word count_ones(Word x) {
    const Word twos = x - ((x >> 1) & 0x55555555);
    const Word fours = (twos & 0x33333333) + ((twos >> 2) & 0x33333333);
    return ((fours + (fours >> 4)) & 0x0f0f0f0f).op(add_bytes, 0);
}

/// The bits up to the highest that is set, read from a float's exponent. Clearing the next bit keeps that from
/// rounding.
Word bit_width(Word x) { return (((x & ~(x >> 1)).op(u32_to_f32) >> 23) - 126).op(max_s, 0); }

Word bit_width(Decoder& decoder, Value value, ptx::Type type) {
    const Word low(decoder, value.low);
    if (type.bits < 64) return bit_width(low);
    const Word high(decoder, value.high);
    const Word has_high = high.op(ne, 0);
    return bit_width(has_high.pick(high, low)) + (has_high & 32);
}

Word reversed(Word x) {
    for (std::uint32_t span = 16; span > 0; span /= 2) {
        const Word lower_parts = x.constant(~0U / ((1U << span) + 1));
        const Word down = x >> span;
        x = lower_parts.pick(down, x << span);
    }
    return x;
}

/// The place of the nth set bit, counting up from a base, or down for a negative n; for 0, the base if it is set.
std::uint64_t find_nth_set(const Operands& in, const Op& /*op*/) {
    const std::int64_t n = sign_extend(in[2], 32);
    std::int64_t left = n == 0 ? 1 : std::abs(n);
    const std::uint32_t step = n < 0 ? ~0U : 1;
    for (auto place = static_cast<std::uint32_t>(in[1]); place < 32; place += step) {
        if ((in[0] >> place & 1) != 0) --left;
        if (left == 0) return place;
        if (n == 0) break;
    }
    return ~0ULL;
}

Value read_extended(Decoder& decoder, std::size_t operand, ptx::Type type) {
    return decoder.extend64(decoder.read(operand, type), type);
}

void lower_popc(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 2);
    const Value value = read_extended(decoder, 1, type);
    const Word in_low = count_ones(Word(decoder, value.low));
    decoder.write((type.bits == 64 ? in_low + count_ones(Word(decoder, value.high)) : in_low).slot(), ptx::u32);
}

void lower_clz(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 2);
    const Word width = bit_width(decoder, read_extended(decoder, 1, type), type);
    decoder.write((width.constant(type.bits) - width).slot(), ptx::u32);
}

/// The place of the highest bit that is not a sign; or with .shiftamt, the shift that brings it to the top.
void lower_bfind(Decoder& decoder) {
    const bool as_shift = decoder.take("shiftamt");
    const ptx::Type type = integer_type(decoder, 2);
    Value value = read_extended(decoder, 1, type);
    if (type.is_signed()) value = both_words(decoder, bit_xor, value, sign_of(decoder, value, type));
    const Word width = bit_width(decoder, value, type);
    decoder.write((as_shift ? (width.constant(type.bits) - width) | width.op(eq, 0) : width - 1).slot(), ptx::u32);
}

void lower_brev(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 2);
    const Value value = decoder.read(1, type);
    const Word from_low = reversed(Word(decoder, value.low));
    if (type.bits == 64) {
        decoder.write({reversed(Word(decoder, value.high)).slot(), from_low.slot()}, type);
    } else {
        decoder.write((from_low >> (32U - type.bits)).slot(), type);
    }
}

void lower_fns(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 4);
    const std::array sources{decoder.read(1, type), decoder.read(2, type), decoder.read(3, type)};
    decoder.write(decoder.scalar({.scalar = find_nth_set}, sources), type);
}

// Logic.

template <Lanewise Kind, bool Unary = false>
void lower_logic(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(Unary ? 2 : 3);
    const Value a = decoder.read(1, type);
    const Value b = Unary ? decoder.constant64(~0ULL) : decoder.read(2, type);
    decoder.write(both_words(decoder, Kind, a, b), type);
}

void lower_cnot(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 2);
    const Value a = decoder.extend64(decoder.read(1, type), type);
    const Slot is_zero = decoder.op_imm(eq, decoder.op(bit_or, a.low, a.high), 0);
    decoder.write(decoder.op_imm(bit_and, is_zero, 1), type);
}

void lower_lop3(Decoder& decoder) {
    const std::optional<Lanewise> combine = decoder.take_choice<Lanewise>({{"or", bit_or}, {"and", bit_and}});
    const ptx::Type type = integer_type(decoder, combine ? 6 : 5);
    const std::uint64_t table = decoder.operand(4).bits;
    const auto row = [&](unsigned index) {
        const auto entry = [&](unsigned bit) { return decoder.constant((table >> bit & 1) != 0 ? ~0U : 0); };
        return decoder.op(select, decoder.read(3, type).low, entry(2 * index + 1), entry(2 * index));
    };
    const Slot b = decoder.read(2, type).low;
    const Slot if_a = decoder.op(select, b, row(3), row(2));
    const Slot unless_a = decoder.op(select, b, row(1), row(0));
    const Slot result = decoder.op(select, decoder.read(1, type).low, if_a, unless_a);
    if (!combine) {
        decoder.write(result, type);
        return;
    }
    const ptx::Operand& targets = decoder.operand(0);
    if (targets.kind != ptx::Operand::Kind::either) decoder.malformed("needs a predicate for its second result");
    const Slot holds = decoder.op(*combine, decoder.op_imm(ne, result, 0), decoder.read(5, ptx::pred).low);
    decoder.write(targets.items[0], decoder.narrow(result), type);
    decoder.write(targets.items[1], decoder.narrow(holds), ptx::pred);
}

// Shifts and fields.

Value shift64_by_constant(Decoder& decoder, Value a, std::uint32_t count, Lanewise kind) {
    if (kind == shl) {
        if (count >= 32) return {decoder.constant(0), decoder.op_imm(shl, a.low, count - 32)};
        return {decoder.op_imm(shl, a.low, count),
                decoder.op(bit_or, decoder.op_imm(shl, a.high, count), decoder.op_imm(shr_u, a.low, 32 - count))};
    }
    if (count >= 32) {
        const Slot fill = kind == shr_s ? decoder.op_imm(shr_s, a.high, 31) : decoder.constant(0);
        return {decoder.op_imm(kind, a.high, count - 32), fill};
    }
    return {decoder.op(bit_or, decoder.op_imm(shr_u, a.low, count), decoder.op_imm(shl, a.high, 32 - count)),
            decoder.op_imm(kind, a.high, count)};
}

/// `kind` is shl, shr_u or shr_s.
Value shift64(Decoder& decoder, Value a, Word count, Lanewise kind) {
    if (const std::optional<std::uint32_t> fixed = decoder.builder().constant_value(count.slot()))
        return shift64_by_constant(decoder, a, *fixed, kind);
    const Value sign = kind == shr_s ? sign_of(decoder, a, ptx::b64) : decoder.constant64(0);
    a = both_words(decoder, bit_xor, a, sign);
    const Word low(decoder, a.low);
    const Word high(decoder, a.high);
    // Of these two, one that is negative is a large count, and gives zero.
    const Word short_of_word = count.constant(32) - count;
    const Word past_word = count - 32;
    if (kind == shl)
        return {(low << count).slot(), ((high << count) | (low >> short_of_word) | (low << past_word)).slot()};
    const Word lower = (low >> count) | (high << short_of_word) | (high >> past_word);
    return both_words(decoder, bit_xor, {lower.slot(), (high >> count).slot()}, sign);
}

Value shift_left(Decoder& decoder, Value a, Word count, ptx::Type type) {
    if (type.bits == 64) return shift64(decoder, a, count, shl);
    return decoder.narrow(decoder.op(shl, a.low, count.slot()));
}

Value shift_right(Decoder& decoder, Value a, Word count, ptx::Type type) {
    const Lanewise kind = type.is_signed() ? shr_s : shr_u;
    if (type.bits == 64) return shift64(decoder, a, count, kind);
    return decoder.narrow(decoder.op(kind, decoder.extend32(a.low, type), count.slot()));
}

template <auto Shift>
void lower_shift(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 3);
    const Value a = decoder.read(1, type);
    decoder.write(Shift(decoder, a, Word(decoder, decoder.read(2, ptx::u32).low), type), type);
}

/// A count of bits: taken modulo 32 by .wrap, and limited to 32 by .clamp.
Slot bit_count(Decoder& decoder, std::size_t operand, bool wrap) {
    const Slot count = decoder.read(operand, ptx::u32).low;
    return wrap ? decoder.op_imm(bit_and, count, 31) : decoder.op_imm(min_u, count, 32);
}

Slot low_ones(Decoder& decoder, Slot count) { return decoder.invert(decoder.op(shl, decoder.constant(~0U), count)); }

bool take_wrap(Decoder& decoder) { return decoder.take_any({"clamp", "wrap"}) == "wrap"; }

void lower_funnel_shift(Decoder& decoder) {
    const bool left = decoder.take_any({"r", "l"}) == "l";
    const ptx::Type type = integer_type(decoder, 4);
    const Slot count = bit_count(decoder, 3, take_wrap(decoder));
    const Slot rest = decoder.op(sub, decoder.constant(32), count);
    const Slot from_low = decoder.op(shr_u, decoder.read(1, type).low, left ? rest : count);
    const Slot from_high = decoder.op(shl, decoder.read(2, type).low, left ? count : rest);
    decoder.write(decoder.op(bit_or, from_low, from_high), type);
}

void lower_bit_mask(Decoder& decoder) {
    const bool wrap = take_wrap(decoder);
    const ptx::Type type = integer_type(decoder, 3);
    decoder.write(decoder.op(shl, low_ones(decoder, bit_count(decoder, 2, wrap)), bit_count(decoder, 1, wrap)), type);
}

void lower_extend(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 3);
    const Slot spare = decoder.op(sub, decoder.constant(32), bit_count(decoder, 2, take_wrap(decoder)));
    const Slot at_top = decoder.op(shl, decoder.read(1, type).low, spare);
    decoder.write(decoder.op(type.is_signed() ? shr_s : shr_u, at_top, spare), type);
}

/// A position or length of a bit field.
Word field_operand(Decoder& decoder, std::size_t operand) {
    return Word(decoder, decoder.read(operand, ptx::u32).low) & 255;
}

Value field_mask(Decoder& decoder, Word length, ptx::Type type) {
    const Value ones = decoder.constant64(~0ULL);
    return both_words(decoder, bit_xor, shift_left(decoder, ones, length, type), ones);
}

void lower_extract(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 4);
    const Value value = decoder.read(1, type);
    Value field = shift_right(decoder, value, field_operand(decoder, 2), type);
    const Word length = field_operand(decoder, 3);
    if (!type.is_signed()) {
        decoder.write(both_words(decoder, bit_and, field, field_mask(decoder, length, type)), type);
        return;
    }
    const Word spare = (length.constant(type.bits) - length).op(max_s, 0);
    field = shift_right(decoder, shift_left(decoder, field, spare, type), spare, type);
    decoder.write(decoder.select(length.op(ne, 0).slot(), field, decoder.constant64(0), type), type);
}

void lower_insert(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 5);
    const Word place = field_operand(decoder, 3);
    const Value mask = shift_left(decoder, field_mask(decoder, field_operand(decoder, 4), type), place, type);
    const Value field = shift_left(decoder, decoder.read(1, type), place, type);
    const Value rest = decoder.read(2, type);
    decoder.write(
        {decoder.op(select, mask.low, field.low, rest.low), decoder.op(select, mask.high, field.high, rest.high)},
        type);
}

// Permutation.

/// The first two are eight bytes. There is a selector of four bits for each byte of the result.
Word permuted(Word a, Word b, Word selectors) {
    Word result = a.constant(0);
    for (std::uint32_t k = 0; k < 4; ++k) {
        const Word selector = selectors >> (4 * k);
        const Word source = (selector << 29).sign().pick(b, a);
        const Word at_top = source << ((~selector & 3) << 3);
        const Word spreads_sign = (selector << 28).sign();
        result = result | ((spreads_sign.pick(at_top.sign(), at_top) >> 24) << (8 * k));
    }
    return result;
}

void lower_permute(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 4);
    const std::optional<std::uint32_t> fixed = decoder.builder().constant_value(decoder.read(3, type).low);
    // Compilers pack and unpack bytes so.
    constexpr std::uint32_t sign_spreading = 0x8888;
    if (fixed && (*fixed & sign_spreading) == 0 && decoder.instruction().modifiers.size() == 1) {
        Slot result = decoder.constant(0);
        for (std::uint32_t k = 0; k < 4; ++k) {
            const std::uint32_t byte = *fixed >> 4 * k & 3;
            const Slot word = decoder.read(1 + (*fixed >> (4 * k + 2) & 1), type).low;
            const Slot moved =
                byte < k ? decoder.op_imm(shl, word, 8 * (k - byte)) : decoder.op_imm(shr_u, word, 8 * (byte - k));
            result = k == 0 ? moved : decoder.op(select, decoder.constant(0xffU << 8 * k), moved, result);
        }
        decoder.write(result, type);
        return;
    }
    // A mode is four sets of selectors, of which the third operand picks one.
    const std::optional<std::uint64_t> mode = decoder.take_choice<std::uint64_t>({
        {"f4e", 0x6543'5432'4321'3210},
        {"b4e", 0x0123'7012'6701'5670},
        {"rc8", 0x3333'2222'1111'0000},
        {"ecl", 0x3333'3222'3211'3210},
        {"ecr", 0x3210'2210'1110'0000},
        {"rc16", 0x3232'1010'3232'1010},
    });
    const auto source = [&](std::size_t index) { return Word(decoder, decoder.read(index, type).low); };
    Word selectors = source(3);
    if (mode) selectors = Word(decoder, shift64(decoder, decoder.constant64(*mode), (selectors & 3) << 4, shr_u).low);
    decoder.write(permuted(source(1), source(2), selectors).slot(), type);
}

constexpr auto lowerings = std::to_array<Lowering>({
    {"and", lower_logic<bit_and>},
    {"or", lower_logic<bit_or>},
    {"xor", lower_logic<bit_xor>},
    {"not", lower_logic<bit_xor, true>},
    {"cnot", lower_cnot},
    {"lop3", lower_lop3},
    {"shl", lower_shift<shift_left>},
    {"shr", lower_shift<shift_right>},
    {"shf", lower_funnel_shift},
    {"bmsk", lower_bit_mask},
    {"szext", lower_extend},
    {"popc", lower_popc},
    {"clz", lower_clz},
    {"bfind", lower_bfind},
    {"fns", lower_fns},
    {"brev", lower_brev},
    {"bfe", lower_extract},
    {"bfi", lower_insert},
    {"prmt", lower_permute},
});

}  // namespace

bool lower_bitwise(Decoder& decoder) { return !decoder.peek_type().is_float() && lower_from(lowerings, decoder); }

}  // namespace texelink::cpu
