#include "io/likeness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace texelink::io {
namespace {

/// The sRGB curve, carried on past 1 and below 0.
double curved(double light) {
    const double size = std::fabs(light);
    return std::copysign(size <= 0.0031308 ? 12.92 * size : 1.055 * std::pow(size, 1 / 2.4) - 0.055, light);
}

std::string place_of(TexelIndex at) {
    return fmt::format("({}, {}){}", at.x, at.y,
                       at.slice + at.level > 0 ? fmt::format(" of slice {}, level {}", at.slice, at.level) : "");
}

/// The largest of some amount, and where it is.
struct Worst {
    double amount = 0;
    TexelIndex at{};

    void offer(double other, TexelIndex place) {
        if (other > amount) *this = {other, place};
    }
};

class Judge {
public:
    Judge(const HostImage& picture, const HostImage& golden, const FormatInfo& drawn_as,
          const ScreenshotOptions& options)
        : picture_(picture),
          golden_(golden),
          options_(options),
          tolerance_(drawn_as.is_integer() ? 0 : options.tolerance),
          floats_(drawn_as.type == ChannelType::sfloat),
          srgb_(drawn_as.type == ChannelType::srgb),
          map_({.extent = picture.desc().extent, .shape = picture.desc().shape, .layers = picture.desc().layers}) {}

    Likeness run() {
        for (std::uint32_t level = 0; level < picture_.desc().levels; ++level) {
            for (std::uint32_t slice = 0; slice < picture_.desc().slice_count(level); ++slice)
                judge_slice(slice, level);
        }
        difference_.largest = largest_.amount;
        difference_.worst = largest_.at;
        difference_.rms = compare(picture_, golden_).rms;
        return {difference_, objection(), std::move(map_)};
    }

private:
    /// Squares of 2x2 tiles overlap, so no cluster can hide on a corner.
    static constexpr std::uint32_t tile = 8;

    /// An sRGB picture is measured in its codes, which some files hold as they are, and others as light.
    [[nodiscard]] Texel value_at(const HostImage& image, TexelIndex at) const {
        Texel texel = image.get(at);
        if (srgb_ && format_info(image.desc().format).type != ChannelType::unorm)
            std::ranges::transform(std::span(texel).first(3), texel.begin(), curved);
        return texel;
    }

    [[nodiscard]] double distance(double a, double b, std::size_t channel) const {
        if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
        if (!std::isfinite(a) || !std::isfinite(b)) return HUGE_VAL;
        const double plain = std::fabs(a - b);
        return floats_ && channel < 3 ? std::max(plain, std::fabs(curved(a) - curved(b))) : plain;
    }

    [[nodiscard]] double reach_of(const Texel& got, TexelIndex at) const {
        const Extent size = golden_.desc().level_extent(at.level);
        Texel lowest = value_at(golden_, at);
        Texel highest = lowest;
        for (std::uint32_t y = std::max(at.y, 1U) - 1; y < std::min(at.y + 2, size.height); ++y) {
            for (std::uint32_t x = std::max(at.x, 1U) - 1; x < std::min(at.x + 2, size.width); ++x) {
                const Texel near = value_at(golden_, {x, y, at.slice, at.level});
                for (std::size_t c = 0; c < 4; ++c) {
                    lowest[c] = std::fmin(lowest[c], near[c]);
                    highest[c] = std::fmax(highest[c], near[c]);
                }
            }
        }
        double reach = 0;
        for (std::size_t c = 0; c < 4; ++c) {
            if (got[c] < lowest[c]) reach = std::max(reach, distance(got[c], lowest[c], c));
            if (got[c] > highest[c]) reach = std::max(reach, distance(got[c], highest[c], c));
        }
        return reach;
    }

    /// Returns whether it is an outlier.
    bool judge_texel(TexelIndex at) {
        const Texel got = value_at(picture_, at);
        const Texel wanted = value_at(golden_, at);
        Texel apart{};
        for (std::size_t c = 0; c < 4; ++c) apart[c] = distance(got[c], wanted[c], c);
        const double largest = std::ranges::max(apart);
        const bool outlier = largest > tolerance_;
        ++difference_.texels;
        largest_.offer(largest, at);
        if (outlier) {
            ++difference_.outliers;
            reach_.offer(reach_of(got, at), at);
        } else {
            for (std::size_t c = 0; c < 4; ++c) drift_[c] += std::copysign(apart[c], got[c] - wanted[c]);
        }
        if (at.level > 0) return outlier;
        // Even the faintest outlier shows, and a difference in alpha is grey.
        const double gain = outlier ? std::max(1.0, 0.5 / largest) : 1;
        const auto shown = [&](std::size_t c) { return gain * std::max(apart[c], apart[3]); };
        map_.set(at, {shown(0), shown(1), shown(2), 1});
        return outlier;
    }

    void judge_slice(std::uint32_t slice, std::uint32_t level) {
        const Extent size = picture_.desc().level_extent(level);
        const std::size_t columns = size.width / tile + 2;
        const std::size_t rows = size.height / tile + 2;
        std::vector<int> outliers(columns * rows);
        for (std::uint32_t y = 0; y < size.height; ++y) {
            for (std::uint32_t x = 0; x < size.width; ++x) {
                if (judge_texel({x, y, slice, level})) ++outliers[y / tile * columns + x / tile];
            }
        }
        for (std::uint32_t row = 0; row + 1 < rows; ++row) {
            for (std::uint32_t column = 0; column + 1 < columns; ++column) {
                const int* above = &outliers[row * columns + column];
                const int* below = above + columns;
                const double count = above[0] + above[1] + below[0] + below[1];
                cluster_.offer(count / (4 * tile * tile), {column * tile, row * tile, slice, level});
            }
        }
    }

    [[nodiscard]] std::string objection() const {
        const auto texels = static_cast<double>(difference_.texels);
        if (std::isinf(largest_.amount))
            return fmt::format("differs by a NaN or an infinity at {}", place_of(largest_.at));
        if (static_cast<double>(difference_.outliers) > options_.outlier_share * texels) {
            return fmt::format("differs in {} of {} texels, by up to {:.3g} at {}", difference_.outliers,
                               difference_.texels, largest_.amount, place_of(largest_.at));
        }
        if (reach_.amount > options_.outlier_reach)
            return fmt::format("has nothing within {:.3g} of the colour at {}", reach_.amount, place_of(reach_.at));
        if (cluster_.amount > options_.cluster_share) {
            return fmt::format("differs in {:.0f}% of the 16x16 texels from {}", 100 * cluster_.amount,
                               place_of(cluster_.at));
        }
        for (std::size_t c = 0; c < 4; ++c) {
            if (std::fabs(drift_[c]) > options_.drift * texels)
                return fmt::format("differs by {:.3g} in the mean of channel {}", drift_[c] / texels, "rgba"[c]);
        }
        return "";
    }

    const HostImage& picture_;
    const HostImage& golden_;
    const ScreenshotOptions& options_;
    double tolerance_;
    bool floats_;
    bool srgb_;
    HostImage map_;
    Difference difference_;
    Worst largest_;
    Worst reach_;
    Worst cluster_;
    Texel drift_{};
};

}  // namespace

Likeness judge(const HostImage& picture, const HostImage& golden, const FormatInfo& drawn_as,
               const ScreenshotOptions& options) {
    return Judge(picture, golden, drawn_as, options).run();
}

}  // namespace texelink::io
