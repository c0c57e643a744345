#include "conformance/narrow_oracle.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace texelink::probes {
namespace {

using namespace narrow;

enum class Beyond : std::uint8_t { saturates, nan, infinity };

struct Facts {
    unsigned sign;  ///< The bit, or 0.
    double first;   ///< The value of code 0.
    double step;    ///< Up to code 1. It doubles with each binade but the first two.
    unsigned binade;
    double largest;
    Beyond beyond;
    unsigned nan;
    int stride;
    std::vector<double> values{};  ///< By code, and one more: where the list would go on.

    [[nodiscard]] unsigned top() const { return static_cast<unsigned>(values.size() - 2); }
};

const Facts& facts_of(narrow::Format format) {
    static const std::vector<Facts> all = [] {
        std::vector<Facts> list{
            {0, 0, 0x1p-17, 8, 114688, Beyond::nan, 0xff, 8},
            {0x80, 0, 0x1p-9, 8, 448, Beyond::saturates, 0x7f, 8},
            {0x80, 0, 0x1p-16, 4, 57344, Beyond::saturates, 0x7f, 8},
            {0, 0x1p-127, 0x1p-127, 1, 0x1p127, Beyond::nan, 0xff, 8},
            {0x20, 0, 0.125, 8, 7.5, Beyond::saturates, 0x1f, 8},
            {0x20, 0, 0.0625, 4, 28, Beyond::saturates, 0x1f, 8},
            {0x8, 0, 0.5, 2, 6, Beyond::saturates, 0x7, 4},
            {0x8000, 0, 0x1p-24, 1024, 65504, Beyond::infinity, 0x7fff, 16},
            {0x8000, 0, 0x1p-133, 128, 0x1.fep127, Beyond::infinity, 0x7fff, 16},
        };
        for (Facts& facts : list) {
            facts.values = {facts.first};
            for (double step = facts.step; facts.values.back() <= facts.largest;) {
                if (facts.values.back() >= 2 * facts.binade * step) step *= 2;
                facts.values.push_back(facts.values.back() + step);
            }
        }
        return list;
    }();
    return all[format];
}

unsigned random_share(narrow::Format format, std::uint32_t bits, int index) {
    if (format == f16 || format == bf16) return (index == 0 ? bits >> 16 : bits) % (format == f16 ? 8192 : 65536);
    const auto byte = [&](int k) { return bits >> 8 * k & 255; };
    const std::array fields = format == e2m1 ? std::array{256 * byte(3) + byte(1), 256 * byte(2) + byte(0)}
                                             : std::array{256 * byte(3) + byte(2), 256 * byte(1) + byte(0)};
    const unsigned field = fields[static_cast<std::size_t>(index / 2)];
    unsigned reversed = 0;
    for (int bit = 0; bit < 16; ++bit) reversed = 2 * reversed + (field >> bit & 1);
    return index % 2 == 0 ? reversed : field;
}

double scale_value(unsigned code) { return narrow_value(ue8m0, code & 255); }

std::vector<std::string_view> targets_of(Form form) {
    switch (narrow::detail::native_on(form)) {
    case narrow::detail::sm_80: return {"sm_80"};
    case narrow::detail::sm_89: return {"sm_89"};
    case narrow::detail::blackwell: return {"sm_100f", "sm_110f", "sm_120f"};
    case narrow::detail::stochastic: return {"sm_100a", "sm_103a", "sm_107a"};
    case narrow::detail::no_instruction: return {};
    // A driver for Blackwell may be older than the forms of CUDA 13.2.
    default: return {"sm_107f"};
    }
}

}  // namespace

double narrow_value(narrow::Format format, unsigned code) {
    const Facts& facts = facts_of(format);
    const unsigned index = code % (facts.sign != 0 ? facts.sign : 256);
    double size = index <= facts.top() ? facts.values[index] : NAN;
    if (index == facts.top() + 1 && (facts.beyond == Beyond::infinity || format == e5m2)) size = HUGE_VAL;
    return (code & facts.sign) != 0 ? -size : size;
}

unsigned narrow_code(narrow::Format format, double value, Mode mode, unsigned random) {
    const Facts& facts = facts_of(format);
    if (std::isnan(value)) return facts.nan;
    const bool negative = facts.sign != 0 && std::signbit(value);
    if (negative && has(mode, relu)) return 0;

    const double size = std::max(std::fabs(value), facts.first);
    auto code = static_cast<unsigned>(std::ranges::upper_bound(facts.values, size) - facts.values.begin() - 1);
    const bool away = has(mode, negative ? rm : rp);
    if (code <= facts.top()) {
        const double part = (size - facts.values[code]) / (facts.values[code + 1] - facts.values[code]);
        if (has(mode, rn) && (part > 0.5 || (part == 0.5 && code % 2 == 1))) ++code;
        if (has(mode, rs) && part >= 1 - random / (format == f16 ? 8192.0 : 65536.0)) ++code;
        if (away && part > 0) ++code;
    }
    const bool stays_finite = !std::isinf(value) && !away && !has(mode, rn | rs);
    if (stays_finite || has(mode, satfinite) || facts.beyond == Beyond::saturates) code = std::min(code, facts.top());
    return negative && !(code == 0 && has(mode, pzo)) ? facts.sign + code : code;
}

