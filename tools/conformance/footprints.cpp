#include "conformance/footprints.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace texelink::probes {
namespace {

using Vector = std::array<double, 3>;

/// Where a face looks, and the directions of its x and y.
struct Face {
    Vector normal;
    Vector right;
    Vector down;
};

constexpr std::array<Face, 6> faces{{{{1, 0, 0}, {0, 0, -1}, {0, -1, 0}},
                                     {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
                                     {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},
                                     {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
                                     {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},
                                     {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}}}};

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

Vector sides_of(const ImageDesc& desc, std::uint32_t level) {
    const auto [width, height, depth] = desc.level_extent(level);
    return {static_cast<double>(width), static_cast<double>(height), static_cast<double>(depth)};
}

/// The same direction, on the face that it points at.
Spot on_own_face(const ImageDesc& desc, Spot spot) {
    const Vector direction = position_of(desc, spot);
    const auto* face = std::ranges::max_element(faces, {}, [&](const Face& one) { return dot(one.normal, direction); });
    const auto along = [&](const Vector& axis) {
        return (dot(axis, direction) / dot(face->normal, direction) + 1) / 2 * sides_of(desc, spot.level)[0];
    };
    spot.at = {along(face->right), along(face->down), 0};
    spot.slice = spot.slice / 6 * 6 + static_cast<std::uint32_t>(face - faces.data());
    return spot;
}

/// Of the nearest texel.
std::size_t number_of(const ImageDesc& desc, const Spot& spot) {
    std::size_t before = 0;
    for (std::uint32_t level = 0; level < spot.level; ++level) {
        const Extent size = desc.level_extent(level);
        before += std::size_t{size.width} * size.height * desc.slice_count(level);
    }
    const Vector sides = sides_of(desc, spot.level);
    const auto index = [&](std::size_t axis) { return std::clamp(std::floor(spot.at[axis]), 0.0, sides[axis] - 1); };
    return before + static_cast<std::size_t>(((spot.slice + index(2)) * sides[1] + index(1)) * sides[0] + index(0));
}

}  // namespace

std::array<double, 3> position_of(const ImageDesc& desc, const Spot& spot) {
    const Vector sides = sides_of(desc, spot.level);
    const Vector flat{spot.at[0] / sides[0], spot.at[1] / sides[1], spot.at[2] / sides[2]};
    if (!form_of(desc.shape).cube) return flat;
    const Face& face = faces[spot.slice % 6];
    Vector direction{};
    for (std::size_t axis = 0; axis < 3; ++axis)
        direction[axis] =
            face.normal[axis] + (2 * flat[0] - 1) * face.right[axis] + (2 * flat[1] - 1) * face.down[axis];
    return direction;
}

std::vector<Tap> footprint(const ImageDesc& desc, const Spot& spot) {
    const ShapeForm& form = form_of(desc.shape);
    const Vector sides = sides_of(desc, spot.level);
    std::vector<Tap> taps;
    for (unsigned corner = 0; corner < 1U << form.axes; ++corner) {
        Spot centre = spot;
        double weight = 1;
        int axes_outside = 0;
        for (std::size_t axis = 0; axis < form.axes; ++axis) {
            centre.at[axis] = std::floor(spot.at[axis] - 0.5) + 0.5 + (corner >> axis & 1);
            weight *= 1 - std::fabs(centre.at[axis] - spot.at[axis]);
            if (centre.at[axis] < 0 || centre.at[axis] > sides[axis]) ++axes_outside;
        }
        if (form.cube && axes_outside == 2) return {};
        if (form.cube && axes_outside == 1) centre = on_own_face(desc, centre);
        taps.push_back({number_of(desc, centre), weight});
    }
    return taps;
}

}  // namespace texelink::probes
