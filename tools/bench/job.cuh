#pragma once

namespace texelink::cli {

/// What each job's kernel and shader are given, beside their two images.
struct JobConstants {
    float xx, xy, x0, yx, yy, y0;  ///< A rotation and zoom, from a pixel to normalized coordinates.
    int width, height;             ///< Of the target.
    float gain = 0.995F;           ///< With `lift`, a step of arithmetic that no compiler can fold.
    float lift = 0.001F;
};

}  // namespace texelink::cli
