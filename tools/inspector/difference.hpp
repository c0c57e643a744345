#pragma once

// How a sheet differs from a reference of the same size. Grey and sRGB are taken as compare() takes them.

#include "inspector/statistics.hpp"

namespace texelink::inspector {

/// Of value minus reference, where both are finite.
struct Errors {
    std::size_t count = 0;
    double sum = 0;
    double squares = 0;
    double largest = 0;
    std::array<int, 2> worst{};

    void add(const Errors& more);
    [[nodiscard]] double mean() const { return sum / static_cast<double>(count); }
    [[nodiscard]] double rms() const { return std::sqrt(squares / static_cast<double>(count)); }
    /// Infinite if there is no error.
    [[nodiscard]] double psnr(double peak) const { return squares == 0 ? HUGE_VAL : 20 * std::log10(peak / rms()); }
};

struct Agreement {
    std::vector<Errors> channels;
    ChannelRange range;
    Errors shown;  ///< Of the channels in `range`.
    /// 1 for a reference that is normalized, and otherwise its largest finite magnitude in `range`.
    double peak = 0;
    std::size_t texels = 0;
    std::size_t differing = 0;  ///< Texels, in any channel.
    std::size_t unmatched = 0;  ///< Values that differ because one is NaN or infinite.
};

Agreement agreement_of(const Sheet& sheet, const Sheet& reference, Channels channels, Region region);
/// Two NaNs or two equal infinities do not differ.
Sheet difference_of(const Sheet& sheet, const Sheet& reference, Metric metric);

}  // namespace texelink::inspector
