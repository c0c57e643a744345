// Instructions on the bytes or half-words of a register: the SIMD video family, dp4a and dp2a.

#include <algorithm>

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

struct Lanes {
    std::uint32_t count;
    bool is_signed;

    [[nodiscard]] std::uint32_t bits() const { return 32 / count; }
};

Lanes take_lanes(Decoder& decoder, std::uint32_t count) {
    const ptx::Type type = decoder.take_type();
    if (type != ptx::u32 && type != ptx::s32) decoder.malformed("takes .u32 or .s32");
    return {count, type.is_signed()};
}

Slot extract(Decoder& decoder, Slot word, Lanes lanes, std::uint32_t index) {
    const Slot top = decoder.op_imm(shl, word, 32 - lanes.bits() * (index + 1));
    return decoder.op_imm(lanes.is_signed ? shr_s : shr_u, top, 32 - lanes.bits());
}

/// The digits of a selector such as .b3210, lowest lane first. By default they count up from `first`.
std::vector<std::uint32_t> selection(const Decoder& decoder, std::size_t operand, std::uint32_t count,
                                     std::uint32_t first) {
    const std::string name =
        decoder.operand(operand).kind == ptx::Operand::Kind::reg ? decoder.operand(operand).name : "";
    std::vector<std::uint32_t> digits;
    for (std::uint32_t k = 0; name.empty() && k < count; ++k) digits.push_back(first + k);
    for (std::size_t k = name.size(); k > 1; --k) digits.push_back(static_cast<std::uint32_t>(name[k - 1] - '0'));
    const bool target = operand == 0;
    const bool right_count = target ? !digits.empty() : digits.size() == count;
    const char letter = count == 4 ? 'b' : 'h';
    const bool right_letter = name.empty() || name[0] == letter;
    const std::uint32_t limit = target ? count : 2 * count;
    if (!right_count || !right_letter || std::ranges::max(digits) >= limit) {
        decoder.malformed("has a selector that does not suit its lanes");
    }
    return digits;
}

Slot halved_sum(Decoder& decoder, Slot a, Slot b) {
    // Halves are rounded away from zero.
    const Slot sum = decoder.op(add, a, b);
    return decoder.op_imm(shr_s, decoder.op(sub, sum, decoder.op_imm(ge_s, sum, 0)), 1);
}

struct Comparison {
    Lanewise kind;
    bool swapped = false;
};

Comparison take_comparison(Decoder& decoder) {
    const std::optional<Comparison> test = decoder.take_choice<Comparison>({
        {"eq", {eq}},
        {"ne", {ne}},
        {"lt", {lt_s}},
        {"ge", {ge_s}},
        {"gt", {.kind = lt_s, .swapped = true}},
        {"le", {.kind = ge_s, .swapped = true}},
    });
    if (!test) decoder.malformed("lacks its comparison");
    return *test;
}

Slot compare_lane(Decoder& decoder, Slot a, Slot b, Comparison test) {
    if (test.swapped) std::swap(a, b);
    return decoder.op_imm(bit_and, decoder.op(test.kind, a, b), 1);
}

struct VideoOp {
    std::string_view stem;
    Slot (*lane)(Decoder&, Slot, Slot);  ///< Null for a comparison.
};

constexpr auto video_ops = std::to_array<VideoOp>({
    {"vadd", [](Decoder& decoder, Slot a, Slot b) { return decoder.op(add, a, b); }},
    {"vsub", [](Decoder& decoder, Slot a, Slot b) { return decoder.op(sub, a, b); }},
    {"vmin", [](Decoder& decoder, Slot a, Slot b) { return decoder.op(min_s, a, b); }},
    {"vmax", [](Decoder& decoder, Slot a, Slot b) { return decoder.op(max_s, a, b); }},
    {"vabsdiff", [](Decoder& decoder, Slot a,
                    Slot b) { return decoder.op(sub, decoder.op(max_s, a, b), decoder.op(min_s, a, b)); }},
    {"vavrg", halved_sum},
    {"vset", nullptr},
});

