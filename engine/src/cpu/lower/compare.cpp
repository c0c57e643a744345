// Comparison and selection.

#include <algorithm>

#include "cpu/lower/floats.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

/// The outcomes of comparing a with b. A comparison is the set of those for which it holds.
enum Outcome : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

constexpr auto comparisons = std::to_array<Choice<unsigned>>({
    {"eq", equal},
    {"ne", less | greater},
    {"lt", less},
    {"le", less | equal},
    {"gt", greater},
    {"ge", greater | equal},
    {"lo", less},
    {"ls", less | equal},
    {"hi", greater},
    {"hs", greater | equal},
    {"equ", equal | unordered},
    {"neu", less | greater | unordered},
    {"ltu", less | unordered},
    {"leu", less | equal | unordered},
    {"gtu", greater | unordered},
    {"geu", greater | equal | unordered},
    {"num", less | equal | greater},
    {"nan", unordered},
});

std::optional<unsigned> outcomes_named(std::string_view name) {
    for (const auto& [modifier, outcomes] : comparisons) {
        if (modifier == name) return outcomes;
    }
    return std::nullopt;
}

/// For outcomes without `unordered`.
Slot compare_ordered(Decoder& decoder, Value a, Value b, ptx::Type type, unsigned outcomes) {
    if (outcomes == greater || outcomes == (greater | equal)) std::swap(a, b);
    const auto by = [&](Lanewise single, Lanewise twice) {
        return decoder.apply(type == ptx::f64 ? twice : single, {a, b}).low;
    };
    switch (outcomes) {
    case equal: return by(f_eq, d_eq);
    case less:
    case greater: return by(f_lt, d_lt);
    case less | equal:
    case greater | equal: return by(f_le, d_le);
    case less | greater: return by(f_differ, d_differ);
    default: return by(f_ordered, d_ordered);
    }
}

/// A half becomes an f32.
Value comparable(Decoder& decoder, Value value, ptx::Type type, bool flush) {
    if (type == ptx::f64) return value;
    Word word(decoder, value.low);
    if (flush && type == ptx::f32) word = word.op(f_flush);
    if (flush && type == ptx::f16) word = word & (word & narrow::info(narrow::f16).infinity).op(ne, 0);
    if (type.bits == 16) word = decode_narrow(word, format_of(type));
    return decoder.narrow(word.slot());
}

Slot compare_integers(Decoder& decoder, Value a, Value b, ptx::Type type, unsigned outcomes) {
    if (outcomes > (greater | equal)) decoder.malformed("is a comparison for floats");
    if (outcomes == equal || outcomes == (less | greater)) {
        const Lanewise kind = outcomes == equal ? eq : ne;
        const Slot low = decoder.op(kind, decoder.extend32(a.low, type), decoder.extend32(b.low, type));
        if (type.bits != 64) return low;
        const Slot high = decoder.op(kind, a.high, b.high);
        return decoder.op(kind == eq ? bit_and : bit_or, low, high);
    }
    if (outcomes == greater || outcomes == (less | equal)) std::swap(a, b);
    if ((outcomes & equal) == 0) return integer_less(decoder, a, b, type);
    if (type.bits == 64) return decoder.invert(integer_less(decoder, a, b, type));
    return decoder.op(type.is_signed() ? ge_s : ge_u, decoder.extend32(a.low, type), decoder.extend32(b.low, type));
}

Slot compare(Decoder& decoder, Value a, Value b, ptx::Type type, unsigned outcomes, bool flush) {
    if (type.is_integer()) return compare_integers(decoder, a, b, type, outcomes);
    if (!type.is_float() || type.pair) decoder.refuse();
    a = comparable(decoder, a, type, flush);
    b = comparable(decoder, b, type, flush);
    if ((outcomes & unordered) == 0) return compare_ordered(decoder, a, b, type, outcomes);
    const unsigned opposite = ~outcomes & (less | equal | greater);
    return decoder.invert(compare_ordered(decoder, a, b, type, opposite));
}

/// The comparison of a setp or set, and its opposite, or for pairs that of the upper halves. Each is combined with the
/// optional predicate.
std::array<Slot, 2> conditions(Decoder& decoder, ptx::Type type) {
    const std::optional<unsigned> outcomes = decoder.take_parsed(outcomes_named);
    if (!outcomes) decoder.malformed("lacks a comparison");
    const std::optional<Lanewise> combine =
        decoder.take_choice<Lanewise>({{"and", bit_and}, {"or", bit_or}, {"xor", bit_xor}});
    decoder.expect_operands(combine ? 4 : 3);
    const bool flush = type.is_float() && decoder.take("ftz");
    const ptx::Type one = type.pair ? ptx::Type{type.kind, 16} : type;
    const auto upper = [&](std::size_t operand) {
        return decoder.narrow(decoder.op_imm(shr_u, decoder.read(operand, type).low, 16));
    };
    const Slot first = compare(decoder, decoder.read(1, type), decoder.read(2, type), one, *outcomes, flush);
    const Slot second = type.pair ? compare(decoder, upper(1), upper(2), one, *outcomes, flush) : decoder.invert(first);
    if (!combine) return {first, second};
    const Slot other = decoder.read(3, ptx::pred).low;
    return {decoder.op(*combine, first, other), decoder.op(*combine, second, other)};
}

