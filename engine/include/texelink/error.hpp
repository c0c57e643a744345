#pragma once

/// @file
/// How the library reports a failure.

#include <stdexcept>
#include <string>
#include <string_view>

namespace texelink {

/// The kinds of failure.
enum class ErrorCode {
    invalid_argument,  ///< A call broke a documented rule.
    file,              ///< A file is missing, unreadable, corrupt or cannot be written.
    kernel_source,     ///< CUDA source or PTX does not compile.
    unsupported,       ///< Valid, but this executor or device cannot do it.
    kernel_fault,      ///< A kernel trapped or made a bad access.
    timeout,           ///< Work did not finish within ContextOptions::timeout.
    device_missing,    ///< No suitable Vulkan device, CUDA driver or compiler.
    device_lost,       ///< A driver failed; the context cannot go on.
    out_of_memory,     ///< The host or a device has no memory left.
};

/// Text that a terminal will show and not obey. Control characters, and bytes that are not UTF-8, are spelled as in
/// `\x1b`. Tabs and new lines stay. Errors and log lines have been through this.
std::string escape_controls(std::string_view text);

/// The one exception type of the library. The message names the object, the value and the rule.
class Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message) : std::runtime_error(escape_controls(message)), code_(code) {}

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

}  // namespace texelink
