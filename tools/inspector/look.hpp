#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace texelink::inspector {

enum class Channels : std::uint8_t { rgb, r, g, b, a };
enum class CubeLayout : std::uint8_t { cross, face, around };
enum class Comparison : std::uint8_t { side, wipe, flip, difference };
enum class Panel : std::uint8_t { sample, image, keys };

std::vector<std::string> names(Channels);
std::vector<std::string> names(CubeLayout);
std::vector<std::string> names(Comparison);
std::vector<std::string> names(Panel);

/// How the inspector shows an image. Each member is a name that --show takes.
struct Look {
    std::string image;  ///< Empty for the subject's picture.
    int layer = 0;      ///< Or the depth slice, or the cube.
    int level = 0;
    CubeLayout cube = CubeLayout::cross;
    int face = 0;
    float yaw = 0;  ///< Of a look around a cube, in degrees.
    float pitch = 0;

    Channels channel = Channels::rgb;
    float exposure = 0;
    float low = 0;
    float high = 1;
    bool fit = false;   ///< The range follows the image's values.
    bool marks = true;  ///< NaN, infinite and negative values get colours of their own.

    std::string with;  ///< The image to compare with.
    Comparison compare = Comparison::wipe;
    float wipe = 0.5F;
    bool flipped = false;

    float zoom = 0;  ///< Pixels a texel; 0 fits the image, and then x and y count for nothing.
    float x = 0;     ///< The place at the centre, in texels.
    float y = 0;
    int pick_x = -1;  ///< The texel that is explained.
    int pick_y = -1;
    int access = 0;  ///< Which of its thread's accesses.
    Panel panel = Panel::sample;

    /// Takes NAME=VALUE.
    void assign(std::string_view assignment);
    /// The assignments that turn the default into this.
    [[nodiscard]] std::vector<std::string> changes() const;

    [[nodiscard]] bool picked() const { return pick_x >= 0 && pick_y >= 0; }
    void unpick() {
        pick_x = pick_y = -1;
        access = 0;
    }
    /// Goes to another image, and forgets what belonged to this one.
    void open(std::string name);
};

}  // namespace texelink::inspector
