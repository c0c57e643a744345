// For the CPUs that have no generator: handlers run every op.

#include "cpu/jit/code.hpp"

namespace texelink::cpu::jit {

InstructionSet instruction_set() { return InstructionSet::none; }
std::unique_ptr<Code> generate(const Graph& /*graph*/, InstructionSet /*set*/) { return nullptr; }

}  // namespace texelink::cpu::jit
