#pragma once

#include <string_view>

#include "base/fail.hpp"

namespace texelink {

/// CUDA or PTX source without its byte order mark. Refuses lines that end in CR alone: the first // comment would hide
/// all the rest.
inline std::string_view source_text(std::string_view text, std::string_view name) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.find('\r') != std::string_view::npos && text.find('\n') == std::string_view::npos)
        fail(ErrorCode::kernel_source, "{} has lines that end in CR alone; save it with LF or CRLF", name);
    return text;
}

}  // namespace texelink
