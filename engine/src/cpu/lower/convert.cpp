// cvt. The common forms are vectorised, and every form has a definition for one lane.

#include <algorithm>
#include <cmath>

#include "base/bits.hpp"
#include "cpu/lower/decoder.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

/// The bits of Op::choice.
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

std::uint64_t integer_to_integer(const std::array<std::uint64_t, 4>& x, const Op& op) {
    if (!op.source_type.is_signed() || static_cast<std::int64_t>(x[0]) >= 0) return std::min(x[0], largest_of(op.type));
    return op.type.is_signed() ? std::max(x[0], ~largest_of(op.type)) : 0;
}

/// Rounds as run_scalar has set, or so that a second rounding to a narrower format is still right.
double integer_as_double(std::uint64_t value, bool is_signed, bool narrower) {
    if (!narrower)
        return is_signed ? static_cast<double>(static_cast<std::int64_t>(value)) : static_cast<double>(value);
    const bool negative = is_signed && static_cast<std::int64_t>(value) < 0;
    std::uint64_t size = negative ? 0 - value : value;
    if (size >> 53 != 0) size = (size & ~0x7ffULL) | ((size & 0x7ff) != 0 ? 0x800 : 0);
    const auto magnitude =
        static_cast<double>(static_cast<std::int64_t>(size >> 1)) * 2 + static_cast<double>(static_cast<int>(size & 1));
    return negative ? -magnitude : magnitude;
}

std::uint64_t double_to_integer(double value, ptx::Type to, ptx::Type from) {
    if (std::isnan(value)) return from.bits == 64 || to.bits == 64 ? 1ULL << (to.bits - 1) : 0;
    const double limit = std::ldexp(1.0, to.bits - (to.is_signed() ? 1 : 0));
    if (value >= limit) return largest_of(to);
    if (!to.is_signed()) return value > 0 ? static_cast<std::uint64_t>(value) : 0;
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(std::max(value, -limit)));
}

std::uint64_t with_floats(const std::array<std::uint64_t, 4>& x, const Op& op) {
    const ptx::Type from = op.source_type;
    auto value = std::bit_cast<double>(x[0]);
    if (from.is_integer()) {
        value = integer_as_double(x[0], from.is_signed(), op.type.bits < 64);
    } else if (from.bits < 64) {
        value = decode_float(static_cast<std::uint32_t>(x[0]), layout_of(from));
    }
    if ((op.choice & to_integral) != 0) value = std::nearbyint(value);
    if (op.type.is_integer()) return double_to_integer(value, op.type, from);

    if ((op.choice & saturate) != 0) value = value > 0 ? std::min(value, 1.0) : 0;
    if ((op.choice & relu) != 0 && value <= 0) value = 0;
    if (op.type.bits == 64) return std::bit_cast<std::uint64_t>(value);
    const std::uint32_t bits = encode_float(value, layout_of(op.type), op.rounding);
    return (op.choice & stay_finite) != 0 && std::isinf(decode_float(bits, layout_of(op.type))) ? bits - 1 : bits;
}

std::optional<Slot> float_to_integer32(Decoder& d, Slot value, ptx::Type to) {
    if (to.bits == 64) return std::nullopt;
    const Slot whole = d.op(to.is_signed() ? f32_to_s32 : f32_to_u32, value);
    if (to.bits == 32) return whole;
    const auto largest = static_cast<std::uint32_t>(largest_of(to));
    if (!to.is_signed()) return d.op(min_u, whole, d.constant(largest));
    return d.op(max_s, d.op(min_s, whole, d.constant(largest)), d.constant(~largest));
}

std::optional<Slot> vector_form(Decoder& d, Slot value, const Conversion& c) {
    if (c.from.bits == 64 || c.from.kind == ptx::Type::Kind::bfloat || c.variant >= relu) return std::nullopt;
    const bool nearest = c.rounding == Rounding::nearest_even;
    if (c.from.is_integer()) {
        if (c.to != ptx::f32 || (!nearest && c.from.bits == 32)) return std::nullopt;
        value = d.op(c.from.bits == 32 && !c.from.is_signed() ? u32_to_f32 : s32_to_f32, value);
    }
    if (c.from == ptx::f16) value = d.op(f16_to_f32, value);
    const bool integral = (c.variant & to_integral) != 0;
    // The way of most pixels to their codes.
    if (nearest && c.to == ptx::u32) return d.op(nearest_u32, value);
    if (integral && !(c.to.is_integer() && c.rounding == Rounding::zero)) {
        value = d.op(std::array{f_nearest, f_trunc, f_floor, f_ceil}[static_cast<std::size_t>(c.rounding)], value);
    }
    if (c.to.is_integer()) return float_to_integer32(d, value, c.to);
    if ((c.variant & saturate) != 0) value = d.op(f_saturate, value);
    if (c.to == ptx::f32) return value;
    return c.to == ptx::f16 && nearest ? std::optional(d.op(f32_to_f16, value)) : std::nullopt;
}

