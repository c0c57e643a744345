// Arithmetic on f16 and bf16, alone or in pairs. It is done in f32, which has more than twice their digits, so that a
// sum or a product may be rounded twice.

#include <algorithm>

#include "cpu/lower/floats.hpp"

namespace texelink::cpu {
namespace {

using enum Lanewise;

constexpr std::uint32_t half_sign = 0x8000;

struct HalfOp {
    std::string_view opcode;
    std::size_t sources;
    Lanewise kind;
};

constexpr auto half_ops = std::to_array<HalfOp>({
    {"add", 2, f_add},
    {"sub", 2, f_sub},
    {"mul", 2, f_mul},
    {"fma", 3, f_fma},
    {"neg", 1, f_neg},
    {"abs", 1, f_abs},
    {"min", 2, f_min},
    {"max", 2, f_max},
    {"tanh", 1, d_tanh},
    {"ex2", 1, d_exp2},
});

struct Modifiers {
    bool flush;
    bool saturate;
    bool relu;
    bool keep_nan;
    bool xor_sign;
};

Word flushed(Word code, narrow::Format format) {
    const Word subnormal = (code & narrow::info(format).infinity).op(eq, 0);
    return subnormal.pick(code & half_sign, code);
}

/// The result in f32, fit to be rounded again.
Value in_f32(Decoder& decoder, Lanewise kind, const std::vector<Value>& sources) {
    if (kind == f_fma) return rounded_to_odd(decoder, kind, sources);
    if (!is_wide(kind)) return decoder.apply(kind, sources);
    const Value precise = decoder.apply(kind, {decoder.apply(f32_to_f64, sources)});
    return rounded_to_odd(decoder, f64_to_f32, {precise});
}

Word one_half(Decoder& decoder, Lanewise kind, narrow::Format format, Modifiers with, const std::vector<Word>& codes) {
    std::vector<Value> sources;
    for (Word code : codes) {
        if (with.flush) code = flushed(code, format);
        if (with.xor_sign) code = code & ~half_sign;
        sources.push_back(decoder.narrow(decode_narrow(code, format).slot()));
    }
    Word result(decoder, in_f32(decoder, kind, sources).low);
    if (with.keep_nan)
        result = Word(decoder, decoder.op(f_ordered, sources.front().low, sources.back().low)).pick(result, nan_bits);
    if (with.xor_sign) result = result ^ (((codes.front() ^ codes.back()) & half_sign) << 16);
    if (with.saturate) result = result.op(f_saturate);
    if (with.relu) result = rectified(result);
    const Word code = encode_narrow(result, format, narrow::rn);
    return with.flush ? flushed(code, format) : code;
}

}  // namespace

bool lower_half(Decoder& decoder) {
    const ptx::Type type = decoder.peek_type();
    const auto* entry = std::ranges::find(half_ops, decoder.instruction().opcode, &HalfOp::opcode);
    if (!type.is_float() || (!type.pair && type.bits != 16) || entry == half_ops.end()) return false;
    decoder.take_type();
    decoder.expect_operands(entry->sources + 1);
    decoder.take_any({"rn", "approx"});
    const Modifiers with{.flush = decoder.take("ftz"),
                         .saturate = decoder.take("sat"),
                         .relu = decoder.take("relu"),
                         .keep_nan = decoder.take("NaN"),
                         .xor_sign = decoder.take("xorsign")};
    if (with.xor_sign) decoder.take("abs");
    Word packed(decoder, decoder.constant(0));
    for (std::uint32_t shift = 0; shift < type.bits; shift += 16) {
        std::vector<Word> codes;
        for (std::size_t i = 1; i <= entry->sources; ++i)
            codes.push_back(Word(decoder, decoder.read(i, type).low) >> shift);
        packed = packed | (one_half(decoder, entry->kind, format_of(type), with, codes) << shift);
    }
    decoder.write(packed.slot(), type);
    return true;
}

}  // namespace texelink::cpu
