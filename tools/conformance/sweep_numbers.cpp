// The conversions, the sad functions and HSAIL's builtins, as kernels against their oracles.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "conformance/builtin_oracle.hpp"
#include "conformance/narrow_oracle.hpp"
#include "conformance/sweeps.hpp"
#include "numbers.ptx.hpp"
#include "support/text.hpp"

namespace texelink::probes {
namespace {

using u64 = std::uint64_t;
using Type = Builtin::Type;

/// Launches with the operands, room for the results, and `more`.
template <class Result, class Input, class... More>
std::vector<Result> evaluate(Context& context, const Kernel& kernel, const LaunchConfig& config,
                             const std::vector<Input>& inputs, std::size_t count, const More&... more) {
    Buffer in = context.create_buffer({.size = inputs.size() * sizeof(Input)});
    in.upload(std::as_bytes(std::span(inputs)));
    const Buffer out = context.create_buffer({.size = count * sizeof(Result)});
    context.compute({reads(in), writes(out)},
                    [&](ComputePass& pass) { pass.launch(kernel, config, in.pointer(), out.pointer(), more...); });
    std::vector<Result> results(count);
    std::memcpy(results.data(), out.download().data(), out.size());
    return results;
}

u64 wide_bits(Random& random) {
    const u64 high = random.bits();
    return high << 32 | random.bits();
}

template <class T, class Bits>
u64 random_float(Random& random) {
    using Limits = std::numeric_limits<T>;
    const std::array<T, 11> extremes{0,
                                     Limits::denorm_min(),
                                     Limits::min(),
                                     Limits::max(),
                                     Limits::infinity(),
                                     Limits::quiet_NaN(),
                                     Limits::signaling_NaN(),
                                     1,
                                     0.5,
                                     2.5,
                                     254.5};
    const auto any = static_cast<Bits>(wide_bits(random));
    const Bits size = random.pick(std::array<Bits, 6>{
        std::bit_cast<Bits>(random.pick(extremes)), std::bit_cast<Bits>(random.pick(extremes)) + random.bits() % 3 - 1,
        any, any >> (8 * sizeof(T) - Limits::digits - 1),
        std::bit_cast<Bits>(static_cast<T>(random.real(0, 300)) / 1.1F),
        std::bit_cast<Bits>(static_cast<T>(random.real(0, 3)) / 3)});
    return size ^ static_cast<Bits>(random.bits() % 2) << (8 * sizeof(T) - 1);
}

u64 random_operand(Random& random, const Builtin& builtin, Type type) {
    if (builtin.tolerance > 0) return word(random.real(builtin.domain[0], builtin.domain[1]));
    if (type == Type::f32) return random_float<float, std::uint32_t>(random);
    if (type == Type::f64) return random_float<double, u64>(random);
    if (type != Type::integer) return type == Type::flag ? random.bits() % 2 : 1 + random.bits() % 5;
    u64 bytes = 0;
    for (int k = 0; k < 8; ++k) bytes = bytes << 8 | random.pick(std::array<u64, 5>{0, 1, 0x7f, 0x80, 0xff});
    const u64 edge = 1ULL << random.pick(std::array{0, 15, 16, 23, 24, 31, 32, 63});
    return random.pick(
        std::array<u64, 7>{wide_bits(random), wide_bits(random), bytes, edge, edge - 1, 0 - edge, random.bits() % 70});
}

bool agree(const Builtin& builtin, u64 got, u64 expected) {
    if (got == expected) return true;
    if (builtin.result != Type::f32 && builtin.result != Type::f64) return false;
    const auto value = [&](u64 bits) {
        return builtin.result == Type::f64 ? std::bit_cast<double>(bits)
                                           : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    };
    return (std::isnan(value(got)) && std::isnan(value(expected))) ||
           std::fabs(value(got) - value(expected)) < builtin.tolerance * std::max(1.0, std::fabs(value(expected)));
}

std::string check_builtin(Context& context, const Module& module, const Builtin& builtin) {
    constexpr std::uint32_t count = 4096;
    std::vector<Row> rows;
    std::vector<u64> expected;
    for (const KnownResult& known : known_results()) {
        if (known.name != builtin.name) continue;
        rows.push_back(known.operands);
        expected.push_back(known.result);
    }
    for (Random random(builtin.name); rows.size() < count; expected.push_back(builtin.expected(rows.back()))) {
        std::ranges::transform(builtin.operands, rows.emplace_back().begin(),
                               [&](Type type) { return random_operand(random, builtin, type); });
    }
    const auto got = evaluate<u64>(context, module.kernel("run_" + builtin.name), {{count / 256}, {256}}, rows, count);
    for (std::size_t i = 0; i < count; ++i) {
        if (agree(builtin, got[i], expected[i])) continue;
        return fmt::format("operands {:x} give {:x}, not {:x}",
                           fmt::join(std::span(rows[i]).first(builtin.operands.size()), " "), got[i], expected[i]);
    }
    return "";
}

/// A launch of the `dispatch` kernel, with a random word for each work-item.
struct Dispatch {
    static constexpr std::array<u64, 3> groups{3, 2, 2};
    static constexpr std::array<u64, 3> size{7, 5, 2};  // Two warps and a part of one.
    static constexpr u64 group_items = size[0] * size[1] * size[2];
    static constexpr u64 items = group_items * groups[0] * groups[1] * groups[2];

