#pragma once

// How a screenshot differs from its golden image, and whether that is allowed.

#include <string>

#include "texelink/io/screenshot.hpp"

namespace texelink::io {

struct Likeness {
    Difference difference;
    std::string objection;  ///< Such as "differs in 2 of 100 texels". Empty if the options allow the difference.
    HostImage map;          ///< Level 0's difference, opaque and brightened.
};

/// Both images are as a file holds them, and have one size. `drawn_as` is the format that the picture had before.
Likeness judge(const HostImage& picture, const HostImage& golden, const FormatInfo& drawn_as,
               const ScreenshotOptions& options);

}  // namespace texelink::io
