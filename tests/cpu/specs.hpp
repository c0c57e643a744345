#pragma once

// Runs single instructions against plain C++, on edge values and seeded random ones. Operands a and b are in %i0 to
// %i3, c and d in %i4 to %i7, each as a low and a high word.

#include <cmath>
#include <map>

#include "conformance/probe.hpp"
#include "harness/rig.hpp"

namespace texelink::test {

using u64 = std::uint64_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using i32 = std::int32_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using Wide = long double;

template <class T>
T as(u64 bits) {
    T value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

template <class T>
u64 bits_of(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(value)) return sizeof(T) == 4 ? 0x7fffffff : 0xfff8000000000000;
    }
    u64 bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
}

struct Spec {
    std::string instruction;
    std::vector<std::size_t> sizes;  ///< In bytes: the result's, then the sources'. A result of 1 is a predicate.
    bool floats;
    std::function<u64(const std::array<u64, 4>&)> expected;
};

template <class Function, class Result, class... Sources>
Spec make_spec(std::string instruction, Function function, Result (Function::* /*call*/)(Sources...) const) {
    return {std::move(instruction),
            {sizeof(Result), sizeof(Sources)...},
            (std::is_floating_point_v<Sources> || ...),
            [function](const std::array<u64, 4>& x) {
                const auto call = [&]<std::size_t... K>(std::index_sequence<K...>) {
                    return function(as<Sources>(x[K])...);
                };
                return bits_of(call(std::index_sequence_for<Sources...>()));
            }};
}

/// The lambda's types give the registers' sizes.
template <class Function>
Spec spec(std::string instruction, Function function) {
    return make_spec(std::move(instruction), function, &Function::operator());
}

inline std::string code_of(const Spec& test) {
    const std::map<std::size_t, std::string> types{{1, "pred"}, {2, "b16"}, {4, "b32"}, {8, "b64"}};
    std::string code = fmt::format("{{ .reg .{} r;", types.at(test.sizes[0]));
    std::string operands = "r";
    for (std::size_t i = 1; i < test.sizes.size(); ++i) {
        const std::map<std::size_t, std::string> moves{
            {2, "cvt.u16.u32 x{0}, %i{1};"}, {4, "mov.b32 x{0}, %i{1};"}, {8, "mov.b64 x{0}, {{%i{1}, %i{2}}};"}};
        code += fmt::format(" .reg .{} x{}; ", types.at(test.sizes[i]), i) +
                fmt::format(fmt::runtime(moves.at(test.sizes[i])), i, 2 * i - 2, 2 * i - 1);
        operands += fmt::format(", x{}", i);
    }
    const std::map<std::size_t, std::string> results{{1, "selp.u32 %o0, 1, 0, r;"},
                                                     {2, "cvt.u32.u16 %o0, r;"},
                                                     {4, "mov.b32 %o0, r;"},
                                                     {8, "mov.b64 {%o0, %o1}, r;"}};
    // What follows a space is a further, constant operand.
    const std::size_t space = std::min(test.instruction.find(' '), test.instruction.size());
    return fmt::format("{} {} {}{}{}; {} }}", code, test.instruction.substr(0, space), operands,
                       space < test.instruction.size() ? "," : "", test.instruction.substr(space),
                       results.at(test.sizes[0]));
}

inline u64 operand(probes::Random& random, std::size_t size, bool floats) {
    const u64 noise = u64{random.bits()} << 32 | random.bits();
    const u64 top = u64{1} << (8 * size - 1);
    if (!floats)
        return random.pick(std::array<u64, 12>{0, 1, ~u64{0}, top, top - 1, 31, 32, 64, noise % 70, noise, noise,
                                               noise >> random.bits() % 64});
    if (size == 2) {
        const u64 code = random.pick(std::array<u64, 12>{0, 1, 0x80, 0x400, 0x3c00, 0x3f80, 0x7bff, 0x7c00, 0x7f80,
                                                         0x3800 + noise % 0xc00, noise, noise});
        return code ^ (noise & top);
    }
    // One of these lies on a tie of some narrower format, or a little past it.
    const double value = random.pick(
        std::array{0.0, 0.5, 1.0, 2.5, 0x1p31, 0x1p32, 0x1p63, 65520.0, 1e-40, 3e38, HUGE_VAL, static_cast<double>(NAN),
                   0x1.fffffep-2,
                   std::ldexp(1 + std::ldexp(1.0, -random.between(8, 25)) + static_cast<double>(noise % 2) * 0x1p-50,
                              random.between(-15, 15)),
                   std::ldexp(as<double>(noise >> 12 | bits_of(1.0)), random.between(-26, 33)),
                   std::ldexp(double{random.real(1, 2)}, random.between(-4, 9))});
    const u64 bits = size == 8 ? bits_of(value) : bits_of(static_cast<float>(value));
    return random.bits() % 8 == 0 ? noise : bits ^ (noise & top);
}

inline void check_specs(Rig& rig, const std::vector<Spec>& specs, const std::string& target = "sm_75") {
    const auto run = [&](const Spec& test) {
        probes::Random random(test.instruction);
        probes::Probe probe{test.instruction, HostImage({}), code_of(test)};
        probe.target = target;
        probes::Outcome expected;
        for (int i = 0; i < 1000; ++i) {
            std::array<u64, 4> x{};
            for (std::size_t k = 1; k < test.sizes.size(); ++k) x[k - 1] = operand(random, test.sizes[k], test.floats);
            std::memcpy(probe.operands.emplace_back().data(), x.data(), sizeof x);
            expected.results.push_back({as<u32>(test.expected(x)), as<u32>(test.expected(x) >> 32)});
        }
        probes::Outcome got = run_probe(rig.context(), rig.options, probe);
        // Which NaN a double operation gives is left open.
        const auto has = [&](std::string_view part) { return test.instruction.find(part) != std::string::npos; };
        const bool may_give_double = test.floats && has("f64") && !has("s64.f") && !has("u64.f");
        for (probes::Results& result : got.results) {
            if (may_give_double && std::isnan(as<double>(u64{result[1]} << 32 | result[0]))) result = {0, 0xfff80000};
        }
        CHECK_MESSAGE(first_difference(probe, got, expected) == "", test.instruction);
    };
    const auto all = [&] {
        for (const Spec& test : specs) run(test);
    };
    rig.target == Target::cpu ? for_each_simd_target(all) : all();
}

}  // namespace texelink::test
