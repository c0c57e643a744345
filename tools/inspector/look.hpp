#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inspector/report.hpp"

namespace texelink::inspector {

enum class Channels : std::uint8_t { rgb, r, g, b, a };
enum class CubeLayout : std::uint8_t { cross, face, around };
enum class Arrangement : std::uint8_t { picture, tiles, table };
enum class Switch : std::uint8_t { automatic, off, on };
enum class Spacing : std::uint8_t { linear, log };
enum class Comparison : std::uint8_t { side, wipe, flip, difference };
enum class Metric : std::uint8_t { absolute, signs, relative, squared };
/// What lies beyond an image: nothing, or what an address mode gives.
enum class Edge : std::uint8_t { off, clamp, wrap, mirror, border };
/// The accesses that are drawn with the chosen one: all to its image, those from its line too, or no others.
enum class Scope : std::uint8_t { image, line, access };
enum class Panel : std::uint8_t { sample, image, compare, preview, keys };

std::vector<std::string> names(Channels);
std::vector<std::string> names(CubeLayout);
std::vector<std::string> names(Arrangement);
std::vector<std::string> names(Switch);
std::vector<std::string> names(Display);
std::vector<std::string> names(Spacing);
std::vector<std::string> names(Comparison);
std::vector<std::string> names(Metric);
std::vector<std::string> names(Edge);
std::vector<std::string> names(Scope);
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
    std::string type;  ///< These three are a tensor's, and empty for its own.
    std::string shape;
    std::string layout;
    Arrangement view = Arrangement::picture;
    int row = 0;  ///< The first cell of a table.
    int column = 0;

    Channels channel = Channels::rgb;
    Display display = Display::automatic;
    float exposure = 0;
    float low = 0;
    float high = 1;
    Switch fit = Switch::automatic;       ///< The range follows the image's values.
    bool marks = true;                    ///< NaN and infinite values get colours of their own.
    Switch negative = Switch::automatic;  ///< So do negative ones; by default with `marks`, if the range hides them.
    Spacing histogram = Spacing::linear;
    std::array<int, 4> region{};  ///< The x, y, width and height of what figures describe; empty for all.

    std::string with;  ///< The image to compare with.
    Comparison compare = Comparison::wipe;
    Metric metric = Metric::absolute;
    float wipe = 0.5F;
    bool flipped = false;

    std::string narrow;  ///< The format to preview, if any. The next five are as `quantize` takes them.
    std::string round;
    std::string block = "none";
    int scale = 0;
    bool satfinite = false;
    bool relu = false;
    std::array<Edge, 2> address{};
    std::array<float, 4> border{};

    float zoom = 0;  ///< Pixels a texel; 0 fits the image, and then x and y count for nothing.
    float x = 0;     ///< The place at the centre, in texels.
    float y = 0;
    int pick_x = -1;  ///< The texel that is explained.
    int pick_y = -1;
    int access = 0;  ///< Which of its thread's accesses.
    Scope footprint = Scope::image;
    Panel panel = Panel::sample;
    bool thumbnails = true;
    int thumbnail = 0;  ///< The first that is in sight.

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
