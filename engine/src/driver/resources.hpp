#pragma once

#include <memory>

#include "base/executor.hpp"
#include "driver/session.hpp"

namespace texelink::driver {

std::unique_ptr<ExecutorResource> attach_image(const Session& session, const ImageDesc& desc, Backing backing);
std::unique_ptr<ExecutorResource> attach_buffer(const Session& session, const BufferDesc& desc, Backing backing);

}  // namespace texelink::driver
