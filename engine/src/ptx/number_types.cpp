#include "ptx/number_types.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

namespace texelink::ptx {
namespace {

using Kind = NumberType::Kind;

struct NamedType {
    std::string_view name;
    std::string_view vector;  ///< What comes before the count in the name of CUDA's vector of it.
    NumberType type;
};

constexpr auto named_types = std::to_array<NamedType>({
    {"bool", "", {Kind::unsigned_integer, 1}},
    {"char", "char", {Kind::signed_integer, 1}},
    {"signed char", "", {Kind::signed_integer, 1}},
    {"unsigned char", "uchar", {Kind::unsigned_integer, 1}},
    {"short", "short", {Kind::signed_integer, 2}},
    {"unsigned short", "ushort", {Kind::unsigned_integer, 2}},
    {"int", "int", {Kind::signed_integer, 4}},
    {"unsigned int", "uint", {Kind::unsigned_integer, 4}},
    {"long", "long", {Kind::signed_integer, 8}},
    {"unsigned long", "ulong", {Kind::unsigned_integer, 8}},
    {"long long", "longlong", {Kind::signed_integer, 8}},
    {"unsigned long long", "ulonglong", {Kind::unsigned_integer, 8}},
    {"float", "float", {Kind::floating, 4}},
    {"double", "double", {Kind::floating, 8}},
    {"dim3", "", {Kind::unsigned_integer, 4, 3}},
});

/// The first type among the modifiers, which for cvt is that of the result.
std::optional<Type> first_type(const Instruction& instruction) {
    for (const std::string& modifier : instruction.modifiers) {
        if (const std::optional<Type> type = type_named(modifier)) return type;
    }
    return std::nullopt;
}

bool writes(const Instruction& instruction, std::uint32_t reg) {
    if (instruction.operands.empty()) return false;
    const auto is_it = [&](const Operand& operand) {
        return operand.kind == Operand::Kind::reg && operand.index == reg;
    };
    const Operand& result = instruction.operands[0];
    return is_it(result) || (result.kind == Operand::Kind::vector && std::ranges::any_of(result.items, is_it));
}

/// Compilers write a constant as bits. Those of a small integer would be a subnormal float or NaN. Others may be a
/// float or a packed colour, which is stored alone.
Kind kind_of_constant(std::uint64_t bits, bool in_vector) {
    constexpr std::uint64_t host_nan = 0x7fc00000;
    constexpr std::uint64_t nvidia_nan = 0x7fffffff;
    const int category = std::fpclassify(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    const bool usual_nan = bits == host_nan || bits == nvidia_nan;
    if (category == FP_SUBNORMAL || (category == FP_NAN && !usual_nan)) return Kind::unsigned_integer;
    return category == FP_NORMAL && in_vector ? Kind::floating : Kind::unknown;
}

/// Follows moves back to the instruction that made the value.
Kind kind_of_value(const Function& function, const Operand& value, bool in_vector) {
    constexpr int most_moves = 8;
    const Operand* operand = &value;
    for (int moves = 0; moves < most_moves; ++moves) {
        if (operand->kind == Operand::Kind::integer) return kind_of_constant(operand->bits, in_vector);
        if (operand->kind == Operand::Kind::float32) return Kind::floating;
        if (operand->kind == Operand::Kind::name) return Kind::unsigned_integer;
        if (operand->kind != Operand::Kind::reg) break;
        if (function.registers[operand->index].is_float()) return Kind::floating;
        const auto maker = std::ranges::find_if(
            function.instructions, [&](const Instruction& instruction) { return writes(instruction, operand->index); });
        if (maker == function.instructions.end()) break;
        const Type type = first_type(*maker).value_or(Type{});
        if (type.is_float()) return Kind::floating;
        const bool copies = maker->opcode == "mov" || maker->opcode == "selp";
        if (copies && maker->operands.size() > 1) {
            operand = &maker->operands[1];
            continue;
        }
        // Floats that are only copied are often loaded as integers.
        return maker->opcode == "ld" || maker->opcode == "suld" ? Kind::unknown : Kind::unsigned_integer;
    }
    return Kind::unknown;
}

}  // namespace

NumberType number_type_named(std::string_view type) {
    // As in double4_32a, which differs only in alignment.
    if (type.ends_with("_16a") || type.ends_with("_32a")) type.remove_suffix(4);
    for (const NamedType& known : named_types) {
        if (type == known.name) return known.type;
        const bool is_vector = !known.vector.empty() && type.size() == known.vector.size() + 1 &&
                               type.starts_with(known.vector) && type.back() >= '1' && type.back() <= '4';
        if (is_vector) return {known.type.kind, known.type.size, static_cast<std::uint32_t>(type.back() - '0')};
    }
    return {};
}

NumberType pointee_named(std::string_view type) {
    if (!type.ends_with('*')) return {};
    type.remove_suffix(1);
    for (const std::string_view qualifier : {" volatile", " const"}) {
        if (type.ends_with(qualifier)) type.remove_suffix(qualifier.size());
    }
    // Hosts seldom have a type for halves and pass their bits, so those count only here.
    if (type == "__half") return {Kind::floating, 2};
    if (type == "__half2") return {Kind::floating, 2, 2};
    return number_type_named(type);
}

NumberType stored_by(const Function& function, const Instruction& store) {
    if (store.operands.size() != 2) return {};
    const Operand& stored = store.operands[1];
    const std::span<const Operand> values =
        stored.kind == Operand::Kind::vector ? std::span(stored.items) : std::span(&stored, 1);
    NumberType result{Kind::unknown, first_type(store).value_or(Type{}).bytes(),
                      static_cast<std::uint32_t>(values.size())};
    for (const Operand& value : values) {
        const Kind kind = kind_of_value(function, value, values.size() > 1);
        if (kind != Kind::unknown && !result.is_float()) result.kind = kind;
    }
    return result;
}

std::size_t float_size_of(const Function& kernel, std::size_t parameter) {
    constexpr std::size_t largest_followed = 64;
    if (kernel.variables[parameter].size > largest_followed) return 0;
    std::vector<bool> loaded(kernel.variables[parameter].size);
    std::size_t size = 0;
    for (const Instruction& load : kernel.instructions) {
        if (load.opcode != "ld" || load.operands.size() != 2 || load.operands[1].items.size() != 1) continue;
        const Operand& base = load.operands[1].items[0];
        if (base.kind != Operand::Kind::local || base.index != parameter) continue;
        const Type type = first_type(load).value_or(Type{});
        if (!type.is_float() || (size != 0 && size != type.bytes())) return 0;
        size = type.bytes();
        const std::size_t start = load.operands[1].bits + base.bits;
        const std::size_t end = start + size * std::max<std::size_t>(load.operands[0].items.size(), 1);
        for (std::size_t at = start; at < std::min(end, loaded.size()); ++at) loaded[at] = true;
    }
    return std::ranges::count(loaded, false) == 0 ? size : 0;
}

}  // namespace texelink::ptx
