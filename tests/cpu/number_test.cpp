// Whole families of instructions, in every type and rounding, against exact arithmetic that is rounded once.

#include <algorithm>
#include <cfenv>

#include "cpu/specs.hpp"

namespace texelink::test {
namespace {

using Numbers = std::array<u64, 4>;
using Big = __int128_t;

u64 ones(int bits) { return ~u64{0} >> (64 - bits); }

/// One of PTX's types of number.
struct Type {
    char kind;  ///< u, s or f; b for bf16.
    int bits;
    int mantissa = 0;

    [[nodiscard]] std::string name() const { return kind == 'b' ? "bf16" : fmt::format("{}{}", kind, bits); }
    [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(std::max(bits, 16) / 8); }
    [[nodiscard]] bool is_float() const { return mantissa != 0; }
    [[nodiscard]] int bias() const { return (1 << (bits - 2 - mantissa)) - 1; }
    [[nodiscard]] u64 sign() const { return u64{1} << (bits - 1); }
    [[nodiscard]] u64 infinity() const { return ones(bits - 1) & ~ones(mantissa); }

    [[nodiscard]] Big integer(u64 code) const {
        const bool negative = kind == 's' && (code & sign()) != 0;
        return Big{code & ones(bits)} - (negative ? Big{1} << bits : 0);
    }

    [[nodiscard]] Wide value(u64 code) const {
        if (!is_float()) return static_cast<Wide>(integer(code));
        const u64 size = code & ones(bits - 1);
        const int field = static_cast<int>(size >> mantissa);
        const u64 significand = (size & ones(mantissa)) + (field != 0 ? u64{1} << mantissa : 0);
        Wide magnitude = std::ldexp(static_cast<Wide>(significand), std::max(field, 1) - bias() - mantissa);
        if (size >= infinity()) magnitude = size == infinity() ? HUGE_VALL : NAN;
        return (code & sign()) != 0 ? -magnitude : magnitude;
    }

    /// As it lies in its register.
    [[nodiscard]] u64 saturated(Wide whole) const {
        const Wide least = kind == 's' ? value(sign()) : 0;
        const Wide largest = value(kind == 's' ? sign() - 1 : ones(bits));
        return static_cast<u64>(static_cast<Big>(std::clamp(whole, least, largest))) & ones(std::max(bits, 16));
    }

    /// Finds the two floats around a value by bisection, and takes one as the rounding (n, z, m or p) says.
    [[nodiscard]] u64 rounded(Wide exact, char rounding) const {
        if (std::isnan(exact)) return bits == 64 ? bits_of(double{NAN}) : sign() - 1;
        const Wide size = std::fabs(exact);
        u64 below = 0;
        for (u64 bit = sign() / 2; bit != 0; bit /= 2) {
            if (value(below | bit) <= size) below |= bit;
        }
        const Wide low = value(below);
        const Wide high = below + 1 == infinity() ? std::ldexp(1.0L, bias() + 1) : value(below + 1);
        const Wide middle = (low + high) / 2;
        const bool nearer_up = size > middle || (size == middle && below % 2 == 1);
        const bool up = rounding == 'n' ? nearer_up : rounding == (std::signbit(exact) ? 'm' : 'p');
        return (below + (up && size != low ? 1 : 0)) | (std::signbit(exact) ? sign() : 0);
    }
};

constexpr Type f16{'f', 16, 10};
constexpr Type bf16{'b', 16, 7};
constexpr Type f32{'f', 32, 23};
constexpr Type f64{'f', 64, 52};
constexpr std::array floats{f16, bf16, f32, f64};
constexpr auto integers = std::to_array<Type>({{'s', 16}, {'u', 16}, {'s', 32}, {'u', 32}, {'s', 64}, {'u', 64}});
constexpr std::array roundings{'n', 'z', 'm', 'p'};

Wide whole(Wide value, char rounding) {
    if (rounding == 'n') return std::nearbyint(value);
    if (rounding == 'z') return std::trunc(value);
    return rounding == 'm' ? std::floor(value) : std::ceil(value);
}

u64 as_integer(Wide value, Type to, Type from) {
    if (!std::isnan(value)) return to.saturated(value);
    return std::max(from.bits, to.bits) == 64 ? to.sign() : 0;
}

class Specs {
public:
    /// The first type is the result's.
    void add(const std::string& instruction, const std::vector<Type>& types,
             std::function<u64(const Numbers&)> expected) {
        Spec& made = all.emplace_back(Spec{instruction, {}, types[1].is_float(), std::move(expected)});
        for (const Type& type : types) made.sizes.push_back(type.bytes());
    }

