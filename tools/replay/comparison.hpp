#pragma once

#include <string>
#include <vector>

#include "replay/timeline.hpp"
#include "texelink/replayer.hpp"

namespace texelink::replay {

/// How a resource differs from what was recorded.
struct Mismatch {
    std::string resource;
    std::string unit;  ///< "texels", "floats" or "bytes".
    std::size_t outliers = 0;
    std::size_t compared = 0;
    double largest = 0;
    std::string worst{};  ///< Such as "(3, 4)", or "byte 12".
};

std::string to_string(const Mismatch& mismatch);

/// Compares what a step has made again with what it made then. The tolerance is for a channel's value, and for a
/// buffer's floats; its integers must be equal.
std::vector<Mismatch> compare_results(const CaptureFile& file, const Step& step, const ResourceBytes& results,
                                      double tolerance);

}  // namespace texelink::replay
