// cvt. The common forms are vectorised, and every form has a definition for one lane.

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

/// The bits of Op::variant.
enum Variant : std::uint8_t { to_integral = 1, saturate = 2, relu = 4, stay_finite = 8 };

struct Conversion {
    ptx::Type to;
    ptx::Type from;
    Rounding rounding;
    std::uint8_t variant;
};

FloatLayout layout_of(ptx::Type type) {
    if (type.kind == ptx::Type::Kind::bfloat) return bf16_layout;
    return type.bits == 16 ? f16_layout : f32_layout;
}

std::uint64_t largest_of(ptx::Type type) { return low_mask(type.bits - (type.is_signed() ? 1U : 0U)); }

std::uint64_t integer_to_integer(const Operands& in, const Op& op) {
    if (!op.source_type.is_signed() || static_cast<std::int64_t>(in[0]) >= 0)
        return std::min(in[0], largest_of(op.type));
    return op.type.is_signed() ? std::max(in[0], ~largest_of(op.type)) : 0;
}

/// Rounds as run_scalar has set, or so that a second rounding to a narrower format is still right.
double integer_as_double(std::uint64_t value, bool is_signed, bool narrower) {
    if (!narrower)
        return is_signed ? static_cast<double>(static_cast<std::int64_t>(value)) : static_cast<double>(value);
    const bool negative = is_signed && static_cast<std::int64_t>(value) < 0;
    std::uint64_t size = negative ? 0 - value : value;
    if (size >> std::numeric_limits<double>::digits != 0) {
        // The 11 bits that a double may lack become one sticky bit.
        const bool inexact = (size & low_mask(11)) != 0;
        size &= ~low_mask(11);
        if (inexact) size |= 1U << 11;
    }
    const auto magnitude =
        static_cast<double>(static_cast<std::int64_t>(size >> 1)) * 2 + static_cast<double>(static_cast<int>(size & 1));
    return negative ? -magnitude : magnitude;
}

std::uint64_t double_to_integer(double value, ptx::Type to, ptx::Type from) {
    if (std::isnan(value)) {
        const bool wide = from.bits == 64 || to.bits == 64;
        return wide ? 1ULL << (to.bits - 1) : 0;
    }
    const double limit = std::ldexp(1.0, to.bits - (to.is_signed() ? 1 : 0));
    if (value >= limit) return largest_of(to);
    if (!to.is_signed()) return value > 0 ? static_cast<std::uint64_t>(value) : 0;
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(std::max(value, -limit)));
}

std::uint64_t with_floats(const Operands& in, const Op& op) {
    const ptx::Type from = op.source_type;
    auto value = std::bit_cast<double>(in[0]);
    if (from.is_integer()) {
        value = integer_as_double(in[0], from.is_signed(), op.type.bits < 64);
    } else if (from.bits < 64) {
        value = decode_float(static_cast<std::uint32_t>(in[0]), layout_of(from));
    }
    if ((op.variant & to_integral) != 0) value = std::nearbyint(value);
    if (op.type.is_integer()) return double_to_integer(value, op.type, from);

    if ((op.variant & saturate) != 0) value = value > 0 ? std::min(value, 1.0) : 0;
    if ((op.variant & relu) != 0 && value <= 0) value = 0;
    if (op.type.bits == 64) return std::bit_cast<std::uint64_t>(value);
    const std::uint32_t bits = encode_float(value, layout_of(op.type), op.rounding);
    const bool steps_back = (op.variant & stay_finite) != 0 && std::isinf(decode_float(bits, layout_of(op.type)));
    return steps_back ? bits - 1 : bits;
}

std::optional<Slot> float_to_integer32(Decoder& decoder, Slot value, ptx::Type to) {
    if (to.bits == 64) return std::nullopt;
    const Slot whole = decoder.op(to.is_signed() ? f32_to_s32 : f32_to_u32, value);
    if (to.bits == 32) return whole;
    const auto largest = static_cast<std::uint32_t>(largest_of(to));
    if (!to.is_signed()) return decoder.op_imm(min_u, whole, largest);
    return decoder.op_imm(max_s, decoder.op_imm(min_s, whole, largest), ~largest);
}

Lanewise rounding_op(Rounding rounding) {
    switch (rounding) {
    case Rounding::zero: return f_trunc;
    case Rounding::down: return f_floor;
    case Rounding::up: return f_ceil;
    case Rounding::nearest_even: break;
    }
    return f_nearest;
}

std::optional<Slot> vector_form(Decoder& decoder, Slot value, const Conversion& conversion) {
    if (conversion.from.bits == 64 || conversion.from.kind == ptx::Type::Kind::bfloat ||
        (conversion.variant & (relu | stay_finite)) != 0)
        return std::nullopt;
    const bool nearest = conversion.rounding == Rounding::nearest_even;
    if (conversion.from.is_integer()) {
        if (conversion.to != ptx::f32 || (!nearest && conversion.from.bits == 32)) return std::nullopt;
        value = decoder.op(conversion.from.bits == 32 && !conversion.from.is_signed() ? u32_to_f32 : s32_to_f32, value);
    }
    if (conversion.from == ptx::f16) value = decoder.op(f16_to_f32, value);
    const bool integral = (conversion.variant & to_integral) != 0;
    // The way of most pixels to their codes.
    if (nearest && conversion.to == ptx::u32) return decoder.op(nearest_u32, value);
    if (integral && !(conversion.to.is_integer() && conversion.rounding == Rounding::zero)) {
        value = decoder.op(rounding_op(conversion.rounding), value);
    }
    if (conversion.to.is_integer()) return float_to_integer32(decoder, value, conversion.to);
    if ((conversion.variant & saturate) != 0) value = decoder.op(f_saturate, value);
    if (conversion.to == ptx::f32) return value;
    return conversion.to == ptx::f16 && nearest ? std::optional(decoder.op(f32_to_f16, value)) : std::nullopt;
}

