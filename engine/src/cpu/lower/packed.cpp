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

Lanes take_lanes(Decoder& d, std::uint32_t count) {
    const ptx::Type type = d.take_type();
    if (type != ptx::u32 && type != ptx::s32) d.malformed("takes .u32 or .s32");
    return {count, type.is_signed()};
}

Slot extract(Decoder& d, Slot word, Lanes lanes, std::uint32_t index) {
    const Slot top = d.op(shl, word, d.constant(32 - lanes.bits() * (index + 1)));
    return d.op(lanes.is_signed ? shr_s : shr_u, top, d.constant(32 - lanes.bits()));
}

/// The digits of a selector such as .b3210, lowest lane first. By default they count up from `first`.
std::vector<std::uint32_t> selection(const Decoder& d, std::size_t operand, std::uint32_t count, std::uint32_t first) {
    const std::string name = d.operand(operand).kind == ptx::Operand::Kind::reg ? d.operand(operand).name : "";
    std::vector<std::uint32_t> digits;
    for (std::uint32_t k = 0; name.empty() && k < count; ++k) digits.push_back(first + k);
    for (std::size_t k = name.size(); k > 1; --k) digits.push_back(static_cast<std::uint32_t>(name[k - 1] - '0'));
    const bool target = operand == 0;
    if (digits.empty() || (!target && digits.size() != count) ||
        std::ranges::max(digits) >= (target ? count : 2 * count) ||
        (!name.empty() && name[0] != (count == 4 ? 'b' : 'h'))) {
        d.malformed("has a selector that does not suit its lanes");
    }
    return digits;
}

Slot halved_sum(Decoder& d, Slot a, Slot b) {
    // Halves are rounded away from zero.
    const Slot sum = d.op(add, a, b);
    return d.op(shr_s, d.op(sub, sum, d.op(ge_s, sum, d.constant(0))), d.constant(1));
}

Slot compare_lane(Decoder& d, Slot a, Slot b, std::size_t test) {
    constexpr std::array kinds{eq, ne, lt_s, ge_s, lt_s, ge_s};
    return d.op(bit_and, test < 4 ? d.op(kinds[test], a, b) : d.op(kinds[test], b, a), d.constant(1));
}

struct VideoOp {
    std::string_view stem;
    Slot (*lane)(Decoder&, Slot, Slot);
};

constexpr auto video_ops = std::to_array<VideoOp>({
    {"vadd", [](Decoder& d, Slot a, Slot b) { return d.op(add, a, b); }},
    {"vsub", [](Decoder& d, Slot a, Slot b) { return d.op(sub, a, b); }},
    {"vmin", [](Decoder& d, Slot a, Slot b) { return d.op(min_s, a, b); }},
    {"vmax", [](Decoder& d, Slot a, Slot b) { return d.op(max_s, a, b); }},
    {"vabsdiff", [](Decoder& d, Slot a, Slot b) { return d.op(sub, d.op(max_s, a, b), d.op(min_s, a, b)); }},
    {"vavrg", halved_sum},
    {"vset", nullptr},
});

void lower_lanes(Decoder& d, const VideoOp& entry, std::uint32_t count) {
    const Lanes to = entry.lane != nullptr ? take_lanes(d, count) : Lanes{count, false};
    const std::array from{take_lanes(d, count), take_lanes(d, count)};
    const std::optional<std::size_t> test =
        entry.lane != nullptr ? 0 : d.take_any({"eq", "ne", "lt", "ge", "gt", "le"});
    if (!test) d.malformed("lacks its comparison");
    const bool saturate = d.take("sat");
    const bool accumulate = d.take("add");
    d.expect_operands(4);
    const std::array words{d.read(without_selector(d.operand(1)), ptx::b32).low,
                           d.read(without_selector(d.operand(2)), ptx::b32).low};
    const std::array sources{selection(d, 1, count, 0), selection(d, 2, count, count)};
    Slot result = d.read(3, ptx::b32).low;

    const bool plain = std::ranges::all_of(d.instruction().operands, &std::string::empty, &ptx::Operand::name);
    if (plain && d.instruction().opcode == "vabsdiff4" && !saturate && !from[0].is_signed && !from[1].is_signed) {
        const Slot distances = d.op(byte_distances, words[0], words[1]);
        d.write(accumulate ? d.op(add_bytes, distances, result) : distances, ptx::b32);
        return;
    }
    const auto mask = static_cast<std::uint32_t>(low_mask(to.bits()));
    for (const std::uint32_t k : selection(d, 0, count, 0)) {
        const auto source = [&](std::size_t i) {
            return extract(d, words[sources[i][k] / count], from[i], sources[i][k] % count);
        };
        Slot value =
            entry.lane != nullptr ? entry.lane(d, source(0), source(1)) : compare_lane(d, source(0), source(1), *test);
        if (saturate) {
            const std::uint32_t largest = to.is_signed ? mask / 2 : mask;
            value = d.op(max_s, d.op(min_s, value, d.constant(largest)), d.constant(to.is_signed ? ~largest : 0));
        }
        const std::uint32_t place = k * to.bits();
        result = accumulate ? d.op(add, result, value)
                            : d.op(select, d.constant(mask << place), d.op(shl, value, d.constant(place)), result);
    }
    d.write(without_selector(d.operand(0)), d.narrow(result), ptx::b32);
}

void lower_dot_product(Decoder& d, std::uint32_t count) {
    const std::uint32_t first = count == 2 && d.take_any({"lo", "hi"}) == 1U ? 2 : 0;
    const Lanes a = take_lanes(d, count);
    const Lanes b = take_lanes(d, 4);
    d.expect_operands(4);
    Slot sum = d.read(3, ptx::b32).low;
    for (std::uint32_t k = 0; k < count; ++k)
        sum = d.op(mad, extract(d, d.read(1, ptx::b32).low, a, k), extract(d, d.read(2, ptx::b32).low, b, first + k),
                   sum);
    d.write(sum, ptx::b32);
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
