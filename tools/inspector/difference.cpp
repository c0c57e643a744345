#include "inspector/difference.hpp"

namespace texelink::inspector {
namespace {

ChannelType type_of(const Sheet& sheet) { return format_info(sheet.image().desc().format).type; }
bool is_light(const Sheet& sheet) {
    return type_of(sheet) == ChannelType::sfloat || type_of(sheet) == ChannelType::srgb;
}
bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

void spread_grey(std::span<Texel> run, const Sheet& own, const Sheet& other) {
    if (own.channels() != 1 || other.channels() < 3) return;
    for (Texel& texel : run) texel[1] = texel[2] = texel[0];
}

/// Calls `visit(x, y, values, reference values)` where both sheets have texels.
template <class Visit>
void for_each_pair(const Sheet& sheet, const Sheet& reference, Region region, Visit visit) {
    const auto pair_up = [&](int start, int y, std::span<Texel> ours) {
        spread_grey(ours, sheet, reference);
        std::vector<Texel> theirs(ours.size());
        for (std::size_t at = 0; at < ours.size();) {
            const int x = start + static_cast<int>(at);
            const std::size_t count = std::min(static_cast<std::size_t>(reference.run_at(x, y)), ours.size() - at);
            if (count > 0) {
                const std::span<Texel> run = std::span(theirs).first(count);
                reference.read(x, y, run, is_light(sheet));
                spread_grey(run, reference, sheet);
                visit(x, y, ours.subspan(at, count), run);
            }
            at += std::max<std::size_t>(count, 1);
        }
    };
    for_each_run(sheet, region, pair_up, is_light(reference));
}

double measure(Metric metric, double value, double reference) {
    if (same(value, reference)) return 0;
    const double apart = value - reference;
    switch (metric) {
    case Metric::signs: return apart;
    case Metric::relative: return std::fabs(apart / reference);
    case Metric::squared: return apart * apart;
    default: return std::fabs(apart);
    }
}

}  // namespace

void Errors::add(const Errors& more) {
    count += more.count;
    sum += more.sum;
    squares += more.squares;
    if (more.largest <= largest) return;
    largest = more.largest;
    worst = more.worst;
}

Agreement agreement_of(const Sheet& sheet, const Sheet& reference, Channels channels, Region region) {
    const std::size_t count = std::max(sheet.channels(), reference.channels());
    Agreement found{std::vector<Errors>(count), ChannelRange::of(channels, count)};
    for_each_pair(sheet, reference, region, [&](int x, int y, std::span<Texel> ours, std::span<Texel> theirs) {
        found.texels += ours.size();
        for (std::size_t i = 0; i < ours.size(); ++i, ++x) {
            bool differs = false;
            for (std::size_t c = 0; c < count; ++c) {
                const double apart = ours[i][c] - theirs[i][c];
                const bool equal = same(ours[i][c], theirs[i][c]);
                differs = differs || !equal;
                if (std::isfinite(apart)) found.channels[c].add({1, apart, apart * apart, std::fabs(apart), {x, y}});
                if (!std::isfinite(apart) && !equal) ++found.unmatched;
                if (std::isfinite(theirs[i][c]) && found.range.holds(c))
                    found.peak = std::max(found.peak, std::fabs(theirs[i][c]));
            }
            if (differs) ++found.differing;
        }
    });
    for (std::size_t c = found.range.first; c < found.range.end; ++c) found.shown.add(found.channels[c]);
    const FormatInfo& format = format_info(reference.image().desc().format);
    if (format.type != ChannelType::sfloat && !format.is_integer()) found.peak = 1;
    return found;
}

Sheet difference_of(const Sheet& sheet, const Sheet& reference, Metric metric) {
    const std::uint32_t channels = std::max(sheet.channels(), reference.channels());
    HostImage image({.format = format_of(element_named("f32"), channels), .extent = sheet.size()});
    for_each_pair(
        sheet, reference, Region::of(sheet), [&](int x, int y, std::span<Texel> ours, std::span<Texel> theirs) {
            for (std::size_t i = 0; i < ours.size(); ++i) {
                for (std::size_t c = 0; c < channels; ++c) ours[i][c] = measure(metric, ours[i][c], theirs[i][c]);
            }
            write_floats(ours, image, static_cast<std::size_t>(y) * sheet.size().width + static_cast<std::size_t>(x));
        });
    return sheet.with_values(std::move(image), channels);
}

}  // namespace texelink::inspector
