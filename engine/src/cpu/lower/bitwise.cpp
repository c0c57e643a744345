// Logic, shifts, bit counts, bit fields and byte permutation.

#include <algorithm>

#include "base/bits.hpp"
#include "cpu/lower/integer.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

// One lane each. Operands come extended to 64 bits.

std::uint64_t shift_left64(const Operands& x, const Op& /*op*/) { return x[1] < 64 ? x[0] << x[1] : 0; }

std::uint64_t shift_right64(const Operands& x, const Op& op) {
    if (op.type.is_signed()) return static_cast<std::uint64_t>(as_signed(x[0]) >> std::min<std::uint64_t>(x[1], 63));
    return x[1] < 64 ? x[0] >> x[1] : 0;
}

std::uint64_t count_ones(const Operands& x, const Op& /*op*/) {
    return static_cast<std::uint64_t>(std::popcount(x[0]));
}
std::uint64_t leading_zeros(const Operands& x, const Op& op) {
    return op.type.bits - static_cast<std::uint64_t>(std::bit_width(x[0]));
}

std::uint64_t reverse_bits(const Operands& x, const Op& op) {
    std::uint64_t result = 0;
    for (unsigned bit = 0; bit < op.type.bits; ++bit) result = result << 1 | (x[0] >> bit & 1);
    return result;
}

std::uint64_t find_top_bit(const Operands& x, const Op& op) {
    const auto length =
        static_cast<std::uint64_t>(std::bit_width(op.type.is_signed() && as_signed(x[0]) < 0 ? ~x[0] : x[0]));
    return length != 0 && op.choice != 0 ? op.type.bits - length : length - 1;
}

/// The place of the nth set bit, counting up from a base, or down for a negative n; for 0, the base if it is set.
std::uint64_t find_nth_set(const Operands& x, const Op& /*op*/) {
    const std::int64_t n = sign_extend(x[2], 32);
    std::int64_t left = n == 0 ? 1 : std::abs(n);
    for (auto place = static_cast<std::uint32_t>(x[1]); place < 32; place += n < 0 ? ~0U : 1) {
        if ((x[0] >> place & 1) != 0 && --left == 0) return place;
        if (n == 0) break;
    }
    return ~0ULL;
}

std::uint64_t extract_field(const Operands& x, const Op& op) {
    const auto length = static_cast<unsigned>(x[2] & 255);
    if (length == 0) return 0;
    const std::uint64_t field = shift_right64({x[0], x[1] & 255}, op);
    return op.type.is_signed() ? static_cast<std::uint64_t>(sign_extend(field, std::min(length, 64U)))
                               : field & low_mask(length);
}

std::uint64_t insert_field(const Operands& x, const Op& op) {
    const std::uint64_t field = shift_left64({low_mask(static_cast<unsigned>(x[3] & 255)), x[2] & 255}, op);
    return (x[1] & ~field) | (shift_left64({x[0], x[2] & 255}, op) & field);
}

