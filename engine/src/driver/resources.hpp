#pragma once

#include <memory>

#include "base/executor.hpp"
#include "driver/connection.hpp"

namespace texelink::driver {

std::unique_ptr<ExecutorResource> attach_image(const Connection& connection, const ImageDesc& desc, Backing backing);
std::unique_ptr<ExecutorResource> attach_buffer(const Connection& connection, const BufferDesc& desc, Backing backing);

}  // namespace texelink::driver
