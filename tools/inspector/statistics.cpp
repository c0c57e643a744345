#include "inspector/statistics.hpp"

namespace texelink::inspector {

ChannelRange ChannelRange::of(Channels chosen, std::size_t count) {
    const auto end = static_cast<std::size_t>(chosen);
    if (chosen == Channels::rgb || end > count) return {0, std::min<std::size_t>(count, 3)};
    return {end - 1, end};
}

void Figures::add(double value) {
    negative += value < 0 ? 1 : 0;
    if (!std::isfinite(value)) {
        ++(std::isnan(value) ? nan : infinite);
        return;
    }
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
    least = std::min(least, value == 0 ? HUGE_VAL : std::fabs(value));
    sum += value;
    ++finite;
}

void Figures::add(const Figures& more) {
    lowest = std::min(lowest, more.lowest);
    highest = std::max(highest, more.highest);
    least = std::min(least, more.least);
    sum += more.sum;
    finite += more.finite;
    nan += more.nan;
    infinite += more.infinite;
    negative += more.negative;
}

Ruler::Ruler(const Figures& figures, Spacing spacing) {
    // A stray subnormal would otherwise squeeze all the rest to one end.
    const double largest = std::max(-figures.lowest, figures.highest);
    if (spacing == Spacing::log && largest > 0) knee_ = std::max(figures.least, largest * 0x1p-32);
    start_ = stretched(figures.lowest);
    per_length_ = 1 / std::max(stretched(figures.highest) - start_, 1e-300);
}

double Ruler::stretched(double value) const {
    if (knee_ == 0) return value;
    const double size = std::fabs(value) / knee_;
    return std::copysign(size < 1 ? size : 1 + std::log2(size), value);
}

double Ruler::value_at(double share) const {
    const double place = start_ + share / per_length_;
    if (knee_ == 0) return place;
    return knee_ * (std::fabs(place) < 1 ? place : std::copysign(std::exp2(std::fabs(place) - 1), place));
}

Statistics statistics_of(const Sheet& sheet, Channels channels, Region region, Spacing spacing) {
    Statistics found{std::vector<Figures>(sheet.channels()), ChannelRange::of(channels, sheet.channels())};
    for_each_run(sheet, region, [&](int, int, std::span<const Texel> run) {
        for (std::size_t c = 0; c < found.channels.size(); ++c) {
            Figures figures;
            for (const Texel& texel : run) figures.add(texel[c]);
            found.channels[c].add(figures);
        }
    });
    const ChannelRange range = found.range;
    for (std::size_t c = range.first; c < range.end; ++c) found.shown.add(found.channels[c]);
    if (found.shown.finite == 0) found.shown.lowest = found.shown.highest = 0;

    const Ruler ruler = found.ruler = Ruler(found.shown, spacing);
    constexpr int bins = std::tuple_size_v<decltype(Statistics::histogram)::value_type>;
    std::array<std::array<std::uint32_t, bins>, 3> counts{};
    for_each_run(sheet, region, [&](int, int, std::span<const Texel> run) {
        for (const Texel& texel : run) {
            for (std::size_t c = range.first; c < range.end; ++c) {
                const double share = ruler.share_of(texel[c]);
                if (!std::isfinite(share)) continue;
                ++counts[c - range.first]
                        [static_cast<std::size_t>(std::clamp(static_cast<int>(share * bins), 0, bins - 1))];
            }
        }
    });
    for (std::size_t c = 0; c < counts.size(); ++c)
        std::ranges::transform(counts[c], found.histogram[c].begin(),
                               [](std::uint32_t count) { return static_cast<float>(count); });
    return found;
}

}  // namespace texelink::inspector
