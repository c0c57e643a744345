#pragma once

/// @file
/// Headless screenshot tests, for any test framework.

#include <filesystem>
#include <limits>
#include <string>

#include "texelink/host_image.hpp"

namespace texelink {

/// How much a picture may differ from its golden image. The defaults are for a golden image that the same rasteriser
/// drew. Amounts are in a channel's values, where 1 is white. Floats are also compared through the sRGB curve, so that
/// dark ones count as they look. Integers must be equal. Whatever the options, a NaN or an infinity on one side alone
/// is a mismatch.
struct ScreenshotOptions {
    double tolerance = 1.001 / 255;  ///< One 8-bit code. A texel that differs by more is an outlier.
    double outlier_share = 0;        ///< Of all texels.
    /// A failure leaves this name with .actual and .difference added. By default, the expected file's own, in the
    /// current folder.
    std::filesystem::path evidence{};
    /// Makes the picture the expected one. So does TEXELINK_UPDATE_SCREENSHOTS=1 in the environment.
    bool update = false;

    /// How far an outlier may lie outside the range of the 3x3 expected texels around it. An edge that has moved stays
    /// within that range, and a stray colour does not.
    double outlier_reach = std::numeric_limits<double>::infinity();
    double cluster_share = 1;  ///< The share of outliers in any square of 16x16 texels.
    /// How far the differences within the tolerance may move the mean of a channel.
    double drift = std::numeric_limits<double>::infinity();
};

/// `options` with the allowances for a golden image from another rasteriser, which differs at edges and in its choice
/// of mip levels.
[[nodiscard]] ScreenshotOptions across_rasterisers(ScreenshotOptions options = {});

/// The verdict of check_screenshot(). It is true if the picture matches.
struct ScreenshotResult {
    bool matches = false;
    std::string message{};  ///< Why not, and where the evidence is.
    Difference difference{};

    explicit operator bool() const { return matches; }
};

/// Compares a picture with a PNG, OpenEXR, KTX2 or NumPy file. A file that is missing or of another size is a mismatch.
/// So is a file type that cannot keep the picture exactly, as PNG cannot keep floats; KTX2 keeps any.
[[nodiscard]] ScreenshotResult check_screenshot(const HostImage& picture, const std::filesystem::path& expected,
                                                const ScreenshotOptions& options = {});

}  // namespace texelink
