#include "support/text.hpp"

#include <algorithm>

namespace texelink {

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts(1);
    for (const char c : text) {
        if (c == separator) {
            parts.emplace_back();
        } else {
            parts.back() += c;
        }
    }
    return parts;
}

std::pair<std::string, std::string> split_assignment(std::string_view text, std::string_view what) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) usage_error("{} takes NAME=VALUE, not '{}'", what, text);
    return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

std::size_t index_of(std::string_view name, const std::vector<std::string>& names, std::string_view what) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) usage_error("unknown {} '{}'; choose from {}", what, name, fmt::join(names, ", "));
    return static_cast<std::size_t>(found - names.begin());
}

}  // namespace texelink
