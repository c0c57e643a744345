#pragma once

// Dear ImGui, with glm's vectors. The project builds with versions 1.86 and 1.92, and keeps to what both have.

#include <imgui.h>

#include <glm/vec2.hpp>

namespace texelink::inspector {

inline ImVec2 im(glm::vec2 v) { return {v.x, v.y}; }
inline glm::vec2 vec(ImVec2 v) { return {v.x, v.y}; }

}  // namespace texelink::inspector
