#pragma once

#include "gallery/sample.hpp"

namespace texelink::viewer {

/// Opens a window on a sample, and returns when it is closed.
void show(ContextOptions options, const gallery::SampleInfo& sample, Extent size);

struct Screenshot {
    Extent size{1280, 720};
    std::uint32_t frames = 1;  ///< A sixtieth of a second apart; the last is kept.
    bool panels = false;
};

/// What the window would show, with no display.
HostImage screenshot(Context& context, const gallery::SampleInfo& sample, const Screenshot& shot);

}  // namespace texelink::viewer