unsigned narrow_result(Form form, const Operands& x) {
    const int stride = facts_of(form.format).stride;
    const narrow::Format wide = form.kind == Form::from_f16x2 || form.kind == Form::to_f16x2 ? f16 : bf16;
    if (form.kind == Form::to_f16x2 || form.kind == Form::to_bf16x2) {
        const auto half = [&](int k) {
            const double value = narrow_value(form.format, x[0] >> k * stride);
            return narrow_code(wide, form.scaled ? value * scale_value(x[4] >> 8 * k) : value, form.mode);
        };
        return 65536 * half(1) + half(0);
    }
    unsigned packed = 0;
    for (int k = 0; k < (has(form.mode, rs) && stride < 16 ? 4 : 2); ++k) {
        const bool single = form.kind == Form::from_f32;
        double value = single ? std::bit_cast<float>(x[static_cast<std::size_t>(k)])
                              : narrow_value(wide, k == 0 ? x[0] >> 16 : x[0]);
        if (form.scaled && std::fabs(value) < (!single && wide == f16 ? 0x1p-14 : 0x1p-126)) value *= 0;
        if (form.scaled) value /= scale_value(x[4]);
        packed = packed << stride | narrow_code(form.format, value, form.mode, random_share(form.format, x[4], k));
    }
    return packed;
}

std::vector<Form> narrow_forms() {
    std::vector<Form> forms;
    for (unsigned number = 0; number < 5 * 2 * 256 * format_count; ++number) {
        const Form form{static_cast<Form::Kind>(number / 512 % 5), narrow::formats[number / 2560],
                        static_cast<Mode>(number % 256), number / 256 % 2 == 1};
        const Mode whole = form.widens() ? form.mode | rn : resolve(form.format, form.mode);
        if (form.exists() && whole == form.mode) forms.push_back(form);
    }
    return forms;
}

std::string name_of(Form form) {
    const std::string text = narrow::detail::spell(form).letters;
    const std::size_t start = text.find("cvt.r");
    return text.substr(start, text.find(' ', start) - start);
}

std::vector<std::uint32_t> rounding_boundaries(narrow::Format format) {
    std::vector<std::uint32_t> points{0, 0x400000, 0x800000, 0x7f7fffff, 0x7f800000, 0x7fc00000, 0x7ffffffe};
    const std::vector<double>& values = facts_of(format).values;
    for (std::size_t i = 1; i < values.size(); ++i) {
        for (const double point : {(values[i - 1] + values[i]) / 2, values[i]})
            points.push_back(point < 0x1p128 ? word(static_cast<float>(point)) : 0x7f800000);
    }
    std::vector<std::uint32_t> all;
    for (const std::uint32_t point : points) {
        for (const std::uint32_t near : {point - 1, point, point + 1}) all.insert(all.end(), {near, near ^ 0x80000000});
    }
    return all;
}

std::vector<Operands> narrow_operands(Form form, std::size_t count) {
    constexpr std::size_t special = 42;
    static const auto boundaries = [] {
        std::array<std::vector<std::uint32_t>, format_count> lists;
        std::ranges::transform(narrow::formats, lists.begin(), rounding_boundaries);
        return lists;
    }();
    const std::span<const std::uint32_t> points = boundaries[form.format];
    Random random(name_of(form));
    std::vector<Operands> rows(count);
    for (Operands& row : rows) {
        const std::uint32_t scale =
            random.pick(std::array{0U, 254U, 255U, random.bits() % 256, 120 + random.bits() % 16, 126U, 129U});
        row[4] = form.scaled && !form.widens() ? scale : random.bits();
        if (form.format == f16) row[4] &= 0x1fff1fff;
        const auto value = [&] {
            const std::uint32_t bits = random.pick(std::array{
                random.pick(points), random.pick(points), random.pick(points.first(special)),
                random.pick(points.last(24)), random.pick(points) + random.bits() % 0x100000, random.bits()});
            return form.scaled && scale != 255
                       ? word(std::ldexp(std::bit_cast<float>(bits), static_cast<int>(scale) - 127))
                       : bits;
        };
        const auto half = [&] { return narrow_code(form.wide(), std::bit_cast<float>(value()), rz); };
        if (form.widens()) {
            row[0] = random.bits() & (info(form.format).bits() == 6 ? 0x3f3f : (1U << form.narrow_bits()) - 1);
        } else if (form.kind == Form::from_f32) {
            std::generate_n(row.begin(), 4, value);
        } else {
            row[0] = half() << 16;
            row[0] |= half();
        }
    }
    return rows;
}

std::optional<Probe> narrow_probe(const Context& context, Form form, std::vector<Operands> operands) {
    for (const std::string_view target : targets_of(form)) {
        if (!context.can_run(target)) continue;
        return Probe{.name = "conversions/" + name_of(form),
                     .image = HostImage({}),
                     .code = fmt::format(
                         "{{ .reg .b32 result, a, b, e, f, extra; mov.b32 a, %i0; mov.b32 b, %i1; mov.b32 e, %i2; "
                         "mov.b32 f, %i3; mov.b32 extra, %i4; {} mov.b32 %o0, result; }}",
                         narrow::detail::spell(form).letters),
                     .operands = std::move(operands),
                     .target = std::string(target)};
    }
    return std::nullopt;
}

}  // namespace texelink::probes
