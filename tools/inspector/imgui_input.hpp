#pragma once

// Input into and out of the current Dear ImGui context. Its way of taking input changed in version 1.87.

#include "inspector/desk.hpp"
#include "inspector/imgui_compat.hpp"

namespace texelink::inspector {

/// Before NewFrame(). It takes the wheel, what was pasted and one click from the desk, and leaves what was typed.
void feed_imgui(Desk& desk);
/// Within a frame: adds what was typed to the desk.
void take_imgui_keys(Desk& desk);

}  // namespace texelink::inspector
