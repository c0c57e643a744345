// What a capture says of a launch, so that a viewer need not read its PTX.

#include "inspect/record/describe_launch.hpp"

#include <algorithm>
#include <cstring>

#include "ptx/number_types.hpp"
#include "ptx/reach.hpp"

namespace texelink::inspect {
namespace {

using detail::Access;
using Kind = CapturedArgument::Kind;

std::uint64_t word_of(const CapturedArgument& argument, std::span<const std::byte> bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[argument.offset], sizeof word);
    return word;
}

Kind kind_of(const ptx::Parameter& parameter, const Argument& given) {
    switch (given.kind()) {
    case Argument::Kind::texture: return Kind::texture;
    case Argument::Kind::surface: return Kind::surface;
    case Argument::Kind::pointer: return Kind::pointer;
    case Argument::Kind::sampler: return Kind::sampler;
    default: break;
    }
    const bool is_word = parameter.size == 8;
    if (parameter.handle) return parameter.handle->surface ? Kind::surface : Kind::texture;
    if (is_word && !parameter.uses.empty()) return parameter.uses[0].surface ? Kind::surface : Kind::texture;
    if (is_word && (parameter.kind == ptx::Parameter::Kind::pointer || parameter.addressed)) return Kind::pointer;
    return Kind::bytes;
}

/// Its size is 0 if neither the kernel nor the caller tells what numbers the argument is made of.
NumberType number_of(const ptx::Parameter& parameter, const Argument& given) {
    NumberType number = ptx::number_type_named(parameter.source_type);
    if (number.kind == NumberType::Kind::unknown) {
        const bool is_told = given.kind() != Argument::Kind::bytes;
        const bool is_float =
            is_told ? given.kind() == Argument::Kind::floating : parameter.kind == ptx::Parameter::Kind::floating;
        number.kind = is_float ? NumberType::Kind::floating : NumberType::Kind::signed_integer;
        number.size = static_cast<std::uint32_t>(is_told ? Access::number_size(given) : parameter.number_size);
    }
    if (number.size > 8 || !std::has_single_bit(number.size) || parameter.size % number.size != 0) return {};
    number.count = static_cast<std::uint32_t>(parameter.size / number.size);
    return number;
}

std::shared_ptr<detail::Resource> resource_given(const Argument& given) {
    switch (given.kind()) {
    case Argument::Kind::texture: return Access::resource(Access::value<Texture>(given));
    case Argument::Kind::surface: return Access::resource(Access::value<Surface>(given));
    case Argument::Kind::pointer: return Access::resource(Access::value<DevicePointer>(given));
    default: return nullptr;
    }
}

/// Whether a bare handle or address is of this resource.
bool is_behind(const CapturedResource& resource, Kind kind, std::uint64_t word) {
    const auto has = [&](const auto& entries) {
        return std::ranges::any_of(entries, [&](const auto& entry) { return entry.handle == word; });
    };
    if (kind == Kind::texture) return has(resource.textures) || has(resource.linear_textures);
    if (kind == Kind::surface) return has(resource.surfaces);
    const std::uint64_t span = std::max(resource.size, resource.pitch * resource.desc.extent.height);
    return kind == Kind::pointer && resource.address != 0 && word - resource.address <= span;
}

bool uses_image(const ptx::Instruction& instruction) {
    constexpr std::array<std::string_view, 7> opcodes{"tex", "tld4", "txq", "suld", "sust", "sured", "suq"};
    return std::ranges::count(opcodes, instruction.opcode) > 0;
}

/// Integer sums, minima and masks end the same in any order, as long as no thread looks at the values on the way.
bool depends_on_order(const ptx::Function& function, const ptx::Instruction& instruction) {
    if (instruction.opcode != "atom" && instruction.opcode != "red") return false;
    for (const std::string& modifier : instruction.modifiers) {
        const std::optional<ptx::Type> type = ptx::type_named(modifier);
        if (modifier == "exch" || modifier == "cas" || (type && type->is_float())) return true;
    }
    if (instruction.opcode == "red" || instruction.operands.empty()) return false;
    const ptx::Operand& result = instruction.operands[0];
    const auto is_result = [&](const ptx::Operand& operand) {
        return operand.kind == ptx::Operand::Kind::reg && operand.index == result.index;
    };
    const auto mentions_result = [&](const ptx::Operand& operand) {
        return &operand != &result && (is_result(operand) || std::ranges::any_of(operand.items, is_result));
    };
    return is_result(result) && std::ranges::any_of(function.instructions, [&](const ptx::Instruction& other) {
               return std::ranges::any_of(other.operands, mentions_result);
           });
}

void describe_code(const detail::KernelState& kernel, CapturedStep& step) {
    std::size_t traced = 0;
    for (const ptx::Parameter& parameter : kernel.signature.parameters) traced += parameter.uses.size();
    std::size_t all = 0;
    for (const ptx::Function* function : ptx::reach_of(*kernel.module->parsed, kernel.function).functions) {
        for (const ptx::Instruction& instruction : function->instructions) {
            if (uses_image(instruction)) ++all;
            step.depends_on_order = step.depends_on_order || depends_on_order(*function, instruction);
        }
    }
    const auto is_struct_of_handles = [&](std::size_t i) {
        return step.arguments[i].kind == Kind::bytes && !kernel.signature.parameters[i].uses.empty();
    };
    step.has_hidden_handles = all > traced;
    for (std::size_t i = 0; i < step.arguments.size(); ++i)
        step.has_hidden_handles = step.has_hidden_handles || is_struct_of_handles(i);
}

}  // namespace

CapturedStep describe_launch(const detail::Launch& launch, std::span<const Argument> given,
                             std::span<const CapturedResource> resources, std::span<const std::size_t> held_at) {
    const detail::KernelState& kernel = launch.kernel;
    CapturedStep step{.name = kernel.signature.name,
                      .symbol = kernel.function.name,
                      .config = launch.config,
                      .bytes = {launch.arguments.begin(), launch.arguments.end()}};
    for (std::size_t i = 0; i < given.size(); ++i) {
        const ptx::Parameter& parameter = kernel.signature.parameters[i];
        CapturedArgument argument{.kind = kind_of(parameter, given[i]),
                                  .offset = parameter.offset,
                                  .size = parameter.size,
                                  .type = parameter.source_type,
                                  .stores = std::ranges::any_of(parameter.uses, &ptx::HandleUse::stores)};
        if (argument.kind == Kind::bytes) {
            argument.number = number_of(parameter, given[i]);
            if (argument.number.size != 0) argument.kind = Kind::number;
        } else {
            if (argument.kind == Kind::pointer) argument.number = ptx::pointee_named(parameter.source_type);
            const std::shared_ptr<detail::Resource> named = resource_given(given[i]);
            for (std::size_t k = 0; k < launch.held.size() && !argument.resource; ++k) {
                const bool is_it = named
                                       ? launch.held[k].resource == named
                                       : is_behind(resources[held_at[k]], argument.kind, word_of(argument, step.bytes));
                if (is_it) argument.resource = held_at[k];
            }
        }
        step.arguments.push_back(std::move(argument));
    }
    describe_code(kernel, step);
    return step;
}

bool has_foreign_argument(const CapturedStep& step) {
    return std::ranges::any_of(step.arguments, [&](const CapturedArgument& argument) {
        const bool names_memory =
            argument.kind == Kind::pointer || argument.kind == Kind::texture || argument.kind == Kind::surface;
        return names_memory && !argument.resource && word_of(argument, step.bytes) != 0;
    });
}

}  // namespace texelink::inspect
