// The scalar video instructions: arithmetic on a byte, a half-word or the whole of each operand. The result is exact
// until it is saturated, combined with a third operand, or merged into one.

#include <algorithm>

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;
using Exact = __int128_t;

/// The bits of Op::flags.
enum Flag : std::uint8_t { saturate = 1, then_add = 2, then_min = 4, then_max = 8, negate_product = 16, plus_one = 32 };

/// The bits of a register that a selector such as .b2 names.
struct Part {
    std::string_view selector;
    std::uint8_t shift;
    std::uint8_t bits;
};

constexpr auto parts = std::to_array<Part>(
    {{"", 0, 32}, {"b0", 0, 8}, {"b1", 8, 8}, {"b2", 16, 8}, {"b3", 24, 8}, {"h0", 0, 16}, {"h1", 16, 16}});

struct Primary {
    std::string_view opcode;
    std::string_view test;  ///< For vset.
    Exact (*apply)(Exact, Exact);
};

// clang-format off
constexpr auto primaries = std::to_array<Primary>({
    {"vadd", "", [](Exact a, Exact b) { return a + b; }},
    {"vsub", "", [](Exact a, Exact b) { return a - b; }},
    {"vabsdiff", "", [](Exact a, Exact b) { return a < b ? b - a : a - b; }},
    {"vmin", "", [](Exact a, Exact b) { return std::min(a, b); }},
    {"vmax", "", [](Exact a, Exact b) { return std::max(a, b); }},
    {"vshl", "", [](Exact a, Exact b) { return a << b; }},
    {"vshr", "", [](Exact a, Exact b) { return a >> b; }},
    {"vset", "eq", [](Exact a, Exact b) { return Exact{a == b ? 1 : 0}; }},
    {"vset", "ne", [](Exact a, Exact b) { return Exact{a != b ? 1 : 0}; }},
    {"vset", "lt", [](Exact a, Exact b) { return Exact{a < b ? 1 : 0}; }},
    {"vset", "le", [](Exact a, Exact b) { return Exact{a <= b ? 1 : 0}; }},
    {"vset", "gt", [](Exact a, Exact b) { return Exact{a > b ? 1 : 0}; }},
    {"vset", "ge", [](Exact a, Exact b) { return Exact{a >= b ? 1 : 0}; }},
});
// clang-format on

// One lane each. Operands come extended to 64 bits, and Op::type is the range to saturate to.

Exact exact(std::uint64_t operand) { return static_cast<std::int64_t>(operand); }

Exact saturated_if_asked(Exact value, const Op& op) {
    if ((op.flags & saturate) == 0) return value;
    const Exact largest = low_mask(op.type.bits - (op.type.is_signed() ? 1U : 0U));
    return std::clamp(value, op.type.is_signed() ? -largest - 1 : Exact{0}, largest);
}

/// Op::variant indexes `primaries`.
std::uint64_t two_steps(const Operands& in, const Op& op) {
    Exact value = saturated_if_asked(primaries[op.variant].apply(exact(in[0]), exact(in[1])), op);
    if ((op.flags & then_add) != 0) value += exact(in[2]);
    if ((op.flags & then_min) != 0) value = std::min(value, exact(in[2]));
    if ((op.flags & then_max) != 0) value = std::max(value, exact(in[2]));
    return static_cast<std::uint64_t>(value);
}

/// Op::variant is the shift to the right.
std::uint64_t multiply_add(const Operands& in, const Op& op) {
    const Exact product = exact(in[0]) * exact(in[1]);
    Exact total = ((op.flags & negate_product) != 0 ? -product : product) + exact(in[2]);
    if ((op.flags & plus_one) != 0) ++total;
    return static_cast<std::uint64_t>(saturated_if_asked(total >> op.variant, op));
}

// Lowering.

ptx::Type take_word_type(Decoder& decoder) {
    const ptx::Type type = decoder.take_type();
    if (type != ptx::u32 && type != ptx::s32) decoder.malformed("takes .u32 or .s32");
    return type;
}

Part part_of(const Decoder& decoder, const ptx::Operand& operand) {
    const std::string_view selector = operand.kind == ptx::Operand::Kind::reg ? operand.name : std::string_view();
    const auto* part = std::ranges::find(parts, selector, &Part::selector);
    if (part == parts.end()) decoder.malformed("has a selector that is not .b0 to .b3, .h0 or .h1");
    return *part;
}

