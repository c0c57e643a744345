#pragma once

// The kernels of to_tensor() and to_image(), which a context loads on first use and then keeps.

#include "interop/core.hpp"

namespace texelink::detail {

const Kernel& to_tensor_kernel(Core& core);
const Kernel& to_image_kernel(Core& core);
void load_tensor_kernels(Core& core);

}  // namespace texelink::detail