void lower_lanes(Decoder& decoder, const VideoOp& entry, std::uint32_t count) {
    const Lanes to = entry.lane != nullptr ? take_lanes(decoder, count) : Lanes{count, false};
    const std::array from{take_lanes(decoder, count), take_lanes(decoder, count)};
    const Comparison test = entry.lane == nullptr ? take_comparison(decoder) : Comparison{};
    const bool saturate = decoder.take("sat");
    const bool accumulate = decoder.take("add");
    decoder.expect_operands(4);
    const std::array words{decoder.read(without_selector(decoder.operand(1)), ptx::b32).low,
                           decoder.read(without_selector(decoder.operand(2)), ptx::b32).low};
    const std::array sources{selection(decoder, 1, count, 0), selection(decoder, 2, count, count)};
    Slot result = decoder.read(3, ptx::b32).low;

    const bool plain = std::ranges::all_of(decoder.instruction().operands, &std::string::empty, &ptx::Operand::name);
    if (plain && decoder.instruction().opcode == "vabsdiff4" && !saturate && !from[0].is_signed && !from[1].is_signed) {
        const Slot distances = decoder.op(byte_distances, words[0], words[1]);
        decoder.write(accumulate ? decoder.op(add_bytes, distances, result) : distances, ptx::b32);
        return;
    }
    const auto mask = static_cast<std::uint32_t>(low_mask(to.bits()));
    for (const std::uint32_t k : selection(decoder, 0, count, 0)) {
        const auto source = [&](std::size_t i) {
            return extract(decoder, words[sources[i][k] / count], from[i], sources[i][k] % count);
        };
        Slot value = entry.lane != nullptr ? entry.lane(decoder, source(0), source(1))
                                           : compare_lane(decoder, source(0), source(1), test);
        if (saturate) {
            const std::uint32_t largest = to.is_signed ? mask / 2 : mask;
            value = decoder.op_imm(max_s, decoder.op_imm(min_s, value, largest), to.is_signed ? ~largest : 0);
        }
        const std::uint32_t place = k * to.bits();
        result = accumulate
                     ? decoder.op(add, result, value)
                     : decoder.op(select, decoder.constant(mask << place), decoder.op_imm(shl, value, place), result);
    }
    decoder.write(without_selector(decoder.operand(0)), decoder.narrow(result), ptx::b32);
}

void lower_dot_product(Decoder& decoder, std::uint32_t count) {
    const bool upper = count == 2 && decoder.take_any({"lo", "hi"}) == "hi";
    const std::uint32_t first = upper ? 2 : 0;
    const Lanes a = take_lanes(decoder, count);
    const Lanes b = take_lanes(decoder, 4);
    decoder.expect_operands(4);
    Slot sum = decoder.read(3, ptx::b32).low;
    for (std::uint32_t k = 0; k < count; ++k) {
        const Slot from_a = extract(decoder, decoder.read(1, ptx::b32).low, a, k);
        const Slot from_b = extract(decoder, decoder.read(2, ptx::b32).low, b, first + k);
        sum = decoder.op(mad, from_a, from_b, sum);
    }
    decoder.write(sum, ptx::b32);
}

}  // namespace

ptx::Operand without_selector(ptx::Operand operand) {
    if (operand.kind == ptx::Operand::Kind::reg) operand.name.clear();
    return operand;
}

bool lower_packed(Decoder& decoder) {
    const std::string_view opcode = decoder.instruction().opcode;
    if (opcode == "dp4a" || opcode == "dp2a") {
        lower_dot_product(decoder, opcode == "dp4a" ? 4 : 2);
        return true;
    }
    const auto found = std::ranges::find(video_ops, opcode.substr(0, opcode.size() - 1), &VideoOp::stem);
    if (found == video_ops.end() || (opcode.back() != '2' && opcode.back() != '4')) return false;
    lower_lanes(decoder, *found, opcode.back() == '4' ? 4 : 2);
    return true;
}

}  // namespace texelink::cpu
