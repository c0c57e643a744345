#pragma once

#include "ptx/module.hpp"

namespace texelink::ptx {

/// Throws if the kernel, or a function that it may call, gives tex or tld4 a value to compare with. ptxas takes that
/// operand, but CUDA's texture objects have no comparison, so the plain texel would come back on either executor.
void refuse_depth_references(const Module& module, const Function& kernel);

}  // namespace texelink::ptx
