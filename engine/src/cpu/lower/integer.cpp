// Integer, logic and shift instructions.

#include <algorithm>
#include <limits>

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;
using Operands = std::array<std::uint64_t, 4>;

std::int64_t as_signed(std::uint64_t value) { return static_cast<std::int64_t>(value); }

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

ptx::Type integer_type(Decoder& d, std::size_t operands) {
    const ptx::Type type = d.take_type();
    if (!type.is_integer()) d.refuse();
    d.expect_operands(operands);
    return type;
}

/// The first `typed` sources have the instruction's type, and the rest are 32-bit counts.
Value each_lane(Decoder& d, ScalarFunction function, ptx::Type type, std::size_t typed, std::size_t variant = 0) {
    std::vector<Value> sources;
    for (std::size_t i = 1; i < d.operand_count(); ++i) {
        const ptx::Type source = i <= typed ? type : ptx::u32;
        sources.push_back(d.extend64(d.read(i, source), source));
    }
    return d.scalar({.choice = static_cast<std::uint8_t>(variant), .scalar = function, .type = type}, sources);
}

template <ScalarFunction Function, std::size_t Sources>
void lower_each_lane(Decoder& d) {
    const ptx::Type type = integer_type(d, Sources + 1);
    d.write(each_lane(d, Function, type, Sources), type);
}

template <ScalarFunction Function>
void lower_count(Decoder& d) {
    const bool variant = Function == find_top_bit && d.take("shiftamt");
    d.write(each_lane(d, Function, integer_type(d, 2), 1, variant ? 1 : 0), ptx::u32);
}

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

bool lower_integer(Decoder& decoder) {
    return !decoder.peek_type().is_float() && (lower_pair_or_relu(decoder) || lower_from(lowerings, decoder));
}

}  // namespace texelink::cpu
