#pragma once

#include <optional>

#include "scene/geometry.hpp"

namespace texelink::scene {

/// Samples a scene's animations into its poses and weights.
class Player {
public:
    Player(const SceneData& data, Geometry& geometry);

    /// See Scene::set_time().
    void play(float seconds, std::optional<std::uint32_t> animation);
    void stop();
    [[nodiscard]] float duration(std::optional<std::uint32_t> animation) const;

private:
    void require_animation(std::optional<std::uint32_t> animation) const;
    /// Goes from `played_` to `playing_`.
    void apply(float seconds);
    template <class Visit>
    void for_each_track(const std::vector<unsigned>& animations, Visit visit) const;
    void rest(const Track& track);
    void sample(const Track& track, float seconds);

    const SceneData& data_;
    Geometry& geometry_;
    std::vector<unsigned> together_;  ///< The animations that play when none is named.
    std::vector<unsigned> playing_;
    std::vector<unsigned> played_;
    std::vector<Transform> transforms_;
    std::vector<float> value_;
};

}  // namespace texelink::scene
