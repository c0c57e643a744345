#pragma once

#include "inspector/state.hpp"

namespace texelink::inspector {

/// Opens a window, and returns when it is closed. The window has a context of its own, with the Vulkan device,
/// validation and log of `options`. A `scale` of 0 asks the display.
void show(Source& source, const ContextOptions& options, State state, Extent size, float scale);

}  // namespace texelink::inspector