    std::vector<Spec> all;
};

CPU_TEST("conversions between all types of number round once, as they are told") {
    Specs specs;
    const auto add = [&](const std::string& modifiers, Type to, Type from, const std::function<u64(Wide)>& expected) {
        specs.add(fmt::format("cvt{}.{}.{}", modifiers, to.name(), from.name()), {to, from},
                  [=](const Numbers& x) { return expected(from.value(x[0])); });
    };
    for (const char rounding : roundings) {
        const std::string to_float = fmt::format(".r{}", rounding);
        for (const Type real : floats) {
            const auto nearby = [=](Wide value) { return real.rounded(value, rounding); };
            for (const Type wider : {f32, f64}) {
                if (wider.bits > real.bits) add(to_float, real, wider, nearby);
            }
            add(to_float + "i", real, real, [=](Wide value) { return nearby(whole(value, rounding)); });
            for (const Type integer : integers) {
                if (integer.bits > 16 || rounding == 'z') add(to_float, real, integer, nearby);
                if (real.bits == 16 && rounding != 'n') continue;
                add(to_float + "i", integer, real,
                    [=](Wide value) { return as_integer(whole(value, rounding), integer, real); });
            }
        }
    }
    for (const Type from : integers) {
        for (const Type to : integers) add(".sat", to, from, [=](Wide value) { return to.saturated(value); });
    }
    for (const Type half : {f16, bf16}) {
        add("", f32, half, [](Wide value) { return f32.rounded(value, 'n'); });
        add("", f64, half, [](Wide value) { return f64.rounded(value, 'n'); });
        add(".rz.relu", half, f32, [=](Wide value) { return half.rounded(value <= 0 ? 0 : value, 'z'); });
        add(".rn.satfinite", half, f32, [=](Wide value) {
            const Wide largest = half.value(half.infinity() - 1);
            return half.rounded(std::clamp(value, -largest, largest), 'n');
        });
    }
    add(".rn.sat", f32, f64, [](Wide value) { return f32.rounded(value > 0 ? std::min(value, 1.0L) : 0, 'n'); });
    check_specs(rig, specs.all, "sm_90");
}

/// The host's own arithmetic, in a rounding mode.
template <class F>
u64 on_host(std::string_view opcode, const Numbers& x, int mode) {
    const volatile F a = as<F>(x[0]);
    const volatile F b = as<F>(x[1]);
    const volatile F c = as<F>(x[2]);
    volatile F result = 0;
    std::fesetround(mode);
    if (opcode == "add") result = a + b;
    if (opcode == "sub") result = a - b;
    if (opcode == "mul") result = a * b;
    if (opcode == "div") result = a / b;
    if (opcode == "fma") result = std::fma(F{a}, F{b}, F{c});
    if (opcode == "sqrt") result = std::sqrt(F{a});
    if (opcode == "rcp") result = 1 / a;
    std::fesetround(FE_TONEAREST);
    return bits_of(F{result});
}

CPU_TEST("f32 and f64 arithmetic rounds in each direction, and testp knows each class") {
    Specs specs;
    for (const Type type : {f32, f64}) {
        for (const auto& [opcode, sources] :
             {std::pair{"add", 2U}, {"sub", 2}, {"mul", 2}, {"div", 2}, {"fma", 3}, {"sqrt", 1}, {"rcp", 1}}) {
            for (const auto& [name, mode] : {std::pair{"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}}) {
                const auto host = type.bits == 64 ? on_host<double> : on_host<float>;
                specs.add(fmt::format("{}.{}.{}", opcode, name, type.name()), std::vector(sources + 1, type),
                          std::bind(host, opcode, std::placeholders::_1, mode));  // NOLINT(modernize-avoid-bind)
            }
        }
    }
    const auto add_tests = [&]<class F>(F /*type*/) {
        const auto add = [&](const char* name, auto test) {
            specs.all.push_back(spec(fmt::format("testp.{}.f{}", name, 8 * sizeof(F)), test));
        };
        add("infinite", [](F a) { return std::isinf(a); });
        add("number", [](F a) { return !std::isnan(a); });
        add("notanumber", [](F a) { return std::isnan(a); });
        add("normal", [](F a) { return std::isnormal(a) || a == 0; });
        // Integer operands have more of these.
        specs.add(fmt::format("testp.subnormal.f{}", 8 * sizeof(F)), {{'u', 8}, {'u', 8 * sizeof(F)}},
                  [](const Numbers& x) { return std::fpclassify(as<F>(x[0])) == FP_SUBNORMAL ? 1U : 0U; });
        specs.all.back().sizes[0] = 1;
    };
    add_tests(0.0F);
    add_tests(0.0);
    specs.all.push_back(spec("neg.f64", [](double a) { return -a; }));
    specs.all.push_back(spec("rsqrt.approx.f64", [](double a) { return 1 / std::sqrt(a); }));
    specs.all.push_back(spec("tanh.approx.f32", [](float a) { return static_cast<float>(std::tanh(Wide{a})); }));
    check_specs(rig, specs.all);
}

EXECUTOR_TEST("fma.rm of a saturated value and constants, which is how expf begins, rounds down") {
    probes::Random random("expf");
    for (const auto& [b, c] : {std::pair{252.0F, 12582913.0F}, {-0.5F, 1.0F}, {1e-30F, 4.0F}, {-3.0F, 2.0F}}) {
        probes::Probe probe{
            "fma.rm", HostImage({}),
            fmt::format("cvt.sat.f32.f32 %o0, %i0; fma.rm.f32 %o0, %o0, 0f{:08x}, 0f{:08x};", bits_of(b), bits_of(c))};
        probes::Outcome expected;
        for (int i = 0; i < 2000; ++i) {
            const float given = i % 2 == 0 ? random.real(0, 1) : as<float>(operand(random, 4, true));
            const float a = given > 0 ? std::min(given, 1.0F) : 0;
            probe.operands.push_back({probes::word(given)});
            expected.results.push_back(
                {as<u32>(on_host<float>("fma", {bits_of(a), bits_of(b), bits_of(c)}, FE_DOWNWARD))});
        }
        CHECK_MESSAGE(first_difference(probe, run_probe(rig.context(), rig.options, probe), expected) == "",
                      probe.code);
    }
}

/// Exact, or else a little to the right side of the nearest long double, which no narrow float can tell apart.
Wide fused(Wide a, Wide b, Wide c) {
    const Wide sum = a * b + c;
    const Wide from_c = sum - a * b;
    const Wide lost = (a * b - (sum - from_c)) + (c - from_c);
    const bool is_short = static_cast<double>(sum) == sum;
    return std::isfinite(sum) && lost != 0 && is_short ? std::nextafter(sum, lost * HUGE_VALL) : sum;
}

CPU_TEST("arithmetic on halves rounds once, with every modifier") {
    Specs specs;
    for (const Type type : {f16, bf16}) {
        const auto add = [&](const std::string& opcode, std::size_t sources, Wide (*exact)(Wide, Wide, Wide)) {
            specs.add(opcode + "." + type.name(), std::vector(sources + 1, type), [=](const Numbers& x) {
                const auto flushed = [&](u64 code) {
                    return opcode.ends_with("ftz") && (code & type.infinity()) == 0 ? code & type.sign() : code;
                };
                const auto at = [&](std::size_t k) { return type.value(flushed(x[k])); };
                return flushed(type.rounded(exact(at(0), at(1), at(2)), 'n'));
            });
        };
        add("sub.rn", 2, [](Wide a, Wide b, Wide) { return fused(a, 1, -b); });
        add("mul.rn", 2, [](Wide a, Wide b, Wide) { return a * b; });
        add("mul.rn.ftz", 2, [](Wide a, Wide b, Wide) { return a * b; });
        add("fma.rn", 3, fused);
        add("fma.rn.relu", 3, [](Wide a, Wide b, Wide c) { return fused(a, b, c) <= 0 ? 0 : fused(a, b, c); });
        add("fma.rn.sat", 3,
            [](Wide a, Wide b, Wide c) { return fused(a, b, c) > 0 ? std::min(fused(a, b, c), 1.0L) : 0; });
        add("neg", 1, [](Wide a, Wide, Wide) { return -a; });
        add("abs", 1, [](Wide a, Wide, Wide) { return std::fabs(a); });
        add("max", 2,
            [](Wide a, Wide b, Wide) { return std::isnan(a) || b > a || (a == b && std::signbit(a)) ? b : a; });
        add("min.xorsign.abs", 2, [](Wide a, Wide b, Wide) {
            const Wide size = std::fmin(std::fabs(a), std::fabs(b));
            return std::signbit(a) != std::signbit(b) ? -size : size;
        });
        add("tanh.approx", 1, [](Wide a, Wide, Wide) { return std::tanh(a); });
        add("ex2.approx", 1, [](Wide a, Wide, Wide) { return std::exp2(a); });
    }
    check_specs(rig, specs.all, "sm_90");
}

CPU_TEST("division, counts and fields of bits, in every integer type") {
    constexpr Type word{'u', 32};
    Specs specs;
    for (const Type type : integers) {
        const auto bits = static_cast<u64>(type.bits);
        const u64 all = ones(type.bits);
        const auto bit = [=](u64 value, u64 place) { return static_cast<u64>(type.integer(value) >> place & 1); };
        const auto width = [=](u64 value, u64 filler) {
            u64 count = bits;
            while (count > 0 && bit(value, count - 1) == filler) --count;
            return count;
        };
        specs.add("div." + type.name(), {type, type, type}, [=](const Numbers& x) {
            return (x[1] & all) == 0 ? all : static_cast<u64>(type.integer(x[0]) / type.integer(x[1])) & all;
        });
        specs.add("rem." + type.name(), {type, type, type}, [=](const Numbers& x) {
            return (x[1] & all) == 0 ? all : static_cast<u64>(type.integer(x[0]) % type.integer(x[1])) & all;
        });
        if (bits == 16) continue;
        specs.add("bfind.shiftamt." + type.name(), {word, type}, [=](const Numbers& x) {
            const u64 found = width(x[0], bit(x[0], bits));
            return found == 0 ? ones(32) : bits - found;
        });
        specs.add("bfe." + type.name(), {type, type, word, word}, [=](const Numbers& x) {
            const u64 place = x[1] % 256;
            const u64 length = x[2] % 256;
            u64 field = 0;
            for (u64 k = 0; k < bits && length != 0 && (k < length || type.kind == 's'); ++k)
                field |= bit(x[0], std::min(place + std::min(k, length - 1), bits)) << k;
            return field;
        });
        if (type.kind == 's') continue;
        const std::string plain = fmt::format(".b{}", bits);
        specs.add("clz" + plain, {word, type}, [=](const Numbers& x) { return bits - width(x[0], 0); });
        specs.add("popc" + plain, {word, type}, [=](const Numbers& x) { return std::popcount(x[0] & all); });
        specs.add("brev" + plain, {type, type}, [=](const Numbers& x) {
            u64 reversed = 0;
            for (u64 k = 0; k < bits; ++k) reversed |= bit(x[0], k) << (bits - 1 - k);
            return reversed;
        });
        specs.add("bfi" + plain, {type, type, type, word, word}, [=](const Numbers& x) {
            u64 merged = 0;
            for (u64 k = 0; k < bits; ++k)
                merged |= (k - x[2] % 256 < x[3] % 256 ? bit(x[0], k - x[2] % 256) : bit(x[1], k)) << k;
            return merged;
        });
    }
    specs.all.push_back(spec("sub.sat.s32", [](i32 a, i32 b) {
        return static_cast<i32>(std::clamp<i64>(i64{a} - b, INT32_MIN, INT32_MAX));
    }));
    specs.all.push_back(spec("prmt.b32", [](u32 a, u32 b, u32 c) {
        const auto bytes = std::bit_cast<std::array<std::int8_t, 8>>(u64{b} << 32 | a);
        std::array<std::int8_t, 4> picked{};
        for (u32 k = 0; k < 4; ++k) {
            const u32 selector = c >> 4 * k;
            picked[k] = static_cast<std::int8_t>(bytes[selector % 8] >> (selector & 8));
        }
        return std::bit_cast<u32>(picked);
    }));
    check_specs(rig, specs.all);
}

EXECUTOR_TEST("64-bit division is exact where all the numbers are small enough for doubles") {
    probes::Random random("small division");
    probes::Probe probe{"div.u64", HostImage({}), code_of(spec("div.u64", [](u64 a, u64 b) { return a / b; }))};
    probes::Outcome expected;
    for (u64 i = 0; i < 4000; ++i) {
        // Just short of a multiple is where a quotient could round up. The second half are too large, by one bit.
        const u64 limit = ones(i < 2000 ? 52 : 53);
        const u64 b = ((u64{random.bits()} << 32 | random.bits()) & limit) >> random.bits() % 52 | 1;
        const u64 a = limit / b * b - i % 2;
        probe.operands.push_back({as<u32>(a), as<u32>(a >> 32), as<u32>(b), as<u32>(b >> 32)});
        expected.results.push_back({as<u32>(a / b), as<u32>(a / b >> 32)});
    }
    CHECK(first_difference(probe, run_probe(rig.context(), rig.options, probe), expected) == "");
}

}  // namespace
}  // namespace texelink::test