void lower_setp(Decoder& decoder) {
    const std::array<Slot, 2> results = conditions(decoder, decoder.take_type());
    const ptx::Operand& target = decoder.operand(0);
    const bool both = target.kind == ptx::Operand::Kind::either;
    decoder.write(both ? target.items[0] : target, decoder.narrow(results[0]), ptx::pred);
    if (both) decoder.write(target.items[1], decoder.narrow(results[1]), ptx::pred);
}

/// What set writes for true: all ones, or 1.0 in each part of a float.
std::uint32_t truth_of(ptx::Type type) {
    constexpr std::uint32_t f16_ones = 0x3c003c00;
    constexpr std::uint32_t bf16_ones = 0x3f803f80;
    if (!type.is_float()) return ~0U;
    if (type == ptx::f32) return std::bit_cast<std::uint32_t>(1.0F);
    return type.kind == ptx::Type::Kind::bfloat ? bf16_ones : f16_ones;
}

void lower_set(Decoder& decoder) {
    const ptx::Type result = decoder.take_type();
    const ptx::Type type = decoder.take_type();
    if (result.bits != 16 && result.bits != 32) decoder.refuse();
    const std::array<Slot, 2> holds = conditions(decoder, type);
    const Slot mask = type.pair ? decoder.op(select, decoder.constant(0xffff), holds[0], holds[1]) : holds[0];
    decoder.write(decoder.op_imm(bit_and, mask, truth_of(result)), result);
}

void lower_selp(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(4);
    decoder.write(decoder.select(decoder.read(3, ptx::pred).low, decoder.read(1, type), decoder.read(2, type), type),
                  type);
}

void lower_slct(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    const ptx::Type tested = decoder.take_type();
    decoder.expect_operands(4);
    const Slot first =
        compare(decoder, decoder.read(3, tested), decoder.constant64(0), tested, greater | equal, decoder.take("ftz"));
    decoder.write(decoder.select(first, decoder.read(1, type), decoder.read(2, type), type), type);
}

void lower_testp(Decoder& decoder) {
    const std::optional<std::string_view> test =
        decoder.take_any({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
    if (!test) decoder.malformed("lacks a test");
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(2);
    const Value value = decoder.read(1, type);
    const bool is_double = type == ptx::f64;
    const std::uint32_t least_normal = is_double ? 1U << 20 : 1U << 23;
    const std::uint32_t infinity = f32_magnitude + 1 - least_normal;

    // A double's low word counts only for not being zero.
    Word size = Word(decoder, is_double ? value.high : value.low) & f32_magnitude;
    if (is_double) size = size | Word(decoder, value.low).op(min_u, 1);
    const Word subnormal = (size - 1).op(lt_u, least_normal - 1);
    Word holds = size.op(lt_u, infinity);
    if (test == "infinite") holds = size.op(eq, infinity);
    if (test == "number") holds = size.op(lt_u, infinity + 1);
    if (test == "notanumber") holds = size.op(ge_u, infinity + 1);
    if (test == "normal") holds = holds & ~subnormal;
    if (test == "subnormal") holds = subnormal;
    decoder.write(holds.slot(), ptx::pred);
}

constexpr auto lowerings = std::to_array<Lowering>(
    {{"setp", lower_setp}, {"set", lower_set}, {"selp", lower_selp}, {"slct", lower_slct}, {"testp", lower_testp}});

}  // namespace

Slot integer_less(Decoder& decoder, Value a, Value b, ptx::Type type) {
    const Lanewise kind = type.is_signed() ? lt_s : lt_u;
    if (type.bits < 64) return decoder.op(kind, decoder.extend32(a.low, type), decoder.extend32(b.low, type));
    const Slot tied = decoder.op(eq, a.high, b.high);
    const Slot by_low = decoder.op(lt_u, a.low, b.low);
    const Slot by_high = decoder.op(kind, a.high, b.high);
    return decoder.op(select, tied, by_low, by_high);
}

bool lower_compare(Decoder& decoder) { return lower_from(lowerings, decoder); }

}  // namespace texelink::cpu
