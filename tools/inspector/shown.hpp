#pragma once

#include "inspector/tensor.hpp"
#include "texelink/inspector.hpp"

namespace texelink::inspector {

/// Throws unless it can be shown.
std::shared_ptr<const Tensor> tensor_of(ShownTensor shown);

}  // namespace texelink::inspector
