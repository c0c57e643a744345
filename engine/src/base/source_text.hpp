#pragma once

#include <string_view>

#include "base/fail.hpp"

namespace texelink {

/// By its byte order mark, or by the zero half of each of its first two characters.
inline bool is_utf16(std::string_view text) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return true;
    if (text.size() < 4) return false;
    const auto zero = [&](std::size_t at) { return text[at] == '\0'; };
    return zero(0) == zero(2) && zero(1) == zero(3) && zero(0) != zero(1);
}

/// CUDA or PTX source without its byte order mark. Refuses UTF-16, and lines that end in CR alone: the first // comment
/// would hide all the rest.
inline std::string_view source_text(std::string_view text, std::string_view name) {
    if (is_utf16(text)) fail(ErrorCode::kernel_source, "{} is UTF-16 text; save it as UTF-8", name);
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.find('\r') != std::string_view::npos && text.find('\n') == std::string_view::npos)
        fail(ErrorCode::kernel_source, "{} has lines that end in CR alone; save it with LF or CRLF", name);
    return text;
}

}  // namespace texelink
