// Arrays of narrow floats, on the host.

#include "texelink/narrow.hpp"

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/narrow.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texelink::cpu::HWY_NAMESPACE {
namespace {

/// What depends on a value's sign.
struct Side {
    U away;      ///< All ones if any remainder rounds up.
    U overflow;  ///< The code for a finite value that is too large.
};

/// `Plain` is the common case, with the shortest loop: rn, and neither relu nor pzo.
template <class Code, bool Plain>
std::size_t encode_as(const narrow::Info& to, narrow::Mode mode, std::span<const float> values, std::byte* codes) {
    const auto side = [&](narrow::Mode away) {
        const bool overflows = !has(mode, narrow::satfinite) && has(mode, away | narrow::rn);
        return Side{u(has(mode, away) ? ~0U : 0), u(overflows ? to.overflow : to.largest)};
    };
    const Side positive = side(narrow::rp);
    const Side negative = side(to.is_signed ? narrow::rm : narrow::rp);
    const U infinity = u(has(mode, narrow::satfinite) ? to.largest : to.overflow);
    const U first_normal = u(static_cast<std::uint32_t>(128 - to.bias()));
    const U dropped_bits = u(static_cast<std::uint32_t>(23 - to.mantissa_bits));
    const U sign = u(to.sign_bit());
    const U kept = u(has(mode, narrow::relu) ? 0 : ~0U);
    const U signed_from = u(has(mode, narrow::pzo) ? 1 : 0);
    const U nan = u(to.nan);
    const bool nearest = has(mode, narrow::rn);
    const int mantissa_bits = to.mantissa_bits;
    const hn::Rebind<Code, decltype(di)> dc;

    std::size_t at = 0;
    for (; at + width <= values.size(); at += width) {
        prefetch_ahead(reinterpret_cast<const std::byte*>(&values[at]), 2048);
        const F value = hn::LoadU(df, &values[at]);
        const U size = magnitude(value);
        const auto below_zero = as_i(value) < s(0);
        const U exponent = hn::Max(hn::ShiftRight<23>(size), u(1));
        const U significand = size - hn::ShiftLeft<23>(exponent - u(1));
        const U binade = hn::Max(exponent, first_normal);
        const U dropped = hn::Min(dropped_bits + binade - exponent, u(25));
        const U step = (u(1) << dropped) - u(1);
        const U lift = Plain || nearest ? hn::ShiftRight<1>(step) + ((significand >> dropped) & u(1))
                                        : step & pick(below_zero, negative.away, positive.away);
        U code = hn::ShiftLeftSame(binade - first_normal, mantissa_bits) + ((significand + lift) >> dropped);
        code = hn::Min(code, Plain ? positive.overflow : pick(below_zero, negative.overflow, positive.overflow));
        if (!Plain) code = pick(size == u(infinity_bits), infinity, code);
        code = pick(below_zero, (Plain ? code | sign : pick(as_i(code) < as_i(signed_from), code, code | sign) & kept),
                    code);
        hn::StoreU(hn::DemoteTo(dc, as_i(pick(is_nan(value), nan, code))), dc, reinterpret_cast<Code*>(codes) + at);
    }
    return at;
}

/// Returns how many values it has done, which is whole vectors.
std::size_t encode_vectors(const narrow::Info& to, narrow::Mode mode, std::span<const float> values, std::byte* codes) {
    const bool plain = (mode | narrow::satfinite) == (narrow::rn | narrow::satfinite);
    const auto for_bytes = plain ? encode_as<std::uint8_t, true> : encode_as<std::uint8_t, false>;
    const auto for_halves = plain ? encode_as<std::uint16_t, true> : encode_as<std::uint16_t, false>;
    const auto form = to.bits() > 8 ? for_halves : for_bytes;
    return form(to, mode, values, codes);
}

}  // namespace
}  // namespace texelink::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texelink::cpu {
namespace {

HWY_EXPORT(encode_vectors);

void require_one_each(narrow::Format format, std::size_t values, std::size_t bytes) {
    if (bytes != values * code_bytes(format)) {
        fail(ErrorCode::invalid_argument, "{} {} codes take {} bytes, not {}", values, info(format).name,
             values * code_bytes(format), bytes);
    }
}

[[gnu::flatten]] std::size_t encode_scales(narrow::Mode mode, std::span<const float> values, std::byte* codes) {
    for (std::size_t at = 0; at < values.size(); ++at)
        codes[at] = static_cast<std::byte>(encode(narrow::ue8m0, values[at], mode));
    return values.size();
}

std::size_t encode_most(narrow::Format format, narrow::Mode mode, std::span<const float> values, std::byte* codes) {
    // The vector form needs subnormal codes, and stores aligned half-words.
    if (format == narrow::ue8m0) return encode_scales(mode, values, codes);
    if (std::bit_cast<std::uintptr_t>(codes) % code_bytes(format) != 0) return 0;

    return HWY_DYNAMIC_DISPATCH(encode_vectors)(info(format), resolve(format, mode), values, codes);
}

}  // namespace
}  // namespace texelink::cpu

namespace texelink::narrow {

void encode(Format format, std::span<const float> values, std::span<std::byte> codes, Mode mode) {
    require_support(format, mode);
    if (has(mode, rs)) fail(ErrorCode::invalid_argument, "rs needs random bits; encode such values one at a time");
    cpu::require_one_each(format, values.size(), codes.size());
    const std::size_t size = code_bytes(format);
    for (std::size_t at = cpu::encode_most(format, mode, values, codes.data()); at < values.size(); ++at) {
        const unsigned code = encode(format, values[at], mode);
        std::memcpy(&codes[at * size], &code, size);
    }
}

void decode(Format format, std::span<const std::byte> codes, std::span<float> values) {
    require_support(format, {});
    cpu::require_one_each(format, values.size(), codes.size());
    if (code_bytes(format) == 2) {
        for (std::size_t at = 0; at < values.size(); ++at)
            values[at] = decode(format, read_bytes<std::uint16_t>(&codes[2 * at]));
        return;
    }
    std::array<float, 256> table{};
    for (unsigned code = 0; code < table.size(); ++code) table[code] = decode(format, code);
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = table[std::to_integer<std::size_t>(codes[at])];
}

}  // namespace texelink::narrow
#endif
