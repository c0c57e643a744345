#pragma once

#include <memory>

#include "base/executor.hpp"
#include "driver/api.hpp"

namespace texelink::driver {

std::unique_ptr<Executor> make_executor(const Api& api, const Gpu& gpu, std::chrono::duration<double> timeout);

}  // namespace texelink::driver
