#pragma once

#include "session.hpp"

namespace texelink::python {

/// Modules, kernels and their launches.
void bind_kernels(nb::module_& module);

}  // namespace texelink::python
