#include "cpu/run/block.hpp"

#include <fmt/format.h>

namespace texelink::cpu {

void Block::fault(const ptx::Instruction* instruction, std::size_t lane, const std::string& what,
                  ErrorCode code) const {
    const std::string where =
        instruction == nullptr
            ? program->module->name
            : fmt::format("{}, {}", program->module->describe(instruction->location), instruction->spelling());
    throw Error(code, fmt::format("kernel '{}' at {}, block ({}, {}, {}), {}: {}", program->name, where, index.x,
                                  index.y, index.z, thread_name(lane), what));
}

std::string Block::thread_name(std::size_t lane) const {
    const Dim3 size = config.block;
    return fmt::format("thread ({}, {}, {})", lane % size.x, lane / size.x % size.y, lane / size.x / size.y);
}

}  // namespace texelink::cpu
