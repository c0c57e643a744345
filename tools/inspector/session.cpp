#include "inspector/session.hpp"

#include <algorithm>
#include <utility>

namespace texelink::inspector {

ContextOptions display_options(const ContextOptions& given) {
    return {.executor = ExecutorKind::cpu,
            .timeout = std::max<std::chrono::duration<double>>(given.timeout, std::chrono::seconds(60)),
            .cpu_threads = 1,
            .vulkan_device = given.vulkan_device,
            .validation = given.validation,
            .log = given.log};
}

Session::Session(Context& display, Source& source, State first, Desk& desk, float scale,
                 std::chrono::duration<double> timeout, std::function<void()> finished)
    : state(std::move(first)),
      screen(display, source, state, &desk, scale),
      source_(source),
      desk_(desk),
      worker_(source, timeout, std::move(finished)),
      result_(worker_.latest()) {}

bool Session::take_result() {
    std::shared_ptr<const Result> newest = worker_.latest();
    if (newest == result_) return false;
    result_ = std::move(newest);
    desk_.frames_wanted = std::max(desk_.frames_wanted, 2);
    return true;
}

// Waiting for the last picture keeps requests from piling up.
void Session::advance(double least_milliseconds) {
    if (state.paused || !state.subject.animated) {
        since_step_ = {};
    } else if (result_->request == request_ && since_step_.milliseconds() >= least_milliseconds) {
        state.seconds += std::min(since_step_.milliseconds() / 1000, 0.25);
        since_step_ = {};
    }
}

bool Session::update(Extent pixels) {
    for (const std::string& path : std::exchange(desk_.dropped, {})) screen.say(state.drop(path));
    if (pixels != pixels_) desk_.stir();
    pixels_ = pixels;
    if (pixels.width == 0 || pixels.height == 0) {
        desk_.frames_wanted = 0;
        return false;
    }
    const double busy = worker_.busy_milliseconds();
    // One more frame follows the last restless one, to show how things ended.
    const bool waiting = screen.restless() || busy > 400;
    const bool redraw = was_waiting_ || waiting || desk_.frames_wanted > 0;
    was_waiting_ = waiting;
    if (!redraw) return false;

    desk_.frames_wanted = std::max(desk_.frames_wanted - 1, 0);
    screen.update(pixels, *result_, desk_.input, busy);
    desk_.input.typed.clear();
    return true;
}

void Session::ask() {
    request_ = screen.request();
    request_.revision = source_.revision(request_.subject);
    worker_.ask(request_);
}

}  // namespace texelink::inspector
