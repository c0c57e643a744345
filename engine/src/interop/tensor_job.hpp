#pragma once

// Checks a conversion between an image and a tensor, and works out what its kernel is to do.

#include "interop/resource.hpp"
#include "tensor/job.cuh"
#include "texelink/tensor.hpp"

namespace texelink::detail {

/// All but what only a pass can tell: the image's handle, and whether the tensor's address is aligned.
struct TensorJob {
    tensor::Job job{};
    LaunchConfig config{};
    Sampler sampler{};
    bool is_empty = false;
    bool covers_image = false;  ///< Every slice of every level.
};

/// Without `can_read_codes`, a normalized image is read as floats.
TensorJob job_to_tensor(const ImageState& image, const TensorDesc& tensor, const TensorConversion& how,
                        bool can_read_codes);
TensorJob job_to_image(const TensorDesc& tensor, const ImageState& image, const TensorConversion& how);

}  // namespace texelink::detail
