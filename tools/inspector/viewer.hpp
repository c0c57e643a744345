#pragma once

#include "inspector/state.hpp"
#include "texelink/render/window.hpp"

namespace texelink::inspector {

/// Returns when the window is closed. It is drawn by a context of its own, with the Vulkan device, validation and log
/// of `options`. A `scale` of 0 asks the display.
void show(const Window& window, Source& source, const ContextOptions& options, State state, float scale);

}  // namespace texelink::inspector
