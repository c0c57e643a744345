#pragma once

// The scene that two samples show.

#include "stage/scene_step.hpp"

namespace texelink::gallery {

/// The middle of the table's top, in metres.
inline constexpr glm::vec3 table_top{0, 0.7994F, 0};

/// A tea set, laid on a wooden table in the sun. It is made on first use.
stage::SceneStep& tea_table(stage::Stage& stage);
/// One of the panoramas among the assets, prefiltered on first use.
const Environment& environment(stage::Stage& stage, const std::string& name);

}  // namespace texelink::gallery
