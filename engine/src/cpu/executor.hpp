#pragma once

#include <memory>

#include "base/executor.hpp"
#include "texelink/context.hpp"

namespace texelink::cpu {

/// `threads` of 0 means one a core. `timeout` bounds each launch.
std::unique_ptr<Executor> make_executor(const ContextOptions& options);

}  // namespace texelink::cpu
