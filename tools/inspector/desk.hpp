#pragma once

// What passes between the interface and whatever shows it: a window, or a panel of an application's Dear ImGui. All
// places are in pixels.

#include <array>
#include <deque>
#include <glm/vec2.hpp>
#include <optional>
#include <string>
#include <vector>

namespace texelink::inspector {

/// Keys with no character, beside those that are typed.
namespace keys {
enum : char32_t {
    escape = 0x110000,
    tab,
    up,
    down,
    left,
    right,
    page_up,
    page_down,
    home,
    end,
    enter,
    backspace,
    erase
};
}

/// What came from the keyboard since the last frame.
struct Input {
    std::u32string typed;
    bool flip_held = false;
};

struct Pointer {
    std::optional<glm::vec2> place{};  ///< Empty while it is elsewhere.
    std::array<bool, 3> buttons{};     ///< Left, right and middle.

    bool operator==(const Pointer&) const = default;
};

struct Desk {
    Input input;
    bool control = false;
    bool shift = false;
    std::string pasted;
    Pointer pointer;
    /// The pointer at each change of its buttons. A frame takes one, so that a quick click is not lost.
    std::deque<Pointer> clicks;
    float wheel = 0;
    std::vector<std::string> dropped;
    float scale = 1;  ///< Pixels for each pixel of an ordinary display.
    int frames_wanted = 4;

    // From the interface.
    std::string copied;     ///< For the clipboard, if it is not empty.
    bool resizing = false;  ///< The pointer is on something that moves sideways.

    /// The interface takes a few frames to settle after anything happens.
    void stir() { frames_wanted = 4; }
    void point(const Pointer& now) {
        if (now == pointer) return;
        if (now.buttons != pointer.buttons) clicks.push_back(now);
        pointer = now;
        stir();
    }
};

}  // namespace texelink::inspector
