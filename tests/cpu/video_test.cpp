// The scalar video instructions and cvt.pack, against the PTX ISA's pseudocode in plain integers.

#include <algorithm>

#include "conformance/probe.hpp"
#include "harness/rig.hpp"

namespace texelink::test {
namespace {

using u32 = std::uint32_t;
using Big = __int128_t;

/// An instruction that makes `d` of %i0, %i1 and %i2.
struct Form {
    std::string code;
    std::function<Big(u32, u32, u32)> expected;
};

/// A probe has four results, so forms run four at a time.
void check_forms(Rig& rig, const std::vector<Form>& forms) {
    probes::Random random("video");
    probes::Probe probe{"video", HostImage({}), "", std::vector<probes::Operands>(128)};
    for (probes::Operands& words : probe.operands) {
        for (u32& word : words) {
            const u32 noise = random.bits();
            word = random.pick(
                std::array<u32, 8>{0, ~0U, 0x80000000, 0x7fffffff, noise % 40, 0 - noise % 300, noise, noise});
        }
    }
    for (std::size_t first = 0; first < forms.size(); first += 4) {
        probe.code.clear();
        probes::Outcome expected{std::vector<probes::Results>(probe.operands.size())};
        for (std::size_t k = 0; k < 4 && first + k < forms.size(); ++k) {
            const Form& form = forms[first + k];
            probe.code += fmt::format("{{ .reg .b32 d; {}; mov.b32 %o{}, d; }}", form.code, k);
            for (std::size_t i = 0; i < probe.operands.size(); ++i) {
                const probes::Operands& x = probe.operands[i];
                expected.results[i][k] = static_cast<u32>(form.expected(x[0], x[1], x[2]));
            }
        }
        CHECK_MESSAGE(first_difference(probe, run_probe(rig.context(), rig.options, probe), expected) == "",
                      probe.code);
    }
}

/// A type with a selector.
struct Field {
    bool is_signed;
    std::string selector{};

