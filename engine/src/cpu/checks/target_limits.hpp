#pragma once

// What a GPU of the module's own .target could not load or launch, though this executor can.

#include <string>

#include "cpu/program.hpp"
#include "texelink/launch.hpp"

namespace texelink::cpu {

/// Says so, with its line, if the instruction is known to need a newer target. Otherwise empty.
std::string beyond_target(const ptx::Module& module, const ptx::Instruction& instruction);

/// Throws for more shared memory than any GPU gives a block.
void check_shared_memory(const Program& program, const LaunchConfig& config);
/// For the checked mode: throws unless the launch keeps to its target's limits.
void check_target_limits(const Program& program, const LaunchConfig& config, std::size_t argument_bytes);

}  // namespace texelink::cpu
