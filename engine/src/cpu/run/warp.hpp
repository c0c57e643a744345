#pragma once

// Instructions in which the lanes of a warp wait for each other and exchange values. Each is three steps: a lane
// posts its operands, meets the others of its member mask, who may stand at another instruction, and takes its result.
// Mostly they are all running already, and then the first step does the whole exchange.

#include "cpu/run/block.hpp"

namespace texelink::cpu {

/// in[0] is the member mask, in[1] and in[2] the value, and in[3] the lane that a shuffle reads. Where out[2] is true,
/// which is in all threads or none, nothing was posted, and the other outputs are those of take_from_warp().
void post_to_warp(const Op& op, Block& block);
/// Makes the exchange for each set of `waiting` lanes that lacks no `live` member, and returns those lanes.
LaneMask meet_in_warps(Block& block, const LaneMask& waiting, const LaneMask& live);
/// out[0] is the result, and out[1] its predicate.
void take_from_warp(const Op& op, Block& block);

void active_mask(const Op& op, Block& block);

}  // namespace texelink::cpu
