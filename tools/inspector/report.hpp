#pragma once

// What a subject has to say beside its images.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace texelink::inspector {

/// Text over the picture, with its top left corner at a pixel.
struct Label {
    int x = 0;
    int y = 0;
    std::string text;
};

struct Plot {
    std::string title;
    std::vector<float> values;  ///< From 0 to 1.
    bool bars = false;
};

/// One number's code, as ones and zeros.
struct BitFields {
    std::string sign;
    std::string exponent;
    std::string mantissa;
    std::string meaning;
};

struct PassTime {
    std::string name;
    bool kernels = false;
    double milliseconds = 0;
    bool reused = false;  ///< Its last result still held, so it did not run.
};

/// How values become colours.
enum class Display : std::uint8_t {
    automatic,    ///< As the source suggests, or else by the format.
    srgb,         ///< As light, through the sRGB curve.
    linear,       ///< As they are.
    signs,        ///< With 0 as mid-grey, for normals and motion.
    false_color,  ///< Along a ramp of colours, for depth.
    ids,          ///< A colour for each whole number.
};

/// How an image or a buffer is shown until the user says otherwise.
struct Hint {
    std::string image;
    Display display = Display::automatic;
    bool fit = false;    ///< The range follows the values. Otherwise it ends at 1.
    bool clips = false;  ///< Negative values that the range hides are not marked.
};

struct Report {
    std::string picture = "picture";  ///< The image to show first.
    std::vector<Label> labels{};
    std::vector<std::string> notes{};
    std::string alert{};  ///< Something that went wrong on purpose.
    std::vector<Plot> plots{};
    /// The codes behind a pixel of the picture.
    std::function<std::vector<BitFields>(std::uint32_t x, std::uint32_t y)> bits{};
    std::vector<PassTime> passes{};
    bool draft = false;  ///< Part of it was drawn small, to be quick.
    std::vector<Hint> hints{};
    std::vector<std::string> idle{};  ///< The parameters that can have no effect, whose controls are hidden.
};

}  // namespace texelink::inspector
