#include "bench/race.hpp"

#include <algorithm>

#include "support/assets.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::cli {

std::array<Timing, 2> Track::race(const std::function<void()>& job, const std::function<void()>& baseline,
                                  int batch) const {
    constexpr std::uint32_t warm_up = 1;
    std::array<std::vector<double>, 2> samples;
    for (std::uint32_t round = 0; round < warm_up + rounds; ++round) {
        for (const std::size_t side : {round % 2, 1 - round % 2}) {
            const Stopwatch watch;
            for (int i = 0; i < batch; ++i) (side == 0 ? job : baseline)();
            context.wait();
            if (round >= warm_up) samples[side].push_back(watch.milliseconds() / batch);
        }
    }
    std::array<Timing, 2> timings;
    for (std::size_t side = 0; side < 2; ++side) {
        std::vector<double>& times = samples[side];
        std::ranges::sort(times);
        timings[side] = {times[rounds / 2], (times[3 * rounds / 4] - times[rounds / 4]) / times[rounds / 2]};
    }
    return timings;
}

HostImage tiled_photo(Extent size) {
    const HostImage photo = read_image(asset_path("chelsea.png"), {.format = VK_FORMAT_R8G8B8A8_UNORM});
    const Extent tile = photo.desc().extent;
    HostImage image({.extent = size});
    for (std::size_t y = 0; y < size.height; ++y) {
        for (std::size_t x = 0; x < size.width; x += tile.width) {
            std::copy_n(&photo.bytes()[4 * (y % tile.height) * tile.width],
                        4 * std::min<std::size_t>(tile.width, size.width - x),
                        &image.bytes()[4 * (y * size.width + x)]);
        }
    }
    return image;
}

std::string disagreement(const HostImage& a, const HostImage& b, double tolerance, double share) {
    if (std::ranges::equal(a.bytes(), b.bytes())) return "";
    const Difference difference = compare(a, b, tolerance);
    if (static_cast<double>(difference.outliers) <= share * static_cast<double>(difference.texels)) return "";
    return fmt::format("{} texels differ, by up to {:.3g}", difference.outliers, difference.largest);
}

}  // namespace texelink::cli
