#pragma once

#include <functional>

namespace texelink::test {

/// Runs the body once for each kind of machine code that can be made for this CPU.
void for_each_instruction_set(const std::function<void()>& body);

}  // namespace texelink::test
