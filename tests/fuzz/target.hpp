#pragma once

// A fuzz target is tests/fuzz/targets/NAME.cpp, which defines these two functions. Its lines that start with
// "// Sources:" name what scripts/fuzz compiles with it, from engine/src, and "// Libraries:" what that links.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace texelink::fuzz {

/// Small valid inputs to start from.
std::vector<std::string> seeds();

/// May throw Error. Anything else that goes wrong is a finding.
void run(std::span<const std::byte> input);

}  // namespace texelink::fuzz
