#pragma once

// Reading what a pass has, on its executor. Each call waits for the work queued so far.

#include <vector>

#include "interop/module.hpp"
#include "interop/resource.hpp"
#include "texelink/capture.hpp"

namespace texelink::inspect {

/// The texels as kernels see them.
HostImage contents_of(const detail::ImageState& image);
/// Addresses of variables and functions that a variable was initialised with become those of a replay.
std::vector<Capture::VariableEntry> variables_of(const detail::ModuleState& module);

}  // namespace texelink::inspect
