// For the CPUs that have no generator: handlers run every op.

#include "cpu/jit/code.hpp"

namespace texelink::cpu::jit {

bool can_generate() { return false; }
std::unique_ptr<Code> generate(const Graph& /*graph*/) { return nullptr; }

}  // namespace texelink::cpu::jit
