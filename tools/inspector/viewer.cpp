#include "inspector/viewer.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <algorithm>
#include <utility>

#include "inspector/screen.hpp"
#include "inspector/worker.hpp"
#include "support/text.hpp"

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
    default: return std::nullopt;
    }
}

/// Listens to a window. Dear ImGui, which must be started afterwards, passes each event on.
class Events {
public:
    explicit Events(GLFWwindow* window) {
        glfwSetWindowUserPointer(window, this);
        glfwSetCharCallback(
            window, [](GLFWwindow* from, unsigned letter) { of(from).input.typed += static_cast<char32_t>(letter); });
        glfwSetKeyCallback(window, [](GLFWwindow* from, int key, int, int action, int) { of(from).key(key, action); });
        glfwSetDropCallback(window, [](GLFWwindow* from, int count, const char** paths) {
            of(from).dropped.assign(paths, paths + count);
        });
        glfwSetCursorPosCallback(window, [](GLFWwindow* from, double, double) { of(from); });
        glfwSetCursorEnterCallback(window, [](GLFWwindow* from, int) { of(from); });
        glfwSetMouseButtonCallback(window, [](GLFWwindow* from, int, int, int) { of(from); });
        glfwSetScrollCallback(window, [](GLFWwindow* from, double, double) { of(from); });
        glfwSetFramebufferSizeCallback(window, [](GLFWwindow* from, int, int) { of(from); });
        glfwSetWindowRefreshCallback(window, [](GLFWwindow* from) { of(from); });
    }

    /// The interface takes a few frames to settle after anything happens.
    void stir() { frames_wanted = 4; }

    Input input;
    std::vector<std::string> dropped;
    int frames_wanted = 4;

private:
    static Events& of(GLFWwindow* window) {
        Events& events = *static_cast<Events*>(glfwGetWindowUserPointer(window));
        events.stir();
        return events;
    }

    void key(int code, int action) {
        const std::optional<char32_t> special = special_key(code);
        if (special && action != GLFW_RELEASE) input.typed += *special;
        if (code == GLFW_KEY_X) input.flip_held = action != GLFW_RELEASE;
    }
};

std::string error_text(const Result& result) { return result.error ? result.error->what() : ""; }

}  // namespace

void show(const Window& window, Source& source, const ContextOptions& options, State state, float scale) {
    Events events(window.glfw());
    Worker worker(source, options.timeout, glfwPostEmptyEvent);
    // The window has a context to itself, which runs no kernel.
    Context display =
        Context::create({.executor = ExecutorKind::cpu,
                         .timeout = std::max<std::chrono::duration<double>>(options.timeout, std::chrono::seconds(60)),
                         .cpu_threads = 1,
                         .vulkan_device = options.vulkan_device,
                         .validation = options.validation,
                         .instance_extensions = window.vulkan_extensions(),
                         .log = options.log});
    Swapchain swapchain = window.create_swapchain(display);
    Renderer renderer = Renderer::create(display);
    if (scale == 0) glfwGetWindowContentScale(window.glfw(), &scale, nullptr);
    Screen screen(display, source, state, window.glfw(), scale);
    // A software rasteriser would spend both cores on the animation.
    state.paused = display.info().vulkan_device.starts_with("llvmpipe");

    std::shared_ptr<const Result> result = worker.latest();
    Request request;
    Stopwatch since_step;
    bool was_waiting = false;
    while (window.poll(events.frames_wanted > 0 ? 0 : 0.05) && !screen.quit) {
        if (const std::shared_ptr<const Result> newest = worker.latest(); newest != result) {
            if (newest->error && error_text(*newest) != error_text(*result))
                fmt::print(stderr, "texelink: {}\n", error_text(*newest));
            if (newest->request.subject != result->request.subject)
                glfwSetWindowTitle(window.glfw(), ("texelink: " + newest->request.subject).c_str());
            result = newest;
            events.frames_wanted = std::max(events.frames_wanted, 2);
        }
        // Time moves on when the last picture is done, so that requests never pile up.
        if (state.paused || !state.subject.animated) {
            since_step = {};
        } else if (result->request == request) {
            state.seconds += std::min(since_step.milliseconds() / 1000, 0.25);
            since_step = {};
            events.stir();
        }
        for (const std::string& path : events.dropped) screen.say(state.drop(path));
        events.dropped.clear();

        const Extent pixels = window.size();
        if (pixels.width == 0 || pixels.height == 0) {
            events.frames_wanted = 0;
            continue;
        }
        const double busy = worker.busy_milliseconds();
        // One more frame follows the last restless one, to show how things ended.
        const bool waiting = screen.restless() || busy > 400;
        const bool redraw = was_waiting || waiting || events.frames_wanted > 0;
        was_waiting = waiting;
        if (redraw) screen.update(pixels, *result, events.input, busy);
        events.input.typed.clear();
        request = screen.request();
        request.revision = source.revision(request.subject);
        worker.ask(request);
        if (!redraw) continue;

        events.frames_wanted = std::max(events.frames_wanted - 1, 0);
        Frame frame = renderer.begin_frame();
        swapchain.resize(pixels);
        frame.present(swapchain, screen.draw(frame));
        screen.finish();
    }
    display.wait();
}

}  // namespace texelink::inspector
