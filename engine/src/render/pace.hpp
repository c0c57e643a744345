#pragma once

#include "texelink/render/swapchain.hpp"

namespace texelink::detail {

/// Tells a swapchain how often its display shows a frame, for where it has to keep that pace itself.
void set_refresh_rate(Swapchain& swapchain, int hertz);

}  // namespace texelink::detail
