#pragma once

#include "cpu/program.hpp"

namespace texelink::cpu {

/// The last pass: gives each op the handler that runs it on this CPU. No pass before it looks at Op::run.
void bind_handlers(Program& program);

}  // namespace texelink::cpu
