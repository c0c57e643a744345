#pragma once

// What the engine draws: bright cards at several depths, and a texture of mist.

#include <array>
#include <cstdint>

constexpr std::uint32_t screen_width = 256;
constexpr std::uint32_t screen_height = 144;

struct Card {
    int left, top, right, bottom;
    std::array<float, 3> light;
    float depth;
};

/// From far to near. The first is the sky.
constexpr std::array<Card, 4> cards{{
    {0, 0, screen_width, screen_height, {0.25F, 0.5F, 1}, 1},
    {150, 20, 236, 100, {0.5F, 6, 1}, 0.75F},
    {80, 36, 180, 116, {8, 3, 0.25F}, 0.5F},
    {20, 60, 110, 132, {5, 0.25F, 0.5F}, 0.125F},
}};

/// The mist is as large as the screen, and has one colour in each block of 4x4 texels. Its codes are odd.
constexpr std::array<std::uint32_t, 3> mist_at(std::uint32_t block_x, std::uint32_t block_y) {
    return {(90 + 3 * block_y) | 1U, (120 + 2 * block_y) | 1U, (250 - block_x) | 1U};
}
