#include "inspector/tone.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace texelink::inspector {

Tone Tone::of(const Look& look, const Hint& hint) {
    Tone tone{look.channel,  look.display == Display::automatic ? hint.display : look.display,
              look.low,      look.high,
              look.exposure, look.marks};
    if (tone.display == Display::signs && tone.low == 0) tone.low = -tone.high;
    const bool range_hides = tone.low >= 0 && !hint.clips && !fits(look, hint) && tone.display != Display::ids;
    tone.negatives = look.negative == Switch::automatic ? look.marks && range_hides : look.negative == Switch::on;
    return tone;
}

void Tone::fit(double lowest, double highest) {
    // So that the width of the range is a float too.
    constexpr double limit = std::numeric_limits<float>::max() / 4;
    low = static_cast<float>(std::clamp(lowest, -limit, limit));
    high = static_cast<float>(std::clamp(highest, -limit, limit));
    if (low == high) {
        low = std::min(low, 0.0F);
        high = low < 0 || high > 0 ? std::max(high, 0.0F) : 1;
    }
    if (display != Display::signs) return;
    high = std::max(-low, high);
    low = -high;
}

std::array<float, 2> Tone::ends() const {
    const float gain = std::exp2(-exposure);
    if (display == Display::signs) return {low * gain, high * gain};
    return {low, low + (high != low ? high - low : 1) * gain};
}

bool fits(const Look& look, const Hint& hint) {
    if (look.fit != Switch::automatic) return look.fit == Switch::on;
    return hint.fit && look.low == 0 && look.high == 1;
}

}  // namespace texelink::inspector
