#pragma once

#include <memory>

#include "base/executor.hpp"
#include "driver/connection.hpp"

namespace texelink::driver {

std::unique_ptr<ExecutorResource> attach_image(const Connection& connection, const ImageDesc& desc, Backing backing);
std::unique_ptr<ExecutorResource> attach_buffer(const Connection& connection, const BufferDesc& desc, Backing backing);

/// Throws if the driver lacks the format.
CUarray_format texel_format(const Api& cu, const FormatInfo& format);
/// For a texture of one level.
CUDA_TEXTURE_DESC flat_texture_descriptor(const Sampler& hardware, const FormatInfo& format);

}  // namespace texelink::driver
