#pragma once

// All that differs between the versions of Dear ImGui that the project builds with, 1.86 and 1.92.

#include <imgui.h>

#if __has_include(<imgui_impl_glfw.h>)
#include <imgui_impl_glfw.h>
#else
#include <backends/imgui_impl_glfw.h>
#endif

namespace texelink::viewer {

enum class Key : unsigned char { pause, hide_panel, quit };

inline bool pressed(Key key) {
    constexpr ImGuiKey keys[]{ImGuiKey_Space, ImGuiKey_Tab, ImGuiKey_Escape};
#if IMGUI_VERSION_NUM >= 18700
    return ImGui::IsKeyPressed(keys[static_cast<int>(key)], false);
#else
    return ImGui::IsKeyPressed(ImGui::GetKeyIndex(keys[static_cast<int>(key)]), false);
#endif
}

}  // namespace texelink::viewer