std::uint64_t permute_bytes(const Operands& x, const Op& op) {
    // Each mode is four sets of selectors, of which the last operand picks one.
    constexpr std::array<std::uint64_t, 6> modes{0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                                 0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
    const std::uint64_t selectors = op.choice == 0 ? x[2] : modes[op.choice - 1U] >> 16 * (x[2] & 3);

    std::uint64_t result = 0;
    for (unsigned k = 0; k < 4; ++k) {
        const std::uint64_t selector = selectors >> 4 * k;
        const std::uint64_t byte = (x[1] << 32 | x[0]) >> 8 * (selector & 7) & 255;
        result |= ((selector & 8) != 0 ? (byte >> 7) * 255 : byte) << 8 * k;
    }
    return result;
}

// Lowering.

template <ScalarFunction Function>
void lower_count(Decoder& d) {
    const bool variant = Function == find_top_bit && d.take("shiftamt");
    d.write(each_lane(d, Function, integer_type(d, 2), 1, variant ? 1 : 0), ptx::u32);
}

template <Lanewise Kind, bool Unary = false>
void lower_logic(Decoder& d) {
    const ptx::Type type = d.take_type();
    d.expect_operands(Unary ? 2 : 3);
    const Value a = d.read(1, type);
    const Value b = Unary ? d.constant64(~0ULL) : d.read(2, type);
    d.write({d.op(Kind, a.low, b.low), d.op(Kind, a.high, b.high)}, type);
}

void lower_cnot(Decoder& d) {
    const ptx::Type type = integer_type(d, 2);
    const Value a = d.extend64(d.read(1, type), type);
    d.write(d.op(bit_and, d.op(eq, d.op(bit_or, a.low, a.high), d.constant(0)), d.constant(1)), type);
}

void lower_lop3(Decoder& d) {
    const std::optional<std::size_t> combine = d.take_any({"or", "and"});
    const ptx::Type type = integer_type(d, combine ? 6 : 5);
    const std::uint64_t table = d.operand(4).bits;
    const auto row = [&](unsigned index) {
        const auto entry = [&](unsigned bit) { return d.constant((table >> bit & 1) != 0 ? ~0U : 0); };
        return d.op(select, d.read(3, type).low, entry(2 * index + 1), entry(2 * index));
    };
    const Slot b = d.read(2, type).low;
    const Slot result =
        d.op(select, d.read(1, type).low, d.op(select, b, row(3), row(2)), d.op(select, b, row(1), row(0)));
    if (!combine) {
        d.write(result, type);
        return;
    }
    const ptx::Operand& targets = d.operand(0);
    if (targets.kind != ptx::Operand::Kind::either) d.malformed("needs a predicate for its second result");
    const Slot holds =
        d.op(*combine == 0 ? bit_or : bit_and, d.op(ne, result, d.constant(0)), d.read(5, ptx::pred).low);
    d.write(targets.items[0], d.narrow(result), type);
    d.write(targets.items[1], d.narrow(holds), ptx::pred);
}

Value shift64_by_constant(Decoder& d, Value a, std::uint32_t count, Lanewise kind) {
    const auto by = [&](Lanewise how, Slot value, std::uint32_t places) {
        return d.op(how, value, d.constant(places));
    };
    if (kind == shl) {
        if (count >= 32) return {d.constant(0), by(shl, a.low, count - 32)};
        return {by(shl, a.low, count), d.op(bit_or, by(shl, a.high, count), by(shr_u, a.low, 32 - count))};
    }
    if (count >= 32) return {by(kind, a.high, count - 32), by(kind, a.high, 32)};
    return {d.op(bit_or, by(shr_u, a.low, count), by(shl, a.high, 32 - count)), by(kind, a.high, count)};
}

template <bool Left>
void lower_shift(Decoder& d) {
    const ptx::Type type = integer_type(d, 3);
    const Lanewise right = type.is_signed() ? shr_s : shr_u;
    const Value a = d.read(1, type);
    const Slot count = d.read(2, ptx::u32).low;
    const std::optional<std::uint32_t> fixed = d.builder().constant_value(count);
    if (type.bits < 64) {
        d.write(Left ? d.op(shl, a.low, count) : d.op(right, d.extend32(a.low, type), count), type);
    } else if (fixed) {
        d.write(shift64_by_constant(d, a, *fixed, Left ? shl : right), type);
    } else {
        d.write(each_lane(d, Left ? shift_left64 : shift_right64, type, 1), type);
    }
}

/// A count of bits: taken modulo 32 by .wrap, and limited to 32 by .clamp.
Slot bit_count(Decoder& d, std::size_t operand, bool wrap) {
    return d.op(wrap ? bit_and : min_u, d.read(operand, ptx::u32).low, d.constant(wrap ? 31 : 32));
}

Slot low_ones(Decoder& d, Slot count) { return d.invert(d.op(shl, d.constant(~0U), count)); }

bool take_wrap(Decoder& d) { return d.take_any({"clamp", "wrap"}) == 1U; }

void lower_funnel_shift(Decoder& d) {
    const bool left = d.take_any({"r", "l"}) == 1U;
    const ptx::Type type = integer_type(d, 4);
    const Slot count = bit_count(d, 3, take_wrap(d));
    const Slot rest = d.op(sub, d.constant(32), count);
    d.write(d.op(bit_or, d.op(shr_u, d.read(1, type).low, left ? rest : count),
                 d.op(shl, d.read(2, type).low, left ? count : rest)),
            type);
}

void lower_bit_mask(Decoder& d) {
    const bool wrap = take_wrap(d);
    const ptx::Type type = integer_type(d, 3);
    d.write(d.op(shl, low_ones(d, bit_count(d, 2, wrap)), bit_count(d, 1, wrap)), type);
}

void lower_extend(Decoder& d) {
    const ptx::Type type = integer_type(d, 3);
    const Slot spare = d.op(sub, d.constant(32), bit_count(d, 2, take_wrap(d)));
    d.write(d.op(type.is_signed() ? shr_s : shr_u, d.op(shl, d.read(1, type).low, spare), spare), type);
}

/// A position or length of a bit field.
Slot field_operand(Decoder& d, std::size_t operand) {
    return d.op(bit_and, d.read(operand, ptx::u32).low, d.constant(255));
}

void lower_extract(Decoder& d) {
    const ptx::Type type = integer_type(d, 4);
    if (type != ptx::u32) {
        d.write(each_lane(d, extract_field, type, 1), type);
        return;
    }
    d.write(d.op(bit_and, d.op(shr_u, d.read(1, type).low, field_operand(d, 2)), low_ones(d, field_operand(d, 3))),
            type);
}

void lower_insert(Decoder& d) {
    const ptx::Type type = integer_type(d, 5);
    if (type.bits != 32) {
        d.write(each_lane(d, insert_field, type, 2), type);
        return;
    }
    const Slot place = field_operand(d, 3);
    d.write(d.op(select, d.op(shl, low_ones(d, field_operand(d, 4)), place), d.op(shl, d.read(1, type).low, place),
                 d.read(2, type).low),
            type);
}

void lower_permute(Decoder& d) {
    const ptx::Type type = integer_type(d, 4);
    const std::optional<std::uint32_t> fixed = d.builder().constant_value(d.read(3, type).low);
    // Compilers pack and unpack bytes so.
    if (fixed && (*fixed & 0x8888) == 0 && d.instruction().modifiers.size() == 1) {
        Slot result = d.constant(0);
        for (std::uint32_t k = 0; k < 4; ++k) {
            const std::uint32_t byte = *fixed >> 4 * k & 3;
            const Slot word = d.read(1 + (*fixed >> (4 * k + 2) & 1), type).low;
            const Slot moved =
                byte < k ? d.op(shl, word, d.constant(8 * (k - byte))) : d.op(shr_u, word, d.constant(8 * (byte - k)));
            result = k == 0 ? moved : d.op(select, d.constant(0xffU << 8 * k), moved, result);
        }
        d.write(result, type);
        return;
    }
    d.write(
        each_lane(d, permute_bytes, type, 3, d.take_any({"", "f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}).value_or(0)),
        type);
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
    {"bfind", lower_count<find_top_bit>},
    {"fns", lower_each_lane<find_nth_set, 3>},
    {"brev", lower_each_lane<reverse_bits, 1>},
    {"bfe", lower_extract},
    {"bfi", lower_insert},
    {"prmt", lower_permute},
});

}  // namespace

bool lower_bitwise(Decoder& decoder) { return !decoder.peek_type().is_float() && lower_from(lowerings, decoder); }

}  // namespace texelink::cpu
