#pragma once

#include <stdexcept>
#include <string>

namespace texelink {

enum class ErrorCode {
    invalid_argument,  ///< A call broke a documented rule.
    file,              ///< A file is missing, unreadable, corrupt or cannot be written.
    kernel_source,     ///< CUDA source or PTX does not compile.
    unsupported,       ///< Valid, but this executor or device cannot do it.
    kernel_fault,      ///< A kernel trapped or made a bad access.
    timeout,           ///< Work did not finish within ContextOptions::timeout.
    device_missing,    ///< No suitable Vulkan device, CUDA driver or compiler.
    device_lost,       ///< A driver failed; the context cannot go on.
    out_of_memory,
};

/// The one exception type of the library. The message names the object, the value and the rule.
class Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

}  // namespace texelink
