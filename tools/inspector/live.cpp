// The application's thread polls the monitor and builds the interface. The worker waits for contents and explains
// pixels, and a third thread draws, so that the application waits for neither.

#include <future>
#include <utility>

#include "inspector/guest_window.hpp"
#include "inspector/live_source.hpp"
#include "inspector/session.hpp"
#include "inspector/shown.hpp"
#include "inspector/window_events.hpp"
#include "texelink/inspector.hpp"
#include "texelink/render/window.hpp"

namespace texelink {
namespace inspector {
namespace {

/// All that exists only while the inspector is open.
class Showing {
public:
    Showing(const InspectorOptions& options, LiveSource& source, bool has_window)
        : source_(source),
          window_(has_window ? std::optional<Window>(std::in_place, options.title, options.size) : std::nullopt),
          display_(window_ ? window_->create_context(display_options(options.display))
                           : Context::create(display_options(options.display))),
          swapchain_(window_ ? window_->create_swapchain(display_) : Swapchain()),
          renderer_(Renderer::create(display_)),
          session_(display_, source, State(source.describe(LiveSource::everything)), desk_, 0, options.display.timeout,
                   {}) {
        if (window_) events_.emplace(window_->glfw(), desk_);
        session_.screen.offers_command = false;
    }

    [[nodiscard]] bool has_window() const { return window_.has_value(); }

    // Each returns whether it is still open.
    bool in_window(double patience_seconds) {
        if (!window_->poll(patience_seconds)) return false;
        if (is_painting()) return true;
        step(window_->size());
        events_->answer();
        return !session_.screen.quit;
    }

    bool in_imgui(const InspectorOptions& options, const LiveInspector::Upload& upload) {
        const bool is_busy = is_painting();
        const std::optional<Extent> pixels = guest_.draw(options, desk_, upload);
        if (pixels && !is_busy) step(*pixels);
        return pixels && !session_.screen.quit;
    }

private:
    /// Until it is false, the screen and its context are the painting thread's.
    bool is_painting() {
        if (!painting_.valid()) return false;
        if (painting_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return true;
        if (std::optional<HostImage> picture = painting_.get()) guest_.set_picture(std::move(*picture));
        return false;
    }

    void step(Extent pixels) {
        const KeepImGuiContext application;
        session_.take_result();
        const bool is_visible = pixels.width > 0 && pixels.height > 0;
        if (!has_tensors_ && source_.has_tensors()) {
            has_tensors_ = true;
            session_.state.look.view = Arrangement::tiles;
        }
        if (is_visible && source_.has_news()) session_.advance(pause_milliseconds());
        const bool redraw = session_.update(pixels);
        follow_pick();
        session_.ask();
        if (redraw) painting_ = std::async(std::launch::async, [this, pixels] { return paint(pixels); });
    }

    /// Between two fetches. What show() is given costs the program nothing, unless its own cores draw the window.
    [[nodiscard]] double pause_milliseconds() const {
        const bool is_free = !source_.has_monitor() && !display_.info().vulkan_device.starts_with("llvmpipe");
        return is_free ? 30 : 100;
    }

    /// An explanation is of one run of a pass, so a pick pauses the view, and playing drops the pick.
    void follow_pick() {
        State& state = session_.state;
        if (state.look.picked() && !was_picked_) state.paused = true;
        if (!state.paused) state.look.unpick();
        was_picked_ = state.look.picked();
        const std::optional<Pick> pick = was_picked_ ? session_.screen.request().pick : std::nullopt;
        source_.look_at(pick ? pick->image : state.look.image, pick.has_value());
    }

    /// Returns the picture, if there is no window to put it in.
    std::optional<HostImage> paint(Extent pixels) {
        Frame frame = renderer_.begin_frame();
        const Image& image = session_.screen.draw(frame);
        if (window_) {
            swapchain_.resize(pixels);
            frame.present(swapchain_, image);
        } else {
            frame.submit();
        }
        session_.screen.finish();
        if (window_) return std::nullopt;
        HostImage picture = image.download();
        const std::span<std::byte> bytes = picture.bytes();
        for (std::size_t alpha = 3; alpha < bytes.size(); alpha += 4) bytes[alpha] = std::byte{0xff};
        return picture;
    }

    LiveSource& source_;
    Desk desk_;
    std::optional<Window> window_;
    std::optional<WindowEvents> events_;
    GuestWindow guest_;
    Context display_;
    Swapchain swapchain_;
    Renderer renderer_;
    Session session_;
    bool was_picked_ = false;
    bool has_tensors_ = false;
    std::future<std::optional<HostImage>> painting_;
};

}  // namespace

class Live {
public:
    /// `context` may be null.
    Live(Context* context, InspectorOptions given)
        : options_(std::move(given)),
          monitor_(context != nullptr ? std::optional(Monitor(*context)) : std::nullopt),
          source_(monitor_ ? &*monitor_ : nullptr, context != nullptr ? context->info() : ContextInfo()) {
        validate({.extent = options_.size, .name = "the inspector's window"});
    }
    Live(const Live&) = delete;
    Live& operator=(const Live&) = delete;
    ~Live() { put_away(); }