Value read_part(Decoder& decoder, const ptx::Operand& operand, ptx::Type type) {
    const Part part = part_of(decoder, operand);
    const Slot word = decoder.read(without_selector(operand), type).low;
    return decoder.extend64(decoder.narrow(decoder.op_imm(shr_u, word, part.shift)), {type.kind, part.bits});
}

void lower_two_steps(Decoder& decoder) {
    const std::string& opcode = decoder.instruction().opcode;
    const auto* primary = std::ranges::find_if(primaries, [&](const Primary& entry) {
        return entry.opcode == opcode && (entry.test.empty() || decoder.take(entry.test));
    });
    if (primary == primaries.end()) decoder.malformed("lacks its comparison");
    const ptx::Type type = opcode == "vset" ? ptx::u32 : take_word_type(decoder);
    const Value a = read_part(decoder, decoder.operand(1), take_word_type(decoder));
    Value b = read_part(decoder, decoder.operand(2), take_word_type(decoder));
    if (opcode == "vshl" || opcode == "vshr") {
        const std::optional<std::string_view> mode = decoder.take_any({"clamp", "wrap"});
        if (!mode) decoder.malformed("needs .clamp or .wrap");
        b = decoder.narrow(mode == "clamp" ? decoder.op_imm(min_u, b.low, 32) : decoder.op_imm(bit_and, b.low, 31));
    }

    const Part target = part_of(decoder, decoder.operand(0));
    Op op{.scalar = two_steps,
          .type = {type.kind, target.bits},
          .variant = static_cast<std::uint8_t>(primary - primaries.begin())};
    const std::optional<Flag> secondary =
        decoder.take_choice<Flag>({{"add", then_add}, {"min", then_min}, {"max", then_max}});
    if (secondary) op.flags = *secondary;
    if (decoder.take("sat")) op.flags |= saturate;
    const bool merges = target.bits < 32;
    if (secondary && merges) decoder.malformed("cannot both merge its result and have a second operation");
    const bool has_third = secondary || merges || decoder.operand_count() > 3;
    decoder.expect_operands(has_third ? 4 : 3);

    const Value c = has_third ? decoder.extend64(decoder.read(3, type), type) : decoder.constant64(0);
    Slot result = decoder.scalar(op, std::array{a, b, c}).low;
    if (merges) {
        const Slot mask = decoder.constant(static_cast<std::uint32_t>(low_mask(target.bits) << target.shift));
        result = decoder.op(select, mask, decoder.op_imm(shl, result, target.shift), c.low);
    }
    decoder.write(without_selector(decoder.operand(0)), decoder.narrow(result), type);
}

void lower_multiply_add(Decoder& decoder) {
    take_word_type(decoder);  // The result's sign follows from the operands, not from this type.
    const ptx::Type a_type = take_word_type(decoder);
    const ptx::Type b_type = take_word_type(decoder);
    decoder.expect_operands(4);
    const bool negative_product = decoder.operand(1).minus != decoder.operand(2).minus;
    const bool negative_addend = decoder.operand(3).minus;
    const bool averages = decoder.take("po");
    if (std::ranges::count(std::array{negative_product, negative_addend, averages}, true) > 1)
        decoder.malformed("may have one of a negated product, a negated addend and .po");
    const bool is_signed = a_type.is_signed() || b_type.is_signed() || negative_product || negative_addend;

    Op op{.scalar = multiply_add, .type = is_signed ? ptx::s32 : ptx::u32};
    op.variant = decoder.take_choice<std::uint8_t>({{"shr7", 7}, {"shr15", 15}}).value_or(0);
    if (decoder.take("sat")) op.flags |= saturate;
    if (negative_product) op.flags |= negate_product;
    if (averages || negative_addend) op.flags |= plus_one;
    const auto source = [&](std::size_t index, ptx::Type type) {
        ptx::Operand operand = decoder.operand(index);
        operand.minus = false;
        return read_part(decoder, operand, type);
    };
    Value c = source(3, op.type);
    if (negative_addend) c = {decoder.invert(c.low), decoder.invert(c.high)};
    decoder.write(decoder.scalar(op, std::array{source(1, a_type), source(2, b_type), c}).low, op.type);
}

}  // namespace

bool lower_video(Decoder& decoder) {
    if (decoder.instruction().opcode == "vmad") {
        lower_multiply_add(decoder);
        return true;
    }
    if (std::ranges::count(primaries, decoder.instruction().opcode, &Primary::opcode) == 0) return false;
    lower_two_steps(decoder);
    return true;
}

}  // namespace texelink::cpu
