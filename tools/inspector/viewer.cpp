#include "inspector/viewer.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <algorithm>
#include <utility>

#include "inspector/screen.hpp"
#include "inspector/worker.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/render/window.hpp"

namespace texelink::inspector {
namespace {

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
        // In the order of `keys`.
        constexpr std::array codes{GLFW_KEY_ESCAPE, GLFW_KEY_TAB,   GLFW_KEY_UP,      GLFW_KEY_DOWN,
                                   GLFW_KEY_LEFT,   GLFW_KEY_RIGHT, GLFW_KEY_PAGE_UP, GLFW_KEY_PAGE_DOWN};
        const auto index = static_cast<char32_t>(std::ranges::find(codes, code) - codes.begin());
        if (index < codes.size() && action != GLFW_RELEASE) input.typed += static_cast<char32_t>(keys::escape + index);
        if (code == GLFW_KEY_X) input.flip_held = action != GLFW_RELEASE;
    }
};

void print_alert(LogLevel /*level*/, std::string_view text) { fmt::print(stderr, "texelink: as intended, {}\n", text); }

std::string error_text(const Result& result) { return result.error ? result.error->what() : ""; }

void require_image(const Result& result, const std::string& name) {
    if (!name.empty()) index_of(name, names_of(result.images), "image");
}

void require_part(const Result& result, const Look& look) {
    const ImageDesc& desc = *result.find(look.image);
    const auto require = [&](std::string_view what, int index, std::uint32_t count) {
        if (std::cmp_greater_equal(index, count))
            usage_error("{} ({}) has no {} {}", desc.name, to_string(desc), what, index);
    };
    require("level", look.level, desc.levels);
    require("layer", look.layer, layer_choices(desc, static_cast<std::uint32_t>(look.level)));
    require("face", look.face, 6);
    const Sheet sheet(result.read(look.image), look);
    if (look.picked() && !sheet.texel_at(look.pick_x, look.pick_y))
        usage_error("{} ({}) has no texel at ({}, {}) to pick", desc.name, to_string(desc), look.pick_x, look.pick_y);
}

}  // namespace

void show(const ContextOptions& options, State state, Extent size, float scale) {
    const Window window("texelink", size);
    Events events(window.glfw());
    Worker worker(options, glfwPostEmptyEvent);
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
    Screen screen(display, state, window.glfw(), scale);
    // A software rasteriser would spend both cores on the animation.
    state.paused = display.info().vulkan_device.starts_with("llvmpipe");

    SaveWatcher watcher;
    std::shared_ptr<const Result> result = worker.latest();
    Request request;
    Stopwatch since_step;
    bool was_waiting = false;
    while (window.poll(events.frames_wanted > 0 ? 0 : 0.05) && !screen.quit) {
        if (const std::shared_ptr<const Result> newest = worker.latest(); newest != result) {
            if (newest->error && error_text(*newest) != error_text(*result))
                fmt::print(stderr, "texelink: {}\n", error_text(*newest));
            if (newest->request.sample != result->request.sample)
                glfwSetWindowTitle(window.glfw(), ("texelink: " + newest->request.sample->name).c_str());
            result = newest;
            events.frames_wanted = std::max(events.frames_wanted, 2);
        }
        // Time moves on when the last picture is done, so that requests never pile up.
        if (state.paused || !state.sample->animated) {
            since_step = {};
        } else if (result->request == request) {
            state.seconds += std::min(std::exchange(since_step, {}).milliseconds() / 1000, 0.25);
            events.stir();
        }
        for (const std::string& path : std::exchange(events.dropped, {})) screen.say(state.drop(path));

        const Extent pixels = window.size();
        if (pixels.width == 0 || pixels.height == 0) {
            events.frames_wanted = 0;
            continue;
        }
        const double busy = worker.busy_milliseconds();
        // One more frame follows the last restless one, to show how things ended.
        const bool waiting = screen.restless() || busy > 400;
        const bool redraw = std::exchange(was_waiting, waiting) || waiting || events.frames_wanted > 0;
        if (redraw) screen.update(pixels, *result, events.input, busy);
        events.input.typed.clear();
        request = screen.request();
        request.revision = watcher.revision(state.sample->kernels);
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

HostImage screenshot(Context& context, const ContextOptions& options, State state, const Screenshot& shot) {
    Runner runner(context, options);
    Result result;
    const auto run = [&](const Request& request) {
        result = runner.update(request);
        if (result.error) throw Error(*result.error);
    };
    state.sidebar = shot.content == Screenshot::Content::window;
    std::optional<Screen> screen;
    if (shot.content != Screenshot::Content::picture)
        screen.emplace(context, state, nullptr, shot.scale).update(shot.size, result);
    Request request = screen ? screen->request() : Request{state.sample, {state.settings, shot.size}, 0, state.files};
    for (std::uint32_t index = 0; index < std::max(shot.frames, 1U); ++index) {
        request.view.seconds = state.seconds + index / 60.0;
        run(request);
    }
    if (!result.report.alert.empty()) (options.log ? options.log : print_alert)(LogLevel::info, result.report.alert);
    if (!screen) return *result.read("");

    state.seconds = request.view.seconds;
    require_image(result, state.look.image);
    require_image(result, state.look.with);
    require_part(result, state.look);
    // The pick is known after one round, and the panels take a few more to find their sizes.
    for (int round = 0; round < 5; ++round) {
        screen->update(shot.size, result);
        run(screen->request());
    }
    Renderer renderer = Renderer::create(context);
    Frame frame = renderer.begin_frame();
    const Image& whole = screen->draw(frame);
    frame.submit();
    return whole.download();
}

}  // namespace texelink::inspector
