// The formulas are those of the glTF 2.0 specification, appendix C.

#include <algorithm>

#include "base/fail.hpp"
#include "texelink/scene/scene_data.hpp"

namespace texelink {
namespace {

glm::quat unit_rotation(std::span<const float> value) {
    return glm::normalize(glm::quat(value[3], value[0], value[1], value[2]));
}

void store(const glm::quat& rotation, std::span<float> value) {
    std::ranges::copy(std::array{rotation.x, rotation.y, rotation.z, rotation.w}, value.begin());
}

/// The numbers of one time. Only a cubic track has tangents.
struct Key {
    std::span<const float> value;
    std::span<const float> tangent_in{};
    std::span<const float> tangent_out{};
};

Key key_of(const Track& track, std::size_t index, std::size_t width) {
    const auto part = [&](std::size_t number) { return std::span(track.values).subspan(number * width, width); };
    if (track.interpolation != Track::Interpolation::cubic) return {part(index)};
    return {.value = part(3 * index + 1), .tangent_in = part(3 * index), .tangent_out = part(3 * index + 2)};
}

void hermite(const Key& from, const Key& to, double t, double duration, std::span<float> value) {
    const double of_to = t * t * (3 - 2 * t);
    const double of_tangent_out = duration * t * (1 - t) * (1 - t);
    const double of_tangent_in = duration * t * t * (t - 1);
    for (std::size_t i = 0; i < value.size(); ++i) {
        value[i] = static_cast<float>((1 - of_to) * from.value[i] + of_tangent_out * from.tangent_out[i] +
                                      of_to * to.value[i] + of_tangent_in * to.tangent_in[i]);
    }
}

/// Between the time of that index and the next.
void interpolate(const Track& track, std::size_t index, double seconds, std::span<float> value) {
    const Key from = key_of(track, index, value.size());
    const Key to = key_of(track, index + 1, value.size());
    const double duration = double{track.times[index + 1]} - track.times[index];
    const double t = (seconds - track.times[index]) / duration;
    if (track.interpolation == Track::Interpolation::cubic) {
        hermite(from, to, t, duration, value);
    } else if (track.property == Track::Property::rotation) {
        // glm's takes the short way.
        store(glm::slerp(unit_rotation(from.value), unit_rotation(to.value), static_cast<float>(t)), value);
    } else {
        for (std::size_t i = 0; i < value.size(); ++i)
            value[i] = static_cast<float>((1 - t) * from.value[i] + t * to.value[i]);
    }
}

}  // namespace

void Track::sample(float seconds, std::span<float> value) const {
    const std::size_t parts = times.size() * (interpolation == Interpolation::cubic ? 3 : 1);
    const bool rotates = property == Property::rotation;
    if (times.empty() || values.size() != parts * value.size() || (rotates && value.size() != 4)) {
        fail(ErrorCode::invalid_argument, "a track of {} times and {} numbers cannot fill a value of {} numbers",
             times.size(), values.size(), value.size());
    }
    const auto passed = static_cast<std::size_t>(std::ranges::upper_bound(times, seconds) - times.begin());
    const std::size_t index = passed == 0 ? 0 : passed - 1;
    if (passed == 0 || passed == times.size() || interpolation == Interpolation::step) {
        std::ranges::copy(key_of(*this, index, value.size()).value, value.begin());
    } else {
        interpolate(*this, index, seconds, value);
    }
    if (rotates) store(unit_rotation(value), value);
}

float Animation::duration() const {
    float last = 0;
    for (const Track& track : tracks) {
        if (!track.times.empty()) last = std::max(last, track.times.back());
    }
    return last;
}

}  // namespace texelink
