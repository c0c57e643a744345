#include "scene/player.hpp"

#include <cmath>
#include <set>

#include "base/fail.hpp"

namespace texelink::scene {

Player::Player(const SceneData& data, Geometry& geometry) : data_(data), geometry_(geometry) {
    std::set<std::pair<unsigned, Track::Property>> taken;
    for (unsigned index = 0; index < data.animations.size(); ++index) {
        const std::vector<Track>& tracks = data.animations[index].tracks;
        if (std::ranges::any_of(tracks, [&](const Track& one) { return taken.contains({one.node, one.property}); }))
            continue;
        for (const Track& track : tracks) taken.emplace(track.node, track.property);
        together_.push_back(index);
    }
    for (const Node& node : data.nodes) transforms_.push_back(node.transform);
}

template <class Visit>
void Player::for_each_track(const std::vector<unsigned>& animations, Visit visit) const {
    for (const unsigned index : animations) {
        for (const Track& track : data_.animations[index].tracks) visit(track);
    }
}

void Player::require_animation(std::optional<std::uint32_t> animation) const {
    if (!animation || *animation < data_.animations.size()) return;
    fail(ErrorCode::invalid_argument, "the scene has {} animations, and so none with the index {}",
         data_.animations.size(), *animation);
}

float Player::duration(std::optional<std::uint32_t> animation) const {
    require_animation(animation);
    if (animation) return data_.animations[*animation].duration();
    float longest = 0;
    for (const unsigned index : together_) longest = std::max(longest, data_.animations[index].duration());
    return longest;
}

void Player::play(float seconds, std::optional<std::uint32_t> animation) {
    if (!std::isfinite(seconds)) fail(ErrorCode::invalid_argument, "an animation's time must be finite");
    require_animation(animation);
    played_.swap(playing_);
    playing_ = together_;
    if (animation) playing_.assign(1, *animation);
    apply(seconds);
}

void Player::stop() {
    played_.swap(playing_);
    playing_.clear();
    apply(0);
}

void Player::apply(float seconds) {
    if (played_ == playing_) played_.clear();
    for_each_track(played_, [&](const Track& track) { rest(track); });
    for_each_track(playing_, [&](const Track& track) { sample(track, seconds); });
    const auto pose = [&](const Track& track) {
        if (track.property != Track::Property::weights)
            geometry_.poses.set(track.node, on_device(transforms_[track.node].matrix()));
    };
    for_each_track(played_, pose);
    for_each_track(playing_, pose);
}

void Player::rest(const Track& track) {
    const Node& node = data_.nodes[track.node];
    transforms_[track.node] = node.transform;
    if (track.property != Track::Property::weights) return;
    const unsigned first = geometry_.first_weights[track.node];
    for (unsigned k = 0; first + k < geometry_.first_weights[track.node + 1]; ++k)
        geometry_.weights.set(first + k, node.weights.empty() ? 0 : node.weights[k]);
}

void Player::sample(const Track& track, float seconds) {
    const auto value = [&](std::size_t count) -> const std::vector<float>& {
        value_.resize(count);
        track.sample(seconds, value_);
        return value_;
    };
    Transform& transform = transforms_[track.node];
    if (track.property == Track::Property::weights) {
        unsigned next = geometry_.first_weights[track.node];
        for (const float weight : value(geometry_.first_weights[track.node + 1] - next))
            geometry_.weights.set(next++, weight);
    } else if (track.property == Track::Property::rotation) {
        const std::vector<float>& turn = value(4);
        transform.rotation = {turn[3], turn[0], turn[1], turn[2]};
    } else {
        const std::vector<float>& along = value(3);
        glm::vec3& part = track.property == Track::Property::scale ? transform.scale : transform.translation;
        part = glm::vec3(along[0], along[1], along[2]);
    }
}

}  // namespace texelink::scene
