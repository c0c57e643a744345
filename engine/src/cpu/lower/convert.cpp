// cvt. Unless both its types are integers, a value passes through f32 or f64, and only its last step there rounds.

#include <algorithm>

#include "base/bits.hpp"
#include "cpu/lower/floats.hpp"
#include "cpu/lower/integer.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

constexpr ptx::Type s64{ptx::Type::Kind::signed_int, 64};

struct Conversion {
    ptx::Type to;
    ptx::Type from;
    Rounding rounding;
    bool to_integral = false;
    bool saturate = false;
    bool relu = false;
    bool stay_finite = false;
    bool flush = false;
};

/// An f32 or an f64.
struct Real {
    Value value;
    bool is_double;
};

std::uint64_t largest_of(ptx::Type type) { return low_mask(type.bits - (type.is_signed() ? 1U : 0U)); }

/// The value comes extended, and so does the result.
Value saturated(Decoder& decoder, Value value, ptx::Type from, ptx::Type to) {
    const ptx::Type held{from.kind, std::max<std::uint8_t>(from.bits, 32)};
    if (largest_of(to) < largest_of(from))
        value = extreme(decoder, value, decoder.constant64(largest_of(to)), held, false);
    if (from.is_signed() && (!to.is_signed() || to.bits < from.bits))
        value = extreme(decoder, value, decoder.constant64(to.is_signed() ? ~largest_of(to) : 0), held, true);
    return decoder.extend64(value, held);
}

Real from_integer(Decoder& decoder, Value value, const Conversion& conversion) {
    const bool is_short = conversion.from.bits == 64 && decoder.builder().constant_value(value.high) == 0U;
    const ptx::Type from = is_short ? ptx::u32 : conversion.from;
    const bool is_double = from.bits == 64 || conversion.to.bits == 64;
    const unsigned bits = is_double ? 64 : 32;
    const bool is_exact = from.bits < bits;
    const Lanewise of_signed = is_double ? s64_to_f64 : s32_to_f32;
    const Lanewise of_unsigned = is_double ? u64_to_f64 : u32_to_f32;
    const Lanewise kind = is_exact || from.is_signed() ? of_signed : of_unsigned;
    // What is too long to be exact is also too large for f16.
    if (is_exact || conversion.to == ptx::f16) return {decoder.apply(kind, {value}), is_double};
    if (conversion.to.bits == bits) return {decoder.apply(kind, {value}, conversion.rounding), is_double};
    return {rounded_to_odd(decoder, kind, {value}), is_double};
}

Real from_float(Decoder& decoder, Value value, const Conversion& conversion) {
    if (conversion.from == ptx::f64) return {value, true};
    Word single(decoder, value.low);
    if (conversion.from == ptx::f32 && conversion.flush) single = single.op(f_flush);
    if (conversion.from.bits == 16) single = decode_narrow(single, format_of(conversion.from));
    if (conversion.from.kind == ptx::Type::Kind::bfloat) single = single.op(f_ordered, single).pick(single, nan_bits);
    value = decoder.narrow(single.slot());
    return conversion.to.bits == 64 ? Real{decoder.apply(f32_to_f64, {value}), true} : Real{value, false};
}

Real whole(Decoder& decoder, Real real, Rounding rounding) {
    const auto by = [&](Lanewise single, Lanewise twice) {
        return Real{decoder.apply(real.is_double ? twice : single, {real.value}), real.is_double};
    };
    switch (rounding) {
    case Rounding::zero: return by(f_trunc, d_trunc);
    case Rounding::down: return by(f_floor, d_floor);
    case Rounding::up: return by(f_ceil, d_ceil);
    case Rounding::nearest_even: break;
    }
    return by(f_nearest, d_nearest);
}

Value to_integer(Decoder& decoder, Real real, const Conversion& conversion) {
    const ptx::Type to = conversion.to;
    // The way of most pixels to their codes.
    if (!real.is_double && to == ptx::u32 && conversion.rounding == Rounding::nearest_even)
        return decoder.apply(nearest_u32, {real.value});
    if (conversion.rounding != Rounding::zero) real = whole(decoder, real, conversion.rounding);
    if (!real.is_double) {
        const Value word = decoder.apply(to.is_signed() ? f32_to_s32 : f32_to_u32, {real.value});
        return saturated(decoder, word, {to.kind, 32}, to);
    }
    if (to.bits == 64) return decoder.apply(to.is_signed() ? f64_to_s64 : f64_to_u64, {real.value});
    const Value number = saturated(decoder, decoder.apply(f64_to_s64, {real.value}), s64, to);
    const Slot is_number = decoder.apply(d_ordered, {real.value, real.value}).low;
    return decoder.select(is_number, number, decoder.constant64(1ULL << (to.bits - 1)), to);
}

