#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "texelink/error.hpp"

namespace texelink {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> text, Args&&... args) {
    throw Error(code, fmt::format(text, std::forward<Args>(args)...));
}

/// The items of a range, each through `name`, with commas between.
template <class Range, class Name>
std::string join(const Range& items, Name name) {
    std::string text;
    for (const auto& item : items) {
        if (!text.empty()) text += ", ";
        text += name(item);
    }
    return text;
}

template <class Range>
std::string join(const Range& items) {
    return join(items, [](const auto& item) { return item; });
}

}  // namespace texelink
