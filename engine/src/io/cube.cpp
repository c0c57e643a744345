#include "io/cube.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/bits.hpp"

namespace texelink::io {
namespace {

/// Faces laid flat on a grid.
struct Net {
    struct Cell {
        std::uint32_t column;
        std::uint32_t row;
        bool upside_down = false;
    };
    std::uint32_t columns;
    std::uint32_t rows;
    std::array<Cell, 6> faces;  ///< +x, -x, +y, -y, +z, -z.
};

constexpr std::array<Net, 3> nets{{
    {.columns = 6, .rows = 1, .faces = {{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}}}},
    {.columns = 4, .rows = 3, .faces = {{{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {3, 1}}}},
    {.columns = 3,
     .rows = 4,
     .faces = {{{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {.column = 1, .row = 3, .upside_down = true}}}},
}};

HostImage cut(const HostImage& flat, const Net& net) {
    const std::size_t width = flat.desc().extent.width;
    const std::uint32_t side = flat.desc().extent.width / net.columns;
    const std::size_t texel = format_info(flat.desc().format).texel_bytes();
    HostImage cube({flat.desc().format, {side, side}, Shape::cube});
    std::byte* to = cube.bytes().data();
    for (const Net::Cell& cell : net.faces) {
        const auto place = [&](std::size_t index, std::size_t at) {
            return index * side + (cell.upside_down ? side - 1 - at : at);
        };
        for (std::uint32_t y = 0; y < side; ++y) {
            for (std::uint32_t x = 0; x < side; ++x, to += texel)
                std::memcpy(to, &flat.bytes()[(place(cell.row, y) * width + place(cell.column, x)) * texel], texel);
        }
    }
    return cube;
}

/// Vulkan's table of faces, backwards. `s` and `t` run from -1 to 1, rightwards and downwards.
std::array<double, 3> direction_of(std::uint32_t face, double s, double t) {
    const std::array<std::array<double, 3>, 6> directions{
        {{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}}};
    return directions[face];
}

/// Bilinear, or else nearest. The middle of the panorama is +z, with +x to its right and +y at the top.
Texel look(const HostImage& panorama, const std::array<double, 3>& direction, bool nearest) {
    using std::numbers::pi;
    const auto [x, y, z] = direction;
    const std::uint32_t width = panorama.desc().extent.width;
    const std::uint32_t height = panorama.desc().extent.height;
    const double u = (std::atan2(x, z) / (2 * pi) + 1.5) * width - 0.5;
    const double v = std::clamp(std::atan2(std::sqrt(x * x + z * z), y) / pi * height - 0.5, 0.0, height - 1.0);
    const auto at = [&](double column, double row) {
        return panorama.get({static_cast<std::uint32_t>(column) % width, static_cast<std::uint32_t>(row)});
    };
    if (nearest) return at(u + 0.5, v + 0.5);
    const std::array across{1 - (u - std::floor(u)), u - std::floor(u)};
    const std::array down{1 - (v - std::floor(v)), v - std::floor(v)};
    Texel sum{};
    for (std::uint32_t tap = 0; tap < 4; ++tap) {
        const std::uint32_t right = tap % 2;
        const std::uint32_t below = tap / 2;
        const double weight = across[right] * down[below];
        if (weight == 0) continue;
        const Texel texel = at(std::floor(u) + right, std::floor(v) + below);
        for (std::size_t c = 0; c < 4; ++c) sum[c] += weight * texel[c];
    }
    return sum;
}

HostImage project(const HostImage& panorama, std::uint32_t side) {
    HostImage cube({panorama.desc().format, {side, side}, Shape::cube});
    // Integers may be labels, which must not be mixed. A small face takes several looks a texel, so as to miss nothing.
    const bool nearest = format_info(panorama.desc().format).is_integer();
    const std::uint32_t looks = nearest ? 1 : divide_up(std::max(panorama.desc().extent.width / 4, 1U), side);
    const auto coordinate = [&](std::uint32_t texel, std::uint32_t part) {
        return 2 * (texel + (part + 0.5) / looks) / side - 1;
    };
    const auto mean = [&](TexelIndex at) {
        Texel sum{};
        for (std::uint32_t i = 0; i < looks * looks; ++i) {
            const Texel texel = look(
                panorama, direction_of(at.slice, coordinate(at.x, i % looks), coordinate(at.y, i / looks)), nearest);
            for (std::size_t c = 0; c < 4; ++c) sum[c] += texel[c] / (looks * looks);
        }
        return sum;
    };
    for (std::uint32_t face = 0; face < 6; ++face) {
        for (std::uint32_t y = 0; y < side; ++y) {
            for (std::uint32_t x = 0; x < side; ++x) cube.set({x, y, face}, mean({x, y, face}));
        }
    }
    return cube;
}

}  // namespace

std::optional<HostImage> folded_into_cube(const HostImage& flat, std::optional<std::uint32_t> side) {
    const Extent size = flat.desc().extent;
    for (const Net& net : nets) {
        if (size.width % net.columns == 0 && size.width / net.columns * net.rows == size.height) return cut(flat, net);
    }
    if (size.width == 2 * size.height) return project(flat, side.value_or(std::max(size.width / 4, 1U)));
    return std::nullopt;
}

}  // namespace texelink::io
