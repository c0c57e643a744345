#pragma once

// Constant expressions, such as `4*8+1` or `(1<<4)|3`.

#include "ptx/lexer.hpp"

namespace texelink::ptx {

/// Whether the next operand is a constant.
bool at_constant(const Lexer& lexer);
/// Gives the value as a literal.
Operand parse_constant(Lexer& lexer);
std::uint64_t parse_integer(Lexer& lexer);

}  // namespace texelink::ptx
