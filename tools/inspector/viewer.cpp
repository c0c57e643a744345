#include "inspector/viewer.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <utility>

#include "inspector/session.hpp"
#include "inspector/window_events.hpp"
#include "support/text.hpp"

namespace texelink::inspector {

void show(const Window& window, Source& source, const ContextOptions& options, State state, float scale) {
    Desk desk;
    WindowEvents events(window.glfw(), desk);
    Context display = window.create_context(display_options(options));
    Swapchain swapchain = window.create_swapchain(display);
    Renderer renderer = Renderer::create(display);
    // A software rasteriser would spend both cores on the animation.
    state.paused = display.info().vulkan_device.starts_with("llvmpipe");
    Session session(display, source, std::move(state), desk, scale, options.timeout, glfwPostEmptyEvent);

    std::string reported;
    std::string titled;
    while (window.poll(desk.frames_wanted > 0 ? 0 : 0.05) && !session.screen.quit) {
        if (session.take_result()) {
            const Result& result = session.result();
            const std::string error = result.error ? result.error->what() : "";
            if (!error.empty() && error != reported) fmt::print(stderr, "texelink: {}\n", error);
            reported = error;
            if (result.request.subject != titled)
                glfwSetWindowTitle(window.glfw(), ("texelink: " + result.request.subject).c_str());
            titled = result.request.subject;
        }
        session.advance(0);
        const Extent pixels = window.size();
        const bool redraw = session.update(pixels);
        if (pixels.width > 0 && pixels.height > 0) session.ask();
        events.answer();
        if (!redraw) continue;

        Frame frame = renderer.begin_frame();
        swapchain.resize(pixels);
        frame.present(swapchain, session.screen.draw(frame));
        session.screen.finish();
    }
    display.wait();
}

}  // namespace texelink::inspector