    [[nodiscard]] const InspectorOptions& options() const { return options_; }
    LiveSource& source() { return source_; }
    [[nodiscard]] bool is_open() const { return is_open_; }
    void open() { is_open_ = true; }
    void close() {
        is_open_ = false;
        put_away();
        source_.forget();
        if (monitor_) monitor_->stop();
    }

    /// `turn` is given the Showing, and says whether that is still open.
    template <class Turn>
    void update(bool has_window, Turn turn) {
        if (!is_open_) return;
        try {
            if (showing_ && showing_->has_window() != has_window) put_away();
            if (!showing_) bring_out(has_window);
            if (monitor_) monitor_->poll();
            if (!turn(*showing_)) close();
        } catch (...) {
            close();
            throw;
        }
    }

private:
    void bring_out(bool has_window) {
        const KeepImGuiContext application;
        showing_.emplace(options_, source_, has_window);
        if (monitor_) monitor_->start();
    }

    void put_away() {
        if (!showing_) return;
        const KeepImGuiContext application;
        showing_.reset();
    }

    const InspectorOptions options_;
    std::optional<Monitor> monitor_;
    LiveSource source_;
    bool is_open_ = false;
    std::optional<Showing> showing_;
};

}  // namespace inspector

LiveInspector::LiveInspector(Context& context, InspectorOptions options)
    : live_(std::make_unique<inspector::Live>(&context, std::move(options))) {}
LiveInspector::LiveInspector(InspectorOptions options)
    : live_(std::make_unique<inspector::Live>(nullptr, std::move(options))) {}
LiveInspector::LiveInspector(LiveInspector&&) noexcept = default;
LiveInspector& LiveInspector::operator=(LiveInspector&&) noexcept = default;
LiveInspector::~LiveInspector() = default;

inspector::Live& LiveInspector::live() const {
    if (!live_) detail::throw_empty();
    return *live_;
}

void LiveInspector::open() { live().open(); }
void LiveInspector::close() { live().close(); }
bool LiveInspector::is_open() const { return live().is_open(); }

void LiveInspector::show(const std::string& name, HostImage image) {
    if (name.empty()) throw Error(ErrorCode::invalid_argument, "show() needs a name for the image");
    static_cast<void>(image.desc());  // This throws for one that has been moved from.
    live().source().show(name, std::move(image));
}

void LiveInspector::show(const std::string& name, ShownTensor tensor) {
    if (name.empty()) throw Error(ErrorCode::invalid_argument, "show() needs a name for the tensor");
    live().source().show(name, inspector::tensor_of(std::move(tensor)));
}

void LiveInspector::update_window() {
    live().update(true, [](inspector::Showing& showing) { return showing.in_window(0); });
}

void LiveInspector::update_imgui(const Upload& upload) {
    live().update(false, [&](inspector::Showing& showing) {
        inspector::GuestWindow::require_textures(upload);
        return showing.in_imgui(live_->options(), upload);
    });
}

void LiveInspector::wait() {
    open();
    while (is_open()) live_->update(true, [](inspector::Showing& showing) { return showing.in_window(0.01); });
}

}  // namespace texelink
