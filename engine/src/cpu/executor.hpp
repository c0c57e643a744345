#pragma once

#include <memory>

#include "base/executor.hpp"

namespace texelink::cpu {

/// `threads` of 0 means one a core. `timeout` bounds each launch.
std::unique_ptr<Executor> make_executor(unsigned threads, std::chrono::duration<double> timeout);

}  // namespace texelink::cpu
