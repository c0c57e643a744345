#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace texelink::ptx {

/// Of one variable, and of all of a module's.
inline constexpr std::uint64_t max_variable_bytes = 1ULL << 30;

/// The brackets after .attribute.
void skip_attribute(Lexer& lexer);

using NameIndex = std::map<std::string, std::uint32_t, std::less<>>;

/// What follows the state space in a declaration: `.align 4 .b8 name[16] = {...}`.
Variable parse_variable(Lexer& lexer, Space space);
/// A further name of the same declaration, after a comma.
Variable parse_variable_like(Lexer& lexer, const Variable& first);

/// Reads `{ ... }` into a function whose parameters are known. `globals` indexes the module's variables.
void parse_body(Lexer& lexer, const NameIndex& globals, Function& function);

/// A literal's bits as a value of `type`.
std::uint64_t literal_bits(const Operand& literal, Type type);

}  // namespace texelink::ptx
