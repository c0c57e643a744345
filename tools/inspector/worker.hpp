#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "inspector/reader.hpp"
#include "support/stopwatch.hpp"

namespace texelink::inspector {

/// A Reader on a thread of its own, so that no kernel or shader can hold up the window.
class Worker {
public:
    /// `finished` is called from that thread after each result.
    Worker(Source& source, std::chrono::duration<double> timeout, std::function<void()> finished);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    /// Replaces any request that is still waiting, and cuts short a run that has become pointless. Call it often: the
    /// same request again costs nothing.
    void ask(const Request& request);
    [[nodiscard]] std::shared_ptr<const Result> latest() const;
    /// How long the present run has taken; 0 if there is none.
    [[nodiscard]] double busy_milliseconds() const;
    /// Blocks until the last request has a result, or with `whole` its final one.
    std::shared_ptr<const Result> wait(bool whole);

private:
    void serve();

    Reader reader_;
    std::function<void()> finished_;
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    Request wanted_;
    Request running_;
    std::optional<Stopwatch> busy_;
    std::shared_ptr<const Result> latest_ = std::make_shared<const Result>();
    bool stopping_ = false;
    std::jthread thread_;
};

}  // namespace texelink::inspector
