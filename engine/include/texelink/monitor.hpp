#pragma once

/// @file
/// Looking at a running context without waiting for it. LiveInspector is built on this.

#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "texelink/context.hpp"

namespace texelink {

namespace detail {
class MonitorState;
}

/// Lists a context's images, buffers and passes, times the passes, and fetches contents. It starts out stopped, and
/// then costs nothing. Any thread may call its const members; the rest, and its destructor, are uses of the context.
class Monitor {
public:
    /// An image or a buffer.
    struct Item {
        /// Its own, or else its size and format. Where several would have the same, the later ones get " #2" and so on.
        std::string name;
        std::optional<ImageDesc> image{};  ///< In the format that kernels see. Empty for a buffer.
        std::size_t bytes = 0;
        std::string writer{};  ///< The pass that was last seen to write it, if any.
    };
    /// The last run of all passes that have one name.
    struct Pass {
        std::string name;  ///< Its own, or else that of its first kernel.
        std::vector<std::string> kernels{};
        std::vector<Item> reads{};
        std::vector<Item> writes{};
        std::optional<double> milliseconds{};  ///< By the clock of the executor, or of the queue for Context::record().
    };
    /// An image's texels, or a buffer's bytes.
    struct Contents {
        std::optional<HostImage> image{};
        std::vector<std::byte> bytes{};
    };
    /// One run of a pass.
    struct Trace {
        Pass pass{};                      ///< Its items name those who wrote them before it.
        std::vector<Capture> launches{};  ///< The last ones, up to 1 GiB. Their images have the items' names.
        std::map<std::string, std::future<Contents>> after{};  ///< What it left in each of its items.
    };

    /// It keeps the context alive, as an Image does.
    explicit Monitor(Context& context);
    Monitor(const Monitor&) = delete;
    Monitor(Monitor&&) noexcept;
    Monitor& operator=(const Monitor&) = delete;
    Monitor& operator=(Monitor&&) noexcept;
    ~Monitor();

    /// Begins to follow passes.
    void start();
    /// Forgets all that it has seen. Futures that are not ready get a std::future_error.
    void stop();
    /// Call it once a frame, outside any pass. It never waits, and a failure goes to the futures that it concerns.
    void poll();

    /// Oldest first. poll() renews this list and the next, ten times a second at most.
    [[nodiscard]] std::vector<Item> items() const;
    /// Those seen since start(), in the order of their first runs; at most the 256 that ran last.
    [[nodiscard]] std::vector<Pass> passes() const;

    /// Fetches an item as it is now, or as the next run of `pass` leaves it. One that is wrapped, or in a pass, is
    /// copied at its next acquire. If no chance comes in a second and eight calls of poll(), the future gets an Error.
    [[nodiscard]] std::future<Contents> read(const std::string& item, const std::string& pass = {}) const;
    /// Captures the next run of `pass`, or else of the item's writer, that writes the item. That one run waits before
    /// each launch. It gives up as read() does.
    [[nodiscard]] std::future<Trace> trace(const std::string& item, const std::string& pass = {}) const;

private:
    [[nodiscard]] detail::MonitorState& state() const;

    std::unique_ptr<detail::MonitorState> state_;
};

}  // namespace texelink
