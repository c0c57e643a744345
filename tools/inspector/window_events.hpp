#pragma once

#include <memory>

#include "inspector/desk.hpp"

struct GLFWcursor;
struct GLFWwindow;

namespace texelink::inspector {

/// Puts a window's events on a desk, whoever polls for them.
class WindowEvents {
public:
    WindowEvents(GLFWwindow* window, Desk& desk);
    WindowEvents(const WindowEvents&) = delete;
    WindowEvents& operator=(const WindowEvents&) = delete;
    ~WindowEvents() = default;

    /// Gives the window what the interface has left on the desk.
    void answer();

private:
    static WindowEvents& of(GLFWwindow* window);
    void key(int code, int action, int modifiers);
    void move(double x, double y);
    void leave();
    void press(int button, int action, int modifiers);

    GLFWwindow* window_;
    Desk& desk_;
    std::unique_ptr<GLFWcursor, void (*)(GLFWcursor*)> resize_cursor_;
    bool resizing_ = false;
};

}  // namespace texelink::inspector
