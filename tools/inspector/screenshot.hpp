#pragma once

#include "inspector/state.hpp"

namespace texelink::inspector {

struct Screenshot {
    enum class Content : std::uint8_t {
        picture,  ///< The subject's own image.
        view,     ///< That as the inspector shows it.
        window,   ///< And the panels around it.
    };

    Extent size{1280, 720};
    std::uint32_t frames = 1;  ///< A sixtieth of a second apart; the last is kept.
    Content content = Content::picture;
    float scale = 1;
};

/// With no display. `options` are those of the context. Throws whatever the viewer would only report.
HostImage screenshot(Source& source, Context& context, const ContextOptions& options, State state,
                     const Screenshot& shot);

}  // namespace texelink::inspector
