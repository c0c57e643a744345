#pragma once

// Machine code for a graph.

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cpu/jit/site.hpp"

namespace texelink::cpu::jit {

class Graph;

struct Arguments {
    const Register* registers;
    const Site* sites;  ///< The stretch's own.
    const std::uint32_t* active;
    const std::uint32_t* groups;  ///< See Block::groups.
    const std::uint32_t* groups_end;
    std::byte* workspace;  ///< Aligned to 64 bytes.
};

class Code {
public:
    Code() = default;
    Code(const Code&) = delete;
    Code& operator=(const Code&) = delete;
    virtual ~Code() = default;

    /// Returns false if it has given up, and then it has changed nothing but its outputs and the workspace.
    bool (*run)(const Arguments&) = nullptr;
    /// The workspace needs the first, and the second for each group of lanes.
    std::size_t fixed_bytes = 0;
    std::size_t group_bytes = 0;
};

enum class InstructionSet : std::uint8_t { none, avx2, avx512 };

/// The best for which there is a generator, as far as the executor is allowed to use this CPU.
InstructionSet instruction_set();
inline bool can_generate() { return instruction_set() != InstructionSet::none; }
/// Null if the system allows no new code.
std::unique_ptr<Code> generate(const Graph& graph, InstructionSet set);

}  // namespace texelink::cpu::jit
