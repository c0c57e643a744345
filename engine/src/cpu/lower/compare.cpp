// Comparison and selection.

#include <algorithm>
#include <cmath>

#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

/// The outcomes of comparing a with b. A comparison is the set of those for which it holds.
enum Outcome : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

std::optional<unsigned> outcomes_named(std::string_view name) {
    // In the order of their sets.
    constexpr auto names = std::to_array<std::string_view>(
        {"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
    constexpr auto unsigned_names = std::to_array<std::string_view>({"lo", "", "ls", "hi", "", "hs"});
    for (unsigned i = 0; i < names.size(); ++i) {
        if (names[i] == name || (i < unsigned_names.size() && unsigned_names[i] == name)) return i + 1;
    }
    return std::nullopt;
}

std::uint64_t compare_doubles(const std::array<std::uint64_t, 4>& x, const Op& op) {
    const auto a = std::bit_cast<double>(x[0]);
    const auto b = std::bit_cast<double>(x[1]);
    Outcome outcome = a == b ? equal : unordered;
    if (a < b) outcome = less;
    if (a > b) outcome = greater;
    return (op.choice & outcome) != 0 ? ~0ULL : 0;
}

Slot compare_floats(Decoder& d, Slot a, Slot b, unsigned outcomes) {
    const bool negate = (outcomes & unordered) != 0;
    const unsigned ordered = (negate ? ~outcomes : outcomes) & 7;
    constexpr std::array kinds{f_lt, f_eq, f_le, f_lt, f_differ, f_le, f_ordered};
    const bool swap = (ordered & (less | greater)) == greater;
    const Slot result = d.op(kinds[ordered - 1], swap ? b : a, swap ? a : b);
    return negate ? d.invert(result) : result;
}

Slot compare_integers(Decoder& d, Value a, Value b, ptx::Type type, unsigned outcomes) {
    if (outcomes > (greater | equal)) d.malformed("is a comparison for floats");
    if (outcomes == equal || outcomes == (less | greater)) {
        const Lanewise kind = outcomes == equal ? eq : ne;
        const Slot low = d.op(kind, d.extend32(a.low, type), d.extend32(b.low, type));
        return type.bits == 64 ? d.op(kind == eq ? bit_and : bit_or, low, d.op(kind, a.high, b.high)) : low;
    }
    if (outcomes == greater || outcomes == (less | equal)) std::swap(a, b);
    if ((outcomes & equal) == 0) return integer_less(d, a, b, type);
    if (type.bits == 64) return d.invert(integer_less(d, a, b, type));
    return d.op(type.is_signed() ? ge_s : ge_u, d.extend32(a.low, type), d.extend32(b.low, type));
}

Slot compare(Decoder& d, Value a, Value b, ptx::Type type, unsigned outcomes, bool flush) {
    if (type.is_integer()) return compare_integers(d, a, b, type, outcomes);
    if (type == ptx::f64) {
        return d.scalar({.choice = static_cast<std::uint8_t>(outcomes), .scalar = compare_doubles}, std::array{a, b})
            .low;
    }
    if (type.is_float() && type.bits == 16) {
        const auto widen = [&](Slot half) {
            if (type != ptx::f16) return d.op(shl, half, d.constant(16));
            const Slot normal = d.op(ne, d.op(bit_and, half, d.constant(0x7c00)), d.constant(0));
            return d.op(f16_to_f32, flush ? d.op(bit_and, half, normal) : half);
        };
        return compare_floats(d, widen(a.low), widen(b.low), outcomes);
    }
    if (type != ptx::f32) d.refuse();
    if (flush) return compare_floats(d, d.op(f_flush, a.low), d.op(f_flush, b.low), outcomes);
    return compare_floats(d, a.low, b.low, outcomes);
}

/// The comparison of a setp or set, and its opposite, or for pairs that of the upper halves. Each is combined with the
/// optional predicate.
std::array<Slot, 2> conditions(Decoder& d, ptx::Type type) {
    const std::optional<unsigned> outcomes = d.take_parsed(outcomes_named);
    if (!outcomes) d.malformed("lacks a comparison");
    const std::optional<std::size_t> combine = d.take_any({"and", "or", "xor"});
    d.expect_operands(combine ? 4 : 3);
    const bool flush = type.is_float() && d.take("ftz");
    const ptx::Type one = type.pair ? ptx::Type{type.kind, 16} : type;
    const auto upper = [&](std::size_t operand) {
        return d.narrow(d.op(shr_u, d.read(operand, type).low, d.constant(16)));
    };
    const Slot first = compare(d, d.read(1, type), d.read(2, type), one, *outcomes, flush);
    const Slot second = type.pair ? compare(d, upper(1), upper(2), one, *outcomes, flush) : d.invert(first);
    if (!combine) return {first, second};
    const Lanewise kind = std::array{bit_and, bit_or, bit_xor}[*combine];
    const Slot other = d.read(3, ptx::pred).low;
    return {d.op(kind, first, other), d.op(kind, second, other)};
}

void lower_setp(Decoder& d) {
    const std::array<Slot, 2> results = conditions(d, d.take_type());
    const ptx::Operand& target = d.operand(0);
    const bool both = target.kind == ptx::Operand::Kind::either;
    d.write(both ? target.items[0] : target, d.narrow(results[0]), ptx::pred);
    if (both) d.write(target.items[1], d.narrow(results[1]), ptx::pred);
}

void lower_set(Decoder& d) {
    const ptx::Type result = d.take_type();
    const ptx::Type type = d.take_type();
    if (result.bits != 16 && result.bits != 32) d.refuse();
    const std::array<Slot, 2> holds = conditions(d, type);
    std::uint32_t truth = result == ptx::f32 ? std::bit_cast<std::uint32_t>(1.0F) : ~0U;
    if (result.is_float() && result != ptx::f32)
        truth = result.kind == ptx::Type::Kind::bfloat ? 0x3f803f80 : 0x3c003c00;
    d.write(
        d.op(bit_and, type.pair ? d.op(select, d.constant(0xffff), holds[0], holds[1]) : holds[0], d.constant(truth)),
        result);
}

void lower_selp(Decoder& d) {
    const ptx::Type type = d.take_type();
    d.expect_operands(4);
    d.write(d.select(d.read(3, ptx::pred).low, d.read(1, type), d.read(2, type), type), type);
}

void lower_slct(Decoder& d) {
    const ptx::Type type = d.take_type();
    const ptx::Type tested = d.take_type();
    d.expect_operands(4);
    const Slot first = compare(d, d.read(3, tested), d.constant64(0), tested, greater | equal, d.take("ftz"));
    d.write(d.select(first, d.read(1, type), d.read(2, type), type), type);
}

std::uint64_t test_class(const std::array<std::uint64_t, 4>& x, const Op& op) {
    const int kind = op.type == ptx::f64 ? std::fpclassify(std::bit_cast<double>(x[0]))
                                         : std::fpclassify(std::bit_cast<float>(static_cast<std::uint32_t>(x[0])));
    const std::array holds{kind != FP_NAN && kind != FP_INFINITE, kind == FP_INFINITE, kind != FP_NAN, kind == FP_NAN,
                           kind == FP_NORMAL || kind == FP_ZERO,  kind == FP_SUBNORMAL};
    return holds[op.choice] ? ~0ULL : 0;
}

void lower_testp(Decoder& d) {
    const std::optional<std::size_t> test =
        d.take_any({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
    if (!test) d.malformed("lacks a test");
    const ptx::Type type = d.take_type();
    d.expect_operands(2);
    d.write(d.scalar({.choice = static_cast<std::uint8_t>(*test), .scalar = test_class, .type = type},
                     std::array{d.read(1, type)}),
            ptx::pred);
}

constexpr auto lowerings = std::to_array<Lowering>(
    {{"setp", lower_setp}, {"set", lower_set}, {"selp", lower_selp}, {"slct", lower_slct}, {"testp", lower_testp}});

}  // namespace

Slot integer_less(Decoder& decoder, Value a, Value b, ptx::Type type) {
    const Lanewise kind = type.is_signed() ? lt_s : lt_u;
    if (type.bits < 64) return decoder.op(kind, decoder.extend32(a.low, type), decoder.extend32(b.low, type));
    return decoder.op(select, decoder.op(eq, a.high, b.high), decoder.op(lt_u, a.low, b.low),
                      decoder.op(kind, a.high, b.high));
}

bool lower_compare(Decoder& decoder) { return lower_from(lowerings, decoder); }

}  // namespace texelink::cpu
