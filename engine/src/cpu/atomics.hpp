#pragma once

#include "cpu/block.hpp"

namespace texelink::cpu {

/// Applies Op::atomic, in `type`, to aligned memory that other cores may update too, and returns the old value.
/// `flush` makes f32 subnormals zero.
std::uint64_t update_atomically(const Op& op, ptx::Type type, std::byte* place, std::uint64_t value,
                                std::uint64_t replacement = 0, bool flush = false);

/// atom and red. The address, the value and cas's replacement have two slots each, as has the result.
void run_atomic(const Op& op, Block& block);

}  // namespace texelink::cpu
