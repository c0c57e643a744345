#pragma once

#include "texelink/capture.hpp"
#include "texelink/context.hpp"

namespace texelink::inspect {

/// Runs a launch on a context's own executor, and leaves its results in the capture, with addresses as they were
/// recorded. Throws the kernel's fault.
void replay_on(Context& context, Capture& capture);

}  // namespace texelink::inspect
