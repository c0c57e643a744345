#pragma once

#include <chrono>
#include <future>
#include <optional>

#include "inspector/failure.hpp"

namespace texelink::inspector {

/// A value that takes a pass over a whole image, worked out on another thread. It lags behind its key.
template <class Key, class Value>
class Lazy {
public:
    /// Null until there has been a value, and after a failure. With `wait`, it is the one for this key.
    template <class Work>
    const Value* get(const Key& key, bool wait, const Work& work) {
        asked_ = true;
        collect(wait);
        if (key_ != key && !pending_.valid()) {
            key_ = key;
            pending_ = std::async(std::launch::async, work);
        }
        collect(wait);
        return value_ ? &*value_ : nullptr;
    }
    /// Before each frame. It frees a value that the last frame did not ask for.
    void begin_frame() {
        collect(false);
        if (!asked_ && !pending_.valid()) *this = {};
        asked_ = false;
    }
    [[nodiscard]] bool working() const { return pending_.valid(); }
    [[nodiscard]] const std::optional<Error>& error() const { return error_; }

private:
    void collect(bool wait) {
        if (!pending_.valid()) return;
        if (!wait && pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
        value_.reset();
        error_ = failure_of([&] { value_ = pending_.get(); });
    }

    std::optional<Key> key_;
    std::optional<Value> value_;
    std::optional<Error> error_;
    std::future<Value> pending_;
    bool asked_ = false;
};

}  // namespace texelink::inspector
