#pragma once

// Linear device memory with a pitch: the application's own, and copies to and from any.

#include <memory>

#include "base/executor.hpp"
#include "driver/connection.hpp"

namespace texelink::driver {

/// Throws if the driver can tell that `desc` is not of memory of the GPU with this ordinal.
std::unique_ptr<ExecutorResource> wrap_memory(const Connection& connection, int ordinal, const CudaMemoryDesc& desc);
PitchRules pitch_rules_of(const Api& cu, CUdevice device);
void queue_copy(const Connection& connection, const CopyRequest& request);

}  // namespace texelink::driver
