#include "inspector/window_events.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <algorithm>
#include <utility>

namespace texelink::inspector {
namespace {

std::optional<char32_t> special_key(int code) {
    switch (code) {
    case GLFW_KEY_ESCAPE: return keys::escape;
    case GLFW_KEY_TAB: return keys::tab;
    case GLFW_KEY_UP: return keys::up;
    case GLFW_KEY_DOWN: return keys::down;
    case GLFW_KEY_LEFT: return keys::left;
    case GLFW_KEY_RIGHT: return keys::right;
    case GLFW_KEY_PAGE_UP: return keys::page_up;
    case GLFW_KEY_PAGE_DOWN: return keys::page_down;
    case GLFW_KEY_HOME: return keys::home;
    case GLFW_KEY_END: return keys::end;
    case GLFW_KEY_ENTER:
    case GLFW_KEY_KP_ENTER: return keys::enter;
    case GLFW_KEY_BACKSPACE: return keys::backspace;
    case GLFW_KEY_DELETE: return keys::erase;
    default: return std::nullopt;
    }
}

}  // namespace

WindowEvents::WindowEvents(GLFWwindow* window, Desk& desk)
    : window_(window), desk_(desk), resize_cursor_(glfwCreateStandardCursor(GLFW_HRESIZE_CURSOR), glfwDestroyCursor) {
    glfwSetWindowUserPointer(window, this);
    glfwGetWindowContentScale(window, &desk.scale, nullptr);
    glfwSetWindowContentScaleCallback(window,
                                      [](GLFWwindow* from, float scale, float) { of(from).desk_.scale = scale; });
    glfwSetCharCallback(
        window, [](GLFWwindow* from, unsigned letter) { of(from).desk_.input.typed += static_cast<char32_t>(letter); });
    glfwSetKeyCallback(window, [](GLFWwindow* from, int key, int, int action, int modifiers) {
        of(from).key(key, action, modifiers);
    });
    glfwSetDropCallback(window, [](GLFWwindow* from, int count, const char** paths) {
        of(from).desk_.dropped.assign(paths, paths + count);
    });
    glfwSetCursorPosCallback(window, [](GLFWwindow* from, double x, double y) { of(from).move(x, y); });
    glfwSetCursorEnterCallback(window, [](GLFWwindow* from, int entered) {
        if (entered == GLFW_FALSE) of(from).leave();
    });
    glfwSetMouseButtonCallback(window, [](GLFWwindow* from, int button, int action, int modifiers) {
        of(from).press(button, action, modifiers);
    });
    glfwSetScrollCallback(window,
                          [](GLFWwindow* from, double, double by) { of(from).desk_.wheel += static_cast<float>(by); });
    glfwSetFramebufferSizeCallback(window, [](GLFWwindow* from, int, int) { of(from); });
    glfwSetWindowRefreshCallback(window, [](GLFWwindow* from) { of(from); });
}

void WindowEvents::answer() {
    if (!desk_.copied.empty()) glfwSetClipboardString(window_, std::exchange(desk_.copied, {}).c_str());
    if (desk_.resizing == resizing_) return;
    resizing_ = desk_.resizing;
    glfwSetCursor(window_, resizing_ ? resize_cursor_.get() : nullptr);
}

WindowEvents& WindowEvents::of(GLFWwindow* window) {
    WindowEvents& events = *static_cast<WindowEvents*>(glfwGetWindowUserPointer(window));
    events.desk_.stir();
    return events;
}

void WindowEvents::key(int code, int action, int modifiers) {
    const bool down = action != GLFW_RELEASE;
    if (const std::optional<char32_t> special = special_key(code); special && down) desk_.input.typed += *special;
    if (code == GLFW_KEY_X) desk_.input.flip_held = down;
    if (code == GLFW_KEY_LEFT_CONTROL || code == GLFW_KEY_RIGHT_CONTROL) desk_.control = down;
    if (code == GLFW_KEY_LEFT_SHIFT || code == GLFW_KEY_RIGHT_SHIFT) desk_.shift = down;
    if (code != GLFW_KEY_V || !down || (modifiers & GLFW_MOD_CONTROL) == 0) return;
    if (const char* text = glfwGetClipboardString(window_)) desk_.pasted = text;
    // Dear ImGui takes no text while the key is down.
    desk_.control = false;
}

// Some window systems count in units of more than one pixel.
void WindowEvents::move(double x, double y) {
    int units = 0;
    int pixels = 0;
    glfwGetWindowSize(window_, &units, nullptr);
    glfwGetFramebufferSize(window_, &pixels, nullptr);
    const double density = static_cast<double>(pixels) / std::max(units, 1);
    desk_.point({glm::vec2(x * density, y * density), desk_.pointer.buttons});
}

void WindowEvents::leave() {
    if (desk_.pointer.buttons == Pointer().buttons) desk_.point({});
}

void WindowEvents::press(int button, int action, int modifiers) {
    if (std::cmp_greater_equal(button, desk_.pointer.buttons.size())) return;
    desk_.control = (modifiers & GLFW_MOD_CONTROL) != 0;
    desk_.shift = (modifiers & GLFW_MOD_SHIFT) != 0;
    // The window may have opened under a pointer that has not moved since.
    if (!desk_.pointer.place) {
        glm::dvec2 place{};
        glfwGetCursorPos(window_, &place.x, &place.y);
        move(place.x, place.y);
    }
    Pointer now = desk_.pointer;
    now.buttons.at(static_cast<std::size_t>(button)) = action == GLFW_PRESS;
    desk_.point(now);
}

}  // namespace texelink::inspector