    static std::array<u64, 3> split(u64 index, const std::array<u64, 3>& sides) {
        return {index % sides[0], index / sides[0] % sides[1], index / sides[0] / sides[1]};
    }

    static u64 absolute(u64 group, u64 item) {
        u64 index = 0;
        for (std::size_t axis = 3; axis-- > 0;)
            index =
                index * groups[axis] * size[axis] + split(group, groups)[axis] * size[axis] + split(item, size)[axis];
        return index;
    }

    [[nodiscard]] std::vector<u64> expected(u64 group, u64 item) const {
        std::vector<u64> words;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const u64 inner = split(item, size)[axis];
            const u64 outer = split(group, groups)[axis];
            const u64 extent = groups[axis] * size[axis];
            const u64 place = outer * size[axis] + inner;
            words.insert(words.end(),
                         {inner, outer, size[axis], size[axis], groups[axis], extent, extent, place, place});
        }
        const auto vote = [&](u64 other) { return votes[absolute(group, other)]; };
        words.insert(words.end(), {item, item, item % 32, 1, 0b10010, 0b01011, 0b00110, vote(item ^ 1),
                                   vote(group_items - 1 - item)});
        const u64 own = vote(item);
        std::vector<u64> side;
        u64 odd_in_warp = 0;
        u64 odd_on_side = 0;
        for (u64 other = item / 32 * 32; other < std::min(item / 32 * 32 + 32, group_items); ++other) {
            odd_in_warp += vote(other) % 2;
            if ((vote(other) % 3 == 0) != (own % 3 == 0)) continue;
            side.push_back(other);
            odd_on_side |= vote(other) % 2 << other % 32;
        }
        words.insert(words.end(),
                     {odd_in_warp, static_cast<u64>(std::popcount(odd_on_side) + (own % 3 == 0 ? 100 : 200)),
                      static_cast<u64>(std::ranges::find(side, item) - side.begin()), odd_on_side,
                      own % 5 == 0 ? 7 : vote(side.front()) & 0xffffffff, own % 7 == 0 ? 9 : vote(side.back()), 1});
        return words;
    }

    std::vector<u64> votes;
};

std::string check_dispatch(Context& context, const Module& module) {
    Random random("dispatch");
    Dispatch dispatch{std::vector<u64>(Dispatch::items)};
    std::ranges::generate(dispatch.votes, [&] { return wide_bits(random); });
    const auto got = evaluate<std::array<u64, 64>>(context, module.kernel("dispatch"), {{3, 2, 2}, {7, 5, 2}},
                                                   dispatch.votes, Dispatch::items);
    for (u64 index = 0; index < Dispatch::items; ++index) {
        const u64 group = index / Dispatch::group_items;
        const u64 item = index % Dispatch::group_items;
        const std::vector<u64> expected = dispatch.expected(group, item);
        const auto [wanted, found] = std::ranges::mismatch(expected, got[Dispatch::absolute(group, item)]);
        if (wanted != expected.end())
            return fmt::format("word {} of item {} in group {} is {:x}, not {:x}", wanted - expected.begin(), item,
                               group, *found, *wanted);
    }
    return "";
}

std::string first_wrong(Form form, const std::vector<Operands>& rows, const std::function<unsigned(std::size_t)>& got) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (const unsigned expected = narrow_result(form, rows[i]); got(i) != expected)
            return fmt::format("operands {:x} give {:x}, not {:x}", fmt::join(std::span(rows[i]).first(5), " "), got(i),
                               expected);
    }
    return "";
}

}  // namespace

void sweep_conversions(Context& context, const ContextOptions& options, const Report& report) {
    constexpr std::uint32_t count = 512;
    const Kernel software = context.load_module(numbers_ptx, "numbers.cu").kernel("convert");
    for (const Form form : narrow_forms()) {
        const std::vector<Operands> rows = narrow_operands(form, count);
        const std::string format = narrow::info(form.format).name;
        const auto results = evaluate<unsigned>(context, software, {{count / 256}, {256}}, rows, count, count, form);
        report({format + " in software", name_of(form) + " in software",
                first_wrong(form, rows, [&](std::size_t i) { return results[i]; })});
        if (narrow::detail::native_on(form) == narrow::detail::no_instruction) continue;

        Verdict verdict{format + " by cvt", name_of(form), "this GPU lacks the cvt instruction", true};
        if (const std::optional<Probe> probe = narrow_probe(context, form, rows)) {
            const Outcome outcome = run_probe(context, options, *probe);
            verdict.skipped = false;
            verdict.problem = outcome.error.empty()
                                  ? first_wrong(form, rows, [&](std::size_t i) { return outcome.results[i][0]; })
                                  : outcome.error;
        }
        report(verdict);
    }
}

void sweep_builtins(Context& context, const ContextOptions& /*options*/, const Report& report) {
    const Module module = context.load_module(numbers_ptx, "numbers.cu");
    for (const Builtin& builtin : builtins())
        report({builtin.group, builtin.name, check_builtin(context, module, builtin)});
    report({"HSAIL lanes and dispatch", "dispatch", check_dispatch(context, module)});
}

}  // namespace texelink::probes
