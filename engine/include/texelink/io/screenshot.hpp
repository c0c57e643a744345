#pragma once

// Headless screenshot tests, for any test framework.

#include <filesystem>
#include <string>

#include "texelink/host_image.hpp"

namespace texelink {

/// The defaults allow for another rasteriser, which differs at edges and in its choice of mip levels.
struct ScreenshotOptions {
    double tolerance = 8.5 / 255;  ///< For each channel of the values as the file holds them, where 1 is white.
    double outlier_share = 0.03;   ///< Of the texels, which may differ by more.
    /// A failure leaves this name with .actual and .difference added. By default, the expected file's own, in the
    /// current folder.
    std::filesystem::path evidence{};
    /// Makes the picture the expected one. So does TEXELINK_UPDATE_SCREENSHOTS=1 in the environment.
    bool update = false;
};

struct ScreenshotResult {
    bool matches = false;
    std::string message{};  ///< Why not, and where the evidence is.
    Difference difference{};

    explicit operator bool() const { return matches; }
};

/// Compares a picture with a PNG or OpenEXR file. A file that is missing, or of another size, is a mismatch.
[[nodiscard]] ScreenshotResult check_screenshot(const HostImage& picture, const std::filesystem::path& expected,
                                                const ScreenshotOptions& options = {});

}  // namespace texelink
