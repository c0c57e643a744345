#pragma once

// Reading what users type, with errors that say what was expected.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "texelink/error.hpp"

namespace texelink {

template <class... Args>
[[noreturn]] void usage_error(fmt::format_string<Args...> text, Args&&... args) {
    throw Error(ErrorCode::invalid_argument, fmt::format(text, std::forward<Args>(args)...));
}

std::vector<std::string> split(std::string_view text, char separator);
/// NAME=VALUE
std::pair<std::string, std::string> split_assignment(std::string_view text, std::string_view what);

/// Where `name` stands in `names`. The error lists them.
std::size_t index_of(std::string_view name, const std::vector<std::string>& names, std::string_view what);

template <class Range>
std::vector<std::string> names_of(const Range& items) {
    std::vector<std::string> names;
    names.reserve(std::size(items));
    for (const auto& item : items) names.emplace_back(item.name);
    return names;
}

/// The whole text as a T. An integer may be 0x..., which for a signed type gives its bits.
template <class T>
T parse_number(std::string_view text, std::string_view what) {
    std::string_view digits = text.starts_with('+') ? text.substr(1) : text;
    const auto parses = [&](auto& value, auto... base) {
        const auto [end, status] =
            std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), value, base...);
        return status == std::errc{} && end == std::to_address(digits.end());
    };
    T value{};
    if constexpr (std::is_floating_point_v<T>) {
        if (!parses(value))
            usage_error("{}: '{}' is not a number that a {}-bit float can hold", what, text, 8 * sizeof(T));
        return value;
    } else {
        const bool negative = digits.starts_with("-0x") && std::is_signed_v<T>;
        const bool hex = negative || digits.starts_with("0x") || digits.starts_with("0X");
        if (hex) digits.remove_prefix(negative ? 3 : 2);
        std::make_unsigned_t<T> bits{};
        if (hex ? !parses(bits, 16) : !parses(value)) {
            usage_error("{}: '{}' is not a whole number from {} to {}", what, text, +std::numeric_limits<T>::min(),
                        +std::numeric_limits<T>::max());
        }
        if (!hex) return value;
        return static_cast<T>(negative ? 0 - bits : bits);
    }
}

}  // namespace texelink
