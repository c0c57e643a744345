#pragma once

// Whether values are floats or integers, which PTX often leaves unsaid.

#include <string_view>

#include "ptx/module.hpp"
#include "texelink/numbers.hpp"

namespace texelink::ptx {

/// For a demangled type such as "unsigned int" or "float4". Unknown for any that is not a number or a CUDA vector.
NumberType number_type_named(std::string_view type);

/// The same for what a type such as "float const*" points to.
NumberType pointee_named(std::string_view type);

/// What a sust.b writes. Its kind comes from the instructions that made the values; any integer counts as unsigned.
NumberType stored_by(const Function& function, const Instruction& store);

/// The size of each float of a struct parameter, if all its bytes are loaded as floats of one size. Otherwise 0.
std::size_t float_size_of(const Function& kernel, std::size_t parameter);

}  // namespace texelink::ptx
