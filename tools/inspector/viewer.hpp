#pragma once

#include "inspector/state.hpp"

namespace texelink::inspector {

/// Opens a window, and returns when it is closed. A `scale` of 0 asks the display.
void show(const ContextOptions& options, State state, Extent size, float scale);

}  // namespace texelink::inspector
