#pragma once

// Small ops that ask the machine for something, and compute nothing.

#include "cpu/run/block.hpp"

namespace texelink::cpu {

/// out[0] and out[1] are a count of nanoseconds, which serves for every clock.
void read_clock(const Op& op, Block& block);
void run_fence(const Op& op, Block& block);
/// Faults if the stack pointer in in[0] is past the thread's local memory.
void check_stack(const Op& op, Block& block);
/// Faults for a call through the pointer in in[0] and in[1], which is no function's that fits.
[[noreturn]] void call_nothing(const Op& op, Block& block);

}  // namespace texelink::cpu
