#include "ptx/signature.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/platform.hpp"
#include "ptx/number_types.hpp"

namespace texelink::ptx {
namespace {

/// Splits at each `separator` that stands outside all brackets.
std::vector<std::string> split_outer(std::string_view text, char separator) {
    std::vector<std::string> parts(1);
    int depth = 0;
    for (const char c : text) {
        if (c == '<' || c == '(') ++depth;
        if (c == '>' || c == ')') --depth;
        if (c == separator && depth == 0) {
            parts.emplace_back();
        } else if (c != ' ' || !parts.back().empty()) {
            parts.back() += c;
        }
    }
    return parts;
}

/// Where the parameter list of a demangled function opens, or npos.
std::size_t parameters_begin(std::string_view text) {
    if (!text.ends_with(')')) return std::string_view::npos;
    int depth = 0;
    for (std::size_t i = text.size(); i-- > 0;) {
        if (text[i] == ')') ++depth;
        if (text[i] == '(') --depth;
        if (depth == 0) return i;
    }
    return std::string_view::npos;
}

void read_source_type(Parameter& parameter) {
    static const std::regex typed(R"(texelink::Typed(Texture|Surface)<\(texelink::Geometry\)([0-7]), )"
                                  R"(\(texelink::Element\)([0-2])(, \(texelink::Format\)(\d{1,5}))?>)");
    const std::string& type = parameter.source_type;
    std::smatch match;
    // The regular expression takes stack for each letter.
    constexpr std::size_t longest_matched = 200;
    if (type.size() > longest_matched) return;
    if (type.ends_with('*')) {
        parameter.kind = Parameter::Kind::pointer;
        parameter.number_size = parameter.size;
    } else if (const NumberType number = number_type_named(type); number.size != 0) {
        parameter.kind = number.is_float() ? Parameter::Kind::floating : Parameter::Kind::integer;
        parameter.number_size = number.size;
    } else if (std::regex_match(type, match, typed)) {
        parameter.handle =
            HandleSignature{.surface = match[1] == "Surface",
                            .geometry = static_cast<Geometry>(std::stoi(match[2])),
                            .element = static_cast<Element>(std::stoi(match[3])),
                            .format = match[5].matched ? static_cast<Format>(std::stoi(match[5])) : Format::any};
    }
}

/// The parameter whose very start an address is, if any.
std::optional<std::uint32_t> parameter_at(const Function& kernel, const Operand& address) {
    if (address.bits != 0 || address.items.size() != 1) return std::nullopt;
    const Operand& base = address.items[0];
    if (base.kind != Operand::Kind::local || base.bits != 0 || base.index >= kernel.parameter_count)
        return std::nullopt;
    return base.index;
}

/// For each register, the parameter whose first eight bytes it always holds, if any.
std::vector<std::optional<std::uint32_t>> trace_parameters(const Function& kernel) {
    const std::vector<int> writes = kernel.count_writes();
    std::vector<std::optional<std::uint32_t>> origins(kernel.registers.size());
    for (const Instruction& instruction : kernel.instructions) {
        const std::vector<Operand>& operands = instruction.operands;
        if (operands.size() != 2 || operands[0].kind != Operand::Kind::reg || writes[operands[0].index] != 1) continue;
        const Operand& from = operands[1];
        if (instruction.opcode == "mov" && from.kind == Operand::Kind::reg) {
            origins[operands[0].index] = origins[from.index];
        } else if (instruction.opcode == "ld" && kernel.registers[operands[0].index].bits == 64) {
            origins[operands[0].index] = parameter_at(kernel, from);
        }
    }
    return origins;
}

std::optional<HandleUse> handle_use(const Module& module, const Function& function, const Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    const bool stores = opcode == "sust" || opcode == "sured";
    const bool fetches = opcode == "tex" || opcode == "tld4";
    if (!stores && !fetches && opcode != "suld" && opcode != "txq" && opcode != "suq") return std::nullopt;
    HandleUse use{.surface = opcode[0] == 's',
                  .stores = stores,
                  .where = fmt::format("{} at {}", instruction.spelling(), module.describe(instruction.location))};
    for (const std::string& modifier : instruction.modifiers) {
        if (geometry_named(modifier)) use.geometry = geometry_named(modifier);
        use.formatted |= opcode == "sust" && modifier == "p";
        const std::optional<Type> type = type_named(modifier);
        if (fetches && type && !use.float_result && !use.integer_result) {
            use.float_result = type->is_float();
            use.integer_result = !type->is_float();
        }
    }
    if (stores && !use.formatted) use.stored = stored_by(function, instruction);
    return use;
}

/// Notes that the parameter which a register holds is used as an address.
void note_address(std::optional<std::uint32_t> origin, Signature& signature) {
    if (!origin || signature.parameters[*origin].size != 8) return;
    Parameter& parameter = signature.parameters[*origin];
    parameter.addressed = true;
    if (!parameter.source_type.empty()) return;
    parameter.kind = Parameter::Kind::pointer;
    parameter.number_size = parameter.size;
}

/// The types of a function's parameters as in the source, or none if its name is not mangled.
std::vector<std::string> source_types(const Function& function) {
    const std::string text = platform::demangle(function.name);
    const std::size_t open = parameters_begin(text);
    if (open == std::string::npos) return {};
    return split_outer(text.substr(open + 1, text.size() - open - 2), ',');
}

/// Those that the kernel names, directly or through each other.
std::vector<const Function*> functions_called_by(const Module& module, const Function& kernel) {
    std::vector<const Function*> found{&kernel};
    std::set<const Function*> seen{&kernel};
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const Instruction& instruction : found[i]->instructions) {
            for (const Operand& operand : instruction.operands) {
                const Function* callee = operand.kind == Operand::Kind::name ? module.function(operand.name) : nullptr;
                if (callee != nullptr && seen.insert(callee).second) found.push_back(callee);
            }
        }
    }
    found.erase(found.begin());
    return found;
}

