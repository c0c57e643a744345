#pragma once

#include "inspector/screen.hpp"
#include "inspector/worker.hpp"

namespace texelink::inspector {

/// For the context that draws the interface, which runs no kernel: the Vulkan device, validation and log of `given`.
ContextOptions display_options(const ContextOptions& given);

/// The interface and the worker that feeds it. Each turn of a loop calls advance(), update() and ask(), in that order.
class Session {
public:
    /// `finished` is the worker's. A `scale` of 0 follows the desk's.
    Session(Context& display, Source& source, State first, Desk& desk, float scale,
            std::chrono::duration<double> timeout, std::function<void()> finished);

    State state;
    Screen screen;

    /// Takes the worker's newest result, and returns whether there was one.
    bool take_result();
    [[nodiscard]] const Result& result() const { return *result_; }
    /// Moves time on, unless it is paused or the last picture is not done, or less than that many milliseconds ago.
    void advance(double least_milliseconds);
    /// Builds a frame of the interface if it may differ from the last, and returns whether it did.
    bool update(Extent pixels);
    /// Tells the worker what the state needs.
    void ask();

private:
    Source& source_;
    Desk& desk_;
    Worker worker_;
    std::shared_ptr<const Result> result_;
    Request request_;
    Extent pixels_;
    Stopwatch since_step_;
    bool was_waiting_ = false;
};

}  // namespace texelink::inspector
