#pragma once

/// @file
/// Writing a program's passes to a file, which `texelink view` and `texelink replay` open on any machine.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace texelink {

class Context;

/// Which passes go into a capture file, and when. TEXELINK_CAPTURE has a key for each field.
struct CaptureOptions {
    std::filesystem::path file{};
    std::optional<std::uint64_t> passes{};  ///< How many. By default 100, or 8 with `on_failure`.
    std::uint64_t skip = 0;                 ///< How many to let by first, of those that `name` chooses.
    std::string name{};                     ///< Chooses the passes whose name has this in it.
    /// Keeps the latest passes in memory, and writes them only when a kernel faults or a screenshot does not match.
    bool on_failure = false;
    std::uint64_t megabytes = 1024;  ///< No further launch is recorded once the capture has this size.
};

/// Records the context's next passes, in place of any capture that it had. The file is complete after each pass, so
/// there is nothing to close. Throws if the file could not be written. Not while another thread is in record().
void capture_passes(Context& context, const CaptureOptions& options);

/// Writes the passes that are being kept for `on_failure`, by any context, and returns the files. Call it where a test
/// of your own fails. What goes wrong is printed, not thrown.
std::vector<std::filesystem::path> save_failure_captures();

}  // namespace texelink
