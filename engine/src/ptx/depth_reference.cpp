#include "ptx/depth_reference.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "ptx/reach.hpp"
#include "ptx/signature.hpp"

namespace texelink::ptx {
namespace {

/// After the result, the address and any level or gradients, an offset is a vector and a reference is not.
bool has_depth_reference(const Instruction& instruction) {
    if (instruction.opcode != "tex" && instruction.opcode != "tld4") return false;
    std::size_t required = 2;
    if (std::ranges::count(instruction.modifiers, "level") > 0) required = 3;
    if (std::ranges::count(instruction.modifiers, "grad") > 0) required = 4;
    return instruction.operands.size() > required && instruction.operands.back().kind != Operand::Kind::vector;
}

}  // namespace

void refuse_depth_references(const Module& module, const Function& kernel) {
    for (const Function* function : reach_of(module, kernel).functions) {
        for (const Instruction& instruction : function->instructions) {
            if (has_depth_reference(instruction)) {
                fail(ErrorCode::unsupported,
                     "{}: kernel '{}' gives {} a depth reference, which CUDA's texture objects cannot compare with. "
                     "Use compare() of <texelink/texture.cuh>, or gather the texels and compare in the kernel",
                     module.describe(instruction.location), source_name(kernel.name), instruction.spelling());
            }
        }
    }
}

}  // namespace texelink::ptx