    [[nodiscard]] std::string type() const { return is_signed ? ".s32" : ".u32"; }
    [[nodiscard]] int bits() const { return selector.empty() ? 32 : 8 << (selector[1] == 'h' ? 1 : 0); }
    [[nodiscard]] int shift() const { return selector.empty() ? 0 : bits() * (selector[2] - '0'); }
    [[nodiscard]] Big values() const { return Big{1} << bits(); }
    [[nodiscard]] Big least() const { return is_signed ? -values() / 2 : 0; }
    [[nodiscard]] Big of(u32 word) const { return (Big{word >> shift()} - least()) % values() + least(); }
    [[nodiscard]] Big clamp(Big value) const { return std::clamp(value, least(), least() + values() - 1); }
};

Field any_field(probes::Random& random) {
    const bool is_signed = random.bits() % 2 == 0;
    return {is_signed, random.pick(std::array{"", "", "", "", ".b0", ".b1", ".b2", ".b3", ".h0", ".h1"})};
}

Big primary(const std::string& name, Big a, Big b) {
    const Big power = Big{1} << (name.ends_with("wrap") ? b & 31 : std::clamp<Big>(b, 0, 32));
    if (name.starts_with("vshl")) return a * power;
    if (name.starts_with("vshr")) return (a - (a & (power - 1))) / power;
    if (name == "vadd") return a + b;
    if (name == "vsub") return a - b;
    if (name == "vmin") return std::min(a, b);
    if (name == "vmax") return std::max(a, b);
    if (name == "vabsdiff") return std::max(a, b) - std::min(a, b);
    const bool holds = (a < b && (name == "vset.lt" || name == "vset.le" || name == "vset.ne")) ||
                       (a > b && (name == "vset.gt" || name == "vset.ge" || name == "vset.ne")) ||
                       (a == b && (name == "vset.le" || name == "vset.ge" || name == "vset.eq"));
    return holds ? 1 : 0;
}

/// `ending` is a second operation, "merge" or nothing. The types and selectors are drawn.
Form two_step_form(probes::Random& random, const std::string& name, const std::string& ending, bool saturate) {
    const std::string opcode = name.substr(0, name.find('.'));
    const bool compares = opcode == "vset";
    const bool merges = ending == "merge";
    const Field to{!compares && random.bits() % 2 == 0,
                   merges ? random.pick(std::array{".b0", ".b1", ".b2", ".b3", ".h0", ".h1"}) : ""};
    const Field left = any_field(random);
    Field right = any_field(random);
    if (opcode.starts_with("vsh")) right.is_signed = false;
    saturate &= !compares;
    const std::string code =
        fmt::format("{}{}{}{}{}{}{} d{}, %i0{}, %i1{}{}", opcode, compares ? "" : to.type(), left.type(), right.type(),
                    saturate ? ".sat" : "", name.substr(opcode.size()), merges ? "" : ending, to.selector,
                    left.selector, right.selector, ending.empty() ? "" : ", %i2");
    return {code, [=](u32 a, u32 b, u32 c) {
                Big value = primary(name, left.of(a), right.of(b));
                if (saturate) value = to.clamp(value);
                if (ending == ".add") return value + to.of(c);
                if (ending == ".min") return std::min(value, to.of(c));
                if (ending == ".max") return std::max(value, to.of(c));
                const Big mask = (to.values() - 1) << to.shift();
                return (value << to.shift() & mask) | (c & ~mask);
            }};
}

EXECUTOR_TEST("scalar video instructions, with each second step and with drawn types and selectors") {
    probes::Random random("forms");
    std::vector<Form> forms;
    for (const char* name : {"vadd", "vsub", "vabsdiff", "vmin", "vmax", "vshl.clamp", "vshl.wrap", "vshr.clamp",
                             "vshr.wrap", "vset.eq", "vset.ne", "vset.lt", "vset.le", "vset.gt", "vset.ge"}) {
        for (const char* ending : {"", ".add", ".min", ".max", "merge"}) {
            for (const bool saturate : {false, true}) forms.push_back(two_step_form(random, name, ending, saturate));
        }
    }
    check_forms(rig, forms);
}

/// `signs` has a - for each negated operand, or is "+1" for .po.
Form multiply_add_form(probes::Random& random, const std::string& signs, int scale, bool saturate) {
    const Field left = any_field(random);
    const Field right = any_field(random);
    const bool plus_one = signs == "+1 ";
    const bool negative_product = (signs[0] == '-') != (signs[1] == '-');
    const bool negative_addend = signs[2] == '-';
    const Field to{left.is_signed || right.is_signed || negative_product || negative_addend};
    const auto minus = [&](std::size_t i) { return signs[i] == '-' ? "-" : ""; };
    const std::string code =
        fmt::format("vmad{}{}{}{}{}{} d, {}%i0{}, {}%i1{}, {}%i2", to.type(), left.type(), right.type(),
                    plus_one ? ".po" : "", saturate ? ".sat" : "", scale > 0 ? fmt::format(".shr{}", scale) : "",
                    minus(0), left.selector, minus(1), right.selector, minus(2));
    return {code, [=](u32 a, u32 b, u32 c) {
                const Big product = left.of(a) * right.of(b) * (negative_product ? -1 : 1);
                const Big value = (product + to.of(c) * (negative_addend ? -1 : 1) + (plus_one ? 1 : 0)) >> scale;
                return saturate ? to.clamp(value) : value;
            }};
}

EXECUTOR_TEST("vmad with each negation, scale and saturation") {
    probes::Random random("vmad");
    std::vector<Form> forms;
    for (const char* signs : {"   ", "-  ", " - ", "-- ", "  -", "---", "+1 "}) {
        for (const int scale : {0, 7, 15}) {
            for (const bool saturate : {false, true})
                forms.push_back(multiply_add_form(random, signs, scale, saturate));
        }
    }
    check_forms(rig, forms);
}

EXECUTOR_TEST("cvt.pack to each type") {
    std::vector<Form> forms;
    for (const int bits : {2, 4, 8, 16}) {
        for (const bool is_signed : {false, true}) {
            const Big values = Big{1} << bits;
            const Big least = is_signed ? -values / 2 : 0;
            const auto code = [=](u32 word) {
                return (std::clamp<Big>(static_cast<std::int32_t>(word), least, least + values - 1) + values) % values;
            };
            forms.push_back({fmt::format("cvt.pack.sat.{}{}.s32{} d, %i0, %i1{}", is_signed ? 's' : 'u', bits,
                                         bits < 16 ? ".b32" : "", bits < 16 ? ", %i2" : ""),
                             [=](u32 a, u32 b, u32 c) { return (c * values + code(a)) * values + code(b); }});
        }
    }
    check_forms(rig, forms);
}

}  // namespace
}  // namespace texelink::test
