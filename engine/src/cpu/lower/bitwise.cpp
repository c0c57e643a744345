// Logic, shifts, bit counts, bit fields and byte permutation.

#include <algorithm>

#include "base/bits.hpp"
#include "cpu/lower/integer.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

// One lane each. Operands come extended to 64 bits.

std::uint64_t shift_left64(const Operands& in, const Op& /*op*/) { return in[1] < 64 ? in[0] << in[1] : 0; }

std::uint64_t shift_right64(const Operands& in, const Op& op) {
    if (op.type.is_signed()) return static_cast<std::uint64_t>(as_signed(in[0]) >> std::min<std::uint64_t>(in[1], 63));
    return in[1] < 64 ? in[0] >> in[1] : 0;
}

std::uint64_t count_ones(const Operands& in, const Op& /*op*/) {
    return static_cast<std::uint64_t>(std::popcount(in[0]));
}
std::uint64_t leading_zeros(const Operands& in, const Op& op) {
    return op.type.bits - static_cast<std::uint64_t>(std::bit_width(in[0]));
}

std::uint64_t reverse_bits(const Operands& in, const Op& op) {
    std::uint64_t result = 0;
    for (unsigned bit = 0; bit < op.type.bits; ++bit) result = result << 1 | (in[0] >> bit & 1);
    return result;
}

/// The place of the highest bit that is not a sign; or with `AsShift`, the shift that brings it to the top.
template <bool AsShift>
std::uint64_t find_top_bit(const Operands& in, const Op& op) {
    const bool negative = op.type.is_signed() && as_signed(in[0]) < 0;
    const auto length = static_cast<std::uint64_t>(std::bit_width(negative ? ~in[0] : in[0]));
    return AsShift && length != 0 ? op.type.bits - length : length - 1;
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

std::uint64_t extract_field(const Operands& in, const Op& op) {
    const auto length = static_cast<unsigned>(in[2] & 255);
    if (length == 0) return 0;
    const std::uint64_t field = shift_right64({in[0], in[1] & 255}, op);
    return op.type.is_signed() ? static_cast<std::uint64_t>(sign_extend(field, std::min(length, 64U)))
                               : field & low_mask(length);
}

std::uint64_t insert_field(const Operands& in, const Op& op) {
    const std::uint64_t field = shift_left64({low_mask(static_cast<unsigned>(in[3] & 255)), in[2] & 255}, op);
    return (in[1] & ~field) | (shift_left64({in[0], in[2] & 255}, op) & field);
}

/// The first two operands are eight bytes, and the third has a selector of four bits for each byte of the result.
std::uint64_t permute_bytes(const Operands& in, const Op& /*op*/) {
    const std::uint64_t bytes = in[1] << 32 | in[0];
    std::uint64_t result = 0;
    for (unsigned k = 0; k < 4; ++k) {
        const std::uint64_t selector = in[2] >> 4 * k;
        std::uint64_t byte = bytes >> 8 * (selector & 7) & 255;
        const bool spreads_sign = (selector & 8) != 0;
        if (spreads_sign) byte = (byte >> 7) * 255;
        result |= byte << 8 * k;
    }
    return result;
}

/// A mode is four sets of selectors, of which the third operand picks one.
template <std::uint64_t Mode>
std::uint64_t permute_in_mode(const Operands& in, const Op& op) {
    return permute_bytes({in[0], in[1], Mode >> 16 * (in[2] & 3)}, op);
}

// Lowering.

template <ScalarFunction Function>
void lower_count(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 2);
    decoder.write(each_lane(decoder, Function, type, 1), ptx::u32);
}

void lower_find(Decoder& decoder) {
    if (decoder.take("shiftamt")) {
        lower_count<find_top_bit<true>>(decoder);
    } else {
        lower_count<find_top_bit<false>>(decoder);
    }
}