Value convert(Decoder& d, std::size_t operand, const Conversion& c, bool flush) {
    Value value = d.extend64(d.read(operand, c.from), c.from);
    const bool integers = c.from.is_integer() && c.to.is_integer();
    if (integers && (c.variant & saturate) == 0) return value;
    if (flush && c.from == ptx::f32) value.low = d.op(f_flush, value.low);
    const std::optional<Slot> fast = integers ? std::nullopt : vector_form(d, value.low, c);
    value = fast ? d.narrow(*fast)
                 : d.scalar({.choice = c.variant,
                             .scalar = integers ? integer_to_integer : with_floats,
                             .type = c.to,
                             .source_type = c.from,
                             .rounding = c.rounding},
                            std::array{value});
    if (flush && c.to == ptx::f32) value.low = d.op(f_flush, value.low);
    return value;
}

/// Two saturated integers side by side. Where they leave room, the low bits of a third operand stand above them.
void lower_pack(Decoder& d) {
    const std::optional<std::size_t> form = d.take_any({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
    if (!form || !d.take("sat") || !d.take("s32")) d.malformed("needs .sat, a type of 2 to 16 bits, and .s32");
    const ptx::Type field{*form % 2 == 0 ? ptx::Type::Kind::unsigned_int : ptx::Type::Kind::signed_int,
                          static_cast<std::uint8_t>(2U << *form / 2)};
    const bool has_rest = field.bits < 16;
    if (has_rest && !d.take("b32")) d.malformed("needs .b32 for its last operand");
    d.expect_operands(has_rest ? 4 : 3);

    const auto largest = static_cast<std::uint32_t>(largest_of(field));
    const Slot least = d.constant(field.is_signed() ? ~largest : 0);
    const Slot mask = d.constant(static_cast<std::uint32_t>(low_mask(field.bits)));
    Slot result = has_rest ? d.read(3, ptx::b32).low : d.constant(0);
    for (const std::size_t source : {1U, 2U}) {
        const Slot clamped = d.op(max_s, d.op(min_s, d.read(source, ptx::s32).low, d.constant(largest)), least);
        result = d.op(select, mask, clamped, d.op(shl, result, d.constant(field.bits)));
    }
    d.write(result, ptx::b32);
}

void lower_cvt(Decoder& d) {
    if (d.take("pack")) {
        lower_pack(d);
        return;
    }
    const ptx::Type to = d.take_type();
    if (d.peek_type().bits == 0) d.refuse();
    Conversion c{
        .to = to, .from = d.take_type(), .rounding = d.take_rounding().value_or(Rounding::nearest_even), .variant = 0};
    const auto is_number = [](ptx::Type type) { return type.is_float() || type.is_integer(); };
    if (!is_number(to) || !is_number(c.from) || c.from.pair) d.refuse();
    if (const std::optional<std::size_t> mode = d.take_any({"rni", "rzi", "rmi", "rpi"})) {
        c.rounding = static_cast<Rounding>(*mode);
        c.variant |= to_integral;
    } else if (c.from.is_float() && to.is_integer()) {
        d.malformed("needs .rni, .rzi, .rmi or .rpi");
    }
    if (d.take("sat")) c.variant |= saturate;
    if (to.is_float() && d.take("relu")) c.variant |= relu;
    if (to.is_float() && d.take("satfinite")) c.variant |= stay_finite;
    const bool flush = d.take("ftz");
    d.finish();
    d.expect_operands(to.pair ? 3 : 2);
    if (!to.pair) {
        d.write(convert(d, 1, c, flush), to);
        return;
    }
    c.to = {to.kind, 16};
    const Slot upper = d.op(shl, convert(d, 1, c, flush).low, d.constant(16));
    d.write(d.op(bit_or, upper, d.extend32(convert(d, 2, c, flush).low, c.to)), to);
}

}  // namespace

bool lower_convert(Decoder& decoder) { return lower_from(std::array{Lowering{"cvt", lower_cvt}}, decoder); }

}  // namespace texelink::cpu