void add_surface_uses(const Module& module, const Function& callee, Signature& signature) {
    for (const Instruction& instruction : callee.instructions) {
        std::optional<HandleUse> use = handle_use(module, callee, instruction);
        if (!use || !use->surface) continue;
        // With -G, surf2Dwrite() is a function whose first parameter is the value.
        const std::vector<std::string> types = source_types(callee);
        const NumberType value = types.empty() ? NumberType() : number_type_named(types[0]);
        const bool is_intrinsic = callee.name.find("__nv_isurf_trait") != std::string::npos;
        if (is_intrinsic && value.size == use->stored.size) use->stored.kind = value.kind;
        signature.untraced_surface_uses.push_back(*use);
    }
}

void trace_handles(const Module& module, const Function& kernel, Signature& signature) {
    const std::vector<std::optional<std::uint32_t>> origins = trace_parameters(kernel);
    for (const HandleNote& note : kernel.notes) {
        const std::optional<std::uint32_t> origin = origins[note.reg];
        if (origin && signature.parameters[*origin].size == sizeof(ImageHandle)) {
            signature.parameters[*origin].handle = note.signature;
        }
    }
    for (const Instruction& instruction : kernel.instructions) {
        if (instruction.opcode == "cvta" && instruction.operands.size() == 2 &&
            instruction.operands[1].kind == Operand::Kind::reg) {
            note_address(origins[instruction.operands[1].index], signature);
        }
        const auto address = std::ranges::find(instruction.operands, Operand::Kind::address, &Operand::kind);
        if (address == instruction.operands.end() || address->items.empty()) continue;
        const Operand& handle = address->items[0];
        std::optional<std::uint32_t> origin;
        if (handle.kind == Operand::Kind::reg) origin = origins[handle.index];
        if (handle.kind == Operand::Kind::local && handle.index < kernel.parameter_count) origin = handle.index;
        const std::optional<HandleUse> use = handle_use(module, kernel, instruction);
        if (use && origin) signature.parameters[*origin].uses.push_back(*use);
        if (use && !origin && use->surface) signature.untraced_surface_uses.push_back(*use);
        if (!use && handle.kind == Operand::Kind::reg) note_address(origin, signature);
    }
    for (const Function* callee : functions_called_by(module, kernel)) add_surface_uses(module, *callee, signature);
}

/// Better matches are greater.
enum class Match : std::uint8_t { none, partial, exact };

/// Whether `wanted` is the symbol or its source name, or else that name less namespaces or template arguments.
Match match_rank(const std::string& symbol, std::string_view wanted) {
    const auto squeeze = [](std::string text) {
        std::erase(text, ' ');
        return text;
    };
    const std::string name = squeeze(source_name(symbol));
    const std::string target = squeeze(std::string(wanted));
    if (symbol == wanted || name == target) return Match::exact;
    const std::string bare = name.substr(0, name.find('<'));
    const bool unqualified = name.ends_with("::" + target) || bare.ends_with("::" + target);
    return wanted.empty() || bare == target || unqualified ? Match::partial : Match::none;
}

