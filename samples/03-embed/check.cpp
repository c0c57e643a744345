#include <algorithm>
#include <cmath>

#include "effects.hpp"
#include "frame.hpp"
#include "scene.hpp"

int count_wrong(const std::vector<Pixel>& pixels) {
    auto near_to_far = cards;
    std::ranges::reverse(near_to_far);
    int wrong = 0;
    for (std::uint32_t i = 0; i < screen_width * screen_height; ++i) {
        const auto x = static_cast<int>(i % screen_width);
        const auto y = static_cast<int>(i / screen_width);
        const Card& card = *std::ranges::find_if(near_to_far, [&](const Card& one) {
            return x >= one.left && x < one.right && y >= one.top && y < one.bottom;
        });
        const double share = thickest_mist * card.depth;
        bool right = pixels.at(i)[3] == 255;
        for (std::size_t c = 0; c < 3; ++c) {
            const double mapped = 255 * card.light[c] / (1 + card.light[c]);
            const double wanted = (1 - share) * mapped + share * mist_at(i % screen_width / 4, i / screen_width / 4)[c];
            right &= std::abs(pixels[i][c] - wanted) <= 1;
        }
        if (!right) ++wrong;
    }
    return wrong;
}
