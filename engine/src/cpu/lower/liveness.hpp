#pragma once

#include "cpu/program.hpp"

namespace texelink::cpu {

/// Fills BasicBlock::live. Where the threads that wait elsewhere do not need a variable, the running ones may replace
/// it outright, so that a divergent loop's counter stays uniform and its other values need no merging.
void find_live_slots(Program& program);

}  // namespace texelink::cpu
