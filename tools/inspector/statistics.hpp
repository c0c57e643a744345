#pragma once

#include <cmath>

#include "inspector/sheet.hpp"

namespace texelink::inspector {

/// The channels that a choice of them shows: from `first` up to `end`.
struct ChannelRange {
    std::size_t first = 0;
    std::size_t end = 0;

    /// One that is not among the `count` there are stands for them all.
    static ChannelRange of(Channels chosen, std::size_t count);
    [[nodiscard]] bool holds(std::size_t channel) const { return channel >= first && channel < end; }
};

struct Figures {
    double lowest = HUGE_VAL;  ///< These four cover the finite values.
    double highest = -HUGE_VAL;
    double least = HUGE_VAL;  ///< The smallest magnitude above 0.
    double sum = 0;
    std::size_t finite = 0;
    std::size_t nan = 0;
    std::size_t infinite = 0;
    std::size_t negative = 0;

    void add(double value);
    void add(const Figures& more);
    [[nodiscard]] double mean() const { return sum / static_cast<double>(finite); }
};

/// Where values stand along a histogram, from 0 to 1. A logarithmic one has a short linear stretch about 0, so that it
/// holds zeros and negative values too.
class Ruler {
public:
    Ruler() = default;
    Ruler(const Figures& figures, Spacing spacing);

    [[nodiscard]] double share_of(double value) const { return (stretched(value) - start_) * per_length_; }
    [[nodiscard]] double value_at(double share) const;

private:
    [[nodiscard]] double stretched(double value) const;

    double knee_ = 0;  ///< 0 for a linear one.
    double start_ = 0;
    double per_length_ = 1;
};

struct Statistics {
    std::vector<Figures> channels;
    ChannelRange range;
    Figures shown;  ///< Of the channels in `range`, as is the histogram. Its ends are 0 if no value is finite.
    Ruler ruler;
    std::array<std::array<float, 96>, 3> histogram{};
};

Statistics statistics_of(const Sheet& sheet, Channels channels, Region region, Spacing spacing = Spacing::linear);

}  // namespace texelink::inspector
