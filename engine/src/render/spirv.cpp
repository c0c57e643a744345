// The little that the renderer reads from shaders. The numbers are those of the SPIR-V specification, section 3.

#include "render/spirv.hpp"

#include <map>
#include <set>

#include "base/fail.hpp"

namespace texelink::detail {
namespace {

using Words = std::span<const std::uint32_t>;

constexpr std::uint32_t op_capability = 17;
constexpr std::uint32_t op_type_array = 28;
constexpr std::uint32_t op_type_pointer = 32;
constexpr std::uint32_t op_variable = 59;
constexpr std::uint32_t op_decorate = 71;

/// Calls `visit` with the opcode and the operands of each instruction.
template <class Visit>
void for_each_instruction(Words code, Visit visit) {
    constexpr std::uint32_t magic = 0x07230203;
    constexpr std::size_t header_words = 5;
    if (code.size() <= header_words || code[0] != magic)
        fail(ErrorCode::invalid_argument, "a pipeline's shader is not SPIR-V");
    for (Words rest = code.subspan(header_words); !rest.empty();) {
        const std::size_t length = rest[0] >> 16;
        if (length == 0 || length > rest.size())
            fail(ErrorCode::invalid_argument, "a pipeline's shader is SPIR-V that is damaged or cut short");
        visit(rest[0] & 0xffff, rest.subspan(1, length - 1));
        rest = rest.subspan(length);
    }
}

}  // namespace

void require_runnable(Words code, const vulkan::Enabled& enabled) {
    constexpr std::uint32_t geometry = 2;
    constexpr std::uint32_t shader_layer = 69;
    for_each_instruction(code, [&](std::uint32_t opcode, Words operands) {
        if (opcode != op_capability || operands.empty()) return;
        if (operands[0] == geometry)
            enabled.require(&vulkan::Enabled::primitive_ids, "a fragment shader that reads gl_PrimitiveID or gl_Layer");
        if (operands[0] == shader_layer) enabled.require(&vulkan::Enabled::output_layer, "a shader that uses gl_Layer");
    });
}

std::uint32_t output_locations(Words code) {
    constexpr std::uint32_t location_decoration = 30;
    constexpr std::uint32_t output_class = 3;
    std::map<std::uint32_t, std::uint32_t> locations;
    std::set<std::uint32_t> arrays;  // And pointers to them.
    std::uint32_t outputs = 0;
    // Decorations come first, and a type comes before its uses.
    for_each_instruction(code, [&](std::uint32_t opcode, Words operands) {
        if (operands.size() < 3) return;
        if (opcode == op_decorate && operands[1] == location_decoration) locations[operands[0]] = operands[2];
        if (opcode == op_type_array || (opcode == op_type_pointer && arrays.contains(operands[2])))
            arrays.insert(operands[0]);
        if (opcode != op_variable || operands[2] != output_class) return;
        const auto location = locations.find(operands[1]);
        if (location != locations.end() && location->second < 32)
            outputs |= (arrays.contains(operands[0]) ? ~0U : 1U) << location->second;
    });
    return outputs;
}

}  // namespace texelink::detail
