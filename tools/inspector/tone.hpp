#pragma once

#include "inspector/look.hpp"

namespace texelink::inspector {

/// How values become colours.
struct Tone {
    Channels channel = Channels::rgb;
    Display display = Display::automatic;  ///< Automatic here is sRGB for light, and else linear.
    float low = 0;
    float high = 1;
    float exposure = 0;
    bool marks = false;
    bool negatives = false;

    /// What a look asks for, with the hint's choices where it leaves them open.
    static Tone of(const Look& look, const Hint& hint);
    /// Makes the range that of some values.
    void fit(double lowest, double highest);
    /// The values that are black and white, after the exposure.
    [[nodiscard]] std::array<float, 2> ends() const;
};

/// Whether the range is to follow the values.
bool fits(const Look& look, const Hint& hint);

}  // namespace texelink::inspector