/// .sat and .relu.
Value limited(Decoder& decoder, Real real, const Conversion& conversion) {
    Value value = real.value;
    if (!real.is_double) {
        if (conversion.saturate) value.low = decoder.op(f_saturate, value.low);
        if (conversion.relu) value.low = rectified(Word(decoder, value.low)).slot();
        return value;
    }
    const Value zero = decoder.constant64(0);
    const Value one = decoder.constant64(std::bit_cast<std::uint64_t>(1.0));
    if (conversion.saturate) value = decoder.apply(d_min, {decoder.apply(d_max, {value, zero}), one});
    if (conversion.relu) value = decoder.select(decoder.apply(d_le, {value, zero}).low, zero, value, ptx::f64);
    return value;
}

narrow::Mode mode_of(const Conversion& conversion) {
    narrow::Mode mode = narrow::rn;
    if (conversion.rounding == Rounding::zero) mode = narrow::rz;
    if (conversion.rounding == Rounding::down) mode = narrow::rm;
    if (conversion.rounding == Rounding::up) mode = narrow::rp;
    return conversion.stay_finite ? mode | narrow::satfinite : mode;
}

Value to_float(Decoder& decoder, Real real, const Conversion& conversion) {
    if (conversion.to_integral) real = whole(decoder, real, conversion.rounding);
    Value value = limited(decoder, real, conversion);
    if (conversion.to == ptx::f64) return value;
    if (conversion.to == ptx::f32) {
        if (real.is_double) value = decoder.apply(f64_to_f32, {value}, conversion.rounding);
        return decoder.narrow(conversion.flush ? decoder.op(f_flush, value.low) : value.low);
    }
    if (real.is_double) value = rounded_to_odd(decoder, f64_to_f32, {value});
    const Word code = encode_narrow(Word(decoder, value.low), format_of(conversion.to), mode_of(conversion));
    return decoder.narrow(code.slot());
}

Value convert(Decoder& decoder, std::size_t operand, const Conversion& conversion) {
    const ptx::Type from = conversion.from;
    const Value value = decoder.extend64(decoder.read(operand, from), from);
    if (from.is_integer() && conversion.to.is_integer())
        return conversion.saturate ? saturated(decoder, value, from, conversion.to) : value;
    const Real real =
        from.is_integer() ? from_integer(decoder, value, conversion) : from_float(decoder, value, conversion);
    return conversion.to.is_integer() ? to_integer(decoder, real, conversion) : to_float(decoder, real, conversion);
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
    Conversion conversion{
        .to = to, .from = decoder.take_type(), .rounding = decoder.take_rounding().value_or(Rounding::nearest_even)};
    const auto is_number = [](ptx::Type type) { return type.is_float() || type.is_integer(); };
    if (!is_number(to) || !is_number(conversion.from) || conversion.from.pair) decoder.refuse();
    const std::optional<Rounding> integral = decoder.take_choice<Rounding>(
        {{"rni", Rounding::nearest_even}, {"rzi", Rounding::zero}, {"rmi", Rounding::down}, {"rpi", Rounding::up}});
    if (integral) {
        conversion.rounding = *integral;
        conversion.to_integral = true;
    } else if (conversion.from.is_float() && to.is_integer()) {
        decoder.malformed("needs .rni, .rzi, .rmi or .rpi");
    }
    conversion.saturate = decoder.take("sat");
    conversion.relu = to.is_float() && decoder.take("relu");
    conversion.stay_finite = to.is_float() && (to.bits == 16 || to.pair) && decoder.take("satfinite");
    conversion.flush = decoder.take("ftz");
    decoder.finish();
    decoder.expect_operands(to.pair ? 3 : 2);
    if (!to.pair) {
        decoder.write(convert(decoder, 1, conversion), to);
        return;
    }
    conversion.to = {to.kind, 16};
    const Slot upper = decoder.op_imm(shl, convert(decoder, 1, conversion).low, 16);
    const Slot lower = decoder.extend32(convert(decoder, 2, conversion).low, conversion.to);
    decoder.write(decoder.op(bit_or, upper, lower), to);
}

}  // namespace

bool lower_convert(Decoder& decoder) { return lower_from(std::array{Lowering{"cvt", lower_cvt}}, decoder); }

}  // namespace texelink::cpu
