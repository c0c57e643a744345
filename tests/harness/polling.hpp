#pragma once

#include <future>
#include <thread>

#include "harness/rig.hpp"

namespace texelink::test {

/// Calls `frame` until `done` says so. The test fails if that takes a minute.
inline void repeat_until(const std::function<bool()>& done, const std::function<void()>& frame) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!done() && std::chrono::steady_clock::now() < end) {
        frame();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    REQUIRE(done());
}

template <class Value>
Value after_frames(std::future<Value> future, const std::function<void()>& frame) {
    repeat_until([&] { return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }, frame);
    return future.get();
}

}  // namespace texelink::test
