#include "inspector/imgui_input.hpp"

#include <cfloat>
#include <utility>

namespace texelink::inspector {
namespace {

struct NamedKey {
    char32_t ours;
    ImGuiKey theirs;
};

constexpr auto named_keys = std::to_array<NamedKey>({
    {keys::escape, ImGuiKey_Escape},
    {keys::tab, ImGuiKey_Tab},
    {keys::up, ImGuiKey_UpArrow},
    {keys::down, ImGuiKey_DownArrow},
    {keys::left, ImGuiKey_LeftArrow},
    {keys::right, ImGuiKey_RightArrow},
    {keys::page_up, ImGuiKey_PageUp},
    {keys::page_down, ImGuiKey_PageDown},
    {keys::home, ImGuiKey_Home},
    {keys::end, ImGuiKey_End},
    {keys::enter, ImGuiKey_Enter},
    {keys::backspace, ImGuiKey_Backspace},
    {keys::erase, ImGuiKey_Delete},
});

#if IMGUI_VERSION_NUM >= 18700
ImGuiKey index_of_key(ImGuiKey key) { return key; }

void set_key(ImGuiIO& io, ImGuiKey key, bool down) { io.AddKeyEvent(key, down); }

void set_controls(ImGuiIO& io, const Desk& desk, const Pointer& pointer, glm::vec2 place) {
    // The desk has spread the clicks over frames already.
    io.ConfigInputTrickleEventQueue = false;
    io.AddKeyEvent(ImGuiMod_Ctrl, desk.control);
    io.AddKeyEvent(ImGuiMod_Shift, desk.shift);
    io.AddMousePosEvent(place.x, place.y);
    for (std::size_t i = 0; i < pointer.buttons.size(); ++i)
        io.AddMouseButtonEvent(static_cast<int>(i), pointer.buttons.at(i));
    io.AddMouseWheelEvent(0, desk.wheel);
}
#else
int index_of_key(ImGuiKey key) { return ImGui::GetKeyIndex(key); }

void set_key(ImGuiIO& io, ImGuiKey key, bool down) {
    io.KeyMap[key] = key;
    io.KeysDown[key] = down;
}

void set_controls(ImGuiIO& io, const Desk& desk, const Pointer& pointer, glm::vec2 place) {
    io.KeyCtrl = desk.control;
    io.KeyShift = desk.shift;
    io.MousePos = im(place);
    for (std::size_t i = 0; i < pointer.buttons.size(); ++i) io.MouseDown[i] = pointer.buttons.at(i);
    io.MouseWheel = desk.wheel;
}
#endif

}  // namespace

void feed_imgui(Desk& desk) {
    ImGuiIO& io = ImGui::GetIO();
    Pointer pointer = desk.pointer;
    if (!desk.clicks.empty()) {
        pointer = desk.clicks.front();
        desk.clicks.pop_front();
        desk.stir();
    }
    set_controls(io, desk, pointer, pointer.place.value_or(glm::vec2(-FLT_MAX)));
    desk.wheel = 0;

    // These keys are the inspector's own, except in a field of text.
    const std::u32string typed = io.WantTextInput ? desk.input.typed : U"";
    for (const auto& [ours, theirs] : named_keys) set_key(io, theirs, typed.find(ours) != std::u32string::npos);
    for (const char32_t letter : typed) {
        if (letter < keys::escape) io.AddInputCharacter(letter);
    }
    io.AddInputCharactersUTF8(std::exchange(desk.pasted, {}).c_str());
}

void take_imgui_keys(Desk& desk) {
    const ImGuiIO& io = ImGui::GetIO();
    for (const ImWchar letter : io.InputQueueCharacters) {
        if (letter >= ' ') desk.input.typed += static_cast<char32_t>(letter);
    }
    for (const auto& [ours, theirs] : named_keys) {
        if (ImGui::IsKeyPressed(index_of_key(theirs))) desk.input.typed += ours;
    }
    const char* clipboard =
        io.KeyCtrl && ImGui::IsKeyPressed(index_of_key(ImGuiKey_V)) ? ImGui::GetClipboardText() : nullptr;
    if (clipboard != nullptr) desk.pasted = clipboard;

    const bool flip = ImGui::IsKeyDown(index_of_key(ImGuiKey_X));
    if (!desk.input.typed.empty() || !desk.pasted.empty() || flip != desk.input.flip_held) desk.stir();
    desk.input.flip_held = flip;
    desk.control = io.KeyCtrl;
    desk.shift = io.KeyShift;
}

}  // namespace texelink::inspector
