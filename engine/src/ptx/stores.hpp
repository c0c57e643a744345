#pragma once

#include <cstddef>

#include "ptx/module.hpp"

namespace texelink::ptx {

/// Whether a kernel may store to an address that it makes from a parameter. It may if it keeps such an address in
/// memory or gives it to a function, since those are not followed.
bool may_store_through(const Function& kernel, std::size_t parameter);

}  // namespace texelink::ptx
