// The inspector's windows. One thread of their own runs them all, and never needs the GIL, so they answer the user
// whatever the program is doing.

#include <atomic>
#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "array.hpp"
#include "parts.hpp"
#include "texelink/error.hpp"
#include "texelink/inspector.hpp"

namespace texelink::python {
namespace {

/// GLFW and Dear ImGui have state for the whole process, so there is one of these, and only its thread calls them.
class Desktop {
public:
    /// What the thread shares with a window's owner.
    struct Seat {
        explicit Seat(InspectorOptions options) : inspector(std::move(options)) {}

        LiveInspector inspector;  ///< Other threads may only call show().
        std::atomic<bool> is_wanted = true;
        std::promise<void> opened;
        std::promise<void> closed;  ///< Either has the failure, if there is one.
        bool has_opened = false;
    };

    Desktop() : thread_([this](const std::stop_token& stop) { run(stop); }) {}

    void add(std::shared_ptr<Seat> seat) {
        const std::scoped_lock lock(mutex_);
        newcomers_.push_back(std::move(seat));
        changed_.notify_one();
    }

private:
    void run(const std::stop_token& stop) {
        std::list<std::shared_ptr<Seat>> seats;
        while (!stop.stop_requested()) {
            seats.remove_if([](const std::shared_ptr<Seat>& seat) { return !take_turn(*seat); });
            std::unique_lock lock(mutex_);
            const auto has_newcomer = [&] { return !newcomers_.empty(); };
            if (seats.empty()) changed_.wait(lock, stop, has_newcomer);
            changed_.wait_for(lock, stop, std::chrono::milliseconds(8), has_newcomer);
            seats.splice(seats.end(), newcomers_);
        }
        for (const std::shared_ptr<Seat>& seat : seats) {
            seat->is_wanted = false;
            take_turn(*seat);
        }
    }

    /// Returns whether it is still open.
    static bool take_turn(Seat& seat) {
        try {
            if (!seat.has_opened) seat.inspector.open();
            if (!seat.is_wanted) seat.inspector.close();
            seat.inspector.update_window();
        } catch (...) {
            (seat.has_opened ? seat.closed : seat.opened).set_exception(std::current_exception());
            return false;
        }
        if (!std::exchange(seat.has_opened, true)) seat.opened.set_value();
        if (!seat.inspector.is_open()) seat.closed.set_value();
        return seat.inspector.is_open();
    }

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::list<std::shared_ptr<Seat>> newcomers_;
    std::jthread thread_;
};

/// The GIL guards it. It is no static object, since a forked child could not destroy that.
Desktop* desktop = nullptr;

ShownTensor shown(const Array& array, const std::string& layout, const std::string& display) {
    if (array.device != host || !array.desc.is_packed())
        throw Error(ErrorCode::invalid_argument, "only a packed copy on the host can be shown");
    return {array.desc, {array.data, array.data + array.desc.packed_size()}, layout, display};
}

class Window {
public:
    /// Returns once it is on the screen, and throws if it cannot be.
    Window(const std::string& title, std::uint32_t width, std::uint32_t height)
        : seat_(std::make_shared<Desktop::Seat>(InspectorOptions{.title = title, .size = {width, height}})),
          closed_(seat_->closed.get_future()) {
        std::future<void> opened = seat_->opened.get_future();
        if (desktop == nullptr) desktop = new Desktop;
        desktop->add(seat_);
        const nb::gil_scoped_release released;
        opened.get();
    }
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window() { seat_->is_wanted = false; }

    void show(const std::string& name, const Array& array, const std::string& layout, const std::string& display) {
        without_gil([&] { seat_->inspector.show(name, shown(array, layout, display)); });
    }

    /// If a failure has closed it, that is thrown.
    [[nodiscard]] bool has_closed() const {
        if (closed_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
        closed_.get();
        return true;
    }

    void close() {
        seat_->is_wanted = false;
        const std::shared_future<void> closed = closed_;
        without_gil([&] { closed.wait(); });
    }

private:
    std::shared_ptr<Desktop::Seat> seat_;
    std::shared_future<void> closed_;
};

}  // namespace

void bind_windows(nb::module_& module) {
    nb::class_<Window>(module, "Window")
        .def(nb::init<const std::string&, std::uint32_t, std::uint32_t>())
        .def("show", &Window::show)
        .def("has_closed", &Window::has_closed)
        .def("close", &Window::close);
    module.def("end_windows", [] { delete std::exchange(desktop, nullptr); });
    module.def("picture_of",
               [](Session& session, const Array& array, const std::string& layout, const std::string& display) {
                   std::optional<HostImage> picture;
                   session.run([&] { picture = picture_of(session.context(), shown(array, layout, display)); });
                   return std::move(picture).value();
               });
}

}  // namespace texelink::python
