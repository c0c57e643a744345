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
};

}  // namespace texelink::inspector