Value convert(Decoder& decoder, std::size_t operand, const Conversion& conversion, bool flush) {
    Value value = decoder.extend64(decoder.read(operand, conversion.from), conversion.from);
    const bool integers = conversion.from.is_integer() && conversion.to.is_integer();
    if (integers && (conversion.variant & saturate) == 0) return value;
    if (flush && conversion.from == ptx::f32) value.low = decoder.op(f_flush, value.low);
    const std::optional<Slot> fast = integers ? std::nullopt : vector_form(decoder, value.low, conversion);
    const Op slow{.scalar = integers ? integer_to_integer : with_floats,
                  .type = conversion.to,
                  .source_type = conversion.from,
                  .variant = conversion.variant,
                  .rounding = conversion.rounding};
    value = fast ? decoder.narrow(*fast) : decoder.scalar(slow, std::array{value});
    if (flush && conversion.to == ptx::f32) value.low = decoder.op(f_flush, value.low);
    return value;
}

/// Two saturated integers side by side. Where they leave room, the low bits of a third operand stand above them.
void lower_pack(Decoder& decoder) {
    constexpr auto plain = ptx::Type::Kind::unsigned_int;
    constexpr auto with_sign = ptx::Type::Kind::signed_int;
    const std::optional<ptx::Type> form = decoder.take_choice<ptx::Type>({{"u2", {plain, 2}},
                                                                          {"s2", {with_sign, 2}},
                                                                          {"u4", {plain, 4}},
                                                                          {"s4", {with_sign, 4}},
                                                                          {"u8", {plain, 8}},
                                                                          {"s8", {with_sign, 8}},
                                                                          {"u16", {plain, 16}},
                                                                          {"s16", {with_sign, 16}}});
    if (!form || !decoder.take("sat") || !decoder.take("s32"))
        decoder.malformed("needs .sat, a type of 2 to 16 bits, and .s32");
    const ptx::Type field = *form;
    const bool has_rest = field.bits < 16;
    if (has_rest && !decoder.take("b32")) decoder.malformed("needs .b32 for its last operand");
    decoder.expect_operands(has_rest ? 4 : 3);

    const auto largest = static_cast<std::uint32_t>(largest_of(field));
    const Slot least = decoder.constant(field.is_signed() ? ~largest : 0);
    const Slot mask = decoder.constant(static_cast<std::uint32_t>(low_mask(field.bits)));
    Slot result = has_rest ? decoder.read(3, ptx::b32).low : decoder.constant(0);
    for (const std::size_t source : {1U, 2U}) {
        const Slot clamped =
            decoder.op(max_s, decoder.op_imm(min_s, decoder.read(source, ptx::s32).low, largest), least);
        result = decoder.op(select, mask, clamped, decoder.op_imm(shl, result, field.bits));
    }
    decoder.write(result, ptx::b32);
}

void lower_cvt(Decoder& decoder) {
    if (decoder.take("pack")) {
        lower_pack(decoder);
        return;
    }
    const ptx::Type to = decoder.take_type();
    if (decoder.peek_type().bits == 0) decoder.refuse();
    Conversion conversion{.to = to,
                          .from = decoder.take_type(),
                          .rounding = decoder.take_rounding().value_or(Rounding::nearest_even),
                          .variant = 0};
    const auto is_number = [](ptx::Type type) { return type.is_float() || type.is_integer(); };
    if (!is_number(to) || !is_number(conversion.from) || conversion.from.pair) decoder.refuse();
    const std::optional<Rounding> integral = decoder.take_choice<Rounding>(
        {{"rni", Rounding::nearest_even}, {"rzi", Rounding::zero}, {"rmi", Rounding::down}, {"rpi", Rounding::up}});
    if (integral) {
        conversion.rounding = *integral;
        conversion.variant |= to_integral;
    } else if (conversion.from.is_float() && to.is_integer()) {
        decoder.malformed("needs .rni, .rzi, .rmi or .rpi");
    }
    if (decoder.take("sat")) conversion.variant |= saturate;
    if (to.is_float() && decoder.take("relu")) conversion.variant |= relu;
    if (to.is_float() && decoder.take("satfinite")) conversion.variant |= stay_finite;
    const bool flush = decoder.take("ftz");
    decoder.finish();
    decoder.expect_operands(to.pair ? 3 : 2);
    if (!to.pair) {
        decoder.write(convert(decoder, 1, conversion, flush), to);
        return;
    }
    conversion.to = {to.kind, 16};
    const Slot upper = decoder.op_imm(shl, convert(decoder, 1, conversion, flush).low, 16);
    const Slot lower = decoder.extend32(convert(decoder, 2, conversion, flush).low, conversion.to);
    decoder.write(decoder.op(bit_or, upper, lower), to);
}

}  // namespace

bool lower_convert(Decoder& decoder) { return lower_from(std::array{Lowering{"cvt", lower_cvt}}, decoder); }

}  // namespace texelink::cpu
