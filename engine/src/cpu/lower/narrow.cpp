// cvt to and from packed narrow floats, and with stochastic rounding. <texelink/narrow.cuh> has the arithmetic.

#include "texelink/narrow.cuh"

#include <algorithm>

#include "base/fail.hpp"
#include "cpu/lower/decoder.hpp"
#include "texelink/narrow.hpp"

namespace texelink::cpu {
namespace {

using narrow::detail::Form;

struct Packing {
    narrow::Format format;
    int values;
};

std::optional<Packing> packing_named(std::string_view name) {
    for (const narrow::Format format : narrow::formats) {
        const std::string_view stem = narrow::info(format).name;
        if (!name.starts_with(stem)) continue;
        if (name.substr(stem.size()) == "x2") return Packing{format, 2};
        if (name.substr(stem.size()) == "x4") return Packing{format, 4};
    }
    return std::nullopt;
}

// The form travels in Op::offset.
std::uint64_t convert_lane(const Operands& in, const Op& op) {
    const auto word = [&](std::size_t k) { return static_cast<std::uint32_t>(in[k / 2] >> 32 * (k % 2)); };
    return narrow::detail::convert(std::bit_cast<Form>(static_cast<std::uint32_t>(op.offset)),
                                   {word(0), word(1), word(2), word(3), word(4)});
}

Form take_form(Decoder& decoder) {
    const std::optional<Packing> to = decoder.take_parsed(packing_named);
    const std::optional<Packing> from = decoder.take_parsed(packing_named);
    if (!to || (!from && !decoder.take("f32"))) decoder.refuse();
    Form form{.kind = Form::from_f32, .format = to->format};
    if (from && narrow::info(to->format).bits() == 16) {
        form.kind = to->format == narrow::f16 ? Form::to_f16x2 : Form::to_bf16x2;
        form.format = from->format;
    } else if (from) {
        if (narrow::info(from->format).bits() != 16) decoder.refuse();
        form.kind = from->format == narrow::f16 ? Form::from_f16x2 : Form::from_bf16x2;
    }
    while (const std::optional<narrow::Mode> mode = decoder.take_parsed(narrow::mode_named))
        form.mode = form.mode | *mode;
    form.scaled = decoder.take(form.widens() ? "scaled::n2::ue8m0" : "scaled::n1::ue8m0");
    decoder.finish();

    if (!form.exists() || to->values != form.values() || (from && from->values != 2)) {
        decoder.malformed(fmt::format("is not a conversion that PTX has; those to {} take {}",
                                      narrow::info(to->format).name,
                                      narrow::to_string(narrow::info(to->format).modes)));
    }
    const narrow::Mode whole = form.widens() ? form.mode | narrow::rn : narrow::resolve(form.format, form.mode);
    if (whole != form.mode)
        decoder.malformed(fmt::format("needs .{}", narrow::to_string(static_cast<narrow::Mode>(whole & ~form.mode))));
    return form;
}

}  // namespace

bool lower_narrow(Decoder& decoder) {
    const auto is_narrow = [](const std::string& modifier) {
        const std::optional<Packing> packing = packing_named(modifier);
        return modifier == "rs" || (packing && narrow::info(packing->format).bits() < 16);
    };
    if (decoder.instruction().opcode != "cvt" || std::ranges::none_of(decoder.instruction().modifiers, is_narrow))
        return false;
    const Form form = take_form(decoder);
    const bool two_floats = form.kind == Form::from_f32 && form.values() == 2;
    const bool extra = form.scaled || narrow::has(form.mode, narrow::rs);
    decoder.expect_operands(2 + (two_floats ? 1 : 0) + (extra ? 1 : 0));

    std::vector<Slot> words = form.values() == 4 ? read_elements(decoder, decoder.operand(1), 4, ptx::f32)
                                                 : std::vector{decoder.read(1, two_floats ? ptx::f32 : ptx::b32).low};
    if (two_floats) words.push_back(decoder.read(2, ptx::f32).low);
    words.resize(5, decoder.constant(0));
    if (extra) words[4] = decoder.read(decoder.operand_count() - 1, ptx::b32).low;
    const std::array operands{Value{words[0], words[1]}, Value{words[2], words[3]}, decoder.narrow(words[4])};
    const Op op{.offset = std::bit_cast<std::uint32_t>(form), .scalar = convert_lane};
    const auto result_bits = static_cast<std::uint8_t>(form.widens() ? 32 : form.narrow_bits());
    decoder.write(decoder.scalar(op, operands), {ptx::Type::Kind::bits, result_bits});
    return true;
}

}  // namespace texelink::cpu