template <Lanewise Kind, bool Unary = false>
void lower_logic(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(Unary ? 2 : 3);
    const Value a = decoder.read(1, type);
    const Value b = Unary ? decoder.constant64(~0ULL) : decoder.read(2, type);
    decoder.write({decoder.op(Kind, a.low, b.low), decoder.op(Kind, a.high, b.high)}, type);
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

Value shift64_by_constant(Decoder& decoder, Value a, std::uint32_t count, Lanewise kind) {
    if (kind == shl) {
        if (count >= 32) return {decoder.constant(0), decoder.op_imm(shl, a.low, count - 32)};
        return {decoder.op_imm(shl, a.low, count),
                decoder.op(bit_or, decoder.op_imm(shl, a.high, count), decoder.op_imm(shr_u, a.low, 32 - count))};
    }
    if (count >= 32) return {decoder.op_imm(kind, a.high, count - 32), decoder.op_imm(kind, a.high, 32)};
    return {decoder.op(bit_or, decoder.op_imm(shr_u, a.low, count), decoder.op_imm(shl, a.high, 32 - count)),
            decoder.op_imm(kind, a.high, count)};
}

template <bool Left>
void lower_shift(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 3);
    const Lanewise right = type.is_signed() ? shr_s : shr_u;
    const Value a = decoder.read(1, type);
    const Slot count = decoder.read(2, ptx::u32).low;
    const std::optional<std::uint32_t> fixed = decoder.builder().constant_value(count);
    if (type.bits < 64) {
        decoder.write(Left ? decoder.op(shl, a.low, count) : decoder.op(right, decoder.extend32(a.low, type), count),
                      type);
    } else if (fixed) {
        decoder.write(shift64_by_constant(decoder, a, *fixed, Left ? shl : right), type);
    } else {
        decoder.write(each_lane(decoder, Left ? shift_left64 : shift_right64, type, 1), type);
    }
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
Slot field_operand(Decoder& decoder, std::size_t operand) {
    return decoder.op_imm(bit_and, decoder.read(operand, ptx::u32).low, 255);
}

void lower_extract(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 4);
    if (type != ptx::u32) {
        decoder.write(each_lane(decoder, extract_field, type, 1), type);
        return;
    }
    const Slot shifted = decoder.op(shr_u, decoder.read(1, type).low, field_operand(decoder, 2));
    const Slot mask = low_ones(decoder, field_operand(decoder, 3));
    decoder.write(decoder.op(bit_and, shifted, mask), type);
}

void lower_insert(Decoder& decoder) {
    const ptx::Type type = integer_type(decoder, 5);
    if (type.bits != 32) {
        decoder.write(each_lane(decoder, insert_field, type, 2), type);
        return;
    }
    const Slot place = field_operand(decoder, 3);
    const Slot mask = decoder.op(shl, low_ones(decoder, field_operand(decoder, 4)), place);
    const Slot field = decoder.op(shl, decoder.read(1, type).low, place);
    decoder.write(decoder.op(select, mask, field, decoder.read(2, type).low), type);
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
    const std::optional<ScalarFunction> mode = decoder.take_choice<ScalarFunction>({
        {"f4e", permute_in_mode<0x6543'5432'4321'3210>},
        {"b4e", permute_in_mode<0x0123'7012'6701'5670>},
        {"rc8", permute_in_mode<0x3333'2222'1111'0000>},
        {"ecl", permute_in_mode<0x3333'3222'3211'3210>},
        {"ecr", permute_in_mode<0x3210'2210'1110'0000>},
        {"rc16", permute_in_mode<0x3232'1010'3232'1010>},
    });
    decoder.write(each_lane(decoder, mode.value_or(permute_bytes), type, 3), type);
}

constexpr auto lowerings = std::to_array<Lowering>({
    {"and", lower_logic<bit_and>},
    {"or", lower_logic<bit_or>},
    {"xor", lower_logic<bit_xor>},
    {"not", lower_logic<bit_xor, true>},
    {"cnot", lower_cnot},
    {"lop3", lower_lop3},
    {"shl", lower_shift<true>},
    {"shr", lower_shift<false>},
    {"shf", lower_funnel_shift},
    {"bmsk", lower_bit_mask},
    {"szext", lower_extend},
    {"popc", lower_count<count_ones>},
    {"clz", lower_count<leading_zeros>},
    {"bfind", lower_find},
    {"fns", lower_each_lane<find_nth_set, 3>},
    {"brev", lower_each_lane<reverse_bits, 1>},
    {"bfe", lower_extract},
    {"bfi", lower_insert},
    {"prmt", lower_permute},
});

}  // namespace

bool lower_bitwise(Decoder& decoder) { return !decoder.peek_type().is_float() && lower_from(lowerings, decoder); }

}  // namespace texelink::cpu
