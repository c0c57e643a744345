#include "ptx/module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace texelink::ptx {
namespace {

using enum Type::Kind;

constexpr auto types = std::to_array<std::pair<std::string_view, Type>>({
    {"b8", {bits, 8}},
    {"b16", {bits, 16}},
    {"b32", b32},
    {"b64", b64},
    {"b128", {bits, 128}},
    {"u8", {unsigned_int, 8}},
    {"u16", {unsigned_int, 16}},
    {"u32", u32},
    {"u64", {unsigned_int, 64}},
    {"s8", {signed_int, 8}},
    {"s16", {signed_int, 16}},
    {"s32", s32},
    {"s64", {signed_int, 64}},
    {"f16", f16},
    {"f16x2", {.kind = floating, .bits = 32, .pair = true}},
    {"bf16", {bfloat, 16}},
    {"bf16x2", {.kind = bfloat, .bits = 32, .pair = true}},
    {"f32", f32},
    {"f64", f64},
    {"pred", pred},
    {"texref", {texref, 64}},
    {"samplerref", {samplerref, 64}},
    {"surfref", {surfref, 64}},
});

constexpr auto spaces = std::to_array<std::pair<std::string_view, Space>>({
    {"global", Space::global},
    {"const", Space::constant},
    {"shared", Space::shared},
    {"shared::cta", Space::shared},
    {"local", Space::local},
    {"param", Space::param},
    {"param::entry", Space::param},
    {"param::func", Space::param},
});

constexpr auto geometry_names = std::to_array<std::pair<std::string_view, Geometry>>({
    {"1d", Geometry::d1},
    {"2d", Geometry::d2},
    {"3d", Geometry::d3},
    {"a1d", Geometry::d1_array},
    {"a2d", Geometry::d2_array},
    {"cube", Geometry::cube},
    {"acube", Geometry::cube_array},
});

template <class T, std::size_t N>
std::optional<T> look_up(const std::array<std::pair<std::string_view, T>, N>& table, std::string_view name) {
    for (const auto& [key, value] : table) {
        if (key == name) return value;
    }
    return std::nullopt;
}

}  // namespace

std::optional<Type> type_named(std::string_view name) { return look_up(types, name); }
std::optional<Space> space_named(std::string_view name) { return look_up(spaces, name); }
std::optional<Geometry> geometry_named(std::string_view name) { return look_up(geometry_names, name); }

std::optional<Target> target_named(std::string_view name) {
    if (!name.starts_with("sm_") && !name.starts_with("compute_")) return std::nullopt;
    name.remove_prefix(name.find('_') + 1);
    Target target;
    if (name.ends_with('a') || name.ends_with('f')) {
        target.suffix = name.back();
        name.remove_suffix(1);
    }
    const char* end = std::to_address(name.end());
    const auto [stop, status] = std::from_chars(std::to_address(name.begin()), end, target.capability);
    return status == std::errc{} && stop == end ? std::optional(target) : std::nullopt;
}

bool Target::runs_on(int gpu) const {
    if (suffix == 'a') return gpu == capability;
    return gpu >= capability && (suffix == 0 || gpu / 10 == capability / 10);
}

int Target::rank() const { return 3 * capability + (suffix == 'a' ? 2 : 0) + (suffix == 'f' ? 1 : 0); }

std::string_view to_string(Type type) {
    for (const auto& [name, value] : types) {
        if (value == type) return name;
    }
    return "?";
}

Operand registers_of(const Variable& variable) {
    Operand vector{.kind = Operand::Kind::vector};
    for (std::uint32_t k = 0; k < variable.width; ++k)
        vector.items.push_back({.kind = Operand::Kind::reg, .index = variable.reg.value_or(0) + k});
    return variable.width == 1 ? vector.items[0] : vector;
}

std::string Instruction::spelling() const {
    std::string text = opcode;
    for (const std::string& modifier : modifiers) text += "." + modifier;
    return text;
}

std::vector<int> Function::count_writes() const {
    std::vector<int> writes(registers.size());
    for (const Variable& variable : variables) {
        for (std::uint32_t k = 0; variable.reg && k < variable.width; ++k) ++writes[*variable.reg + k];
    }
    std::vector<const Operand*> pending;
    for (const Instruction& instruction : instructions) {
        if (!instruction.operands.empty()) pending.push_back(instruction.operands.data());
    }
    while (!pending.empty()) {
        const Operand& operand = *pending.back();
        pending.pop_back();
        if (operand.kind == Operand::Kind::reg) ++writes[operand.index];
        if (operand.kind == Operand::Kind::address) continue;
        for (const Operand& item : operand.items) pending.push_back(&item);
    }
    return writes;
}

const Function* Module::function(std::string_view function_name) const {
    const auto found = function_indices.find(function_name);
    return found == function_indices.end() ? nullptr : &functions[found->second];
}

std::string Module::describe(const Location& location) const {
    const auto file = files.find(location.source_file);
    if (location.source_line == 0 || file == files.end()) return fmt::format("{}:{}", name, location.line);
    return fmt::format("{}:{} (PTX line {})", file->second, location.source_line, location.line);
}

}  // namespace texelink::ptx