template <class T, class Eligible>
std::size_t find_named(const Module& module, const std::vector<T>& items, Eligible eligible, std::string_view what,
                       std::string_view name) {
    std::vector<std::string> all;
    std::vector<std::size_t> best;
    Match best_rank = Match::partial;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (!eligible(items[i])) continue;
        all.push_back(source_name(items[i].name));
        const Match rank = match_rank(items[i].name, name);
        if (rank > best_rank) best.clear();
        best_rank = std::max(best_rank, rank);
        if (rank == best_rank) best.push_back(i);
    }
    if (best.size() == 1) return best[0];
    if (all.empty()) fail(ErrorCode::invalid_argument, "{} has no {}", module.name, what);
    if (name.empty())
        fail(ErrorCode::invalid_argument, "{} has several {}s; name one of {}", module.name, what, join(all));
    if (best.empty())
        fail(ErrorCode::invalid_argument, "{} has no {} '{}'; it has {}", module.name, what, name, join(all));
    fail(ErrorCode::invalid_argument, "'{}' fits several {}s of {}; name one of {}", name, what, module.name,
         join(best,
              [&](std::size_t i) { return fmt::format("{} [{}]", items[i].name, platform::demangle(items[i].name)); }));
}

}  // namespace

std::string source_name(const std::string& symbol) {
    const std::string text = platform::demangle(symbol);
    return split_outer(std::string_view(text).substr(0, parameters_begin(text)), ' ').back();
}

Parameter parameter_of(const Variable& variable) {
    Parameter parameter{.size = variable.size, .type = variable.type};
    const Type type = variable.type;
    // An array of bytes is how compilers declare any struct.
    const bool opaque = type.kind == Type::Kind::bits || (type.bytes() == 1 && variable.size > 1);
    if (opaque || !(type.is_float() || type.is_integer())) return parameter;
    parameter.kind = type.is_float() ? Parameter::Kind::floating : Parameter::Kind::integer;
    parameter.number_size = type.bytes();
    return parameter;
}

Signature signature_of(const Module& module, const Function& kernel) {
    Signature signature{.name = source_name(kernel.name)};
    const std::vector<std::string> types = source_types(kernel);

    for (std::size_t i = 0; i < kernel.parameter_count; ++i) {
        const Variable& variable = kernel.variables[i];
        Parameter parameter = parameter_of(variable);
        parameter.offset = round_up(signature.size, variable.alignment);
        const bool is_struct = parameter.kind == Parameter::Kind::unknown && variable.size > variable.type.bytes();
        if (is_struct) parameter.number_size = float_size_of(kernel, i);
        if (is_struct && parameter.number_size != 0) parameter.kind = Parameter::Kind::floating;
        if (types.size() == kernel.parameter_count) parameter.source_type = types[i];
        read_source_type(parameter);
        signature.size = parameter.offset + parameter.size;
        signature.parameters.push_back(std::move(parameter));
    }
    if (kernel.error.empty()) trace_handles(module, kernel, signature);
    return signature;
}

void check_launch(const Function& kernel, const LaunchConfig& config) {
    const Dim3 grid = config.grid;
    const Dim3 block = config.block;
    const auto require = [&](bool holds, const auto& rule) {
        if (holds) return;
        fail(ErrorCode::invalid_argument, "kernel '{}' cannot run as {}x{}x{} blocks of {}x{}x{} threads: {}",
             source_name(kernel.name), config.grid.x, config.grid.y, config.grid.z, config.block.x, config.block.y,
             config.block.z, rule);
    };
    const std::uint64_t threads = std::uint64_t{block.x} * block.y * block.z;
    require(std::min({grid.x, grid.y, grid.z, block.x, block.y, block.z}) > 0, "no size may be 0");
    require(std::max(block.x, block.y) <= 1024 && block.z <= 64 && threads <= 1024,
            "a block has 1024 threads at most, and 64 along z");
    require(grid.x <= 0x7fffffff && std::max(grid.y, grid.z) <= 65535,
            "a grid has 2^31 - 1 blocks at most along x, and 65535 along y and z");
    require(kernel.max_threads == 0 || threads <= kernel.max_threads,
            "that is more threads than its launch bounds allow");
    require(
        kernel.required_block.empty() || kernel.required_block == std::vector<std::uint64_t>{block.x, block.y, block.z},
        "its .reqntid asks for another block");
}

const Function& find_kernel(const Module& module, std::string_view name) {
    if (const auto instance = module.instances.find(name); instance != module.instances.end()) name = instance->second;
    const auto is_kernel = [](const Function& function) { return function.entry && function.defined; };
    return module.functions[find_named(module, module.functions, is_kernel, "kernel", name)];
}

std::size_t find_variable(const Module& module, std::string_view name) {
    const auto is_settable = [](const Variable& variable) { return variable.space != Space::shared; };
    return find_named(module, module.variables, is_settable, "variable", name);
}

}  // namespace texelink::ptx
