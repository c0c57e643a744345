#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>

namespace texelink {

/// While it lives, and after the first second, a line on the terminal says what is going on. Elsewhere it does nothing.
class Progress {
public:
    /// `share` is called on another thread, and gives how much is done if that is known.
    explicit Progress(const std::string& activity, const std::function<std::optional<double>()>& share = {});

private:
    std::jthread thread_;
};

}  // namespace texelink
