// The codes of narrow floats, and cvt to and from packed ones. Forms with scales, random bits or no sign go a lane at a
// time, through <texelink/narrow.cuh>.

#include "texelink/narrow.cuh"

#include <algorithm>

#include "base/fail.hpp"
#include "cpu/lower/floats.hpp"
#include "texelink/narrow.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;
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

/// Either two floats or a pair is given, and the result is a pair.
Word convert_pair(Decoder& decoder, Form form, std::span<const Slot> given) {
    const narrow::Format from = form.widens() ? form.format : form.wide();
    const narrow::Format to = form.widens() ? form.wide() : form.format;
    const auto stride = [](narrow::Format format) { return static_cast<std::uint32_t>(narrow::info(format).stride()); };
    Word first(decoder, given[0]);
    Word second(decoder, given[1]);
    if (form.kind != Form::from_f32) {
        second = decode_narrow(first, from);
        first = decode_narrow(first >> stride(from), from);
    }
    const Word upper = encode_narrow(first, to, form.mode) << stride(to);
    return upper | encode_narrow(second, to, form.mode);
}

/// The code of a magnitude, which may lie past the format's largest. `away` is all ones where any remainder rounds up.
Word round_magnitude(Word size, const narrow::Info& to, bool nearest, Word away) {
    const auto mantissa_bits = static_cast<std::uint32_t>(to.mantissa_bits);
    const auto first_normal = static_cast<std::uint32_t>(128 - to.bias());
    const Word exponent = (size >> 23).op(max_u, 1);
    const Word significand = size - ((exponent - 1) << 23);
    const Word binade = exponent.op(max_u, first_normal);
    const Word dropped = (binade - exponent + (23 - mantissa_bits)).op(min_u, 25);
    const Word remainder = (size.constant(1) << dropped) - 1;
    const Word lift = nearest ? (remainder >> 1) + ((significand >> dropped) & 1) : remainder & away;
    return ((binade - first_normal) << mantissa_bits) + ((significand + lift) >> dropped);
}

}  // namespace

Word decode_narrow(Word code, narrow::Format format) {
    if (format == narrow::f16) return code.op(f16_to_f32);
    if (format == narrow::bf16) return code << 16;
    const narrow::Info from = narrow::info(format);
    const auto mantissa_bits = static_cast<std::uint32_t>(from.mantissa_bits);
    const auto bias = static_cast<std::uint32_t>(from.bias());
    const Word size = code & (from.sign_bit() - 1);
    const Word subnormal = size.op(s32_to_f32).op(f_mul, (128 - bias - mantissa_bits) << 23);
    const Word normal = (size << (23 - mantissa_bits)) + ((127 - bias) << 23);
    const Word finite = size.op(lt_u, 1U << mantissa_bits).pick(subnormal, normal);
    const Word beyond = size.op(eq, from.infinity).pick(f32_infinity, nan_bits);
    const Word sign = (code & from.sign_bit()) << static_cast<std::uint32_t>(32 - from.bits());
    return size.op(lt_u, from.largest + 1).pick(finite, beyond) | sign;
}

Word encode_narrow(Word value, narrow::Format format, narrow::Mode mode) {
    const narrow::Info to = narrow::info(format);
    mode = to.resolve(mode);
    if (mode == narrow::rn && format == narrow::f16) return value.op(f32_to_f16);
    const Word is_number = value.op(f_ordered, value);
    if (mode == narrow::rn && format == narrow::bf16)
        return is_number.pick((value + 0x7fff + ((value >> 16) & 1)) >> 16, to.nan);

    const bool nearest = has(mode, narrow::rn);
    const Word size = value & f32_magnitude;
    const Word negative = value.sign();
    const Word away = negative.pick(has(mode, narrow::rm) ? ~0U : 0, has(mode, narrow::rp) ? ~0U : 0);
    Word limit = value.constant(has(mode, narrow::satfinite) ? to.largest : to.overflow);
    if (!nearest) limit = (away | size.op(eq, f32_infinity)).pick(limit, to.largest);
    const Word code = round_magnitude(size, to, nearest, away).op(min_u, limit);
    Word sign = negative & to.sign_bit();
    if (has(mode, narrow::pzo)) sign = sign & code.op(ne, 0);
    return is_number.pick(has(mode, narrow::relu) ? code & ~negative : code | sign, to.nan);
}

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
    const ptx::Type result{ptx::Type::Kind::bits, static_cast<std::uint8_t>(form.widens() ? 32 : form.narrow_bits())};
    if (!extra && narrow::info(form.format).is_signed) {
        decoder.write(convert_pair(decoder, form, words).slot(), result);
        return true;
    }
    const std::array operands{Value{words[0], words[1]}, Value{words[2], words[3]}, decoder.narrow(words[4])};
    const Op op{.offset = std::bit_cast<std::uint32_t>(form), .scalar = convert_lane};
    decoder.write(decoder.scalar(op, operands), result);
    return true;
}

}  // namespace texelink::cpu
