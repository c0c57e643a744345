#include "support/progress.hpp"

#include <fmt/format.h>

#include <condition_variable>

#include "support/process.hpp"
#include "support/stopwatch.hpp"
#include "texelink/error.hpp"

namespace texelink {

Progress::Progress(const std::string& activity, const std::function<std::optional<double>()>& share) {
    if (!errors_go_to_terminal()) return;
    thread_ = std::jthread([activity = escape_controls(activity), share](const std::stop_token& stop) {
        constexpr std::string_view erase_line = "\r\x1b[K";
        const Stopwatch watch;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleep;
        bool shown = false;
        while (!sleep.wait_for(lock, stop, std::chrono::milliseconds(shown ? 250 : 1000),
                               [&] { return stop.stop_requested(); })) {
            const std::optional<double> done = share ? share() : std::nullopt;
            fmt::print(stderr, "{}{}: {}{:.0f} s\r", erase_line, activity,
                       done ? fmt::format("{:.0f}%, ", 100 * *done) : "", watch.milliseconds() / 1000);
            shown = true;
        }
        if (shown) fmt::print(stderr, "{}", erase_line);
    });
}

}  // namespace texelink
