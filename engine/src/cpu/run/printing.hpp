#pragma once

// printf and assert.

#include "cpu/run/block.hpp"

namespace texelink::cpu {

/// vprintf: the format and the address of its arguments have two slots each. Appends to Block::printed.
void print(const Op& op, Block& block);
/// __assertfail: the condition's text and the file have two slots each, and the line follows.
[[noreturn]] void fail_assertion(const Op& op, Block& block);

}  // namespace texelink::cpu
